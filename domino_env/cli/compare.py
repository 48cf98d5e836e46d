"""`domino-env compare`."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domino_env._io.files import check_writable, write_atomically
from domino_env._io.signals import termination_as_ctrl_c
from domino_env._io.streams import results_only
from domino_env.cli.options import (
    JsonOption,
    PlayersOption,
    RulesOption,
    SeedOption,
    SetOption,
    read_rules,
)
from domino_env.errors import DominoError

if TYPE_CHECKING:
    from domino_env.arena import Comparison

_INTERRUPTED = 130


def compare(
    bots: Annotated[
        list[str],
        typer.Argument(metavar="BOT BOT...", help="Names, bot files, runs or module:factory."),
    ],
    rounds: Annotated[
        int | None, typer.Option(metavar="N", help="Single rounds for each pair.")
    ] = None,
    matches: Annotated[
        int | None, typer.Option(metavar="N", help="Whole matches for each pair.")
    ] = None,
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    seed: SeedOption = None,
    lineup: Annotated[
        bool, typer.Option("--lineup", help="Seat all the bots at one table, in this order.")
    ] = False,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="Stop each pair once its verdict is in.")
    ] = False,
    as_json: JsonOption = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the pairs for a spreadsheet.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report for a browser.")
    ] = None,
    records: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save games in this new folder.")
    ] = None,
    max_records: Annotated[
        int, typer.Option(metavar="N", help="How many games of each pair to save.")
    ] = 100,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Cores to use.  [default: all]")
    ] = None,
) -> None:
    """Play bots against each other, and say which is better."""
    from domino_env import arena
    from domino_env.arena.results import Interrupted

    def show(results: "Comparison | None") -> None:
        if results is None:
            return
        try:
            print(json.dumps(results.to_dict(), indent=2) if as_json else results, flush=True)
        finally:  # a reader that has gone must not cost the files
            if csv:
                write_atomically(csv, results.to_csv())
            if report:
                write_atomically(report, results.to_html())

    _check_outputs([path for path in (csv, report) if path], records)
    try:
        with termination_as_ctrl_c(), results_only():  # whatever the bots print is not a result
            results = arena.compare(
                bots,
                read_rules(rules, players, settings),
                rounds=rounds,
                matches=matches,
                seed=seed,
                lineup=lineup,
                sequential=sequential,
                records=records,
                max_records=max_records,
                workers=workers,
            )
    except arena.ComparisonFailed as failure:
        show(failure.results)
        raise
    except Interrupted as interruption:
        print("interrupted: any results cover only the games played so far", file=sys.stderr)
        show(interruption.results)
        raise typer.Exit(_INTERRUPTED) from None
    show(results)


def _check_outputs(files: list[Path], records: Path | None) -> None:
    """Refuse now what would otherwise fail, or be overwritten, after all the games."""
    for path in files:
        if os.path.isdir(path):  # noqa: PTH112 unlike Path.is_dir, it never raises
            raise DominoError(f"{path} is a folder: name a file to write")
        check_writable(path)
    places = [os.path.realpath(path) for path in (*files, records) if path]
    for place in places:
        if places.count(place) > 1:
            raise DominoError(f"two outputs are both {place}: give each its own name")
