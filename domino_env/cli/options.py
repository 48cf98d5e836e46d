"""Options that several commands share."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import typer

from domino_env._util.parsing import parse
from domino_env._util.validation import fold, located, short_repr
from domino_env.errors import DominoError
from domino_env.rules.rules import Rules, as_rules

RulesOption = Annotated[
    str | None,
    typer.Option(
        "--rules",
        metavar="PRESET_OR_FILE",
        help="The game to play.  [default: a trained bot's own, or draw]",
    ),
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


def read_rules(
    rules: str | None, players: int | None, settings: list[str] | None, bots: Sequence[str] = ()
) -> Rules:
    """The rules that `--rules`, `--players` and `--set` describe, or else the `bots`' own."""
    fields = read_settings(settings, "--set", players=players)
    if rules is None and bots:
        from domino_env.bots.loading import own_game

        return own_game(bots, **fields)
    return as_rules("draw" if rules is None else rules, **fields)


def read_settings(settings: list[str] | None, option: str, **flags: Any) -> dict[str, Any]:
    """The values of a repeated NAME=VALUE option by name, with those `flags` that were given."""
    fields = {name: value for name, value in flags.items() if value is not None}
    for setting in settings or []:
        name, equals, text = setting.partition("=")
        if not equals:
            raise DominoError(f"{option} takes NAME=VALUE, and {setting!r} has no =")
        if fold(name) in fields:
            raise DominoError(f"{fold(name)} is given twice: keep one")
        with located(f"{option} {name}"):
            fields[fold(name)] = _read_value(text)
    return fields


def _read_value(text: str) -> Any:
    """A list, a table or a quoted string, in JSON or TOML. Each setting reads other text itself."""
    if not text.lstrip().startswith(("[", "{", '"', "'")):
        return text
    with suppress(DominoError):
        return parse(text)
    with suppress(DominoError):
        return parse(f"value = {text}", toml=True)["value"]
    raise DominoError(
        f"{short_repr(text)} is neither TOML nor JSON: quote each word, and keep the quotes "
        """from the shell, as in 'opponents=["past", "heuristic"]'"""
    )


FeaturesOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME,...", help="The observation's slices, such as compact,history."),
]


def feature_names(given: list[str] | None) -> list[str] | None:
    """The names in `--features`, which may be repeated, or list several with commas."""
    return " ".join(given).replace(",", " ").split() if given else None
