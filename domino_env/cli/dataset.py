"""`domino-env dataset`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from domino_env._io.signals import termination_as_ctrl_c
from domino_env._io.streams import results_only
from domino_env.cli.options import PlayersOption, RulesOption, SeedOption, SetOption, read_rules

_INTERRUPTED = 130


def dataset(
    bots: Annotated[
        list[str],
        typer.Argument(metavar="BOT...", help="They take the seats in turn: one plays itself."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the shards.")],
    rounds: Annotated[int | None, typer.Option(metavar="N", help="Single rounds.")] = None,
    matches: Annotated[int | None, typer.Option(metavar="N", help="Whole matches.")] = None,
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    seed: SeedOption = None,
    states: Annotated[
        bool, typer.Option("--states", help="Add the all-seeing view of each row.")
    ] = False,
    reward: Annotated[
        str | None,
        typer.Option(metavar="points|win", help="[default: points for rounds, win for matches]"),
    ] = None,
    observation_version: Annotated[
        int | None, typer.Option(metavar="V", help="[default: that of the rules]")
    ] = None,
    compress: Annotated[
        bool, typer.Option("--compress", help="Write far smaller files, more slowly.")
    ] = False,
) -> None:
    """Write bots' games as NumPy arrays, with a row for each move."""
    from domino_env.arena.datasets import plan_dataset, write_dataset

    game = read_rules(rules, players, settings)
    try:
        with termination_as_ctrl_c(), results_only():  # whatever the bots print is not a result
            options = rounds, matches, seed, states, reward, observation_version
            plan = plan_dataset(bots, game, *options)
            rows, shards = write_dataset(plan, out, compress)
    except KeyboardInterrupt:
        print(f"interrupted: any shards in {out} hold whole episodes", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    print(
        f"Wrote {rows:,} rows to {out}, in {shards:,} shard{'s' * (shards > 1)}. Seed: {plan.seed}"
    )
