"""`domino-env play`: a game against bots in the terminal."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from domino_env._util.files import check_writable, write_atomically
from domino_env._util.validation import whole
from domino_env.cli.options import PlayersOption, RulesOption, SeedOption, SetOption, read_rules
from domino_env.errors import DominoError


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
    from domino_env.bots.protocol import check_fit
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
    bots = {spec: load_bot(spec, seed) for spec in (*specs, hints)}
    for bot in bots.values():
        check_fit(bot, game)
    session = Session(game, lineup, seed)
    for _ in Terminal(session, bots, bots[hints]).rounds():
        if record:
            write_atomically(record, json.dumps(session.record()) + "\n")
