"""Every named slice of an observation: its size, and the rules under which it varies.

A name never changes its meaning, since trained bots read exactly its numbers. A new rule is a new
name: add it here, and give it a line in `position.py`.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import write_bits, write_counts
from domino_env._compiler.jit import compilable, compiled
from domino_env._engine import state
from domino_env._engine.state import MAX_MOVES, Buffer, Options, pack_rules
from domino_env._util.validation import short_repr
from domino_env.errors import DominoError
from domino_env.rules.rules import Rules

COMPACT, HISTORY = "compact", "history"

# When a slice can vary within a game. `conditions` has a bit for each that holds.
(
    NEVER,
    ALWAYS,
    DRAWS,
    LEADER_OPENS,
    LEADS_DIFFER,
    LEAD_TELLS,
    TO_POINTS,
    TO_ROUNDS,
    MISPLAYS,
    DUTIES,
    DOUBLE_ENDS,
    SPINNERS,
    FIVES,
    TRAINS,
    CHAINS,
) = range(15)

Axis = Literal["seats", "numbers", "flags", "moves", "actions"]


class Feature(NamedTuple):
    """A slice has so many `entries` for each step along all its `axes`."""

    axes: tuple[Axis, ...]
    varies: int = ALWAYS
    entries: int = 1


_value = functools.partial(Feature, ())
_by_seat = functools.partial(Feature, ("seats",))
_row = functools.partial(Feature, ("numbers",))
_rows_by_seat = functools.partial(Feature, ("seats", "numbers"))
_plane = functools.partial(Feature, ("numbers", "numbers"))
_fact = functools.partial(Feature, ("actions",), NEVER)  # `compact` leaves these out

VALUES = {
    "pips": _value(),
    "unseen_pips": _value(),
    "boneyard": _value(DRAWS),
    "draws_left": _value(DRAWS),
    "opening_move": _value(LEADER_OPENS),
    "led_by_highest": _value(LEADS_DIFFER),
    "seated": _by_seat(NEVER),
    "turn": _by_seat(),
    "leader": _by_seat(),
    "passed": _by_seat(),
    "drew": _by_seat(DRAWS),
    "hand_sizes": _by_seat(),
    "may_hold_above_lead": _by_seat(),
    "scores": _by_seat(),
    "points_to_go": _by_seat(TO_POINTS),
    "misplayed": _by_seat(MISPLAYS),
    "marked": _by_seat(TRAINS),
    "first_turns": _value(CHAINS),
    "chaining": _value(CHAINS),
    "chain": _value(TRAINS, 2),
    "rounds_left": _value(TO_ROUNDS),
    "is_match": _value(NEVER),
    "target": _value(NEVER),
    "max_pip": _value(NEVER),
    "dealt": _value(NEVER),
    "draw_limit": _value(NEVER),
    "amounts": _value(NEVER, 7),
    "rules": Feature(("flags",), NEVER),
}
ROWS = {
    "number": _row(NEVER),
    "in_hand": _row(),
    "unseen": _row(),
    "double_in_hand": _row(),
    "double_unseen": _row(),
    "double_above_lead": _row(LEAD_TELLS),
    "opening_tile": _row(),
    "playable": _row(),
    "ends": _row(),
    "duty": _row(DUTIES),
    "double_ends": _row(DOUBLE_ENDS),
    "spinner": _row(SPINNERS),
    "sum_without_end": _row(FIVES),
    "sum_without_double": _row(FIVES),
    "may_hold": _rows_by_seat(),
    "matched": _rows_by_seat(),
    "left_open": _rows_by_seat(),
    "last_play": _rows_by_seat(),
    "train_ends": _rows_by_seat(TRAINS),
    "public_end": _row(TRAINS),
}
PLANES = {"hand": _plane(), "table": _plane()}
# What no version has. The four tables around it are version 2, and are frozen.
BY_NAME_ONLY = {
    HISTORY: Feature(("moves",), NEVER, 5),
    "engine_from": _value(NEVER),
    "last_double": _value(NEVER),
}
FACTS = {
    "move_matched": _fact(),
    "move_left_open": _fact(),
    "move_kind": _fact(),
    "move_sum": _fact(),
    "move_hints": _fact(9),
    "move_points": _fact(),
    "move_wins": _fact(),
    "move_follows": _fact(),
    "move_replies": _fact(),
    "move_own_train": _fact(),
    "move_public_train": _fact(),
    "move_owner_tiles": _fact(),
    "move_chain": _fact(2),
}
FEATURES = VALUES | ROWS | PLANES | BY_NAME_ONLY | FACTS


@compilable
def conditions(rules: Options) -> int:
    """A bit for each kind of slice that can vary in a match under these rules.

    The target plays no part, so that a network for single rounds fits matches, and the reverse.
    """
    undealt = rules.tiles - rules.engine - rules.players * rules.hand_size
    searches = rules.engine_from == state.FROM_HANDS and undealt >= 0
    first = rules.first_lead == state.HIGHEST_LEADS
    later = rules.next_lead == state.HIGHEST_LEADS
    after_a_tie = rules.next_lead == state.WINNER_LEADS and rules.blocked_tie == state.TIE_IS_DRAWN
    by_highest = first or later or rules.streak > 0 or (after_a_tie and rules.engine == 0)
    by_seat, cross = not (first and later), rules.layout == state.CROSS
    tells = (by_seat and rules.engine == 0) if cross else (by_highest and undealt > 0)
    spinner, trains = rules.layout == state.SPINNER, rules.layout == state.TRAINS
    return (
        1 << ALWAYS
        | int(searches or (rules.draw != state.NO_DRAW and undealt > rules.reserve)) << DRAWS
        | int(rules.engine == 0) << LEADER_OPENS
        | int(by_highest and by_seat) << LEADS_DIFFER
        | int(tells) << LEAD_TELLS
        | 1 << (TO_ROUNDS if rules.finish == state.AFTER_ROUNDS else TO_POINTS)
        | int(rules.misplay == state.FORCED_PASS) << MISPLAYS
        | int(cross or trains) << DUTIES
        | int(spinner) << DOUBLE_ENDS
        | int(spinner and rules.spinners != state.NONE_SPIN) << SPINNERS
        | int(rules.fives > 0) << FIVES
        | int(trains) << TRAINS
        | int(rules.first_turn == state.CHAIN) << CHAINS
    )


def read_features(features: object, *games: Rules) -> tuple[str, ...]:
    """The names that `features` come to, as files store them: `compact` spelt out, and `history:N`.

    With several `games`, they are enough for each.
    """
    names = (features,) if isinstance(features, str) else features
    is_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    if not (is_list and names):
        raise DominoError(
            f'features must be a list of names, such as ["compact", "history"], '
            f"not {short_repr(features)}"
        )
    return _spelt_out(tuple(names), games)  # type: ignore[arg-type]


def moves_in(names: tuple[str, ...]) -> int:
    """How many moves the history has, among names that `read_features` gave."""
    return sum(int(name.partition(":")[2] or 0) for name in names)


@functools.lru_cache(maxsize=1024)
def _spelt_out(given: tuple[str, ...], games: tuple[Rules, ...]) -> tuple[str, ...]:
    names = [name for each in given for name in _stands_for(each, games)]
    bare = [name.partition(":")[0] for name in names]
    if repeated := next((name for name in bare if bare.count(name) > 1), None):
        within = f", which {COMPACT} has already" * (given.count(COMPACT) == 1)
        within *= repeated in _stands_for(COMPACT, games)
        repeated = COMPACT if given.count(COMPACT) > 1 else repeated
        raise DominoError(f"features repeats {repeated!r}{within}: give each once. {_known()}")
    return tuple(names)


def _stands_for(name: str, games: tuple[Rules, ...]) -> list[str]:
    if name == COMPACT:
        held = [conditions(pack_rules(rules).view(np.recarray)[()]) for rules in games]
        return [key for key, each in FEATURES.items() if any(c >> each.varies & 1 for c in held)]
    if name == HISTORY:
        return [f"{HISTORY}:{2 * max(rules.tile_count for rules in games)}"]
    if name.startswith(f"{HISTORY}:"):
        moves = name.partition(":")[2]
        if not (moves.isdecimal() and len(moves) < 9 and 1 <= int(moves) <= MAX_MOVES):
            raise DominoError(
                f"in {HISTORY}:N, N must be a whole number from 1 to {MAX_MOVES:,}, "
                f"not {short_repr(moves)}"
            )
        return [f"{HISTORY}:{int(moves)}"]
    if name not in FEATURES:
        raise DominoError(f"there is no feature {short_repr(name)}. {_known()}")
    return [name]


def _known() -> str:
    return f"The names are {COMPACT}, {HISTORY}:N, {', '.join(FEATURES)}"


Offsets: TypeAlias = Any

ABSENT = 0xFFFF  # the start of a slice that is not wanted


class Axes(NamedTuple):
    """The length of each axis that a slice may have."""

    seats: int
    numbers: int
    flags: int
    moves: int = 0
    actions: int = 0


# As plain 16-bit numbers: a start for each of `FEATURES`, the `Axes`, and the version or 0.
OFFSETS = np.dtype(
    [
        *((name, "u2") for name in FEATURES if name not in FACTS),
        ("facts", "u2", len(FACTS)),
        *((name, "u2") for name in (*Axes._fields, "version")),
    ]
)


def slices_of(names: Iterable[str], axes: Axes) -> dict[str, slice]:
    """Where each slice lies. `history:N` goes by the name `history`."""
    slices, start = {}, 0
    for name in (name.partition(":")[0] for name in names):
        feature = FEATURES[name]
        size = feature.entries * math.prod(getattr(axes, axis) for axis in feature.axes)
        slices[name], start = slice(start, start + size), start + size
    return slices


def offsets_of(names: Iterable[str], axes: Axes, version: int = 0) -> Buffer:
    """The same, as an array of one `OFFSETS` record."""
    slices = slices_of(names, axes)
    starts = (slices[name].start if name in slices else ABSENT for name in FEATURES)
    return np.array([*starts, *axes, version], np.uint16).view(OFFSETS)


@compiled
def clear(out: Buffer) -> None:
    for index in range(len(out)):
        out[index] = 0


@compiled
def put(out: Buffer, start: int, index: int, value: float | np.float32) -> None:
    """Write one entry of the slice at `start`, if it is wanted."""
    if start != ABSENT:
        out[np.uint32(start + index)] = value


@compiled
def put_bits(out: Buffer, start: int, row: int, length: int, bits: int) -> None:
    """Write one row of a slice as ones and zeros."""
    if start != ABSENT:
        write_bits(out, start + row * length, length, bits)


@compiled
def put_counts(out: Buffer, start: int, row: int, length: int, counts: Buffer, unit: float) -> None:
    """Write one row of a slice, as multiples of `unit`."""
    if start != ABSENT:
        write_counts(out, start + row * length, length, counts, unit)
