"""`domino-env rules`: list the presets, or explain one game."""

import json
from typing import Annotated

import typer

from domino_env.cli.options import JsonOption, PlayersOption, RulesOption, SetOption, read_rules
from domino_env.errors import DominoError
from domino_env.rules.option import written
from domino_env.rules.options import OPTIONS
from domino_env.rules.rules import Rules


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
    for field, option in OPTIONS.items():
        for ruling in option.rulings_under(field, game):
            print(f"Ruling: {ruling}")
