"""The commands that put a bot behind a front end: `bot` and `serve`."""

import io
import json
import re
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from domino_env._util.console import private_input, results_only
from domino_env._util.parsing import parse
from domino_env._util.validation import fold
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
        player.check_lone()
        for line in _lines(requests, MAX_REQUEST_BYTES):
            try:
                if len(line) > MAX_REQUEST_BYTES:
                    raise DominoError(TOO_LARGE, code="too_large")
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


def serve(
    specs: Annotated[
        list[str] | None,
        typer.Option("--bot", metavar="[NAME=]BOT", help="Offer this bot too. May be repeated."),
    ] = None,
    only: Annotated[bool, typer.Option("--only", help="Offer no bots but those of --bot.")] = False,
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="0: any.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    origins: Annotated[
        list[str] | None,
        typer.Option("--allow-origin", metavar="URL", help="A site whose pages may call the API."),
    ] = None,
    seed: SeedOption = None,
) -> None:
    """Serve bots over HTTP, and a table in the browser."""
    import uvicorn

    from domino_env.bots.loading import BUILT_IN, load_bot
    from domino_env.server.app import make_app
    from domino_env.server.roster import warm_up

    named = name_bots(specs or [])
    if not only:
        built_in = ("expert", *reversed(BUILT_IN))  # the first bot is the default
        named |= {name: name for name in built_in if name not in map(fold, named)}
    if not named:
        raise DominoError("--only leaves no bot to offer: add --bot")
    with _listen(host, port) as listener:
        bots = {name: load_bot(spec, seed) for name, spec in named.items()}
        warm_up(bots.values())
        sites = [origin.rstrip("/") for origin in origins or []]
        app = make_app(bots, host=host, origins=sites, seed=seed)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"The table is at {url}/\nThe API is at {url}/docs/", flush=True)
        print(f"Bots: {', '.join(bots)}. Press Ctrl-C to stop.", flush=True)
        config = uvicorn.Config(
            app,
            log_level="warning",
            # Longer than clients keep an idle connection, so that none is closed as it is reused.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,  # or one stalled client would hold it up for ever
        )
        uvicorn.Server(config).run([listener])


def name_bots(specs: list[str]) -> dict[str, str]:
    """Each spec by its name: the one given, or else that of its file, run, module or bot."""
    named: dict[str, str] = {}
    for spec in specs:
        if match := re.fullmatch(r"([\w -]+)=(.+)", spec):
            name, spec = match.groups()
        else:
            path = Path(re.sub(r"(:[^/\\]*)+$", "", spec)).absolute()
            name = path.parent.name if path.name == "bot.safetensors" else path.stem
        if fold(name) in map(fold, named):
            raise DominoError(f"two bots are called {name!r}: name one, as in --bot other={spec}")
        named[name] = spec
    return named


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise DominoError(f"cannot listen there: {reason}. Try another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or replies wait 40 ms
    return listener
