"""Whether a position is possible: its moves are replayed on a public table, and a deal must agree.

Each step takes an array of one table, as `single` explains, and returns any cause to refuse it.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import LANES, scale_and_add, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine import layouts, refusals
from domino_env._engine.determinisation import (
    NO_PLACES,
    Places,
    fill_places,
    find_places,
    first_face_down,
)
from domino_env._engine.hands import DOUBLES_RANK, add_tile, holds, top_rank
from domino_env._engine.layouts import live_numbers, open_up, place
from domino_env._engine.legal import is_legal, is_misplay, must_cover, to_draw
from domino_env._engine.moves import DRAW, MISPLAY, PASS, TRAIN, read_play
from domino_env._engine.refusals import cause, under, why_not
from domino_env._engine.state import (
    BLANK,
    CHAIN,
    CROSS,
    EXACTLY,
    FROM_HANDS,
    HIGHEST_LEADS,
    MAX_TILES,
    NO_DRAW,
    NOBODY,
    TRAINS,
    Buffer,
    Hand,
    Table,
)
from domino_env._engine.turns import clear_table, note_deal, places_for, show_move
from domino_env.rules.options import MAX_PLAYERS

# Setting a table from a snapshot, which has the tiles laid but not who laid them, or when.
#
# Each tile must touch an end. Turns, duties and the number of tiles dealt are not checked, so that
# a game with house rules of its own can still ask for a move.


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


MAX_SCORE = MAX_ROUND = 1_000_000


@compiled
def most_points(tables: Buffer) -> int:
    """The highest score that a position may give."""
    rules = tables[0].rules
    return int(rules.target if rules.finish == EXACTLY and rules.target else MAX_SCORE)


@compiled
def set_table(
    tables: Buffer, rounds: int, leader: int, due: int, by_highest: bool, searched: int
) -> int:
    """Start the round that follows so many `rounds`, on a table that has its rules and scores."""
    table = tables[0]
    if due != leader and (by_highest or table.rules.layout != CROSS):
        return refusals.NOBODY_SKIPPED
    if table.rules.engine and (by_highest or due != leader):
        return refusals.ENGINE_LEADS
    if searched and table.rules.engine_from != FROM_HANDS:
        return refusals.NO_SEARCH
    boneyard = table.rules.tiles - table.rules.players * table.rules.hand_size
    if searched > boneyard:
        return cause(refusals.LONG_SEARCH, searched, boneyard, 0)
    table.round, table.searched = rounds * table.rules.counts_rounds, searched
    clear_table(table, leader, due, by_highest)
    return 0


@compiled
def replay(tables: Buffer, move: int) -> int:
    """Make a move of this layout, or its misplay, if some hand would allow it."""
    table, meant = tables[0], move % MISPLAY
    if _someone_is_out(table):
        return refusals.ROUND_OVER
    # The kindest hand holds just the tile, and for a misplay also whatever else would fit.
    hand = scratch_copy(BLANK[0]).hands[0]
    if meant < DRAW:
        matched, left_open, _ = read_play(meant)
        reason = _why_not_held(table, table.turn, matched, left_open)
        if reason:
            return reason
        add_tile(hand, matched, left_open)
    for high in range(table.rules.numbers if move >= MISPLAY else 0):
        for low in range(high + 1):
            if not _why_not_held(table, table.turn, high, low):
                add_tile(hand, high, low)
    legal = is_legal(table, hand, meant)
    if move >= MISPLAY and (legal or not is_misplay(table, hand, meant)):
        return refusals.CANNOT_MISPLAY
    if move < MISPLAY and not legal:
        return under(refusals.NOT_POSSIBLE, why_not(table, hand, meant))
    show_move(table, move)
    return 0


@compiled
def take_hand(
    tables: Buffer, seat: int, tiles: Buffer, moves: Buffer, hand: Hand
) -> tuple[int, bool]:
    """Put the seat's `tiles`, coded as in a deal, in an empty `hand`, once `moves` are replayed.

    Return any cause, and whether the round has ended in every deal that agrees.
    """
    table = tables[0]
    if len(tiles) != table.hand_sizes[seat]:
        message = refusals.OTHER_HAND_SIZE if table.is_snapshot else refusals.HAND_SIZE
        return cause(message, len(tiles), seat, table.hand_sizes[seat] + 0), False
    for tile in tiles:
        reason = _why_not_held(table, seat, tile >> 4 & 15, tile & 15)
        if holds(hand, tile >> 4 & 15, tile & 15):
            reason = cause(refusals.TWICE_IN_HAND, tile + 0, 0, 0)
        if reason:
            return under(refusals.IN_HAND, reason), False
        add_tile(hand, tile >> 4 & 15, tile & 15)
    leads_cross = table.bare and table.rules.layout == CROSS and seat == table.turn
    if table.is_snapshot and leads_cross and top_rank(table.rules, hand) < DOUBLES_RANK:
        return under(refusals.IN_HAND, refusals.OPEN_WITH_DOUBLE), False
    places, deal = scratch_copy(NO_PLACES[0]), scratch_copy(BLANK[0]).deal
    find_places(table, hand, seat, moves, places)
    if not fill_places(table.rules, places, deal):
        return refusals.NO_DEAL_FITS if table.is_snapshot else refusals.NO_DEAL, False
    if _someone_is_out(table):
        return 0, True
    has_begun = has_plays(table) if table.is_snapshot else len(moves) > 0
    if not has_begun or to_draw(table) or _may_go_on(table, hand, places, deal):
        return 0, False
    if table.is_snapshot:
        return 0, True
    # A block ends the round at once, except that one from the deal ends on the first pass.
    late = moves[-1] >= MISPLAY or (moves[-1] == PASS and len(moves) > 1)
    return refusals.CLOSING_PASSES * late, True


@compiled
def why_not_allowed(tables: Buffer, seat: int, hand: Hand, move: int, over: bool) -> int:
    """Any cause why `move` cannot be among those that the seat's bot is allowed."""
    table = tables[0]
    if over or seat != table.turn:
        return cause(refusals.NOT_ON_TURN, seat, 0, 0)
    if move >= MISPLAY:
        return refusals.CANNOT_MISPLAY
    return 0 if is_legal(table, hand, move) else under(refusals.ILLEGAL, why_not(table, hand, move))


