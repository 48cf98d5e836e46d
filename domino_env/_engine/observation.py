"""A seat's observation, written from the public table and its own hand alone."""

import numpy as np

from domino_env._engine import features as at
from domino_env._engine.hands import DOUBLES_RANK
from domino_env._engine.inference import ABOVE_LEAD
from domino_env._engine.intrinsics import CEILING, LANES, count_bits, write_bits, write_counts
from domino_env._engine.jit import compiled
from domino_env._engine.layout import lost_by_covering, sum_of_ends
from domino_env._engine.legal import draws_left
from domino_env._engine.scoring import side_of
from domino_env._engine.state import RULE_FLAGS, SEATS, Buffer, Hand, Match, Table

_FLAGS = len(RULE_FLAGS)
_NUMBERS = np.arange(LANES, dtype=np.int8)
# Looking these up is quicker than converting, dividing and capping.
_QUARTERS = np.minimum(np.arange(128) / 4, CEILING).astype(np.float32)
_EIGHTHS = np.minimum(np.arange(128) / 8, CEILING).astype(np.float32)
_ONE_OVER = (1 / np.arange(128).clip(min=1)).astype(np.float32)


@compiled
def observe(table: Table, hand: Hand, seat: int, out: Buffer) -> None:
    """Write every entry of the observation of `seat`, which holds `hand`."""
    numbers = table.rules.numbers & 15  # the mask spares every index its check for a minus sign
    _write_rules(table, out)
    _write_tiles(table, hand, numbers, out)
    _write_layout(table, numbers, out)
    _write_seats(table, seat, numbers, out)


@compiled
def observe_one(tables: Buffer, hand: Hand, seat: int, out: Buffer) -> None:
    observe(tables[0], hand, seat, out)


@compiled
def observe_rows(matches: Buffer, rows: Buffer, seats: Buffer, observations: Buffer) -> None:
    for index, row in enumerate(rows):
        match = matches[row]
        observe(match.table, match.hands[seats[index]], seats[index], observations[index])


@compiled
def _write_rules(table: Table, out: Buffer) -> None:
    rules = table.rules
    out[at.IS_MATCH] = rules.target > 0
    out[at.TARGET] = min(rules.target, 1024) * (1 / 256)
    out[at.MAX_PIP] = _EIGHTHS[rules.max_pip]
    out[at.DEALT] = _EIGHTHS[rules.hand_size]
    out[at.DRAW_LIMIT] = _QUARTERS[rules.draw_limit]
    write_bits(out, at.RULES, LANES, rules.flags)
    write_bits(out, at.RULES + LANES, _FLAGS - LANES, rules.flags >> LANES)


@compiled
def _write_seats(table: Table, observer: int, numbers: int, out: Buffer) -> None:
    rules = table.rules
    players, target = rules.players & 7, rules.target
    per_point = np.float32(1) / np.float32(target if target else 128)
    for start in range(at.DREW, at.IS_MATCH, LANES):
        write_bits(out, start, min(LANES, at.IS_MATCH - start), 0)
    flags = 0  # seated, turn, leader and passed, four bits each
    for place in range(players):
        seat = (observer + place - players * (observer + place >= players)) & 3
        leads, passed = seat == table.leader, table.passed[seat]
        flags |= (1 | (seat == table.turn) << 4 | leads << 8 | passed << 12) << place
        score, tiles = table.scores[side_of(rules, seat)], table.hand_sizes[seat] & 127
        per_tile = _ONE_OVER[tiles]
        out[at.DREW + place] = _QUARTERS[table.drew[seat] & 127]
        out[at.HAND_SIZES + place] = _EIGHTHS[tiles]
        out[at.MAY_HOLD_ABOVE_LEAD + place] = (
            np.float32(table.may_hold[seat, ABOVE_LEAD]) * per_tile
        )
        out[at.SCORES + place] = min(np.float32(score) * per_point, np.float32(CEILING))
        out[at.POINTS_TO_GO + place] = min(max(target - score, 0), 512) * (1 / 128)

        row = at.VALUES + place * numbers
        write_counts(out, row + at.MAY_HOLD * numbers, numbers, table.may_hold[seat], per_tile)
        write_counts(out, row + at.MATCHED * numbers, numbers, table.matched[seat], 1 / 2)
        write_counts(out, row + at.LEFT_OPEN * numbers, numbers, table.left_open[seat], 1 / 2)
        row += at.LAST_PLAY * numbers
        write_bits(out, row, numbers, 0)
        if table.last_matched[seat] >= 0:
            out[row + table.last_matched[seat]] = 0.5
            out[row + (table.last_left_open[seat] & 15)] = 1
    write_bits(out, at.SEATED, LANES, flags)
    for place in range(players, SEATS):
        for feature in range(at.MAY_HOLD, at.ROWS, SEATS):
            write_bits(out, at.VALUES + (feature + place) * numbers, numbers, 0)


