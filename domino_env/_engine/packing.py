"""From `Rules` to the engine's records."""

import functools

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.state import RULE_FLAGS, RULES, code_of, match_dtype
from domino_env.rules.options import OPTIONS
from domino_env.rules.rules import Rules, counts_rounds


@functools.lru_cache(maxsize=1024)
def pack_rules(rules: Rules) -> NDArray[np.void]:
    """`rules` as a `RULES` record."""
    flags = sum(
        (getattr(rules, name) == value) << bit for bit, (name, value) in enumerate(RULE_FLAGS)
    )
    codes = (
        min(code_of(name, getattr(rules, name)), np.iinfo(RULES[name]).max) for name in OPTIONS
    )
    derived = rules.sides, rules.max_pip + 1, rules.tile_count, counts_rounds(rules)
    return np.array((flags, *codes, *derived), RULES)


def new_matches(rules: Rules, size: int) -> NDArray[np.void]:
    """`size` matches that have yet to be seeded and started. Smaller tables fit in them too."""
    blank = _blank_match(rules)  # NumPy would copy it field by field, ten times more slowly
    return np.frombuffer(bytearray(blank.tobytes()) * size, blank.dtype)


@functools.lru_cache(maxsize=1024)
def _blank_match(rules: Rules) -> NDArray[np.void]:
    matches = np.zeros(1, match_dtype(rules.players))
    matches["table"]["rules"] = pack_rules(rules)
    return matches
