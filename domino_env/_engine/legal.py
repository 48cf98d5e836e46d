"""Which moves a seat may make.

A move is *possible* if the rules permit it, and *legal* if the position also allows it. Players are
held to the legal moves. Observations describe the possible ones, as they did in training.
"""

import numpy as np

from domino_env._compiler.intrinsics import at_least, lowest_bit
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import holds, rank, top_rank
from domino_env._engine.moves import DOUBLE, DRAW, PASS, PLAIN, TRAIN, make_play, read_play
from domino_env._engine.state import (
    COVER,
    CROSS,
    FORCED_PASS,
    FREE_DRAW,
    MAX_ACTIONS,
    NO_DRAW,
    NUMBERS,
    TRAINS,
    Buffer,
    Hand,
    Table,
)

NO_MOVES = np.zeros(1, np.dtype([("moves", "i2", MAX_ACTIONS)]))  # to copy as room for a list


@compiled
def can_play(table: Table, hand: Hand) -> bool:
    """Whether `hand` holds a tile that the seat to move could play now."""
    fitting = at_least(hand, 1) & (table.open_ends | table.open_doubles)
    return bool((fitting != 0) | table.bare)


@compiled
def to_draw(table: Table) -> int:
    """How many tiles of the boneyard can ever be drawn."""
    return int(0 if table.rules.draw == NO_DRAW else max(table.boneyard - table.rules.reserve, 0))


@compiled
def must_cover(table: Table) -> bool:
    """Whether the tile just laid is a double on which its player may not go out."""
    return bool(table.rules.last_double == COVER and table.duty_sides > 0 and to_draw(table) > 0)


@compiled
def draws_left(table: Table) -> int:
    """How many more tiles the seat to move could draw this turn."""
    limit, tiles = table.rules.draw_limit, to_draw(table)
    if table.bare | table.chaining:
        return 0
    return int(min(limit - table.drew[table.turn], tiles) if limit else tiles)


@compiled
def draw_or_pass(table: Table, playable: bool) -> int:
    """Bit 0 is set if drawing is legal, and bit 1 if passing is."""
    if draws_left(table):
        return 1 if table.rules.draw == FREE_DRAW or not playable else 0
    return 0 if playable and not table.chaining else 2


@compiled
def _leads(table: Table, hand: Hand, high: int) -> int:
    """A bit for each lower half with which the leader may open."""
    lows = int(hand[high] & ((2 << high) - 1))
    if table.rules.layout == CROSS:
        return lows & (1 << high)
    if table.led_by_highest and lows:
        top = top_rank(table.rules, hand)
        for low in range(high + 1):
            if rank(high, low) != top:
                lows &= ~(1 << low)
    return lows


@compiled
def plays_on(table: Table, hand: Hand, matched: int, end: int) -> int:
    """A bit for each number that a legal play on this end leaves open."""
    if end >= TRAIN:
        is_open = table.open_trains >> (end - TRAIN) & (table.trains[end - TRAIN] == matched)
        return int(hand[matched] * is_open)
    if table.bare and end == PLAIN:
        return _leads(table, hand, matched)
    playable = table.open_doubles if end == DOUBLE else table.open_ends
    return int(hand[matched] * (playable >> matched & 1))


@compiled
def is_legal(table: Table, hand: Hand, move: int) -> bool:
    """Whether the seat to move, holding `hand`, may make a move of this layout."""
    return is_possible(table, hand, move) and is_allowed(table, move)


@compiled
def is_allowed(table: Table, move: int) -> bool:
    """Whether a possible `move` is within any limit that the position has set."""
    if not table.is_limited:
        return True
    row, bit = _place_among_allowed(move)
    return bool(table.allowed[row] >> bit & 1)


@compiled
def allow(table: Table, move: int) -> None:
    """Limit the next move to this one, and to any others that were allowed since the last move."""
    for row in range(0 if table.is_limited else len(table.allowed)):
        table.allowed[row] = 0
    row, bit = _place_among_allowed(move)
    table.allowed[row] |= 1 << bit
    table.is_limited = True


@compiled
def _place_among_allowed(move: int) -> tuple[int, int]:
    """Each end has a row, with a bit for each number left open. The draw and pass have the last."""
    if move >= DRAW:
        return 2 * NUMBERS, int(move == PASS)
    matched, left_open, end = read_play(move)
    return end - TRAIN if end >= TRAIN else end * NUMBERS + matched, left_open


@compiled
def is_possible(table: Table, hand: Hand, move: int) -> bool:
    if move < DRAW:
        matched, left_open, end = read_play(move)
        return bool(plays_on(table, hand, matched, end) >> left_open & 1)
    return bool(draw_or_pass(table, can_play(table, hand)) >> (move == PASS) & 1)


@compiled
def is_misplay(table: Table, hand: Hand, move: int) -> bool:
    """Whether an impossible `move` costs the turn under the house rule, and is not refused."""
    if table.rules.misplay != FORCED_PASS or table.bare or move >= DRAW:
        return False
    matched, left_open, _ = read_play(move)
    first_offence = not table.misplayed >> table.turn & 1
    return first_offence and holds(hand, matched, left_open) and can_play(table, hand)


@compiled
def list_legal(table: Table, hand: Hand, moves: Buffer) -> int:
    """Put the legal moves at the start of `moves`, and return how many there are."""
    count = list_possible(table, hand, moves)
    if not table.is_limited:
        return count
    kept = 0
    for index in range(count):
        moves[kept] = moves[index]
        kept += is_allowed(table, moves[index] + 0)
    return kept


@compiled
def list_possible(table: Table, hand: Hand, moves: Buffer) -> int:
    """`list_legal`, whatever the position allows."""
    count = 0
    if table.rules.layout == TRAINS:
        for train in range(table.rules.players + 1):
            count = _list_plays(table, hand, table.trains[train] & 15, TRAIN + train, moves, count)
    else:
        for end in range(TRAIN):
            numbers = table.open_doubles if end == DOUBLE else table.open_ends
            numbers = (1 << table.rules.numbers) - 1 if table.bare else numbers
            while numbers:
                count = _list_plays(table, hand, lowest_bit(numbers), end, moves, count)
                numbers &= numbers - 1
    waits = draw_or_pass(table, count > 0)
    if waits:
        moves[count] = DRAW if waits == 1 else PASS
        count += 1
    return count


@compiled
def _list_plays(table: Table, hand: Hand, matched: int, end: int, moves: Buffer, count: int) -> int:
    plays = plays_on(table, hand, matched, end)
    while plays:
        moves[count] = make_play(matched, lowest_bit(plays), end)
        plays &= plays - 1
        count += 1
    return count
