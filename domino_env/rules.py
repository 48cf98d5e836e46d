"""`Rules`: every variant of the game as data, and the presets that name the common ones."""

import dataclasses
import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, get_args

from domino_env._io.files import PathLike, read_data, shipped
from domino_env._values import check_format, fields_of, flag, located, one_of, shown, whole
from domino_env.errors import InvalidRules

MAX_PIP = 12
MAX_PLAYERS = 4
_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The options of one game. The defaults are the draw game for two players."""

    players: int = 2
    max_pip: int = 6
    hand_size: int = 7
    teams: bool = False
    layout: Literal["line", "cross", "spinner"] = "line"
    branching: Literal["off", "optional", "required"] = "off"
    fives: bool = False
    draw: Literal["forced", "free", "none"] = "forced"
    draw_limit: int = 0
    first_lead: Literal["highest", "first_seat"] = "highest"
    next_lead: Literal["highest", "winner", "rotate", "first_seat"] = "highest"
    count: Literal["pips", "tiles"] = "pips"
    out_score: Literal["opponents", "all"] = "opponents"
    blocked_score: Literal["minus_own", "differences", "opponents", "all"] = "minus_own"
    rounding: Literal["exact", "down5", "nearest5"] = "exact"
    target: int = 100
    finish: Literal["round_end", "at_once"] = "round_end"
    misplay: Literal["take_back", "forced_pass"] = "take_back"

    def __new__(cls, **fields: Any) -> Self:
        # A mistyped field deserves a suggestion, which Python's own TypeError would not give.
        with located("", InvalidRules):
            for name in fields:
                one_of(name, FIELDS, "field")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        with located("", InvalidRules):
            for name in FIELDS:
                object.__setattr__(self, name, _read_field(name, getattr(self, name)))
        if conflict := _conflict(self):
            raise InvalidRules(conflict)

    @classmethod
    def preset(cls, name: str, players: int | None = None, **fields: Any) -> Self:
        """A named game, with any of its fields overridden."""
        if players is not None:
            fields["players"] = players
        return cls.from_dict({"preset": name}, **fields)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], /, **overrides: Any) -> Self:
        """Rules from fields, optionally over a `preset`, as a rules file gives them."""
        with located("", InvalidRules):
            fields = _inherit(data) | fields_of(overrides, FIELDS)
            players = _read_field("players", fields.get("players", cls.players))
            return cls(**{name: _for_table(name, value, players) for name, value in fields.items()})

    @classmethod
    def from_file(cls, path: PathLike, /, **overrides: Any) -> Self:
        """Rules from a TOML or JSON file."""
        data = read_data(path, InvalidRules)
        with located(path):
            return cls.from_dict(data, **overrides)

    @staticmethod
    def presets() -> dict[str, str]:
        """The name and description of every preset."""
        return {name: data["description"] for name, data in _preset_files().items()}

    def to_dict(self) -> dict[str, Any]:
        """Every field by name."""
        return {name: getattr(self, name) for name in FIELDS}

    def replace(self, **fields: Any) -> Self:
        """These rules with some fields changed."""
        return self.from_dict(self.to_dict(), **fields)

    def side_of(self, seat: int) -> int:
        """The side that `seat` scores for."""
        return seat % self.sides

    @property
    def sides(self) -> int:
        """How many teams, or single seats, keep a score."""
        return 2 if self.teams else self.players

    @property
    def tile_count(self) -> int:
        """How many tiles the set has."""
        return (self.max_pip + 1) * (self.max_pip + 2) // 2

    @property
    def action_count(self) -> int:
        """The size of the action space."""
        return (self.max_pip + 1) ** 2 * (2 if self.layout == "spinner" else 1) + 2


FIELDS = tuple(field.name for field in dataclasses.fields(Rules))
CHOICES: dict[str, tuple[str, ...]] = {
    field.name: get_args(field.type) for field in dataclasses.fields(Rules) if get_args(field.type)
}
RANGES = {
    "players": (2, MAX_PLAYERS),
    "max_pip": (2, MAX_PIP),
    "hand_size": (1, None),
    "draw_limit": (0, None),
    "target": (0, 10_000),
}

RulesLike = Rules | Mapping[str, Any] | PathLike


def as_rules(rules: RulesLike, /, **fields: Any) -> Rules:
    """Rules from a preset's name, a rules file, a dict of fields or a `Rules`."""
    if isinstance(rules, Rules):
        return rules.replace(**fields) if fields else rules
    if isinstance(rules, Mapping):
        return Rules.from_dict(rules, **fields)
    if not isinstance(rules, str | os.PathLike):
        raise InvalidRules(f"rules must be a preset, a rules file or Rules, not {shown(rules)}")
    try:
        with located("", InvalidRules):
            name = one_of(rules, _preset_files(), "preset")
    except InvalidRules:
        path = Path(rules)
        if path.suffix or len(path.parts) > 1 or os.path.isfile(path):  # noqa: PTH113 never raises
            return Rules.from_file(path, **fields)
        raise
    return Rules.from_dict({"preset": name}, **fields)


@functools.cache
def _preset_files() -> dict[str, dict[str, Any]]:
    paths = sorted((shipped("configs") / "rules").glob("*.toml"), key=lambda path: path.stem)
    return {path.stem: read_data(path) for path in paths}


def _inherit(data: object) -> dict[str, Any]:
    """The fields of `data` laid over those of its preset."""
    fields = fields_of(data, (*FIELDS, "preset", "format", "description"))
    check_format(fields.pop("format", _FORMAT), _FORMAT)
    fields.pop("description", None)
    if "preset" not in fields:
        return fields
    presets = _preset_files()
    return _inherit(presets[one_of(fields.pop("preset"), presets, "preset")]) | fields


def _for_table(name: str, value: Any, players: int) -> Any:
    """A field may hold one value for each table size, as in `{2 = 7, 3 = 7, 4 = 6}`."""
    if not isinstance(value, Mapping):
        return value
    with located(name):
        by_size = {_read_field("players", size): item for size, item in value.items()}
    if players not in by_size:
        raise InvalidRules(f"{name} has no value for {players} players: add one")
    return by_size[players]


def _read_field(name: str, value: object) -> Any:
    if name in CHOICES:
        return one_of(value, CHOICES[name], name)
    if name in RANGES:
        return whole(value, name, *RANGES[name])
    return flag(value, name)


def _conflict(rules: Rules) -> str | None:
    """Why fields that are each valid make no game together."""
    if rules.players * rules.hand_size > rules.tile_count:
        return (
            f"{rules.players} hands of {shown(rules.hand_size)} need more than the set's "
            f"{rules.tile_count} tiles: lower hand_size or raise max_pip"
        )
    if rules.teams and rules.players != 4:
        return f"teams need 4 players, not {rules.players}"
    if rules.branching != "off" and rules.layout != "cross":
        return "branching needs layout = cross"
    if rules.fives and rules.layout != "spinner":
        return "fives needs layout = spinner"
    if rules.draw == "none" and rules.draw_limit:
        return "draw_limit must be 0 with draw = none"
    if rules.draw == "none" and rules.layout == "cross":
        return "layout = cross needs draw = forced or free, or most rounds block at the cross"
    if rules.rounding != "exact" and (rules.count != "pips" or rules.max_pip < 6):
        return "rounding needs count = pips and max_pip 6 or more, or every award could round to 0"
    return None