@compiled
def has_plays(table: Table) -> bool:
    """Whether any tile but an engine is on the table."""
    held = 0
    for seat in range(table.rules.players):
        held += table.hand_sizes[seat]
    return bool(held + table.boneyard + table.rules.engine < table.rules.tiles)


@compiled
def _may_go_on(table: Table, hand: Hand, places: Places, deal: Buffer) -> bool:
    """Whether in some deal a tile that fits the table is in a hand."""
    rules, live = table.rules, live_numbers(table)
    in_hands = first_face_down(table)
    for high in range(rules.numbers):
        for low in range(high + 1):
            if holds(table.placed, high, low) or not (live >> high | live >> low) & 1:
                continue
            tile = high << 4 | low
            count = places.counts[tile]
            while places.counts[tile] and places.lists[tile, places.counts[tile] - 1] >= in_hands:
                places.counts[tile] -= 1
            if holds(hand, high, low) or fill_places(rules, places, deal):
                return True
            places.counts[tile] = count
    return False


@compiled
def _why_not_held(table: Table, seat: int, first: int, second: int) -> int:
    if holds(table.placed, first, second):
        return cause(refusals.ON_TABLE, first << 4 | second, 0, 0)
    if places_for(table, seat, first, second) <= 0:
        message = refusals.LACKED if table.is_snapshot else refusals.RULED_OUT
        return cause(message, first << 4 | second, seat, 0)
    return 0


@compiled
def _someone_is_out(table: Table) -> bool:
    is_out = False
    for seat in range(table.rules.players):
        is_out |= table.hand_sizes[seat] == 0 and not (seat == table.turn and must_cover(table))
    return is_out
