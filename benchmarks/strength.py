"""The tables of docs/bots.md, as Markdown.

python benchmarks/strength.py [greedy] [heuristic] [mixes] [general] [trial] [search] [master]

`trial` runs only when it is named, since its opponents must be trained first.
"""

import sys

import numpy as np

from domino_env import Rules
from domino_env.arena import compare
from domino_env.learn.mixes import random_max_pip, random_rules

SEED = 20_261_225  # no training, and no choice between checkpoints, uses this one
MAIN_GAMES = (("draw", 2), ("draw", 4), ("cross", 2), ("cross", 4), ("block-partnership", 4))


def points(bot: str, opponent: str, rules: Rules, rounds: int, seed: int = SEED) -> str:
    (pair,) = compare([bot, opponent], rules, rounds=rounds, seed=seed, progress=False).pairs
    return f"{pair.points:+.2f} ± {pair.points_ci[1] - pair.points:.2f}"


def wins(bot: str, opponent: str, rules: Rules, matches: int) -> str:
    (pair,) = compare([bot, opponent], rules, matches=matches, seed=SEED, progress=False).pairs
    low, high = pair.win_rate_ci
    return f"{pair.win_rate:.1%} ± {50 * (high - low):.1f}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def greedy() -> None:
    for name, players in MAIN_GAMES:
        rules = Rules.preset(name, players)
        results = points("expert", "greedy", rules, 100_000), wins("expert", "greedy", rules, 2000)
        row(f"`{name}`, {players}", *results)


def heuristic() -> None:
    for name in Rules.presets():
        cells = []
        for players in (2, 3, 4):
            if players < Rules.preset(name).players:
                cells.append("")
                continue
            pairing = "expert", "heuristic", Rules.preset(name, players)
            cells.append(f"{points(*pairing, 12_000)}; {wins(*pairing, 1200)}")
        row(f"`{name}`", *cells)


def mixes() -> None:
    random = np.random.default_rng(SEED)
    for _ in range(30):
        rules = random_rules(random, random_max_pip(random), matches=False, held_out=True)
        shape = rules.players, rules.max_pip, rules.hand_size, rules.layout, rules.draw, rules.count
        row(*shape, points("expert", "heuristic", rules, 12_000))


def general() -> None:
    """This table decides which specialists are shipped, so it has deals of its own."""
    for name, players in (*MAIN_GAMES, ("all-fives", 2)):
        pairing = "expert", "checkpoints/expert.safetensors", Rules.preset(name, players)
        row(f"`{name}`, {players}", points(*pairing, 60_000, SEED + 1))


def trial() -> None:
    for name, players in MAIN_GAMES:
        run, rules = f"runs/trial-{name}-{players}", Rules.preset(name, players)
        results = points(run, "greedy", rules, 40_000), points("expert", run, rules, 60_000)
        row(f"`{name}`, {players}", *results)


def search() -> None:
    for name, rounds in (("draw", 16_000), ("cross", 2000), ("all-fives", 40_000)):
        players = "expert", "search", Rules.preset(name)
        row(f"`{name}`, 2", f"{rounds:,}", points(*players, rounds), wins(*players, 300))


def master() -> None:
    for name, rounds in (("cross", 2000), ("block-partnership", 6000)):
        row(f"`{name}`", f"{rounds:,}", points("master", "expert", Rules.preset(name), rounds))


if __name__ == "__main__":
    parts = greedy, heuristic, mixes, general, trial, search, master
    tables = {each.__name__: each for each in parts}
    for table in sys.argv[1:] or [name for name in tables if name != "trial"]:
        print(f"\n{table}")
        tables[table]()
