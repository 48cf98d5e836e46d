"""The tables of `expert` in docs/bots.md, as Markdown.

python benchmarks/strength.py [greedy] [heuristic] [frozen] [search] [mixes] [PRESET ...]

Presets narrow the table against `heuristic`, which has them all by default.
"""

import sys

import numpy as np

from domino_env import Rules
from domino_env.arena import compare
from domino_env.learn.mixes import random_max_pip, random_rules
from domino_env.rules.rules import preset_tables

SEED = 20_261_225  # no training, and no choice between checkpoints, uses this one
PRESETS = [name for name in sys.argv[1:] if name in Rules.presets()]


def points(opponent: str, rules: Rules, rounds: int) -> str:
    (pair,) = compare(["expert", opponent], rules, rounds=rounds, seed=SEED, progress=False).pairs
    return f"{pair.points:+.2f} ± {pair.points_ci[1] - pair.points:.2f}"


def wins(opponent: str, rules: Rules, matches: int) -> str:
    (pair,) = compare(["expert", opponent], rules, matches=matches, seed=SEED, progress=False).pairs
    low, high = pair.win_rate_ci
    return f"{pair.win_rate:.1%} ± {50 * (high - low):.1f}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def greedy() -> None:
    for name in ("draw", "cross", "block-partnership", "mexican-train"):
        rules = Rules.preset(name)
        row(f"`{name}`, {rules.players}", points("greedy", rules, 20_000))


def heuristic() -> None:
    for name in PRESETS or Rules.presets():
        tables = preset_tables(name)
        cells = (points("heuristic", tables[n], 12_000) if n in tables else "" for n in range(2, 9))
        row(f"`{name}`", *cells)


def frozen() -> None:
    """Against `expert-v1`."""
    for name in ("cross", "block-partnership", "all-fives"):
        row(f"`{name}`", points("expert-v1", Rules.preset(name), 60_000))
    for players, rules in preset_tables("cross-round5").items():
        row(f"`cross-round5`, {players}", points("expert-v1", rules, 12_000))
    house = Rules.preset("block-partnership", first_lead="highest")
    row("`block-partnership`, highest leads, against `heuristic`", wins("heuristic", house, 2000))


def search() -> None:
    for name in ("draw", "cross", "all-fives"):
        row(f"`{name}`, 2", wins("search", Rules.preset(name), 2000))


def mixes() -> None:
    random = np.random.default_rng(SEED + 1)
    for _ in range(30):
        max_pip = random_max_pip(random)
        rules = random_rules(random, max_pip, matches=False, held_out=True, observation_version=2)
        shape = rules.players, rules.max_pip, rules.hand_size, rules.layout, rules.draw, rules.count
        row(*shape, points("heuristic", rules, 3000))


if __name__ == "__main__":
    tables = {each.__name__: each for each in (greedy, heuristic, frozen, search, mixes)}
    for table in [name for name in sys.argv[1:] if name not in PRESETS] or tables:
        print(f"\n{table}")
        tables[table]()
