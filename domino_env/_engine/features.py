"""Where each feature lies in version 1 of the observation. `observation` fills them in.

Single values come first, then rows with one entry per number, then two planes with one entry per
pair of numbers. A feature of the seats has four of each: the observer's, then the others' in
playing order, then zeros.
"""

from domino_env._engine.state import RULE_FLAGS, SEATS

VERSION = 1

_values: dict[str, int] = {}
_rows: dict[str, int] = {}


def _add(section: dict[str, int], name: str, count: int = 1) -> int:
    start = sum(section.values())
    section[name] = count
    return start


PIPS = _add(_values, "pips")
UNSEEN_PIPS = _add(_values, "unseen_pips")
BONEYARD = _add(_values, "boneyard")
DRAWS_LEFT = _add(_values, "draws_left")
OPENING_MOVE = _add(_values, "opening_move")
LED_BY_HIGHEST = _add(_values, "led_by_highest")
SEATED = _add(_values, "seated", SEATS)
TURN = _add(_values, "turn", SEATS)
LEADER = _add(_values, "leader", SEATS)
PASSED = _add(_values, "passed", SEATS)
DREW = _add(_values, "drew", SEATS)
HAND_SIZES = _add(_values, "hand_sizes", SEATS)
MAY_HOLD_ABOVE_LEAD = _add(_values, "may_hold_above_lead", SEATS)
SCORES = _add(_values, "scores", SEATS)
POINTS_TO_GO = _add(_values, "points_to_go", SEATS)
IS_MATCH = _add(_values, "is_match")
TARGET = _add(_values, "target")
MAX_PIP = _add(_values, "max_pip")
DEALT = _add(_values, "dealt")
DRAW_LIMIT = _add(_values, "draw_limit")
RULES = _add(_values, "rules", len(RULE_FLAGS))
VALUES = sum(_values.values())

NUMBER = _add(_rows, "number")
IN_HAND = _add(_rows, "in_hand")
UNSEEN = _add(_rows, "unseen")
DOUBLE_IN_HAND = _add(_rows, "double_in_hand")
DOUBLE_UNSEEN = _add(_rows, "double_unseen")
DOUBLE_ABOVE_LEAD = _add(_rows, "double_above_lead")
OPENING_TILE = _add(_rows, "opening_tile")
PLAYABLE = _add(_rows, "playable")
ENDS = _add(_rows, "ends")
DUTY = _add(_rows, "duty")
DOUBLE_ENDS = _add(_rows, "double_ends")
SPINNER = _add(_rows, "spinner")
SUM_WITHOUT_END = _add(_rows, "sum_without_end")
SUM_WITHOUT_DOUBLE = _add(_rows, "sum_without_double")
MAY_HOLD = _add(_rows, "may_hold", SEATS)
MATCHED = _add(_rows, "matched", SEATS)
LEFT_OPEN = _add(_rows, "left_open", SEATS)
LAST_PLAY = _add(_rows, "last_play", SEATS)
ROWS = sum(_rows.values())

SUM_UNIT = 32  # the sums of the ends are divided by this
HIDDEN_PLANES = SEATS  # the three other hands and the boneyard, which only critics see


def observation_slices(max_pip: int) -> dict[str, slice]:
    """Where each named feature lies in the observation of a set that ends at `max_pip`."""
    numbers = max_pip + 1
    sizes = _values | {name: rows * numbers for name, rows in _rows.items()}
    sizes |= {"hand": numbers**2, "table": numbers**2}
    slices, start = {}, 0
    for name, size in sizes.items():
        slices[name] = slice(start, start + size)
        start += size
    return slices


def observation_size(max_pip: int) -> int:
    """The length of the observation of a set that ends at `max_pip`."""
    return VALUES + ROWS * (max_pip + 1) + 2 * (max_pip + 1) ** 2


def hidden_size(max_pip: int) -> int:
    """The length of what an all-seeing critic gets on top of the observation."""
    return HIDDEN_PLANES * (max_pip + 1) ** 2
