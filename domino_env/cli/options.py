"""Options that several commands share."""

from typing import Annotated, Any

import typer

from domino_env.errors import DominoError
from domino_env.rules import Rules, as_rules

RulesOption = Annotated[
    str | None,
    typer.Option("--rules", metavar="PRESET_OR_FILE", help="The game to play.  [default: draw]"),
]
PlayersOption = Annotated[int | None, typer.Option("--players", metavar="N", help="From 2 to 8.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FIELD=VALUE", help="Change one rule. May be repeated."),
]
SeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="S", min=0, help="The same seed, the same games.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def read_rules(rules: str | None, players: int | None, settings: list[str] | None) -> Rules:
    """The rules that `--rules`, `--players` and `--set` describe."""
    return as_rules(rules or "draw", **rule_changes(players, settings))


def rule_changes(players: int | None, settings: list[str] | None) -> dict[str, Any]:
    """The fields that `--players` and `--set` change."""
    return read_settings(settings, "--set") | ({} if players is None else {"players": players})


def read_settings(settings: list[str] | None, option: str) -> dict[str, Any]:
    """The values of a repeated FIELD=VALUE option, by field."""
    fields = {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise DominoError(f"{option} takes FIELD=VALUE, and {setting!r} has no =")
        fields[name] = value
    return fields
