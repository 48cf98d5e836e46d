"""`domino-env bench`: how fast the engine is on this machine."""

import json
from collections.abc import Callable
from typing import Annotated

import typer

from domino_env._util.validation import real
from domino_env.cli.options import (
    FeaturesOption,
    JsonOption,
    PlayersOption,
    RulesOption,
    SetOption,
    feature_names,
    read_rules,
)


def bench(
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    size: Annotated[int, typer.Option(min=1, help="Games in the batch.")] = 1024,
    threads: Annotated[int, typer.Option(help="Threads that step the batch.")] = 1,
    seconds: Annotated[float, typer.Option(help="The time for each measurement.")] = 1.0,
    features: FeaturesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure speed. Run it on an idle machine."""
    from domino_env import env
    from domino_env.bots.matches import check_match_length
    from domino_env.cli import speed

    game, seconds = read_rules(rules, players, settings), real(seconds, "seconds", 0, 3600)
    check_match_length(game)
    names = feature_names(features)
    measurements: dict[str, tuple[str, Callable[[], float]]] = {
        "batch_steps": (
            "BatchGame.step",
            lambda: speed.batch_steps(game, size, threads, seconds, names),
        ),
        "fill_limit": (
            "only filling its arrays",
            lambda: speed.fill_limit(game, size, seconds, names),
        ),
        "aec_steps": (
            "PettingZoo steps",
            lambda: speed.aec_steps(env(game, features=names), seconds),
        ),
        "expert_moves": ("expert.choose(view)", lambda: speed.bot_moves("expert", game, seconds)),
        "arena_rounds": (
            "compare greedy random, rounds",
            lambda: speed.arena_rounds(game, seconds),
        ),
    }
    rates = {}
    for name, (label, measure) in measurements.items():
        rates[name] = measure()
        if not as_json:
            print(f"{label:32}{rates[name]:14,.0f} a second", flush=True)
    if as_json:
        setting = {"format": 1, "rules": game.to_dict(), "size": size, "threads": threads}
        print(json.dumps(setting | {"features": names, "per_second": rates}, indent=2))
