"""How often each level beats the one below in a match, as Markdown: python benchmarks/levels.py"""

import itertools

from domino_env import Rules
from domino_env.arena import compare

SEED = 20_261_226  # no tuning used these deals
LADDER = "random", "beginner", "casual", "club", "expert"
GAMES = ("draw", 2), ("cross", 2), ("all-fives", 2), ("mexican-train", 2), ("block-partnership", 4)


def wins(bot: str, opponent: str, rules: Rules) -> str:
    results = compare([bot, opponent], rules, matches=2000, seed=SEED, workers=1, progress=False)
    low, high = results.pairs[0].win_rate_ci
    return f"{results.pairs[0].win_rate:.1%} ± {50 * (high - low):.1f}"


if __name__ == "__main__":
    for name, players in GAMES:
        rules, steps = Rules.preset(name, players), itertools.pairwise(LADDER)
        cells = " | ".join(wins(higher, lower, rules) for lower, higher in steps)
        print(f"| `{name}`, {players} | {cells} |", flush=True)
