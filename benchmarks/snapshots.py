"""How `expert` does from bare snapshots, against a `heuristic` that sees every move, as Markdown.

python benchmarks/snapshots.py
"""

from domino_env import Move, PlayerView, load_bot
from domino_env.arena import compare
from domino_env.bots import Bot

SEED = 20_261_231  # no tuning used these deals
ROUNDS = {"draw": 20_000, "dominican": 6000, "all-fives": 3000, "mexican-train": 2000}


class FromSnapshots:
    """The expert, shown only the table and the hands' sizes."""

    name = "expert from snapshots"

    def __init__(self) -> None:
        self._expert = load_bot("expert")

    def choose(self, view: PlayerView) -> Move:
        first, *others = view.legal_moves()
        if not others:
            return first
        snapshot = view.snapshot()
        snapshot.pop("lacks", None)
        return self._expert.choose(PlayerView.from_dict(snapshot))


if __name__ == "__main__":
    for game, rounds in ROUNDS.items():
        bots: list[Bot | str] = [FromSnapshots(), "heuristic"]
        (pair,) = compare(bots, game, rounds=rounds, seed=SEED, workers=1, progress=False).pairs
        low, high = pair.points_ci
        print(
            f"| `{game}` | {rounds:,} | {pair.points:+.1f} ± {(high - low) / 2:.1f} |", flush=True
        )
