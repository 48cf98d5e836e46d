"""How `expert` does when it is told less, against a `heuristic` that sees every move, as Markdown.

python benchmarks/snapshots.py

Each column plays the same deals: from a bare snapshot, with `laid_by`, with `lacks` too, and from
a position with all its moves.
"""

from domino_env import Move, PlayerView, load_bot
from domino_env.arena import compare
from domino_env.bots import Bot

SEED = 20_261_231  # no tuning used these deals
ROUNDS = {"draw": 20_000, "dominican": 20_000, "all-fives": 3000, "mexican-train": 2000}
EXTRAS = (), ("laid_by",), ("laid_by", "lacks")


class FromSnapshots:
    """The expert, shown only the table, the hands' sizes and some `extras`."""

    name = "expert from snapshots"

    def __init__(self, extras: tuple[str, ...]) -> None:
        self._expert, self._left_out = load_bot("expert"), {"laid_by", "lacks"} - {*extras}

    def choose(self, view: PlayerView) -> Move:
        made = zip(view.moves, view.movers, strict=True)
        snapshot = view.snapshot() | {"laid_by": [seat for move, seat in made if move.tile]}
        told = {name: value for name, value in snapshot.items() if name not in self._left_out}
        return self._expert.choose(PlayerView.from_dict(told))


def points(bot: Bot | str, game: str, rounds: int) -> str:
    """The bot's net points a round, with half the width of their 95% interval."""
    bots = [bot, "heuristic"]
    (pair,) = compare(bots, game, rounds=rounds, seed=SEED, workers=1, progress=False).pairs
    low, high = pair.points_ci
    return f"{pair.points:+.1f} ± {(high - low) / 2:.1f}"


if __name__ == "__main__":
    for game, rounds in ROUNDS.items():
        bots: list[Bot | str] = [*map(FromSnapshots, EXTRAS), "expert"]
        cells = (points(bot, game, rounds) for bot in bots)
        print(f"| `{game}` | {rounds:,} | {' | '.join(cells)} |", flush=True)
