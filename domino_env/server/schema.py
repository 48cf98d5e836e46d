"""The JSON Schema of a position. Its rules come from the table of options."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from domino_env._engine.positions import MAX_ROUND, MAX_SCORE
from domino_env._engine.state import MAX_ACTIONS, MAX_MOVES, MAX_TILES
from domino_env.game.positions import FORMAT, SNAPSHOT, WITH_MOVES
from domino_env.rules.option import Option
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS, OPTIONS
from domino_env.rules.rules import Rules

_TILE = "(1[0-2]|[0-9])-(1[0-2]|[0-9])"
_MOVE = rf"^(draw|pass|{_TILE}(\*?!?|@[0-7m]))$"
_CLOSED = ConfigDict(extra="forbid")
_EXAMPLE = {
    "rules": {"preset": "draw", "players": 2},
    "seat": 1,
    "scores": [12, 0],
    "hand": ["6-4", "5-1", "3-3", "3-0", "2-1", "1-0", "0-0"],
    "leader": 0,
    "lead": "highest",
    "moves": ["6-6"],
}


def position_schema() -> dict[str, Any]:
    """The JSON Schema of a position."""
    seat = _whole(0, MAX_PLAYERS - 1)
    move, count = Annotated[str, Field(pattern=_MOVE)], _whole(0, MAX_TILES)
    presets = _one_of(*Rules.presets())
    rules = _object(
        "Rules",
        format=_optional(_one_of(FORMAT), "The version of this format."),
        preset=_optional(presets, "A named game. The other fields override it."),
        description=_optional(str, "Any note. It is not read."),
        **{name: _optional(_values_of(each), each.summary) for name, each in OPTIONS.items()},
    )
    schema: dict[str, Any] = _object(
        "Position",
        format=_optional(_one_of(FORMAT), "The version of this format."),
        rules=_required(rules | presets, "Fields, optionally over a preset, or a preset's name."),
        seat=_required(seat, "Whose position this is. Play goes to the next higher seat."),
        scores=_optional(
            _list(_whole(0, MAX_SCORE), min_length=2, max_length=MAX_PLAYERS),
            "The scores now, one for each side. Zeros if left out.",
        ),
        round=_optional(
            _whole(0, MAX_ROUND), "Rounds already finished, with an engine or finish = rounds."
        ),
        hand=_required(
            Annotated[
                set[Annotated[str, Field(pattern=f"^{_TILE}$")]], Field(max_length=MAX_TILES)
            ],
            "The seat's tiles now.",
        ),
        leader=_optional(seat, "The seat that opens this round."),
        lead=_optional(_one_of("highest", "free"), "highest if that rule chose the leader."),
        due=_optional(seat, "The seat first due to lead a cross round, if it held no double."),
        searched=_optional(count, "How many tiles were drawn to find the engine, itself included."),
        moves=_optional(
            _list(move, max_length=MAX_MOVES),
            "This round's moves from the leader on, with each draw and pass. a-b puts a against "
            "an open a. * aims it at a double in a spinner game, @ at a train, and ! marks a "
            "misplay.",
        ),
        table=_optional(
            _list(move, max_length=MAX_TILES),
            "In a snapshot, the tiles laid, written as moves: each after the tile that it touches.",
        ),
        hand_sizes=_optional(_by_seat(count), "In a snapshot, how many tiles each seat holds."),
        lacks=_optional(
            _by_seat(_list(_whole(0, MAX_PIP), max_length=MAX_PIP + 1)),
            "In a snapshot, the numbers that each seat is known not to hold.",
        ),
        drawn=_optional(count, "In a snapshot, how many tiles have been drawn in this turn."),
        marked=_optional(
            _list(seat, max_length=MAX_PLAYERS), "In a snapshot, the seats whose trains are marked."
        ),
        duty=_optional(
            seat | _one_of("m") | None, "In a snapshot, the train whose double must be covered."
        ),
        first_turn=_optional(bool, "In a snapshot of trains, whether this is a first turn."),
        turn=_optional(seat, "In a snapshot, the seat to move, if that is not seat."),
        allowed=_optional(
            _list(move, max_length=MAX_ACTIONS), "The legal moves that a bot may choose among."
        ),
        over=_optional(bool, "Whether the match has ended."),
    ).model_json_schema(schema_generator=_Plain)
    # Written in place, since references would break where OpenAPI embeds the schema.
    given = schema["properties"]["rules"]
    given["oneOf"] = [schema.pop("$defs")["Rules"], given.pop("anyOf")[1]]
    return {
        "$schema": _Plain.schema_dialect,
        "description": "All that one seat knows in a game of dominoes. A position that has this "
        "form may still be impossible, and is then refused with the cause.",
        **schema,
        "oneOf": [
            {"title": title, "required": list(needed), "propertyNames": {"enum": list(known)}}
            for title, (known, needed) in (("With moves", WITH_MOVES), ("Snapshot", SNAPSHOT))
        ],
        "examples": [_EXAMPLE],
    }


class _Plain(GenerateJsonSchema):
    """Fields get no titles, and no defaults: those depend on the preset."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def _values_of(option: Option) -> Any:
    if option.limits:
        return _whole(*option.limits)
    return _one_of(*option.choices) if option.choices else bool


def _whole(least: int, most: int | None) -> Any:
    return Annotated[int, Field(ge=least, le=most)]


def _one_of(*values: object) -> Any:
    return Literal[values]


def _list(item: Any, **limits: Any) -> Any:
    return Annotated[list[item], Field(**limits)]


def _by_seat(item: Any) -> Any:
    return _list(item, min_length=2, max_length=MAX_PLAYERS)


def _required(kind: Any, description: str) -> Any:
    return kind, Field(description=description)


def _optional(kind: Any, description: str) -> Any:
    return kind, Field(None, description=description)


def _object(name: str, /, **fields: Any) -> Any:
    return create_model(name, __config__=_CLOSED, **fields)
