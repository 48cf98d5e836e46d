"""Version 1 of the observation. It is frozen: trained bots read exactly these numbers.

Single values come first, then rows with one entry per number, then two planes with one entry per
pair of numbers. A feature of the seats has four of each: the observer's, then the others' in
playing order, then zeros. All is written from the public table and the seat's own hand alone.
"""

import functools

import numpy as np

from domino_env._engine.actions import write_mask
from domino_env._engine.dealing import dealt_tile
from domino_env._engine.hands import DOUBLES_RANK
from domino_env._engine.inference import ABOVE_LEAD
from domino_env._engine.intrinsics import (
    CEILING,
    LANES,
    all_but,
    count_suits,
    doubles_of,
    scratch_copy,
    write_bits,
    write_counts,
)
from domino_env._engine.jit import compiled
from domino_env._engine.layouts.spinner import lost_by_covering, sum_of_ends
from domino_env._engine.legal import draws_left
from domino_env._engine.moves import DOUBLE, TRAIN
from domino_env._engine.observation.sections import Section, slices_of
from domino_env._engine.scoring import side_of
from domino_env._engine.state import Buffer, Hand, Match, Options, Table
from domino_env._options.option import written
from domino_env._options.table import OPTIONS
from domino_env.rules import Rules

SEATS = 4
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

_NUMBERS_SHOWN = ("max_pip", "hand_size", "draw_limit", "target")

_values, _rows, PLANES = Section(), Section(), Section()

PIPS = _values.add("pips")
UNSEEN_PIPS = _values.add("unseen_pips")
BONEYARD = _values.add("boneyard")
DRAWS_LEFT = _values.add("draws_left")
OPENING_MOVE = _values.add("opening_move")
LED_BY_HIGHEST = _values.add("led_by_highest")
COMMON_VALUES = tuple(_values.counts)  # later versions start with these, and with `COMMON_ROWS`
SEATED = _values.add("seated", SEATS)
TURN = _values.add("turn", SEATS)
LEADER = _values.add("leader", SEATS)
PASSED = _values.add("passed", SEATS)
DREW = _values.add("drew", SEATS)
HAND_SIZES = _values.add("hand_sizes", SEATS)
MAY_HOLD_ABOVE_LEAD = _values.add("may_hold_above_lead", SEATS)
SCORES = _values.add("scores", SEATS)
POINTS_TO_GO = _values.add("points_to_go", SEATS)
IS_MATCH = _values.add("is_match")
_values.add("target")
_values.add("max_pip")
_values.add("dealt")
_values.add("draw_limit")
RULES = _values.add("rules", len(RULE_FLAGS))
VALUES = len(_values)

NUMBER = _rows.add("number")
IN_HAND = _rows.add("in_hand")
UNSEEN = _rows.add("unseen")
DOUBLE_IN_HAND = _rows.add("double_in_hand")
DOUBLE_UNSEEN = _rows.add("double_unseen")
DOUBLE_ABOVE_LEAD = _rows.add("double_above_lead")
OPENING_TILE = _rows.add("opening_tile")
PLAYABLE = _rows.add("playable")
ENDS = _rows.add("ends")
DUTY = _rows.add("duty")
DOUBLE_ENDS = _rows.add("double_ends")
SPINNER = _rows.add("spinner")
SUM_WITHOUT_END = _rows.add("sum_without_end")
SUM_WITHOUT_DOUBLE = _rows.add("sum_without_double")
COMMON_ROWS = tuple(_rows.counts)
MAY_HOLD = _rows.add("may_hold", SEATS)
MATCHED = _rows.add("matched", SEATS)
LEFT_OPEN = _rows.add("left_open", SEATS)
LAST_PLAY = _rows.add("last_play", SEATS)
ROWS = len(_rows)

PLANES.add("hand")
PLANES.add("table")

SUM_UNIT = 32  # the sums of the ends are divided by this
HIDDEN_PLANES = SEATS  # the three other hands and the boneyard, which only critics see

_FLAGS = len(RULE_FLAGS)
_NUMBERS = np.arange(LANES, dtype=np.int8)
_SCRATCH = np.zeros(1, np.dtype([("unseen", "i2", LANES), ("counts", "i1", LANES)]))
# Looking these up is quicker than converting, dividing and capping.
_QUARTERS = np.minimum(np.arange(128) / 4, CEILING).astype(np.float32)
_EIGHTHS = np.minimum(np.arange(128) / 8, CEILING).astype(np.float32)
ONE_OVER = (1 / np.arange(128).clip(min=1)).astype(np.float32)


