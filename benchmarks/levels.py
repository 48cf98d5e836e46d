"""How often each level beats the one below in a match, as Markdown: python benchmarks/levels.py"""

import itertools

from strength import row, wins

from domino_env import Rules

LADDER = "random", "beginner", "casual", "club", "expert"
GAMES = ("draw", 2), ("cross", 2), ("all-fives", 2), ("mexican-train", 2), ("block-partnership", 4)

if __name__ == "__main__":
    for name, players in GAMES:
        rules, steps = Rules.preset(name, players), itertools.pairwise(LADDER)
        row(f"`{name}`, {players}", *(wins(higher, lower, rules, 2000) for lower, higher in steps))
