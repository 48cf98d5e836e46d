"""`domino-env export`."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from domino_env._util.validation import one_of
from domino_env.cli.options import PlayersOption, SetOption, read_rules, read_settings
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
