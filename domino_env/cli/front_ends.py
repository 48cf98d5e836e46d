"""The commands that put a bot behind a front end: `export`, `bot` and `serve`."""

import io
import json
import re
import shlex
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from domino_env._util.console import private_input, results_only
from domino_env._util.parsing import parse
from domino_env._util.validation import fold, one_of
from domino_env.cli.options import PlayersOption, SeedOption, SetOption, read_rules, read_settings
from domino_env.errors import DominoError
from domino_env.rules.rules import Rules, name_of_game

_FORMATS = ("js", "site", "wasm", "onnx")
_NAMED = 3  # games, in what the command prints


def export(
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT [NAME=BOT]...",
            help="A built-in bot, a bot file or a run folder. With js or site, any number.",
        ),
    ],
    kind: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="js|site|wasm|onnx",
            help="An npm package, a table to publish, one WebAssembly module, or a network alone.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A file, or a folder for js or site.")],
    rules: Annotated[
        list[str] | None,
        typer.Option(
            "--rules", metavar="PRESET_OR_FILE", help="The game. With js or site, any number."
        ),
    ] = None,
    players: PlayersOption = None,
    settings: SetOption = None,
) -> None:
    """Write a bot for use outside Python.

    By default it is for a trained bot's own game. A built-in bot plays every game in js and
    site, and draw in the other formats. --players and --set change each of those games.
    """
    from domino_env.bots.loading import load_bot, own_game
    from domino_env.export import export_js, export_onnx, export_site, export_wasm
    from domino_env.export.lineup import games_with

    kind, (name, bot) = one_of(kind, _FORMATS, "format"), _split(bots[0])
    is_package = kind in ("js", "site")
    games = [read_rules(each, players, settings) for each in rules or ()]
    if not games and (fields := read_settings(settings, "--set", players=players)):
        if is_package:
            games = [
                it for _, each in map(_split, bots) for it in games_with(load_bot(each), fields)
            ]
        else:
            games = [own_game([bot], **fields)]
    if is_package:
        write = export_js if kind == "js" else export_site
        exported = write(bot, out, games, name=name, others=_by_name(bots[1:]))
    elif bots[1:] or games[1:] or name:
        raise DominoError(
            f"{kind} holds one unnamed bot and one game: export each apart, or use --format js"
        )
    else:
        exported = {"wasm": export_wasm, "onnx": export_onnx}[kind](bot, out, *games)
    source = "the bots" if bots[1:] else bot
    size, count = sum(path.stat().st_size for path in exported.files), len(exported.files)
    print(f"Wrote {out}: {count} file{'s' * (count > 1)}, {size / 1000:,.0f} kB.")
    for each, played in exported.games.items():
        print(f"{each if bots[1:] else 'It'} is for {_listed(played)}.")
    if kind == "site":
        print(f"To try it, run: python3 -m http.server --directory {shlex.quote(str(out))}")
    if not exported.runtime:
        print(f"Install Node to have each export checked against {source}.")
        return
    gap = f" to within {exported.largest_difference:.0e}" if exported.largest_difference else ""
    print(f"In {exported.runtime} it matches {source} on {exported.positions} positions{gap}.")


def _listed(games: Sequence[Rules]) -> str:
    names = list(dict.fromkeys(f"{name_of_game(it)} with {it.players} players" for it in games))
    more = f", and {len(names) - _NAMED} more games" * (len(names) > _NAMED)
    return ", ".join(names[:_NAMED]) + more if names else "every game that it fits"


def _split(argument: str) -> tuple[str | None, str]:
    """The name, if it has one, and the bot of a `[NAME=]BOT`."""
    named = re.fullmatch(r"([\w -]+)=(.+)", argument)
    return (named[1], named[2]) if named else (None, argument)


def _by_name(arguments: list[str]) -> dict[str, str]:
    from domino_env.bots.loading import load_bot
    from domino_env.export.lineup import default_name

    others: dict[str, str] = {}
    for given, spec in map(_split, arguments):
        name = given or default_name(load_bot(spec))
        if name in others:
            raise DominoError(f"two bots are called {name!r}: name one, as in other={spec}")
        others[name] = spec
    return others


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
    port: Annotated[
        int, typer.Option(metavar="P", min=0, max=65535, help="The port, or 0 for any free one.")
    ] = 8000,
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