@compiled
def _write_tiles(table: Table, hand: Hand, numbers: int, out: Buffer) -> None:
    planes = at.VALUES + at.ROWS * numbers
    pips = unseen_pips = doubles = seen_doubles = 0
    for number in range(numbers):
        own, placed = hand[number] & 0x1FFF, table.placed[number] & 0x1FFF
        write_bits(out, planes + number * numbers, numbers, own)
        write_bits(out, planes + (numbers + number) * numbers, numbers, placed)
        held, unseen = count_bits(own), (numbers - count_bits(own | placed)) & 15
        out[at.VALUES + at.IN_HAND * numbers + number] = _QUARTERS[held]
        out[at.VALUES + at.UNSEEN * numbers + number] = _QUARTERS[unseen]
        pips += number * (held + (own >> number & 1))
        unseen_pips += number * (unseen + (~(own | placed) >> number & 1))
        doubles |= own & 1 << number
        seen_doubles |= (own | placed) & 1 << number
    per_number = _ONE_OVER[(numbers - 1) & 15]
    above_lead = -1 << min(max(table.lead_rank - DOUBLES_RANK, 0), LANES)
    write_counts(out, at.VALUES + at.NUMBER * numbers, numbers, _NUMBERS, per_number)
    write_bits(out, at.VALUES + at.DOUBLE_IN_HAND * numbers, numbers, doubles)
    write_bits(out, at.VALUES + at.DOUBLE_UNSEEN * numbers, numbers, ~seen_doubles)
    write_bits(out, at.VALUES + at.DOUBLE_ABOVE_LEAD * numbers, numbers, above_lead)
    out[at.PIPS] = min(pips * per_number * (1 / 8), CEILING)
    out[at.UNSEEN_PIPS] = unseen_pips * per_number * (1 / 32)
    out[at.BONEYARD] = min(table.boneyard, 64) * (1 / 16)
    out[at.DRAWS_LEFT] = _QUARTERS[min(draws_left(table), 4)]


@compiled
def _write_layout(table: Table, numbers: int, out: Buffer) -> None:
    out[at.OPENING_MOVE] = table.moves == 0
    out[at.LED_BY_HIGHEST] = table.led_by_highest
    playable = table.open_ends | table.open_doubles
    spinner = 1 << table.spinner if table.spinner >= 0 else 0
    write_bits(out, at.VALUES + at.OPENING_TILE * numbers, numbers, table.opening)
    write_bits(out, at.VALUES + at.PLAYABLE * numbers, numbers, playable)
    write_counts(out, at.VALUES + at.ENDS * numbers, numbers, table.ends, 1 / 2)
    write_bits(out, at.VALUES + at.DUTY * numbers, numbers, 0)
    out[at.VALUES + at.DUTY * numbers + (table.duty & 15)] = table.duty_sides * (1 / 2)
    write_counts(out, at.VALUES + at.DOUBLE_ENDS * numbers, numbers, table.double_ends, 1 / 2)
    write_bits(out, at.VALUES + at.SPINNER * numbers, numbers, spinner)
    write_bits(out, at.VALUES + at.SUM_WITHOUT_END * numbers, numbers, 0)
    write_bits(out, at.VALUES + at.SUM_WITHOUT_DOUBLE * numbers, numbers, 0)
    if table.rules.fives:
        _write_sums(table, out)


@compiled
def _write_sums(table: Table, out: Buffer) -> None:
    """What the other ends would add up to, for each end that a tile could cover."""
    numbers = table.rules.numbers
    total = sum_of_ends(table)
    for on_double in (False, True):
        row = at.VALUES + (at.SUM_WITHOUT_END + on_double) * numbers
        playable = table.open_doubles if on_double else table.open_ends
        for number in range(numbers):
            if playable >> number & 1:
                rest = total - lost_by_covering(table, number, on_double)
                out[row + number] = rest / at.SUM_UNIT


@compiled
def reveal(match: Match, observer: int, out: Buffer) -> None:
    """Write what `observer` cannot see: the other hands, then how soon each tile is drawn."""
    table = match.table
    rules = table.rules
    numbers = rules.numbers
    for plane in range(at.HIDDEN_PLANES):
        hand = match.hands[(observer + 1 + plane) % rules.players]
        for number in range(numbers):
            held = hand[number] * (plane + 1 < rules.players)
            write_bits(out, (plane * numbers + number) * numbers, numbers, held)
    boneyard = (at.HIDDEN_PLANES - 1) * numbers * numbers
    for wait in range(table.boneyard):
        tile = match.deal[rules.tiles - table.boneyard + wait]
        out[boneyard + (tile >> 4) * numbers + (tile & 15)] = 1 / (1 + wait)
        out[boneyard + (tile & 15) * numbers + (tile >> 4)] = 1 / (1 + wait)
