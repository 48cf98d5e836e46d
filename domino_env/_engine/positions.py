"""Reading a position: its moves are replayed on a public table, and some deal must agree with it.

A snapshot has the tiles laid in place of the moves, and sets the table directly. Each tile must
touch an end. Turns, duties and the number of tiles dealt are not checked, so that a game with house
rules of its own can still ask for a move.

Every language fills one record of `DETAILS`, and calls `take_position`.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import LANES, at_least, lowest_bit, scale_and_add, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine import refusals
from domino_env._engine.determinisation import (
    NO_PLACES,
    can_lead,
    fill_places,
    find_places,
    is_surely_blocked,
)
from domino_env._engine.hands import add_tile, holds
from domino_env._engine.layouts import is_played_out, open_to_mover, open_up, place
from domino_env._engine.legal import allow, is_misplay, is_possible, must_cover
from domino_env._engine.moves import (
    ANY_SEAT,
    DRAW,
    MISPLAY,
    PASS,
    SEAT_SHIFT,
    TRAIN,
    entry_of,
    make_play,
    read_play,
)
from domino_env._engine.refusals import cause, under, why_not
from domino_env._engine.state import (
    BLANK,
    CHAIN,
    CROSS,
    EXACTLY,
    FROM_HANDS,
    HIGHEST_LEADS,
    MAX_ACTIONS,
    MAX_TILES,
    NO_DRAW,
    NOBODY,
    NUMBERS,
    TRAINS,
    Buffer,
    Hand,
    Table,
)
from domino_env._engine.turns import clear_table, note_choice, note_deal, places_for, show_move
from domino_env.rules.options import MAX_PLAYERS

Details: TypeAlias = Any

MAX_SCORE = MAX_ROUND = 1_000_000
UNSAID = -1
NO_DUTY = NUMBERS  # in place of a double's number

# The parts of a position that a refusal may point to. The blank is a place in a list, from 1.
PARTS = ("", "move {}", "table, tile {}", "allowed")
_WHOLE, _MOVES, _TABLE, _ALLOWED = range(len(PARTS))

_NUMBERS = (
    "seat", "round", "is_snapshot", "over", "by_highest",
    "leader", "due", "searched",  # only with moves
    "turn", "drawn", "marked", "duty", "first_turn",  # only in a snapshot
    "tile_count", "allowed_count", "laid_by_count",
    "part", "culprit", "move",  # the answer: where a refusal lies, and the move at fault
)  # fmt: skip
# All that a position says, but for its rules, its scores and its list of moves or plays.
DETAILS = np.dtype(
    [
        *((name, "i4") for name in _NUMBERS),
        ("hand_sizes", "i4", MAX_PLAYERS),
        ("lacks", "i4", MAX_PLAYERS),  # like `marked`, as bits
        ("allowed", "i2", MAX_ACTIONS),
        ("tiles", "u1", MAX_TILES),  # coded as in a deal
        ("laid_by", "u1", MAX_TILES),
    ],
    align=True,
)
NO_DETAILS = np.zeros(1, DETAILS)
NO_DETAILS[["by_highest", "duty", "allowed_count", "laid_by_count", "hand_sizes"]] = UNSAID

# By number, in a cross game: how many of its double's sides had to be covered, how many of those
# are left if every tile that could cover one did, and the last tile that took its only end.
_COVERING = np.zeros(1, [(name, "i1", LANES) for name in ("sides", "left", "emptied")])


@compiled
def most_points(tables: Buffer) -> int:
    """The highest score that a position may give."""
    rules = tables[0].rules
    return int(rules.target if rules.finish == EXACTLY and rules.target else MAX_SCORE)


@compiled
def take_position(tables: Buffer, details: Buffer, moves: Buffer, log: Buffer, hand: Hand) -> int:
    """Set a table that has its rules and scores, and fill the `log` of `moves` and an empty `hand`.

    Return any cause to refuse them. `over` is set if the round has ended in every deal that agrees.
    """
    table, given = tables[0], details[0]
    if given.is_snapshot:
        reason, moves = set_snapshot(tables, details, moves, log), moves[:0]
    else:
        reason = _set_table(table, given) or _replay(table, given, moves, log)
    reason = reason or _take_hand(table, given, hand) or _find_deal(table, given, moves, hand)
    return reason or _check_readings(table, given, hand) or _limit(table, given, hand)


@compiled
def turned_up(move: int) -> int:
    """A tile or a move, with its higher half first."""
    matched, left_open, _ = read_play(move)
    return move & ~255 | make_play(max(matched, left_open), min(matched, left_open), 0)


@compiled
def _consider(table: Table, given: Details, part: int, index: int, move: int) -> int:
    """`move` as the table takes it, which is noted as the one at fault until another is."""
    given.part, given.culprit, given.move = part, index, turned_up(move) if table.bare else move
    return int(given.move)


@compiled
def _set_table(table: Table, given: Details) -> int:
    leader, due, by_highest = given.leader + 0, given.due + 0, given.by_highest > 0
    if due != leader and (by_highest or table.rules.layout != CROSS):
        return refusals.NOBODY_SKIPPED
    if table.rules.engine and (by_highest or due != leader):
        return refusals.ENGINE_LEADS
    if given.searched and table.rules.engine_from != FROM_HANDS:
        return refusals.NO_SEARCH
    boneyard = table.rules.tiles - table.rules.players * table.rules.hand_size
    if given.searched > boneyard:
        return cause(refusals.LONG_SEARCH, given.searched + 0, boneyard, 0)
    table.round, table.searched = given.round * table.rules.counts_rounds, given.searched
    clear_table(table, leader, due, by_highest)
    return 0


@compiled
def _replay(table: Table, given: Details, moves: Buffer, log: Buffer) -> int:
    for index in range(len(moves)):
        move = moves[index] = _consider(table, given, _MOVES, index, moves[index])
        reason = _why_never(table, move)
        if reason:
            return reason
        log[index] = entry_of(table, move)
        show_move(table, move)
    given.part = _WHOLE
    return 0


@compiled
def _why_never(table: Table, move: int) -> int:
    """Any cause why no hand would allow a move of this layout, or its misplay."""
    meant = move % MISPLAY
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
    fits = is_possible(table, hand, meant)
    if move >= MISPLAY and (fits or not is_misplay(table, hand, meant)):
        return refusals.CANNOT_MISPLAY
    if move < MISPLAY and not fits:
        return under(refusals.NOT_POSSIBLE, why_not(table, hand, meant))
    return 0


@compiled
def _take_hand(table: Table, given: Details, hand: Hand) -> int:
    seat, count = given.seat + 0, given.tile_count + 0
    if count != table.hand_sizes[seat]:
        message = refusals.OTHER_HAND_SIZE if table.is_snapshot else refusals.HAND_SIZE
        return cause(message, count, seat, table.hand_sizes[seat] + 0)
    for tile in given.tiles[:count]:
        reason = _why_not_held(table, seat, tile >> 4 & 15, tile & 15)
        if holds(hand, tile >> 4 & 15, tile & 15):
            reason = cause(refusals.TWICE_IN_HAND, tile + 0, 0, 0)
        if reason:
            return under(refusals.IN_HAND, reason)
        add_tile(hand, tile >> 4 & 15, tile & 15)
    if seat == table.turn and not can_lead(table, hand):
        return under(refusals.IN_HAND, refusals.OPEN_WITH_DOUBLE)
    return 0


@compiled
def _find_deal(table: Table, given: Details, moves: Buffer, hand: Hand) -> int:
    places, deal = scratch_copy(NO_PLACES[0]), scratch_copy(BLANK[0]).deal
    find_places(table, hand, given.seat + 0, moves, places)
    if not fill_places(table.rules, places, deal):
        return refusals.NO_DEAL_FITS if table.is_snapshot else refusals.NO_DEAL
    if _someone_is_out(table):
        given.over = True
    elif len(moves) and is_surely_blocked(table, hand, places, deal):
        given.over = True
        # A block ends the round at once, except that one from the deal ends on the first pass.
        if moves[-1] >= MISPLAY or (moves[-1] == PASS and len(moves) > 1):
            return refusals.CLOSING_PASSES
    return 0


@compiled
def _limit(table: Table, given: Details, hand: Hand) -> int:
    has_move, given.part = not given.over and given.seat == table.turn, _ALLOWED
    if has_move and not given.allowed_count:
        return refusals.NONE_ALLOWED
    for index in range(given.allowed_count):
        move = _consider(table, given, _ALLOWED, index, given.allowed[index] + 0)
        if not has_move:
            return cause(refusals.NOT_ON_TURN, given.seat + 0, 0, 0)
        if move >= MISPLAY:
            return refusals.CANNOT_MISPLAY
        if not is_possible(table, hand, move):
            return under(refusals.ILLEGAL, why_not(table, hand, move))
        allow(table, move)
    return 0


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


@compiled
def set_snapshot(tables: Buffer, details: Buffer, laid: Buffer, log: Buffer) -> int:
    """Set a table that has its rules and scores, and the `log` of the plays `laid` on it."""
    table, given, covering = tables[0], details[0], scratch_copy(_COVERING[0])
    if given.laid_by_count not in (UNSAID, len(laid)):
        return cause(refusals.LAID_BY, given.laid_by_count + 0, len(laid), 0)
    table.round, table.searched = given.round * table.rules.counts_rounds, 0
    clear_table(table, given.turn + 0, given.turn + 0, False)
    table.is_snapshot, table.first_turns = True, 0
    double, in_order = table.duty + 0, True
    covering.sides[double] = covering.left[double] = table.duty_sides
    for index in range(len(laid)):
        move = laid[index] = _consider(table, given, _TABLE, index, laid[index])
        matched, left_open, _ = read_play(move)
        in_order &= matched == double or not _is_owed(table, covering, double)
        if table.ends[matched] == 1:
            covering.emptied[matched] = index
        reason = _lay(table, move)
        if reason:
            return reason
        covering.left[matched] = max(covering.left[matched] - 1, 0)
        if matched == left_open:
            double = matched
            covering.sides[double] = covering.left[double] = table.duty_sides
        seat = ANY_SEAT if given.laid_by_count == UNSAID else given.laid_by[index] + 0
        log[index] = move | seat << SEAT_SHIFT
        if seat != ANY_SEAT:
            note_choice(table, seat, matched, left_open)

    given.part, table.duty_sides = _WHOLE, 0
    open_up(table)
    reason = _set_hands(table, len(laid), given)
    if table.rules.layout == TRAINS:
        reason = reason or _set_trains(table, laid, given)
    elif given.marked or given.first_turn or (given.duty != UNSAID and table.rules.layout != CROSS):
        reason = reason or refusals.NO_TRAINS
    elif table.rules.layout == CROSS:
        reason = reason or _set_cross(table, laid, covering, in_order, given.duty + 0)
    return reason or _set_lead(table, given)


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
    if holds(table.placed, matched, left_open):
        return under(refusals.NOT_POSSIBLE, cause(refusals.ON_TABLE, move, 0, 0))
    if not is_possible(table, hand, move):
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
def _set_trains(table: Table, laid: Buffer, given: Details) -> int:
    rules = table.rules
    used = doubled = 0  # a bit for each train that has a tile, and for each that ends in a double
    for move in laid:
        matched, left_open, end = read_play(move)
        bit = 1 << end - TRAIN
        used, doubled = used | bit, doubled & ~bit | bit * (matched == left_open)
    table.marked = given.marked
    if given.first_turn and rules.first_turn == CHAIN:
        table.first_turns, table.chaining = 1, used >> table.turn & 1
        # A first turn leaves a tile or a mark, so the next seats with neither have yet to take one.
        for step in range(1, rules.players):
            if (used | given.marked) >> (table.turn + step) % rules.players & 1:
                break
            table.first_turns += 1
    if given.duty != UNSAID:
        if table.first_turns or not doubled >> given.duty & 1:
            return cause(refusals.NO_DUTY, given.duty + 0, 0, 0)
        table.duty, table.duty_train, table.duty_sides = table.trains[given.duty], given.duty, 1
        open_up(table)
    open_to_mover(table)
    return 0


@compiled
def _set_cross(table: Table, laid: Buffer, covering: Any, in_order: bool, duty: int) -> int:
    """Set the duty. Only the order of play shows whether a tile covers a double or another end."""
    certain, possible = 0, 1 << NO_DUTY
    for number in range(table.rules.numbers):
        sides, could_happen = _most_left(laid, covering, number)
        if number == duty and sides <= 0:
            return cause(refusals.NOTHING_TO_COVER, number, 0, 0)
        if _is_owed(table, covering, number):
            certain |= 1 << number
            table.duty, table.duty_sides = number, covering.left[number]
        elif sides > 0 and could_happen and not is_played_out(table, number):
            possible |= 1 << number
    if duty != UNSAID:
        table.readings, table.duty_sides = 1 << duty, 0
        if duty != NO_DUTY:
            table.duty, table.duty_sides = duty, max(covering.left[duty], 1)
    elif not in_order:
        table.readings = certain or possible
    open_up(table)
    return 0


@compiled
def _is_owed(table: Table, covering: Any, number: int) -> bool:
    return bool(covering.left[number] and not is_played_out(table, number))


@compiled
def _most_left(laid: Buffer, covering: Any, number: int) -> tuple[int, bool]:
    """How many sides of a double are yet to be covered, if each tile took any other end first.

    Also say whether a game could stand so. While a double waits, nothing joins the tiles on it.
    """
    sides, ends, spare, could_happen = covering.sides[number] + 0, 0, 0, True
    for index in range(len(laid)):
        matched, left_open, _ = read_play(laid[index])
        if matched == left_open == number:
            ends = spare = max(ends - 1, 0)
            could_happen = True
        elif left_open == number:
            ends, spare = ends + 1, spare + 1
        elif matched == number:
            sides, ends = sides - (ends == 0), max(ends - 1, 0)
            spare -= covering.emptied[left_open] > index  # some later tile must have joined it
            could_happen &= spare >= 0
    return sides, could_happen


@compiled
def _check_readings(table: Table, given: Details, hand: Hand) -> int:
    """Refuse a snapshot that can be read in ways which give the mover different moves."""
    if given.over or not table.readings & table.readings - 1:
        return 0
    suits = at_least(hand, 1) if given.seat == table.turn else -1
    for duty in range(NO_DUTY + 1):
        ends = at_least(table.ends, 1) if duty == NO_DUTY else 1 << duty
        if table.readings >> duty & 1 and (ends ^ table.open_ends) & suits:
            return cause(refusals.AMBIGUOUS, lowest_bit(table.readings), 0, 0)
    return 0


@compiled
def _set_lead(table: Table, given: Details) -> int:
    if not table.bare:
        table.leader = NOBODY
        if given.laid_by_count > 0 and not table.rules.engine:
            table.leader = table.due = given.laid_by[0]
        return 0 if given.by_highest == UNSAID else refusals.LEAD_IS_PAST
    lead = table.rules.first_lead
    for side in range(table.rules.sides):
        lead = table.rules.next_lead if table.scores[side] else lead
    is_said = given.by_highest != UNSAID
    table.led_by_highest = given.by_highest > 0 if is_said else lead == HIGHEST_LEADS
    return 0
