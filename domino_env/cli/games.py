"""The commands about one game: `rules`, `play`, `replay` and `analyse`."""

import dataclasses
import json
import os
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domino_env._util.files import check_writable, write_atomically
from domino_env._util.parsing import read_data
from domino_env._util.validation import located, real, whole
from domino_env.cli.options import (
    JsonOption,
    PlayersOption,
    RulesOption,
    SeedOption,
    SetOption,
    read_rules,
)
from domino_env.errors import DominoError, InvalidRecord
from domino_env.rules.options import OPTIONS, written
from domino_env.rules.rules import Rules
from domino_env.rules.wording import how_to_play

if TYPE_CHECKING:
    from domino_env.play.advice import Decision
    from domino_env.render.scene import Replay, Scene

FORMAT = 1  # of an analysis as JSON
MAX_FRAMES = 1000  # Pillow holds them all in memory


def rules(
    name: Annotated[str | None, typer.Argument(help="A preset or a rules file to explain.")] = None,
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the presets, or explain one game."""
    if name and rules:
        raise DominoError(f"both {name} and --rules {rules} name the game: keep one")
    if not (name or rules or settings) and players is None:
        presets = Rules.presets()
        lines = (f"{preset:26}{description}" for preset, description in presets.items())
        print(json.dumps(presets, indent=2) if as_json else "\n".join(lines))
        return
    game = read_rules(name or rules, players, settings)
    fields = game.to_dict()
    if as_json:
        print(json.dumps(fields, indent=2))
        return
    if description := Rules.presets().get(name or rules or ""):
        print(description, end="\n\n")
    for field, value in fields.items():
        print(f"{field:15}{written(value):13}{OPTIONS[field].meaning(value)}")
    print()
    for topic, sentences in how_to_play(game).items():
        print(textwrap.fill(f"{topic}: {' '.join(sentences)}", 100, subsequent_indent="  "))


def play(
    specs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT]...", help="One for all, or one a seat.  [default: expert]"),
    ] = None,
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    seat: Annotated[int, typer.Option(metavar="N", help="Your seat.")] = 0,
    watch: Annotated[bool, typer.Option("--watch", help="Give your seat to a bot too.")] = False,
    hints: Annotated[str, typer.Option(metavar="BOT", help="Who gives hints.")] = "expert",
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the finished rounds in a new file.")
    ] = None,
    seed: SeedOption = None,
) -> None:
    """Play against bots in the terminal."""
    from domino_env.bots import load_bot
    from domino_env.bots.matches import check_match_length
    from domino_env.play.terminal import Session, Terminal

    if record and os.path.lexists(record):
        raise DominoError(f"{record} exists already: choose another name for --record")
    if record:
        check_writable(record)
    game = read_rules(rules, players, settings, specs or ())
    specs, seats = specs or ["expert"], game.players - (not watch)
    if len(specs) not in (1, seats):
        raise DominoError(f"the table seats {seats} bot{'s' * (seats > 1)}, not {len(specs)}")
    lineup: list[str | None] = [*specs] * (seats // len(specs))
    if watch:
        check_match_length(game)
    else:
        lineup.insert(whole(seat, "--seat", 0, game.players - 1), None)
    bots = {spec: load_bot(spec, seed) for spec in specs}
    session = Session(game, lineup, seed)
    for _ in Terminal(session, bots, load_bot(hints, seed), seed).rounds():
        if record:
            write_atomically(record, json.dumps(session.record()) + "\n")


def replay(
    record: Annotated[Path, typer.Argument(help="A record, as JSON.")],
    number: Annotated[
        int | None, typer.Option("--round", metavar="N", help="Show only this round, from 1.")
    ] = None,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Hide the hands that this seat could not see.")
    ] = None,
    gif: Annotated[
        Path | None, typer.Option(metavar="FILE.gif", help="Write an animated GIF instead.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long the GIF shows each move.")] = 0.7,
) -> None:
    """Step through a record, or make a GIF of it."""
    from rich.console import Console

    from domino_env.render.scene import Replay
    from domino_env.render.text import print_scene

    if gif:
        if gif.suffix.lower() != ".gif":
            raise DominoError(f"--gif needs a name that ends in .gif, not {gif}")
        check_writable(gif)
    data = read_data(record, InvalidRecord)
    with located(record):
        match = Replay(data)
    first, last = 1, len(match.lengths)
    if number is not None:
        first = last = whole(number, "--round", first, last)
    if seat is not None:
        whole(seat, "--seat", 0, match.rules.players - 1)
    stepping = not gif and sys.stdin.isatty() and sys.stdout.isatty()
    scenes = _step_through(match, first, last) if stepping else match.scenes(first, last)
    if seat is not None:
        scenes = (scene.seen_from(seat) for scene in scenes)
    if gif:
        frames = sum(length + 1 for length in match.lengths[first - 1 : last])
        _write_gif(gif, scenes, frames, real(seconds, "--seconds", 0.02, 60))
        return
    console = Console()
    for scene in scenes:
        print_scene(scene, console)


def _step_through(match: "Replay", first: int, last: int) -> Iterator["Scene"]:
    """The scenes that the user asks for, one key at a time."""
    steps = [(n, step) for n in range(first, last + 1) for step in range(match.lengths[n - 1] + 1)]
    at = 0
    while at < len(steps):
        number, step = steps[at]
        yield match.scene_at(number, step)
        left = match.lengths[number - 1] - step
        try:
            key = input(f"Move {step} of {step + left}. Enter: on, b: back, e: end, q: quit > ")
        except EOFError:
            return
        jumps = {"b": -1, "e": max(left, 1), "q": len(steps)}
        at = max(0, at + jumps.get(key.strip().lower()[:1], 1))


def _write_gif(path: Path, scenes: Iterator["Scene"], frames: int, seconds: float) -> None:
    from domino_env._util.console import progress_bar
    from domino_env.render.raster import gif_of

    if frames > MAX_FRAMES:
        raise DominoError(
            f"the GIF would have {frames:,} frames, and the limit is {MAX_FRAMES:,}: add --round"
        )
    with progress_bar("Drawing") as report:

        def counted() -> Iterator["Scene"]:
            for done, scene in enumerate(scenes):
                report(done / frames, f"frame {done + 1} of {frames}")
                yield scene

        write_atomically(path, gif_of(counted(), seconds))
    print(f"Wrote {frames} frames to {path}")


def analyse(
    record: Annotated[Path, typer.Argument(help="A record, as JSON.")],
    seat: Annotated[int | None, typer.Option(metavar="N", help="Judge only this seat.")] = None,
    number: Annotated[
        int | None, typer.Option("--round", metavar="N", help="Judge only this round, from 1.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="For the deals it samples.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """List a record's decisions, the costliest first."""
    from domino_env._util.console import progress_bar
    from domino_env.game.game import Game
    from domino_env.play.advice import review, unit_of_values

    data = read_data(record, InvalidRecord)
    with located(record):
        game = Game.from_record(data)
    rounds = range(1, len(data["rounds"]) + 1)
    if number is not None:
        rounds = range(whole(number, "--round", 1, len(rounds)), number + 1)
    seats = range(game.rules.players)
    if seat is not None:
        seats = range(whole(seat, "--seat", 0, len(seats) - 1), seat + 1)

    decisions, is_whole = list["Decision"](), True
    try:
        with progress_bar("Analysing") as report:
            for decision in review(game, rounds, seats, seed):
                decisions.append(decision)
                report(rounds.index(decision.round) / len(rounds), f"round {decision.round}")
    except KeyboardInterrupt:
        is_whole = False
    decisions.sort(key=lambda decision: -decision.cost)
    unit = unit_of_values(game.rules)
    if as_json:
        listed = list(map(dataclasses.asdict, decisions))
        print(json.dumps({"format": FORMAT, "unit": unit, "decisions": listed}, indent=2))
    else:
        print(_as_text(decisions, unit))
    if not is_whole:
        print("Interrupted: these are only the decisions judged so far.", file=sys.stderr)
        raise typer.Exit(130)


def _as_text(decisions: list["Decision"], unit: str) -> str:
    if not decisions:
        return "There was never a choice to make."
    style, costs = (".1f", "net points") if unit == "points" else (".1%", "chances to win")
    row = "{:>5}  {:>4}  {:>4}  {:9}{:9}{:>6}  {}".format
    lines = [f"Costs are in {costs}, with 95% intervals.", ""]
    lines.append(row("round", "move", "seat", "played", "best", "cost", ""))
    for each in decisions:
        low, high = each.cost_ci
        note = f"({low:{style}} to {high:{style}}){'' if low else ', too close to call'}"
        place, cost = (each.round, each.index + 1, each.seat), f"{each.cost:{style}}"
        lines.append(row(*place, each.played, each.best, cost, note if each.cost else ""))
    return "\n".join(map(str.rstrip, lines))
