"""`domino-env convert`: from a saved Stable-Baselines3 model to a bot file."""

import os
from pathlib import Path
from typing import Annotated

import typer

from domino_env._util.files import check_writable
from domino_env.cli.options import PlayersOption, SetOption, read_rules
from domino_env.errors import DominoError


def convert(
    model: Annotated[Path, typer.Argument(help="The zip that model.save() wrote.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The bot file.  [default: MODEL.safetensors]"),
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(metavar="PRESET_OR_FILE", help="The game that it trained on, to record."),
    ] = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Turn a Stable-Baselines3 model into a bot file."""
    from domino_env.learn.sb3 import conversion

    target = conversion.bot_path(out or f"{str(model).removesuffix('.zip')}.safetensors")
    if os.path.lexists(target) and not force:
        raise DominoError(f"{target} already exists: choose another --out, or add --force")
    check_writable(target)
    named = rules or settings or players is not None
    trained_on = read_rules(rules, players, settings) if named else None
    print(f"Wrote {conversion.convert(model, target, trained_on)}")