def slices(max_pip: int) -> dict[str, slice]:
    """Where each named feature lies."""
    return slices_of((_values, 1), (_rows, max_pip + 1), (PLANES, (max_pip + 1) ** 2))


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
    write_sizes(table.rules, IS_MATCH, out)
    write_bits(out, RULES, LANES, table.rules.flags)
    write_bits(out, RULES + LANES, _FLAGS - LANES, table.rules.flags >> LANES)
    write_tiles(table, hand, numbers, VALUES, VALUES + ROWS * numbers, out)
    write_layout(table, numbers, VALUES, out)
    _write_seats(table, seat, numbers, players, out)


@compiled
def observe_one(tables: Buffer, hand: Hand, seat: int, out: Buffer) -> None:
    observe(tables[0], hand, seat, out)


@compiled
def observe_mover(tables: Buffer, hand: Hand, seat: int, out: Buffer, mask: Buffer) -> None:
    observe(tables[0], hand, seat, out)
    write_mask(tables[0], hand, mask)


@compiled
def observe_rows(matches: Buffer, rows: Buffer, seats: Buffer, observations: Buffer) -> None:
    for index, row in enumerate(rows):
        match = matches[row]
        observe(match.table, match.hands[seats[index]], seats[index], observations[index])


@compiled
def write_sizes(rules: Options, start: int, out: Buffer) -> None:
    """Write the five values from `is_match` on."""
    out[start] = rules.target > 0
    out[start + 1] = np.float32(min(rules.target, 1024)) * np.float32(1 / 256)
    out[start + 2] = _EIGHTHS[rules.max_pip & 127]
    out[start + 3] = _EIGHTHS[rules.hand_size & 127]
    out[start + 4] = _QUARTERS[rules.draw_limit & 127]


@compiled
def _write_seats(table: Table, observer: int, numbers: int, players: int, out: Buffer) -> None:
    rules = table.rules
    target = rules.target
    per_point = np.float32(1) / np.float32(target if target else 128)
    for start in range(DREW, IS_MATCH, LANES):
        write_bits(out, start, min(LANES, IS_MATCH - start), 0)
    flags = 0  # seated, turn, leader and passed, four bits each
    for place in range(players):
        seat = (observer + place - players * (observer + place >= players)) & 3
        leads, passed = seat == table.leader, table.passed[seat]
        flags |= (1 | (seat == table.turn) << 4 | leads << 8 | passed << 12) << place
        score, tiles = table.scores[side_of(rules, seat)], table.hand_sizes[seat] & 127
        per_tile = ONE_OVER[tiles]
        out[DREW + place] = _QUARTERS[table.drew[seat] & 127]
        out[HAND_SIZES + place] = _EIGHTHS[tiles]
        out[MAY_HOLD_ABOVE_LEAD + place] = np.float32(table.may_hold[seat, ABOVE_LEAD]) * per_tile
        out[SCORES + place] = min(np.float32(score) * per_point, np.float32(CEILING))
        out[POINTS_TO_GO + place] = np.float32(min(max(target - score, 0), 512)) / np.float32(128)

        row = VALUES + place * numbers
        write_counts(out, row + MAY_HOLD * numbers, numbers, table.may_hold[seat], per_tile)
        write_counts(out, row + MATCHED * numbers, numbers, table.matched[seat], 1 / 2)
        write_counts(out, row + LEFT_OPEN * numbers, numbers, table.left_open[seat], 1 / 2)
        row += LAST_PLAY * numbers
        write_bits(out, row, numbers, 0)
        if table.last_matched[seat] >= 0:
            out[row + table.last_matched[seat]] = 0.5
            out[row + (table.last_left_open[seat] & 15)] = 1
    write_bits(out, SEATED, LANES, flags)
    for place in range(players, SEATS):
        for feature in range(MAY_HOLD, ROWS, SEATS):
            write_bits(out, VALUES + (feature + place) * numbers, numbers, 0)


