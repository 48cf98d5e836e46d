"""`domino-env dataset`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from domino_env._util.console import results_only, termination_as_ctrl_c
from domino_env.cli.options import PlayersOption, RulesOption, SeedOption, SetOption, read_rules

_INTERRUPTED = 130

FeaturesOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME,...", help="The observation's slices, such as compact,history."),
]


def feature_names(given: list[str] | None) -> list[str] | None:
    """The names in `--features`, which may be repeated, or list several with commas."""
    return " ".join(given).replace(",", " ").split() if given else None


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
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Add the tiles that each row's seat cannot see.")
    ] = False,
    reward: Annotated[
        str | None,
        typer.Option(
            metavar="points|win|equity", help="[default: points for rounds, win for matches]"
        ),
    ] = None,
    observation_version: Annotated[
        int | None, typer.Option(metavar="V", help="[default: that of the rules]")
    ] = None,
    features: FeaturesOption = None,
    compress: Annotated[bool, typer.Option(help="Whether the shards are compressed.")] = True,
) -> None:
    """Write bots' games as NumPy arrays, with a row for each move."""
    from domino_env.arena.datasets import plan_dataset, write_dataset

    try:
        with termination_as_ctrl_c(), results_only():  # whatever the bots print is not a result
            names = feature_names(features)
            options = rounds, matches, seed, states, hidden, reward, observation_version, names
            plan = plan_dataset(bots, read_rules(rules, players, settings, bots), *options)
            rows, shards = write_dataset(plan, out, compress)
    except KeyboardInterrupt:
        print(f"interrupted: any shards in {out} hold whole episodes", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    print(
        f"Wrote {rows:,} rows to {out}, in {shards:,} shard{'s' * (shards > 1)}. Seed: {plan.seed}"
    )
