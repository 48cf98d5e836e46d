"""Version 1 of the observation: a fixed list of slices, with four seats at any table.

Single values come first, then rows with an entry for each number, then two planes.
"""

import functools

import numpy as np

from domino_env._compiler.intrinsics import LANES, write_bits
from domino_env._compiler.jit import compiled
from domino_env._engine import state
from domino_env._engine.state import Buffer, Hand, Table
from domino_env.features import catalogue
from domino_env.features.catalogue import Axes, offsets_of, put_bits, slices_of
from domino_env.features.position import write_basics
from domino_env.rules.options import MAX_PIP, OPTIONS, written
from domino_env.rules.rules import Rules

SEATS = 4
RULE_FLAGS = state.RULE_FLAGS[:21]

_LATER = {"misplayed", "marked", "first_turns", "chaining", "chain", "rounds_left", "amounts"}
_LATER |= {"train_ends", "public_end"}
NAMES = tuple(
    name for name in catalogue.VALUES | catalogue.ROWS | catalogue.PLANES if name not in _LATER
)
_NUMBERS_SHOWN = ("max_pip", "hand_size", "draw_limit", "target")


def axes(max_pip: int) -> Axes:
    """The lengths that its slices are made of."""
    return Axes(SEATS, max_pip + 1, len(RULE_FLAGS))


def slices(max_pip: int) -> dict[str, slice]:
    """Where each named feature lies."""
    return slices_of(NAMES, axes(max_pip))


# With one number, each row is one entry.
STARTS = {name: part.start for name, part in slices(0).items()}
VALUES: int = STARTS["number"]
ROWS: int = STARTS["hand"] - VALUES
OPENING_MOVE, HAND_SIZES, SCORES, RULES = (
    STARTS[name] for name in ("opening_move", "hand_sizes", "scores", "rules")
)
ENDS, DUTY, DOUBLE_ENDS, SPINNER, SUM_WITHOUT_END, SUM_WITHOUT_DOUBLE, MAY_HOLD = range(
    STARTS["ends"] - VALUES, STARTS["may_hold"] - VALUES + 1
)

_BY_MAX_PIP = np.concatenate([offsets_of(NAMES, axes(top), 1) for top in range(MAX_PIP + 1)])


def size(max_pip: int) -> int:
    """The length of the observation of a set that ends at `max_pip`."""
    return VALUES + ROWS * (max_pip + 1) + 2 * (max_pip + 1) ** 2


def shows(name: str, value: object) -> bool:
    """Whether this version can show an option's value. Those are all that the first release had."""
    if name == "players":
        return value in range(SEATS + 1)
    return name in _NUMBERS_SHOWN or value == OPTIONS[name].default or (name, value) in RULE_FLAGS


@functools.lru_cache(maxsize=1024)
def unshown(rules: Rules) -> str | None:
    """The first option of `rules` that this version cannot show, as in `layout = trains`."""
    fields = rules.to_dict().items()
    return next(
        (f"{name} = {written(value)}" for name, value in fields if not shows(name, value)), None
    )


@compiled
def observe(table: Table, hand: Hand, seat: int, out: Buffer) -> None:
    """Write every entry of the observation of `seat`, which holds `hand`."""
    # Masking them spares every index its check for a minus sign.
    observe_sized(table, hand, seat, table.rules.numbers & 15, table.rules.players & 7, out)


@compiled
def observe_sized(
    table: Table, hand: Hand, seat: int, numbers: int, players: int, out: Buffer
) -> None:
    """`observe`, for a caller that may know the size of the game as constants."""
    at = _BY_MAX_PIP[(numbers - 1) & 15]
    # Clearing the rows that are about to be written whole would add a fifth to a step.
    for start in range(0, RULES, LANES):
        write_bits(out, start, LANES, 0)
    put_bits(out, at.duty, 0, numbers, 0)
    put_bits(out, at.sum_without_end, 0, numbers, 0)
    put_bits(out, at.sum_without_double, 0, numbers, 0)
    for place in range(SEATS):
        put_bits(out, at.last_play, place, numbers, 0)
    for place in range(players, SEATS):
        put_bits(out, at.may_hold, place, numbers, 0)
        put_bits(out, at.matched, place, numbers, 0)
        put_bits(out, at.left_open, place, numbers, 0)
    write_basics(table, hand, seat, at, numbers, players, out)
