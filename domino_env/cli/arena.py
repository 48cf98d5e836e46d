"""The commands that measure: `compare`, `crossplay`, `dataset`, `exploit` and `bench`."""

import dataclasses
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from domino_env._util.console import results_only, termination_as_ctrl_c
from domino_env._util.files import check_writable, write_atomically
from domino_env._util.validation import real
from domino_env.cli.options import (
    FeaturesOption,
    JsonOption,
    PlayersOption,
    RulesOption,
    SeedOption,
    SetOption,
    feature_names,
    read_rules,
    read_settings,
)
from domino_env.cli.training import MatchesOption, NetworkOption, TuneOption
from domino_env.errors import DominoError
from domino_env.rules.rules import name_of_game

if TYPE_CHECKING:
    from domino_env.arena import Comparison, CrossPlay

_INTERRUPTED = 130

_Bots = Annotated[
    list[str],
    typer.Argument(metavar="BOT BOT...", help="Names, bot files, runs or module:factory."),
]
_Rounds = Annotated[int | None, typer.Option(metavar="N", help="Single rounds for each pair.")]
_Matches = Annotated[int | None, typer.Option(metavar="N", help="Whole matches for each pair.")]
_Csv = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="Write the pairs for a spreadsheet.")
]
_Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a report for a browser.")
]
_Records = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save games in this new folder.")
]
_MaxRecords = Annotated[int, typer.Option(metavar="N", help="How many games of each pair to save.")]
_Games = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write a row for each game.")]
_Illegal = Annotated[
    Any,
    typer.Option(
        metavar="raise|replace",
        parser=str,
        help="Whether an illegal answer stops the run, or becomes a random move.",
    ),
]
_Workers = Annotated[int | None, typer.Option(metavar="N", help="Cores to use.  [default: all]")]


def compare(
    bots: _Bots,
    rounds: _Rounds = None,
    matches: _Matches = None,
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
    illegal: _Illegal = "raise",
    as_json: JsonOption = False,
    csv: _Csv = None,
    games: _Games = None,
    report: _Report = None,
    records: _Records = None,
    max_records: _MaxRecords = 100,
    workers: _Workers = None,
) -> None:
    """Play bots against each other, and say which is better."""
    from domino_env import arena

    def play() -> "Comparison":
        return arena.compare(
            bots,
            read_rules(rules, players, settings, bots),
            rounds=rounds,
            matches=matches,
            seed=seed,
            lineup=lineup,
            sequential=sequential,
            illegal=illegal,
            games=games,
            records=records,
            max_records=max_records,
            workers=workers,
        )

    _play_and_show(play, as_json, csv, report, games, records)


def crossplay(
    bots: _Bots,
    against: Annotated[str, typer.Option(metavar="BOT", help="Who plays the other side.")],
    rounds: _Rounds = None,
    matches: _Matches = None,
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    seed: SeedOption = None,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="Stop once the gap is told apart from 0.")
    ] = False,
    illegal: _Illegal = "raise",
    as_json: JsonOption = False,
    csv: _Csv = None,
    games: _Games = None,
    report: _Report = None,
    records: _Records = None,
    max_records: _MaxRecords = 100,
    workers: _Workers = None,
) -> None:
    """Play every pair of bots as partners, and say what they lose by not being alike."""
    from domino_env import arena

    def play() -> "CrossPlay":
        return arena.crossplay(
            bots,
            read_rules(rules, players, settings, [*bots, against]),
            against=against,
            rounds=rounds,
            matches=matches,
            seed=seed,
            sequential=sequential,
            illegal=illegal,
            games=games,
            records=records,
            max_records=max_records,
            workers=workers,
        )

    _play_and_show(play, as_json, csv, report, games, records)


def _play_and_show(
    play: Callable[[], "Comparison | CrossPlay"],
    as_json: bool,
    csv: Path | None,
    report: Path | None,
    games: Path | None,
    records: Path | None,
) -> None:
    """Print and write the results, or as many as there are after a failure or Ctrl-C."""
    from domino_env.arena.results import ComparisonFailed, Interrupted

    def show(results: "Comparison | CrossPlay | None") -> None:
        if results is None:
            return
        try:
            print(json.dumps(results.to_dict(), indent=2) if as_json else results, flush=True)
        finally:  # a reader that has gone must not cost the files
            if csv:
                write_atomically(csv, results.to_csv())
            if report:
                write_atomically(report, results.to_html())

    _check_outputs([path for path in (csv, report, games) if path], records)
    try:
        with termination_as_ctrl_c(), results_only():  # whatever the bots print is not a result
            results = play()
    except ComparisonFailed as failure:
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
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add the bot's probability for each action.")
    ] = False,
    reward: Annotated[
        str | None,
        typer.Option(
            metavar="points|win|equity",
            help="What the rewards count. [default: points for rounds, win for matches]",
        ),
    ] = None,
    observation_version: Annotated[
        int | None,
        typer.Option(metavar="V", help="Which observation. [default: the lowest that fits]"),
    ] = None,
    features: FeaturesOption = None,
    compress: Annotated[bool, typer.Option(help="Whether the shards are compressed.")] = True,
) -> None:
    """Write bots' games as NumPy arrays, with a row for each move."""
    from domino_env.arena.datasets import plan_dataset, write_dataset

    try:
        with termination_as_ctrl_c(), results_only():  # whatever the bots print is not a result
            names = feature_names(features)
            extras = {"states": states, "hidden": hidden, "probabilities": probabilities}
            options = rounds, matches, seed, extras, reward, observation_version, names
            plan = plan_dataset(bots, read_rules(rules, players, settings, bots), *options)
            rows, shards = write_dataset(plan, out, compress)
    except KeyboardInterrupt:
        print(f"interrupted: any shards in {out} hold whole episodes", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    game = f"{name_of_game(plan.rules)} for {plan.rules.players} players"
    files = f"{shards:,} shard{'s' * (shards > 1)}"
    print(f"Wrote {rows:,} rows of {game} to {out}, in {files}. Seed: {plan.seed}")


def exploit(
    bot: Annotated[str, typer.Argument(help="The bot to exploit.")],
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    method: Annotated[
        Any,
        typer.Option(
            metavar="search|exact|train",
            parser=str,
            help="How to respond. [default: search, or train with --out, --network or --with]",
        ),
    ] = None,
    matches: MatchesOption = False,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="M", help="How long to work. [default: 3 to search, 1 to train]"),
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(metavar="N", help="Fresh rounds to measure on.")
    ] = None,
    hands: Annotated[
        int | None, typer.Option(metavar="N", help="Hands to solve.  [default: 48, or all if few]")
    ] = None,
    seed: SeedOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the response here.")] = None,
    network: NetworkOption = None,
    tuning: TuneOption = None,
    as_json: JsonOption = False,
    workers: _Workers = None,
) -> None:
    """Say how much a response that knows a bot's policy takes from it."""
    from domino_env import arena

    changes = read_settings(tuning, "--with", minutes=minutes, seed=seed, network=network)
    with termination_as_ctrl_c(), results_only():  # whatever the bot prints is not a result
        game = read_rules(rules, players, settings, [bot])
        result = arena.exploit(
            bot,
            game,
            method=method,
            matches=matches,
            minutes=minutes,
            rounds=rounds,
            hands=hands,
            seed=seed or 0,
            out=out,
            settings=changes if tuning or network else None,
            workers=workers,
        )
    if as_json:
        facts = {"format": 1, "bot": bot, "rules": game.to_dict()}
        print(json.dumps(facts | dataclasses.asdict(result)))
    else:
        print(result.in_words(bot, game))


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
