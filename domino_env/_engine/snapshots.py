"""Setting a table from a snapshot, which has the tiles laid but not who laid them, or when.

Each tile must touch an end. Turns, duties and the number of tiles dealt are not checked, so that
a game with house rules of its own can still ask for a move.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import LANES, scale_and_add, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine import layouts, refusals
from domino_env._engine.hands import add_tile, holds
from domino_env._engine.layouts import open_up, place
from domino_env._engine.legal import is_legal
from domino_env._engine.moves import DRAW, TRAIN, read_play
from domino_env._engine.refusals import cause, under, why_not
from domino_env._engine.state import (
    BLANK,
    CHAIN,
    CROSS,
    HIGHEST_LEADS,
    MAX_TILES,
    NO_DRAW,
    NOBODY,
    TRAINS,
    Buffer,
    Table,
)
from domino_env._engine.turns import clear_table, note_deal
from domino_env.rules.options import MAX_PLAYERS

Details: TypeAlias = Any

UNSAID = -1
# All that a snapshot says of the table, but for the tiles on it.
DETAILS = np.dtype(
    [
        ("turn", "i4"),
        ("by_highest", "i4"),  # whether the first tile must be the highest, or `UNSAID`
        ("drawn", "i4"),
        ("marked", "i4"),  # a bit for each seat
        ("duty", "i4"),  # a train, or `UNSAID`
        ("first_turn", "i4"),
        ("hand_sizes", "i4", MAX_PLAYERS),
        ("lacks", "i4", MAX_PLAYERS),  # a bit for each number
    ]
)

_OWED = np.zeros(1, np.dtype([("sides", "i1", LANES)]))  # by double, how many are yet to be covered


@compiled
def set_snapshot(tables: Buffer, rounds: int, laid: Buffer, details: Buffer) -> tuple[int, int]:
    """Set a table that has its rules and scores, from the plays `laid` and one record of `details`.

    Return any cause to refuse them, and which play is at fault, or `UNSAID` if none is.
    """
    table, given, owed = tables[0], details[0], scratch_copy(_OWED[0]).sides
    rules = table.rules
    table.round, table.searched = rounds * rules.counts_rounds, 0
    clear_table(table, given.turn + 0, given.turn + 0, False)
    table.is_snapshot, table.first_turns = True, 0
    owed[table.duty] = table.duty_sides
    used = doubled = 0  # a bit for each train that has a tile, and for each that ends in a double
    for index in range(len(laid)):
        reason = _lay(table, laid[index] + 0)
        if reason:
            return reason, index
        matched, left_open, end = read_play(laid[index] + 0)
        # A tile that could touch a double or another end counts as covering the double.
        owed[matched] = table.duty_sides if matched == left_open else max(owed[matched] - 1, 0)
        if end >= TRAIN:
            bit = 1 << end - TRAIN
            used, doubled = used | bit, doubled & ~bit | bit * (matched == left_open)

    table.duty_sides = 0
    for number in range(rules.numbers if rules.layout == CROSS else 0):
        if owed[number] and table.placed[number] != (1 << rules.numbers) - 1:
            table.duty, table.duty_sides = number, owed[number]
    open_up(table)
    reason = _set_hands(table, len(laid), given) or _set_trains(table, used, doubled, given)
    return reason or _set_lead(table, given), UNSAID


@compiled
def _lay(table: Table, move: int) -> int:
    """Lay a tile on any end that it fits, whoever's turn it is and whatever is owed."""
    if move >= DRAW:
        return refusals.NOT_A_TILE
    table.duty_sides, table.open_trains = 0, -1
    open_up(table)
    matched, left_open, _ = read_play(move)
    hand = scratch_copy(BLANK[0]).hands[0]
    add_tile(hand, matched, left_open)
    if holds(table.placed, matched, left_open) or not is_legal(table, hand, move):
        return under(refusals.NOT_POSSIBLE, why_not(table, hand, move))
    place(table, move)
    return 0


@compiled
def _set_hands(table: Table, laid: int, given: Details) -> int:
    rules = table.rules
    tiles = laid + rules.engine
    for seat in range(rules.players):
        table.hand_sizes[seat] = given.hand_sizes[seat]
        tiles += given.hand_sizes[seat]
    if tiles > rules.tiles:
        return cause(refusals.TOO_MANY_TILES, tiles, 0, 0)
    table.boneyard = rules.tiles - tiles
    note_deal(table)
    for seat in range(rules.players):
        scale_and_add(table.may_hold[seat], given.lacks[seat] + 0, 0, 0)
    most = 0 if rules.draw == NO_DRAW or table.bare else rules.draw_limit or MAX_TILES
    if given.drawn > most:
        return cause(refusals.TOO_MANY_DRAWS, given.drawn + 0, most + 0, 0)
    table.drew[table.turn] = given.drawn
    return 0


@compiled
def _set_trains(table: Table, used: int, doubled: int, given: Details) -> int:
    rules = table.rules
    if rules.layout != TRAINS:
        return refusals.NO_TRAINS if given.marked or given.first_turn or given.duty >= 0 else 0
    table.marked = given.marked
    if given.first_turn and rules.first_turn == CHAIN:
        table.first_turns, table.chaining = 1, used >> table.turn & 1
        # A first turn leaves a tile or a mark, so the next seats with neither have yet to take one.
        for step in range(1, rules.players):
            if (used | given.marked) >> (table.turn + step) % rules.players & 1:
                break
            table.first_turns += 1
    if given.duty >= 0:
        if table.first_turns or not doubled >> given.duty & 1:
            return cause(refusals.NO_DUTY, given.duty + 0, 0, 0)
        table.duty, table.duty_train, table.duty_sides = table.trains[given.duty], given.duty, 1
        open_up(table)
    layouts.open_to_mover(table)
    return 0


@compiled
def _set_lead(table: Table, given: Details) -> int:
    if not table.bare:
        table.leader = NOBODY
        return 0 if given.by_highest == UNSAID else refusals.LEAD_IS_PAST
    lead = table.rules.first_lead
    for side in range(table.rules.sides):
        lead = table.rules.next_lead if table.scores[side] else lead
    is_said = given.by_highest != UNSAID
    table.led_by_highest = given.by_highest > 0 if is_said else lead == HIGHEST_LEADS
    return 0
