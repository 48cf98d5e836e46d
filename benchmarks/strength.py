"""One table of the built-in bots' strength, as Markdown.

python benchmarks/strength.py greedy|frozen|presets|mixes|levels|known|exploit
"""

import argparse
import itertools

import numpy as np
from tables import SEED, game, head, points, row, wins

from domino_env import Rules, arena
from domino_env.learn.mixes import random_max_pip, random_rules


def greedy() -> None:
    head("game, players", "`heuristic`", "`expert`")
    for name in ("draw", "cross", "all-fives", "block-partnership", "mexican-train"):
        row(game(name), *(points(bot, "greedy", name, 20_000) for bot in ("heuristic", "expert")))


def frozen() -> None:
    head("game, players", "net points a round")
    games = "cross", "block-partnership", "all-fives", "block", "draw-free", "cross-partnership"
    for name in games:
        row(game(name), points("expert", "expert-v1", name, 60_000))


def presets() -> None:
    against = "points from `heuristic`", "matches won against `heuristic`", "points from `search`"
    head("game, players", *against)
    for name in Rules.presets():
        row(
            game(name),
            points("expert", "heuristic", name, 12_000),
            wins("expert", "heuristic", name, 1000),
            points("expert", "search", name, 1000),
        )


def mixes() -> None:
    """Against `heuristic`, on mixes of options that training leaves out."""
    random, pairs = np.random.default_rng(SEED + 1), list[arena.Pair]()
    for _ in range(100):
        max_pip = random_max_pip(random)
        rules = random_rules(random, max_pip, matches=False, held_out=True, observation_version=2)
        bots = ["expert", "heuristic"]
        pairs += arena.compare(bots, rules, rounds=3000, seed=SEED, progress=False).pairs
    verdicts: list[str] = [pair.verdict for pair in pairs]
    worst = min(pairs, key=lambda pair: pair.points)
    kinds = "better", "too close to call", "worse"
    head(*kinds, "net points a round in the worst mix")
    margin = worst.points_ci[1] - worst.points
    row(*map(verdicts.count, kinds), f"{worst.points:+.1f} ± {margin:.1f}")


def levels() -> None:
    """Each level against the one below."""
    steps = list(itertools.pairwise(("random", "beginner", "casual", "club", "expert")))
    head("game, players", *(f"`{higher}` against `{lower}`" for lower, higher in steps))
    for name in ("draw", "cross", "all-fives", "block-partnership"):
        row(game(name), *(wins(higher, lower, name, 2000) for lower, higher in steps))


def known() -> None:
    head("game, players", "rounds", "net points a round")
    sizes = ("draw", 2, 4), ("draw", 4, 2), ("cross", 2, 1), ("cross", 4, 1)
    for name, players, millions in sizes:
        rules, rounds = Rules.preset(name, players), millions * 1_000_000
        row(game(name, players), f"{rounds:,}", points("greedy", "random", rules, rounds, seed=77))


def exploit() -> None:
    """With the defaults, which search for three minutes on every core."""
    head("game, players", "rounds searched", "net points a round")
    for name in ("block", "cross", "block-partnership"):
        found = arena.exploit("expert-v1", name, seed=SEED, progress=False)
        if found.interrupted:
            raise KeyboardInterrupt
        low, high = found.gain_ci
        row(game(name), f"{found.rounds:,}", f"{found.gain:+.2f} ± {(high - low) / 2:.2f}")


if __name__ == "__main__":
    tables = {it.__name__: it for it in (greedy, frozen, presets, mixes, levels, known, exploit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