@compiled
def write_tiles(
    table: Table, hand: Hand, numbers: int, rows: int, planes: int, out: Buffer
) -> None:
    """Write what the seat holds and has seen. `rows` and `planes` are where those start."""
    for number in range(numbers):
        write_bits(out, planes + number * numbers, numbers, hand[number])
        write_bits(out, planes + (numbers + number) * numbers, numbers, table.placed[number])
    scratch = scratch_copy(_SCRATCH[0])
    all_but(hand, table.placed, (1 << numbers) - 1, scratch.unseen)
    pips = count_suits(hand, scratch.counts)
    write_counts(out, rows + IN_HAND * numbers, numbers, scratch.counts, 1 / 4)
    unseen_pips = count_suits(scratch.unseen, scratch.counts)
    write_counts(out, rows + UNSEEN * numbers, numbers, scratch.counts, 1 / 4)
    per_number = ONE_OVER[(numbers - 1) & 15]
    above_lead = -1 << min(max(table.lead_rank - DOUBLES_RANK, 0), LANES)
    write_counts(out, rows + NUMBER * numbers, numbers, _NUMBERS, per_number)
    write_bits(out, rows + DOUBLE_IN_HAND * numbers, numbers, doubles_of(hand))
    write_bits(out, rows + DOUBLE_UNSEEN * numbers, numbers, doubles_of(scratch.unseen))
    write_bits(out, rows + DOUBLE_ABOVE_LEAD * numbers, numbers, above_lead)
    out[PIPS] = min(pips * per_number * (1 / 8), CEILING)
    out[UNSEEN_PIPS] = unseen_pips * per_number * (1 / 32)
    out[BONEYARD] = np.float32(min(table.boneyard, 64)) / np.float32(16)
    out[DRAWS_LEFT] = _QUARTERS[min(draws_left(table), 4)]


@compiled
def write_layout(table: Table, numbers: int, rows: int, out: Buffer) -> None:
    """Write the open ends."""
    out[OPENING_MOVE] = table.bare
    out[LED_BY_HIGHEST] = table.led_by_highest
    playable = table.open_ends | table.open_doubles
    write_bits(out, rows + OPENING_TILE * numbers, numbers, table.opening)
    write_bits(out, rows + PLAYABLE * numbers, numbers, playable)
    write_counts(out, rows + ENDS * numbers, numbers, table.ends, 1 / 2)
    write_bits(out, rows + DUTY * numbers, numbers, 0)
    out[rows + DUTY * numbers + (table.duty & 15)] = np.float32(table.duty_sides) / np.float32(2)
    write_counts(out, rows + DOUBLE_ENDS * numbers, numbers, table.double_ends, 1 / 2)
    write_bits(out, rows + SPINNER * numbers, numbers, table.spinners)
    write_bits(out, rows + SUM_WITHOUT_END * numbers, numbers, 0)
    write_bits(out, rows + SUM_WITHOUT_DOUBLE * numbers, numbers, 0)
    if table.rules.fives:
        _write_sums(table, rows, out)


@compiled
def _write_sums(table: Table, rows: int, out: Buffer) -> None:
    """What the other ends would add up to, for each end that a tile could cover."""
    numbers = table.rules.numbers
    total = sum_of_ends(table)
    for end in range(TRAIN):
        row = rows + (SUM_WITHOUT_END + end) * numbers
        playable = table.open_doubles if end == DOUBLE else table.open_ends
        for number in range(numbers):
            if playable >> number & 1:
                rest = total - lost_by_covering(table, number, end)
                out[row + number] = min(rest / SUM_UNIT, CEILING)


@compiled
def reveal(match: Match, observer: int, out: Buffer) -> None:
    write_hidden(match, observer, HIDDEN_PLANES, out)


@compiled
def write_hidden(match: Match, observer: int, planes: int, out: Buffer) -> None:
    """Write what `observer` cannot see: the other hands, then how soon each tile is drawn."""
    table = match.table
    rules = table.rules
    numbers = rules.numbers
    for plane in range(planes):
        hand = match.hands[(observer + 1 + plane) % rules.players]
        for number in range(numbers):
            held = hand[number] * (plane + 1 < rules.players)
            write_bits(out, (plane * numbers + number) * numbers, numbers, held)
    boneyard = (planes - 1) * numbers * numbers
    for wait in range(table.boneyard):
        tile = dealt_tile(match, rules.tiles - rules.engine - table.boneyard + wait)
        out[boneyard + (tile >> 4) * numbers + (tile & 15)] = 1 / (1 + wait)
        out[boneyard + (tile & 15) * numbers + (tile >> 4)] = 1 / (1 + wait)
