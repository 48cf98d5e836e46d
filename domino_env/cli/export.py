"""`domino-env export`."""

from pathlib import Path
from typing import Annotated

import typer

from domino_env._values import one_of
from domino_env.cli.options import PlayersOption, RulesOption, SetOption, read_rules

_FORMATS = ("js", "wasm", "onnx")


def export(
    bot: Annotated[
        str, typer.Argument(metavar="BOT", help="A built-in bot, a bot file or a run folder.")
    ],
    kind: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="js|wasm|onnx",
            help="An npm package or one WebAssembly module, with the game; or a network alone.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder for js, or else a file.")],
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
) -> None:
    """Write a bot for use outside Python. Without rules, js covers all that the bot plays."""
    from domino_env.export import export_js, export_onnx, export_wasm

    chosen, kind = read_rules(rules, players, settings), one_of(kind, _FORMATS, "format")
    if kind == "js":
        exported = export_js(bot, out, chosen if rules or players or settings else None)
    else:
        exported = (export_wasm if kind == "wasm" else export_onnx)(bot, out, chosen)
    size, count = sum(path.stat().st_size for path in exported.files), len(exported.files)
    print(f"Wrote {out}: {count} file{'s' * (count > 1)}, {size / 1000:,.0f} kB.")
    if not exported.runtime:
        print(f"Install Node to have each export checked against {bot}.")
        return
    gap = f" to within {exported.largest_difference:.0e}" if exported.largest_difference else ""
    print(f"In {exported.runtime} it matches {bot} on {exported.positions} positions{gap}.")
