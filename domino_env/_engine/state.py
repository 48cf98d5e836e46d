"""What a game is made of, as NumPy records that compiled code reads by field name.

A `Table` holds what everyone can see, and a `Match` adds what is hidden. A function that takes
only a table and one hand cannot leak a tile, so legal moves, observations and bots take just that.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import LANES
from domino_env.rules import options
from domino_env.rules.options import MAX_PLAYERS, OPTIONS
from domino_env.rules.rules import Rules, counts_rounds

# Records have no static type, so these names say which dtype below a function expects.
Options: TypeAlias = Any
Table: TypeAlias = Any
Match: TypeAlias = Any
# One mask per number: bit b of row a is set if the hand holds a-b. Both a-b and b-a are set.
Hand: TypeAlias = Any
# Compiled code computes on array elements as plain numbers, which NumPy's types cannot express.
Buffer: TypeAlias = Any

MAX_TILES = options.MAX_TILES
MAX_ACTIONS = 2 * 13 * 13 + 2
# Eight seats misplay or pass at most sixteen times between two tiles, and once more after a draw.
MAX_MOVES = MAX_TILES * 25
NOBODY = -1
NUMBERS = options.MAX_PIP + 1

# Options that share their values share one numbering, so that one function serves both.
_NUMBERED_AS = {"first_lead": "next_lead", "out_score": "blocked_score"}


def code_of(name: str, value: Any) -> int:
    """An option's value as a record stores it: a choice is its position in the table of options."""
    choices = OPTIONS[_NUMBERED_AS.get(name, name)].choices
    return choices.index(value) if choices else int(value)


def _codes(name: str) -> range:
    return range(len(OPTIONS[name].choices))


LINE, CROSS, SPINNER, TRAINS = _codes("layout")
NO_BRANCHES, OPTIONAL_BRANCHES, REQUIRED_BRANCHES, FOOT = _codes("branching")
FORCED_DRAW, FREE_DRAW, NO_DRAW = _codes("draw")
HIGHEST_LEADS, WINNER_LEADS, LEAD_ROTATES, FIRST_SEAT_LEADS = _codes("next_lead")
PIPS, TILES, PENALTY, WINS = _codes("count")
MINUS_OWN, DIFFERENCES, OPPONENTS, ALL, NO_AWARD = _codes("blocked_score")
UNROUNDED, DOWN_5, NEAREST_5 = _codes("rounding")
ROUND_END, AT_ONCE, AFTER_ROUNDS, EXACTLY = _codes("finish")
TAKE_BACK, FORCED_PASS = _codes("misplay")
ONE_TILE, CHAIN = _codes("first_turn")
FIRST_SPINS, NONE_SPIN, ALL_SPIN = _codes("spinners")
LIGHTEST_SIDE, LIGHTEST_SEAT = _codes("blocked_winner")
TIE_IS_DRAWN, TIE_TO_LEADER = _codes("blocked_tie")
SET_ASIDE, FROM_HANDS = _codes("engine_from")
GOES_OUT, COVER = _codes("last_double")

PLAYING, OUT, BLOCKED, TARGET = range(4)

# A number with no limit of its own counts tiles, so a byte holds all that makes a difference.
_WIDE = {name for name, each in OPTIONS.items() if each.limits and (each.limits[1] or 0) > 127}

# The options that observations show as flags. Add to the end only.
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
    ("layout", "trains"),
    ("branching", "foot"),
    ("count", "penalty"),
    ("count", "wins"),
    ("blocked_score", "none"),
    ("finish", "rounds"),
    ("finish", "exact"),
    ("engine", True),
    ("first_turn", "chain"),
    ("spinners", "none"),
    ("spinners", "all"),
    ("threes", True),
    ("blocked_winner", "seat"),
    ("blocked_tie", "leader"),
    ("streak", True),
)

RULES = np.dtype(
    [
        ("flags", "i8"),  # as the observations show them
        *((name, "i2" if name in _WIDE else "i1") for name in OPTIONS),
        ("sides", "i1"),
        ("numbers", "i1"),  # max_pip + 1
        ("tiles", "i1"),
        ("counts_rounds", "?"),
    ],
    align=True,
)


