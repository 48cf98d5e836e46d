"""The writers of the slices that describe a position, from the public table and one hand alone.

`at` says where each slice starts. A slice by seat has the observer's part first, and then the
others' in playing order. Where `at` is a constant, the compiler drops all that it does not want.
"""

import numpy as np

from domino_env._compiler.intrinsics import (
    CEILING,
    LANES,
    all_but,
    count_suits,
    doubles_of,
    scratch_copy,
    write_bits,
)
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import DOUBLES_RANK
from domino_env._engine.layouts import lost_by_covering, sum_of_ends
from domino_env._engine.legal import draws_left
from domino_env._engine.moves import DOUBLE, PLAIN
from domino_env._engine.scoring import side_of
from domino_env._engine.state import (
    AFTER_ROUNDS,
    COVER,
    FROM_HANDS,
    NOBODY,
    TRAINS,
    Buffer,
    Hand,
    Options,
    Table,
)
from domino_env._engine.turns import ABOVE_LEAD
from domino_env.features.catalogue import ABSENT, Offsets, put, put_bits, put_counts
from domino_env.features.lookahead import PER_TILE, Chain, find_chain

SUM_UNIT = 32  # the sums of the ends are divided by this

_NUMBERS = np.arange(LANES, dtype=np.int8)
_SCRATCH = np.zeros(1, np.dtype([("unseen", "i2", LANES), ("counts", "i1", LANES)]))
# Looking these up is quicker than converting, dividing and capping.
_QUARTERS = np.minimum(np.arange(128) / 4, CEILING).astype(np.float32)
_EIGHTHS = np.minimum(np.arange(128) / 8, CEILING).astype(np.float32)
ONE_OVER = (1 / np.arange(128).clip(min=1)).astype(np.float32)


@compiled
def write_basics(
    table: Table, hand: Hand, seat: int, at: Offsets, numbers: int, players: int, out: Buffer
) -> None:
    """Write the slices that version 1 has, over zeros. The sizes may be constants."""
    _write_rules(table.rules, at, out)
    _write_tiles(table, hand, at, numbers, out)
    _write_ends(table, at, numbers, out)
    put(out, at.turn, place_of(table.turn, seat, players), 1.0)
    if table.leader != NOBODY:
        put(out, at.leader, place_of(table.leader, seat, players), 1.0)
    for place in range(players):
        _write_seat(table, _seat_at(place, seat, players), place, at, numbers, out)


@compiled
def write_extras(
    table: Table, hand: Hand, seat: int, at: Offsets, chain: Chain, out: Buffer
) -> None:
    """Write the slices that came later. If `chain` is among them, leave the seat's in `chain`."""
    rules = table.rules
    players, numbers = rules.players & 15, rules.numbers & 15
    if rules.finish == AFTER_ROUNDS and rules.target:
        put(out, at.rounds_left, 0, _EIGHTHS[min(max(rules.target - table.round, 1), 127)])
    put(out, at.engine_from, 0, rules.engine_from == FROM_HANDS)
    put(out, at.last_double, 0, rules.last_double == COVER)
    if at.amounts != ABSENT:
        _write_amounts(rules, out[at.amounts :])
    for other in range(players if table.misplayed else 0):
        put(out, at.misplayed, place_of(other, seat, players), table.misplayed >> other & 1)
    if rules.layout != TRAINS:
        return
    for other in range(players):
        place = place_of(other, seat, players)
        put(out, at.marked, place, table.marked >> other & 1)
        put(out, at.train_ends, place * numbers + table.trains[other], 1.0)
    put(out, at.public_end, table.trains[players], 1.0)
    put(out, at.first_turns, 0, table.first_turns > 0)
    put(out, at.chaining, 0, table.chaining)
    if at.chain != ABSENT:
        find_chain(hand, table.trains[seat] & 15, chain)
        write_chain(chain.size, out[at.chain :])


