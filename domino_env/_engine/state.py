"""What a game is made of, as NumPy records that compiled code reads by field name.

A `Table` holds what everyone can see, and a `Match` adds what is hidden. A function that takes
only a table and one hand cannot leak a tile, so legal moves, observations and bots take just that.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.intrinsics import LANES
from domino_env.rules import CHOICES, FIELDS, Rules

# Records have no static type, so these names say which dtype below a function expects.
Options: TypeAlias = Any
Table: TypeAlias = Any
Match: TypeAlias = Any
# One mask per number: bit b of row a is set if the hand holds a-b. Both a-b and b-a are set.
Hand: TypeAlias = Any
# Compiled code computes on array elements as plain numbers, which NumPy's types cannot express.
Buffer: TypeAlias = Any

SEATS = 4
MAX_TILES = 91
MAX_ACTIONS = 2 * 13 * 13 + 2
# Each tile can be followed by four misplays and fifteen passes, and each draw by four passes.
MAX_MOVES = MAX_TILES * 25
NOBODY = -1
MISPLAY = 512  # added to the action of a tile that was put down and taken back

# Each choice is stored as its position in `Rules`.
LINE, CROSS, SPINNER = range(3)
NO_BRANCHES, OPTIONAL_BRANCHES, REQUIRED_BRANCHES = range(3)
FORCED_DRAW, FREE_DRAW, NO_DRAW = range(3)
HIGHEST_LEADS, WINNER_LEADS, LEAD_ROTATES, FIRST_SEAT_LEADS = range(4)
PIPS, TILES = range(2)
MINUS_OWN, DIFFERENCES, OPPONENTS, ALL = range(4)
EXACT, DOWN_5, NEAREST_5 = range(3)
ROUND_END, AT_ONCE = range(2)
TAKE_BACK, FORCED_PASS = range(2)

PLAYING, OUT, BLOCKED, TARGET = range(4)

# The options that the observation shows as flags. Their order is part of its version.
RULE_FLAGS = (
    ("teams", True),
    ("layout", "cross"),
    ("layout", "spinner"),
    ("branching", "optional"),
    ("branching", "required"),
    ("fives", True),
    ("draw", "free"),
    ("draw", "none"),
    ("first_lead", "first_seat"),
    ("next_lead", "winner"),
    ("next_lead", "rotate"),
    ("next_lead", "first_seat"),
    ("count", "tiles"),
    ("out_score", "all"),
    ("blocked_score", "differences"),
    ("blocked_score", "opponents"),
    ("blocked_score", "all"),
    ("rounding", "down5"),
    ("rounding", "nearest5"),
    ("finish", "at_once"),
    ("misplay", "forced_pass"),
)

OPTIONS = np.dtype(
    [
        ("flags", "i4"),
        *((name, "i2" if name == "target" else "i1") for name in FIELDS),
        ("sides", "i1"),
        ("numbers", "i1"),  # max_pip + 1
        ("tiles", "i1"),
    ],
    align=True,
)

TABLE = np.dtype(
    [
        ("turn", "i8"),
        ("rules", OPTIONS),
        ("scores", "i4", SEATS),  # by side
        ("moves", "i2"),  # made this round; 0 until the opening tile is down
        ("boneyard", "i1"),
        ("misplayed", "i1"),  # a bit for each seat that has misplayed since the last tile
        ("hand_sizes", "i1", SEATS),
        # The lead
        ("leader", "i1"),
        ("due", "i1"),  # the seat first due to lead; in a cross game it may hold no double
        ("led_by_highest", "?"),
        ("opening", "i2"),  # a bit for each half of the opening tile
        ("lead_rank", "i2"),  # tiles that rank above this are those the lead ruled out
        # The layout
        ("open_ends", "i2"),  # a bit for each number whose plain end may be covered now
        ("open_doubles", "i2"),  # the same for free sides and tips of doubles
        ("duty", "i1"),  # the double whose sides must be covered first
        ("duty_sides", "i1"),
        ("spinner", "i1"),
        ("tips_open", "?"),
        ("placed", "i2", LANES),  # the tiles on the table, laid out as a hand is
        ("ends", "i1", LANES),  # plain ends by number
        ("double_ends", "i1", LANES),  # free sides or tips by number, in a spinner game
        # What each seat has shown
        ("drew", "i1", SEATS),  # in its latest turn
        ("passed", "i1", SEATS),
        ("last_matched", "i1", SEATS),
        ("last_left_open", "i1", SEATS),
        ("may_hold", "i1", (SEATS, LANES)),  # see `inference`
        ("matched", "i1", (SEATS, LANES)),
        ("left_open", "i1", (SEATS, LANES)),
    ],
    align=True,
)

MATCH = np.dtype(
    [
        ("table", TABLE),
        ("hands", "i2", (SEATS, LANES)),
        ("shuffler", "u8", (1,)),  # the state of the generator that deals, and does nothing else
        ("rounds", "i4"),  # finished so far
        ("award", "i2"),
        ("ending", "i1"),
        ("round_winner", "i1"),  # a seat
        ("over", "?"),
        ("winner", "i1"),  # a side
        ("deal", "u1", MAX_TILES),  # each tile as high * 16 + low
    ],
    align=True,
)


@functools.lru_cache(maxsize=1024)
def pack_rules(rules: Rules) -> NDArray[np.void]:
    """`rules` as an `OPTIONS` record."""
    fields = rules.to_dict()
    flags = sum((fields[name] == value) << bit for bit, (name, value) in enumerate(RULE_FLAGS))
    # Options that share their values share one numbering, so that one function serves both.
    choices = CHOICES | {"first_lead": CHOICES["next_lead"], "out_score": CHOICES["blocked_score"]}
    fields |= {name: values.index(fields[name]) for name, values in choices.items()}
    fields["draw_limit"] = min(rules.draw_limit, MAX_TILES)
    derived = rules.sides, rules.max_pip + 1, rules.tile_count
    return np.array((flags, *fields.values(), *derived), OPTIONS)


def new_matches(rules: Rules, size: int) -> NDArray[np.void]:
    """`size` matches that have yet to be seeded and started."""
    matches = np.zeros(size, MATCH)
    matches["table"]["rules"] = pack_rules(rules)
    return matches