def _match_for(seats: int) -> np.dtype[np.void]:
    table = [
        ("turn", "i8"),
        ("rules", RULES),
        ("scores", "i4", seats),  # by side
        ("round", "i4"),  # how many came before, if the rules count them
        ("moves", "i2"),  # made this round
        ("boneyard", "i1"),
        ("misplayed", "u1"),  # a bit for each seat that has misplayed since the last tile
        ("passes", "i1"),  # since the last tile
        ("hand_sizes", "i1", seats),
        ("is_snapshot", "?"),  # the round was taken up from one, so it cannot be replayed
        # The lead. A snapshot does not tell it: `leader` is nobody, and `due` a guess at it.
        ("leader", "i1"),
        ("due", "i1"),  # the seat first due to lead; in a cross game it may hold no double
        ("led_by_highest", "?"),
        ("searched", "i1"),  # how many tiles were drawn to find the engine
        ("bare", "?"),  # until the first tile is down
        ("opening", "i2"),  # a bit for each half of that tile
        ("lead_rank", "i2"),  # tiles that rank above this are those the lead ruled out
        # The layout
        ("open_ends", "i2"),  # a bit for each number whose plain end the mover may cover
        ("open_doubles", "i2"),  # the same for free sides and tips of doubles
        ("duty", "i1"),  # the double whose sides must be covered first
        ("duty_sides", "i1"),
        ("spinners", "i2"),  # a bit for each double that opens its tips
        ("tips_open", "i2"),  # and for each that has
        ("placed", "i2", LANES),  # the tiles on the table, laid out as a hand is
        ("ends", "i1", LANES),  # plain ends by number
        ("double_ends", "i1", LANES),  # free sides or tips by number, in a spinner game
        # Trains go by their owner's seat, and the public one comes after those
        ("open_trains", "i2"),  # a bit for each that the mover may add to
        ("marked", "u1"),
        ("duty_train", "i1"),
        ("first_turns", "i1"),  # how many seats have yet to finish a first turn that may chain
        ("chaining", "?"),  # the mover has laid a tile in such a turn
        ("trains", "i1", seats + 1),  # the number on each one's end
        # What each seat has shown
        ("drew", "i1", seats),  # in its latest turn
        ("passed", "i1", seats),
        ("last_matched", "i1", seats),
        ("last_left_open", "i1", seats),
        ("may_hold", "i1", (seats, LANES)),  # see `turns`
        ("matched", "i1", (seats, LANES)),
        ("left_open", "i1", (seats, LANES)),
        # What only a position can say
        ("is_limited", "?"),  # the next move must be among the `allowed`
        ("readings", "i2"),  # a bit for each duty that may hold, if a snapshot's order hides it
        ("allowed", "i2", 2 * NUMBERS + 1),  # by end, as `legal` lays them out
    ]
    match = [
        ("table", np.dtype(table, align=True)),
        ("hands", "i2", (seats, LANES)),
        ("shuffler", "u8", (1,)),  # the state of the generator that deals, and does nothing else
        ("rounds", "i4"),  # finished so far
        ("gains", "i4", seats),  # what the end of the last one added to each side's score
        ("banked", "i4", seats),  # the scores that it left
        ("pips", "i2", seats),  # what each side was left holding
        # How the award was made up
        ("counted", "i2", seats),  # the pips or tiles of each side that went into it
        ("deducted", "i2"),  # for the winner's own pips
        ("rounded_by", "i2"),
        ("bonus", "i2"),
        ("earned", "i2"),  # all that, before an exact target may have refused it
        ("award", "i2"),
        ("ending", "i1"),
        ("round_winner", "i1"),  # a seat
        ("wiped", "?"),  # that round ended a streak
        ("over", "?"),
        ("winner", "i1"),  # a side
        ("set_aside", "i1"),  # where the engine lies in the deal, or a place past its end
        ("deal", "u1", MAX_TILES),  # each tile as high * 16 + low
    ]
    return np.dtype(match, align=True)


# Records come in two sizes, compiled apart, so that large tables do not slow the usual ones.
_SMALL_TABLE = 4
SMALL_MATCH, LARGE_MATCH = _match_for(_SMALL_TABLE), _match_for(MAX_PLAYERS)
BLANK = np.zeros(1, LARGE_MATCH)  # to copy as room for a hand or a deal


def match_dtype(players: int) -> np.dtype[np.void]:
    """The smaller record that seats so many."""
    return SMALL_MATCH if players <= _SMALL_TABLE else LARGE_MATCH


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
