"""`Rules`: every variant of the game as data, and the presets that name the common ones."""

import functools
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from domino_env._util.files import PathLike, shipped
from domino_env._util.parsing import read_data
from domino_env._util.validation import check_format, fields_of, located, one_of, short_repr
from domino_env.errors import InvalidRules
from domino_env.rules.options import MAX_PLAYERS, OPTIONS, Fields, filled_in, written

FORMAT = 1
# Without an engine, and with one. As in a `Need`, each blank is a field.
TOO_FEW_TILES = tuple(
    f"{{players}} hands of {{hand_size}} need more than the set's {{tile_count}} tiles{less}: "
    "lower hand_size or raise max_pip"
    for less in ("", " less the engine")
)

FIELDS = tuple(OPTIONS)


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules(Fields):
    """The options of one game. The defaults are the draw game for two players."""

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
        numbers = self.max_pip + 1
        if self.layout == "trains":
            return (self.players + 1) * numbers + 2
        return numbers * numbers * (2 if self.layout == "spinner" else 1) + 2

    @property
    def lowest_wins(self) -> bool:
        """Whether the lowest score is first place."""
        return self.count == "penalty"

    def __repr__(self) -> str:
        return f"Rules({differences(self, Rules())})"


RulesLike = Rules | Mapping[str, Any] | PathLike


def as_rules(rules: RulesLike, /, **fields: Any) -> Rules:
    """Rules from a preset's name, a rules file, a dict of fields or a `Rules`."""
    if isinstance(rules, Rules):
        return rules.replace(**fields) if fields else rules
    if isinstance(rules, Mapping):
        return Rules.from_dict(rules, **fields)
    if not isinstance(rules, str | os.PathLike):
        raise InvalidRules(
            f"rules must be a preset, a rules file or Rules, not {short_repr(rules)}"
        )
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
def preset_tables(name: str) -> dict[int, Rules]:
    """A preset at each size of table that it has."""
    tables = {}
    for players in range(2, MAX_PLAYERS + 1):
        with suppress(InvalidRules):
            tables[players] = Rules.preset(name, players)
    return tables


def nearest_preset(rules: Rules) -> tuple[str, list[str]]:
    """The preset that is most like `rules`, and the fields in which they differ."""
    differing = {}
    for name in _preset_files():
        usual = preset_tables(name).get(rules.players) or Rules.preset(name)
        differing[name] = [each for each in FIELDS if getattr(usual, each) != getattr(rules, each)]

    def distance(name: str) -> tuple[int, int]:
        """Another number is a small change, and another choice a large one."""
        return sum(1 if OPTIONS[each].limits else 10 for each in differing[name]), len(name)

    nearest = min(differing, key=distance)
    return nearest, differing[nearest]


def name_of_game(rules: Rules) -> str:
    """The nearest preset with what differs from it, apart from the target."""
    preset, differing = nearest_preset(rules)
    changes = [f"{name}={written(getattr(rules, name))}" for name in differing if name != "target"]
    return f"{preset} ({', '.join(changes)})" if changes else preset


def varied(rules: Rules, /, **fields: Any) -> Rules:
    """Like `replace`, but a preset changes as one, so that `players` brings its own hand size."""
    preset, differing = nearest_preset(rules)
    if differing:
        return rules.replace(**fields)
    return Rules.from_dict({"preset": preset, "players": rules.players}, **fields)


def preset_fields(name: str) -> dict[str, Any]:
    """The fields that a preset sets. Some may hold one value for each table size."""
    return _inherit({"preset": name})


def counts_rounds(rules: Rules) -> bool:
    """Whether play depends on how many rounds are finished, so that a position must say."""
    return rules.engine or rules.finish == "rounds"


def differences(rules: Rules, others: Rules) -> str:
    """The fields of `rules` that `others` do not share, as keywords. It is empty if none."""
    return ", ".join(
        f"{name}={getattr(rules, name)!r}"
        for name in FIELDS
        if getattr(rules, name) != getattr(others, name)
    )


@functools.cache
def _preset_files() -> dict[str, dict[str, Any]]:
    paths = sorted((shipped("configs") / "rules").glob("*.toml"), key=lambda path: path.stem)
    return {path.stem: read_data(path) for path in paths}


def _inherit(data: object) -> dict[str, Any]:
    """The fields of `data` laid over those of its preset."""
    fields = fields_of(data, (*FIELDS, "preset", "format", "description"))
    check_format(fields.pop("format", FORMAT), FORMAT)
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
    return OPTIONS[name].read(name, value)


def _conflict(rules: Rules) -> str | None:
    """Why fields that are each valid make no game together."""
    if rules.players * rules.hand_size > rules.tile_count - rules.engine:
        return filled_in(TOO_FEW_TILES[rules.engine], rules)
    return next(filter(None, (option.clash(name, rules) for name, option in OPTIONS.items())), None)


def _all_pips(rules: Rules) -> int:
    """The pips of the whole set. On average a tile has `max_pip`."""
    return rules.max_pip * rules.tile_count


def most_in_round(rules: Rules) -> int:
    """No round changes a score by more, leaving aside the points that a `streak` wipes."""
    plays = rules.hand_size * rules.players // rules.sides  # a pass bonus needs a game of no draws
    bonuses = rules.double_blank + rules.capicua + rules.pass_bonus * plays
    return _all_pips(rules) + bonuses + _most_from_ends(rules)


def most_in_match(rules: Rules) -> int:
    """More than any match can cost, from any point on, unless ties for first place prolong it."""
    if rules.finish == "rounds":
        return max(rules.target, 1) * most_in_round(rules)
    return rules.target * (2 if rules.streak else 1) + most_in_round(rules)


def _most_from_ends(rules: Rules) -> int:
    if not rules.fives or (rules.target and rules.finish in ("at_once", "exact")):
        return 0  # where the target cuts play short, it is the bound
    spinners = {"none": 0, "first": 1, "all": rules.max_pip + 1}[rules.spinners]
    ends = 2 + 2 * spinners
    return rules.tile_count * min(ends * 2 * rules.max_pip, _all_pips(rules))
