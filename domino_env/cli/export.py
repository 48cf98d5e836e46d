"""`domino-env export`."""

from pathlib import Path
from typing import Annotated

import typer

from domino_env._values import one_of
from domino_env.cli.options import PlayersOption, RulesOption, SetOption, read_rules


def export(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="expert, a bot file or a run folder.")],
    kind: Annotated[
        str, typer.Option("--format", metavar="js|onnx", help="ES modules, or one ONNX file.")
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder for js, or a file for onnx.")],
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
) -> None:
    """Write a bot for use outside Python. Without rules, js covers all that the bot plays."""
    from domino_env.export import export_js, export_onnx

    chosen = read_rules(rules, players, settings)
    if one_of(kind, ("js", "onnx"), "format") == "onnx":
        exported = export_onnx(bot, out, chosen)
    else:
        exported = export_js(bot, out, chosen if rules or players or settings else None)
    size = sum(path.stat().st_size for path in exported.files)
    print(f"Wrote {out}: {len(exported.files)} files, {size / 1000:,.0f} kB.")
    match = f"{exported.positions} positions to within {exported.largest_difference:.0e}"
    if exported.runtime:
        print(f"In {exported.runtime} it matches {bot} on {match}.")
    else:
        print(f"Its weights match {bot} on {match}. Install Node to have its code checked too.")
