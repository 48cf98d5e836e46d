"""The tables of docs/matches.md, as Markdown.

python benchmarks/matches.py [heuristic] [blind] [master] [minute [PRESET...]]
"""

import dataclasses
import sys
import tempfile
import time
from pathlib import Path

from domino_env import Rules, load_bot
from domino_env.arena import compare
from domino_env.bots import NetworkBot
from domino_env.bots.loading import BotSpec
from domino_env.learn import TrainingConfig, TrainingGame, train
from domino_env.networks.router import router_of
from domino_env.rules.rules import preset_tables

SEED = 20_261_230  # no training, and no choice between checkpoints, uses this one
FAMILIES = ("draw", "cross", "all-fives", "dominican", "mexican-train")


def share(bot: BotSpec, opponent: BotSpec, rules: Rules, matches: int) -> str:
    bots = {"bot": bot, "opponent": opponent}
    (pair,) = compare(bots, rules, matches=matches, seed=SEED, workers=1, progress=False).pairs
    low, high = pair.win_rate_ci
    return f"{pair.win_rate:.1%} ± {50 * (high - low):.1f}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heuristic() -> None:
    for name in ("mexican-train", "chicken-foot", "dominican"):
        row(f"`{name}`", share("expert", "heuristic", Rules.preset(name), 4000))


def blind() -> None:
    """Against itself with the score hidden, wherever its network reads the score."""
    router = router_of(load_bot("expert"))
    assert router
    for name in Rules.presets():
        for players, rules in preset_tables(name).items():
            if players in (2, 4) and (network := router.player_of(rules)).reads_score:
                hidden = dataclasses.replace(network, objectives=("points",))
                twin = NetworkBot(hidden, "blind", takes_wins=True)
                row(f"`{name}`, {players}", share("expert", twin, rules, 2000))


def master() -> None:
    for name in ("draw", "cross", "all-fives", "dominican"):
        row(f"`{name}`", share("master", "expert", Rules.preset(name), 300))


def minute() -> None:
    """A minute of one learner on rounds and on matches, each against `heuristic` in matches.

    The minute is the processor's time, so that the machine need not be idle.
    """
    for name in [name for name in sys.argv[1:] if name in FAMILIES] or FAMILIES:
        row(f"`{name}`", *(_after_a_minute(name, matches) for matches in (False, True)))


def _after_a_minute(name: str, matches: bool) -> str:
    config = TrainingConfig(games=(TrainingGame(name, matches),), workers=1, evaluate_rounds=0)
    with tempfile.TemporaryDirectory() as folder:
        seconds = []
        for updates in (12, 1, 11):  # the first warms up, and the others give the pace
            began = time.process_time()
            train(config.replace(updates=updates), Path(folder, str(updates)), progress=False)
            seconds.append(time.process_time() - began)
        updates = round(60 * 10 / (seconds[2] - seconds[1]))
        bot = train(config.replace(updates=updates), Path(folder, "minute"), progress=False)
        return f"{share(bot, 'heuristic', Rules.preset(name), 4000)} ({updates} updates)"


if __name__ == "__main__":
    tables = {each.__name__: each for each in (heuristic, blind, master, minute)}
    for table in [name for name in sys.argv[1:] if name not in FAMILIES] or tables:
        print(f"\n{table}")
        tables[table]()