@compiled
def write_chain(size: int, out: Buffer) -> None:
    out[0] = min(size // PER_TILE / 8, CEILING)
    out[1] = min(size % PER_TILE / 96, CEILING)


@compiled
def place_of(seat: int, observer: int, players: int) -> int:
    """How far clockwise from `observer` a seat is."""
    return (seat - observer + players * (seat < observer)) & 7


@compiled
def _seat_at(place: int, observer: int, players: int) -> int:
    return (observer + place - players * (observer + place >= players)) & 7


@compiled
def _write_rules(rules: Options, at: Offsets, out: Buffer) -> None:
    put(out, at.is_match, 0, rules.target > 0)
    put(out, at.target, 0, np.float32(min(rules.target, 1024)) * np.float32(1 / 256))
    put(out, at.max_pip, 0, _EIGHTHS[rules.max_pip & 127])
    put(out, at.dealt, 0, _EIGHTHS[rules.hand_size & 127])
    put(out, at.draw_limit, 0, _QUARTERS[rules.draw_limit & 127])
    if at.rules != ABSENT:
        last = at.flags - LANES  # the writes may overlap
        write_bits(out, at.rules, LANES, rules.flags)
        if last > LANES:
            write_bits(out, at.rules + LANES, LANES, rules.flags >> LANES)
        write_bits(out, at.rules + last, LANES, rules.flags >> last)


@compiled
def _write_amounts(rules: Options, out: Buffer) -> None:
    # Unlike a cap, this keeps every amount apart.
    out[0] = rules.hand_size / (rules.hand_size + 8)
    out[1] = rules.draw_limit / (rules.draw_limit + 4)
    out[2] = rules.target / (rules.target + 256)
    out[3] = rules.reserve / (rules.reserve + 4)
    out[4] = rules.double_blank / (rules.double_blank + 32)
    out[5] = rules.capicua / (rules.capicua + 32)
    out[6] = rules.pass_bonus / (rules.pass_bonus + 32)


@compiled
def _write_tiles(table: Table, hand: Hand, at: Offsets, numbers: int, out: Buffer) -> None:
    """What the seat holds and has seen."""
    for number in range(numbers):
        put_bits(out, at.hand, number, numbers, hand[number])
        put_bits(out, at.table, number, numbers, table.placed[number])
    scratch, per_number = scratch_copy(_SCRATCH[0]), ONE_OVER[(numbers - 1) & 15]
    all_but(hand, table.placed, (1 << numbers) - 1, scratch.unseen)
    pips = count_suits(hand, scratch.counts)
    put(out, at.pips, 0, min(pips * per_number * (1 / 8), CEILING))
    put_counts(out, at.in_hand, 0, numbers, scratch.counts, 1 / 4)
    pips = count_suits(scratch.unseen, scratch.counts)
    put(out, at.unseen_pips, 0, pips * per_number * (1 / 32))
    put_counts(out, at.unseen, 0, numbers, scratch.counts, 1 / 4)
    put_counts(out, at.number, 0, numbers, _NUMBERS, per_number)
    put_bits(out, at.double_in_hand, 0, numbers, doubles_of(hand))
    put_bits(out, at.double_unseen, 0, numbers, doubles_of(scratch.unseen))
    above_lead = -1 << min(max(table.lead_rank - DOUBLES_RANK, 0), LANES)
    put_bits(out, at.double_above_lead, 0, numbers, above_lead)
    put(out, at.boneyard, 0, np.float32(min(table.boneyard, 64)) / np.float32(16))
    put(out, at.draws_left, 0, _QUARTERS[min(draws_left(table), 4) & 7])


@compiled
def _write_ends(table: Table, at: Offsets, numbers: int, out: Buffer) -> None:
    put(out, at.opening_move, 0, table.bare)
    put(out, at.led_by_highest, 0, table.led_by_highest)
    put_bits(out, at.opening_tile, 0, numbers, table.opening)
    put_bits(out, at.playable, 0, numbers, table.open_ends | table.open_doubles)
    put_counts(out, at.ends, 0, numbers, table.ends, 1 / 2)
    put(out, at.duty, table.duty & 15, np.float32(table.duty_sides) / np.float32(2))
    put_counts(out, at.double_ends, 0, numbers, table.double_ends, 1 / 2)
    put_bits(out, at.spinner, 0, numbers, table.spinners)
    if table.rules.fives:
        # What the other ends would add up to, for each end that a tile could cover.
        total = sum_of_ends(table)
        for number in range(numbers):
            rest = min((total - lost_by_covering(table, number, PLAIN)) / SUM_UNIT, CEILING)
            put(out, at.sum_without_end, number, rest if table.open_ends >> number & 1 else 0.0)
            rest = min((total - lost_by_covering(table, number, DOUBLE)) / SUM_UNIT, CEILING)
            is_open = table.open_doubles >> number & 1
            put(out, at.sum_without_double, number, rest if is_open else 0.0)


@compiled
def _write_seat(
    table: Table, seat: int, place: int, at: Offsets, numbers: int, out: Buffer
) -> None:
    tiles = table.hand_sizes[seat] & 127
    per_tile = ONE_OVER[tiles]
    put(out, at.seated, place, 1.0)
    put(out, at.passed, place, table.passed[seat])
    put(out, at.drew, place, _QUARTERS[table.drew[seat] & 127])
    put(out, at.hand_sizes, place, _EIGHTHS[tiles])
    put(out, at.may_hold_above_lead, place, np.float32(table.may_hold[seat, ABOVE_LEAD]) * per_tile)
    _write_score(table.rules, table.scores[side_of(table.rules, seat) & 7], place, at, out)
    put_counts(out, at.may_hold, place, numbers, table.may_hold[seat], per_tile)
    put_counts(out, at.matched, place, numbers, table.matched[seat], 1 / 2)
    put_counts(out, at.left_open, place, numbers, table.left_open[seat], 1 / 2)
    if table.last_matched[seat] >= 0:
        put(out, at.last_play, place * numbers + table.last_matched[seat], 0.5)
        put(out, at.last_play, place * numbers + table.last_left_open[seat], 1.0)


@compiled
def _write_score(rules: Options, points: int, place: int, at: Offsets, out: Buffer) -> None:
    score, whole = np.float32(points), np.float32(rules.target if rules.target else 128)
    to_go = np.float32(min(max(rules.target - points, 0), 512)) / np.float32(128)
    if at.version == 1:  # which rounds twice
        score *= np.float32(1) / whole
    elif rules.finish == AFTER_ROUNDS and rules.target:
        score, to_go = score / np.float32(256), np.float32(0)
    else:
        score /= whole
    put(out, at.scores, place, min(score, np.float32(CEILING)))
    put(out, at.points_to_go, place, to_go)
