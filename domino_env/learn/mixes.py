"""Random mixes of options, so that a network meets more than the presets."""

import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from domino_env._engine.observation import v1
from domino_env._options.table import CHOICES, MAX_PIP, MAX_PLAYERS, OPTIONS
from domino_env.errors import InvalidRules
from domino_env.rules import Rules

Fields = dict[str, Any]

_PLAYERS = (*range(2, MAX_PLAYERS + 1), 2, 2, 3, 4, 4, 4)
# The amounts that people play with. Most within an option's limits would make a silly game.
_AMOUNTS = {
    "draw_limit": (1, 1, 2, 3, 4),
    "reserve": range(1, 5),
    "double_blank": (10, 25, 50),
    "capicua": (10, 25, 30, 50),
    "pass_bonus": (10, 25, 30, 50),
}
_V1_CHOICES = {
    name: shown
    for name, values in CHOICES.items()
    if len(shown := [value for value in values if v1.shows(name, value)]) > 1
}


def random_max_pip(random: np.random.Generator) -> int:
    """The size of a set, with the two common ones the likeliest."""
    return int(random.choice([*range(2, MAX_PIP + 1), 6, 6, 6, 9, 9]))


def random_rules(
    random: np.random.Generator,
    max_pip: int,
    *,
    matches: bool,
    held_out: bool = False,
    observation_version: int = 1,
) -> Rules:
    """Valid rules at random, of those that `observation_version` shows.

    One mix in eight is `held_out`: training never plays those.
    """
    draw = _first_options if observation_version == 1 else _any_options
    while True:
        try:
            rules = Rules(max_pip=max_pip, **draw(random, max_pip, matches))
        except InvalidRules:
            continue
        options = json.dumps(rules.to_dict() | {"target": 0})
        if (zlib.crc32(options.encode()) % 8 == 0) == held_out:
            return rules


def _first_options(random: np.random.Generator, max_pip: int, matches: bool) -> Fields:
    """The first release's mixes. The order of its draws is fixed, so that its configs repeat."""
    players = int(random.integers(2, 5))
    most = _most_tiles(random, max_pip, players)
    fields = {name: _pick(random, values) for name, values in _V1_CHOICES.items()}
    fields |= {} if fields["layout"] == "cross" else {"branching": "off"}
    fields |= {} if max_pip >= 6 and fields["count"] == "pips" else {"rounding": "exact"}
    award = max_pip * 4 if fields["count"] == "pips" else 4
    return fields | {
        "players": players,
        "hand_size": random.integers(max(most // 3, 1), most + 1),
        "teams": players == 4 and random.random() < 0.5,
        "fives": fields["layout"] == "spinner" and random.random() < 0.6,
        "draw_limit": 0 if fields["draw"] == "none" else max(random.integers(-3, 5), 0),
        "target": random.integers(award, 8 * award) if matches else 0,
    }


def _any_options(random: np.random.Generator, max_pip: int, matches: bool) -> Fields:
    """Each option in turn takes a value, along with what that needs, unless earlier ones clash."""
    players = _pick(random, _PLAYERS)
    most = _most_tiles(random, max_pip, players)
    fields: Fields = {"max_pip": max_pip, "players": players, "target": 0}
    fields["hand_size"] = random.integers(most // 3, most + 1)
    rest = [name for name in OPTIONS if name not in fields]
    for name in ("layout", *random.permutation(rest).tolist()):
        if name not in fields:
            wanted = _with_needs(random, fields, name, _any_value(random, name))
            fields = wanted or fields | {name: OPTIONS[name].default}
    if matches:
        by_pips = fields["count"] in ("pips", "penalty") and fields["finish"] != "rounds"
        award = (
            max_pip * 4 if by_pips else 4 if fields["fives"] or fields["count"] == "tiles" else 1
        )
        fields["target"] = random.integers(award, 8 * award)
    del fields["max_pip"]
    return fields


def _any_value(random: np.random.Generator, name: str) -> object:
    option = OPTIONS[name]
    if option.limits:
        return _pick(random, _AMOUNTS[name]) if random.random() < 0.4 else option.default
    return _pick(random, list(option.meanings))


def _with_needs(
    random: np.random.Generator, fields: Fields, name: str, value: object
) -> Fields | None:
    """`fields` with one more, and with all that it needs, unless that would change any."""
    option, grown = OPTIONS[name], fields | {name: value}
    for need in option.needs_of(value):
        if need.field in grown and grown[need.field] not in need.allowed:
            return None
        if need.field not in grown and need.field in OPTIONS:
            if not (met := _with_needs(random, grown, need.field, _pick(random, [*need.allowed]))):
                return None
            grown = met
    return grown


def _most_tiles(random: np.random.Generator, max_pip: int, players: int) -> int:
    most = (max_pip + 1) * (max_pip + 2) // 2 // players
    return min(most, max_pip + 4) if random.random() < 0.9 else most


def _pick(random: np.random.Generator, values: Sequence[Any]) -> Any:
    return values[int(random.integers(len(values)))]
