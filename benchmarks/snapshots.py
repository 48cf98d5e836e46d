"""How `expert` does when it is told less, against a `heuristic` that sees every move, as Markdown.

python benchmarks/snapshots.py

Each column plays the same deals: from a bare snapshot, with `laid_by`, with `lacks` too, and from
a position with all its moves.
"""

from tables import head, points, row

from domino_env import Move, PlayerView, load_bot
from domino_env.bots import Bot

ROUNDS = {"draw": 20_000, "dominican": 20_000, "mexican-train": 2000}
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


if __name__ == "__main__":
    head("game", "rounds", "bare", "`laid_by`", "`laid_by` and `lacks`", "with `moves`")
    for game, rounds in ROUNDS.items():
        bots: list[Bot | str] = [*map(FromSnapshots, EXTRAS), "expert"]
        row(f"`{game}`", f"{rounds:,}", *(points(bot, "heuristic", game, rounds) for bot in bots))
