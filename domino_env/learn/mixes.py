"""Random mixes of options, so that a network meets more than the presets."""

import json
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from domino_env.errors import InvalidRules
from domino_env.features import v1
from domino_env.features.observers import read_version
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS, OPTIONS
from domino_env.rules.rules import Rules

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
_UNSEEN = "engine_from", "last_double"  # no observation shows these, so there is nothing to learn
_ALWAYS_HASHED = 18  # fields. Any change here would hold out mixes that `expert` has trained on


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
    while True:
        try:
            fields = _any_options(random, max_pip, matches, observation_version)
            rules = Rules(max_pip=max_pip, **fields)
        except InvalidRules:
            continue
        if read_version(rules) <= observation_version and _is_held_out(rules) == held_out:
            return rules


def _is_held_out(rules: Rules) -> bool:
    fields = {
        name: value
        for place, (name, value) in enumerate(rules.to_dict().items())
        if place < _ALWAYS_HASHED or value != OPTIONS[name].default
    }
    return zlib.crc32(json.dumps(fields | {"target": 0}).encode()) % 8 == 0


def _any_options(random: np.random.Generator, max_pip: int, matches: bool, version: int) -> Fields:
    """Each option in turn takes a value, along with what that needs, unless earlier ones clash."""
    players = _pick(random, _PLAYERS)
    most = _most_tiles(random, max_pip, players)
    fields: Fields = {"max_pip": max_pip, "players": players, "target": 0}
    fields["hand_size"] = random.integers(most // 3, most + 1)
    rest = [name for name in OPTIONS if name not in (*fields, *_UNSEEN)]
    for name in ("layout", *random.permutation(rest).tolist()):
        if name not in fields:
            value = _any_value(random, name)
            is_shown = version > 1 or v1.shows(name, value)
            wanted = is_shown and _with_needs(random, fields, name, value)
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
