"""The tables of `expert` in docs/bots.md, as Markdown.

python benchmarks/strength.py [greedy] [heuristic] [frozen] [search] [presets] [mixes] [PRESET ...]

Name presets to get only their rows of `heuristic`, `search` and `presets`.
"""

import sys
from collections import Counter

import numpy as np

from domino_env import Rules
from domino_env.arena import compare
from domino_env.learn.mixes import random_max_pip, random_rules
from domino_env.rules.rules import preset_tables

SEED = 20_261_231  # no training, and no choice between checkpoints, uses this one
PRESETS = [name for name in sys.argv[1:] if name in Rules.presets()] or list(Rules.presets())
SEARCH_MATCHES = {"draw": 1000, "cross": 400, "all-fives": 2000, "fives-and-threes": 2000}
SEARCH_MATCHES |= {"dominican": 2000, "chicken-foot": 400, "mexican-train": 200}


def margin(opponent: str, rules: Rules, rounds: int) -> tuple[float, float]:
    (pair,) = compare(["expert", opponent], rules, rounds=rounds, seed=SEED, progress=False).pairs
    return pair.points, pair.points_ci[1] - pair.points


def points(opponent: str, rules: Rules, rounds: int) -> str:
    return "{:+.2f} ± {:.2f}".format(*margin(opponent, rules, rounds))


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
    for name in PRESETS:
        tables = preset_tables(name)
        cells = (points("heuristic", tables[n], 12_000) if n in tables else "" for n in range(2, 9))
        row(f"`{name}`", *cells)


def frozen() -> None:
    """Against `expert-v1`."""
    for name in (
        "cross",
        "block-partnership",
        "all-fives",
        "block",
        "draw-free",
        "cross-partnership",
    ):
        row(f"`{name}`", points("expert-v1", Rules.preset(name), 60_000))


def search() -> None:
    for name in filter(SEARCH_MATCHES.__contains__, PRESETS):
        rules, matches = Rules.preset(name), SEARCH_MATCHES[name]
        row(f"`{name}`, {rules.players}", f"{matches:,}", wins("search", rules, matches))


def presets() -> None:
    """Each preset at its usual size: matches against `heuristic`, and rounds against `search`."""
    for name in PRESETS:
        rules = Rules.preset(name)
        against = wins("heuristic", rules, 1000), points("search", rules, 1000)
        row(f"`{name}`, {rules.players}", *against)


def mixes() -> None:
    """Against `heuristic`, on mixes of options that training leaves out."""
    random, verdicts = np.random.default_rng(SEED + 1), Counter[str]()
    for _ in range(100):
        max_pip = random_max_pip(random)
        rules = random_rules(random, max_pip, matches=False, held_out=True, observation_version=2)
        shape = rules.players, rules.max_pip, rules.hand_size, rules.layout, rules.draw, rules.count
        mean, error = margin("heuristic", rules, 3000)
        verdicts["wins" if mean > error else "loses" if mean < -error else "too close"] += 1
        row(*shape, f"{mean:+.2f} ± {error:.2f}")
    print(dict(verdicts))


if __name__ == "__main__":
    tables = {each.__name__: each for each in (greedy, heuristic, frozen, search, presets, mixes)}
    for table in [name for name in sys.argv[1:] if name not in PRESETS] or tables:
        print(f"\n{table}")
        tables[table]()
