"""`domino-env bot`: a bot behind standard input and output, for any language."""

import io
import json
from collections.abc import Iterator
from typing import Annotated

import typer

from domino_env._util.console import private_input, results_only
from domino_env._util.parsing import parse
from domino_env.cli.options import SeedOption
from domino_env.errors import DominoError


def bot(
    spec: Annotated[
        str, typer.Argument(metavar="BOT", help="A name, a bot file, a run or module:factory.")
    ],
    seed: SeedOption = None,
) -> None:
    """Answer positions: one JSON line in, one JSON line out."""
    from domino_env.bots import load_bot
    from domino_env.game.view import PlayerView
    from domino_env.play.advice import MAX_REQUEST_BYTES, TOO_LARGE, answer, complaint

    with results_only() as answers, private_input() as requests:
        player = load_bot(spec, seed)
        for line in _lines(requests, MAX_REQUEST_BYTES):
            try:
                if len(line) > MAX_REQUEST_BYTES:
                    raise DominoError(TOO_LARGE)
                reply = answer(player, PlayerView.from_dict(parse(line)))
            except DominoError as error:
                reply = complaint(error)
            print(json.dumps(reply), file=answers, flush=True)


def _lines(source: io.BufferedReader, most: int) -> Iterator[str]:
    """Each line of input that is not blank. One that is too long is cut just past `most`."""
    text = io.TextIOWrapper(source, json.detect_encoding(source.peek(4)), "replace")
    while line := text.readline(most + 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = text.readline(most)
        if line.strip() or len(line) > most:
            yield line
