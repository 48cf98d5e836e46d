"""A position or a snapshot, given piece by piece in any order, and checked at its end.

A piece gives 0. If it is out of range it gives `NONE`, and the position will be refused.
"""

import numpy as np

from domino_env._compiler.intrinsics import LANES
from domino_env._compiler.jit import compiled
from domino_env._engine import refusals
from domino_env._engine.moves import DOUBLE, DRAW, MISPLAY, PASS, TRAIN, read_play
from domino_env._engine.positions import MAX_ROUND, NO_DUTY, UNSAID, most_points, turned_up
from domino_env._engine.state import (
    CROSS,
    MAX_ACTIONS,
    MAX_MOVES,
    MAX_TILES,
    NOBODY,
    OUT,
    PLAYING,
    SPINNER,
    TRAINS,
)
from runtime.entries import Entries
from runtime.native.game import NONE, POSITION, READING_MOVES, READING_SNAPSHOT, enter
from runtime.shared import begin_position, details, note, shared, tables, take_position

CALLS = Entries()
_EITHER = -1
# Messages that share a code share a number too.
_NUMBERS = np.array([refusals.CODES.index(code) for code in refusals.CODES], np.uint8)


@CALLS.add
def position_begin(seat: int, leader: int, led_by_highest: int, round: int) -> int:
    """Start a position that lists its moves. It replaces any game or earlier position."""
    answer = _begin(READING_MOVES, seat, round)
    details()[0].leader = details()[0].due = leader
    details()[0].by_highest = led_by_highest
    return answer if _takes(READING_MOVES, _is_seat(leader) and 0 <= led_by_highest <= 1) else NONE


@CALLS.add
def position_score(side: int, points: int) -> int:
    """Give a side's score, if it is not 0."""
    table = tables()[0]
    if not _takes(_EITHER, 0 <= side < table.rules.sides and 0 <= points <= most_points(tables())):
        return NONE
    table.scores[side] = points
    return 0


@CALLS.add
def position_tile(tile: int) -> int:
    """Add a tile to the seat's hand."""
    given, count = details()[0], details()[0].tile_count
    if not _takes(_EITHER, 0 <= tile < 256 and _is_in_set(tile) and count < MAX_TILES):
        return NONE
    given.tiles[count], given.tile_count = turned_up(tile), count + 1
    return 0


@CALLS.add
def position_move(move: int) -> int:
    """Add the round's next move. In a snapshot, add a play whose tile is on the table."""
    if not _takes(_EITHER, _is_move(move) and shared().past_count < MAX_MOVES):
        return NONE
    note(move)
    return 0


@CALLS.add
def position_allow(move: int) -> int:
    """Let bots choose this legal move. Once any is allowed, the others are not."""
    given, count = details()[0], max(details()[0].allowed_count, 0)
    if not _takes(_EITHER, _is_move(move) and count < MAX_ACTIONS):
        return NONE
    given.allowed[count], given.allowed_count = move, count + 1
    return 0


@CALLS.add
def position_due(seat: int) -> int:
    """Name the seat that was first due to lead a cross round, if it held no double."""
    if not _takes(READING_MOVES, _is_seat(seat)):
        return NONE
    details()[0].due = seat
    return 0


@CALLS.add
def position_searched(tiles: int) -> int:
    """Say how many tiles were drawn to find the engine, the engine included."""
    if not _takes(READING_MOVES, 0 <= tiles <= MAX_TILES):
        return NONE
    details()[0].searched = tiles
    return 0


@CALLS.add
def snapshot_begin(seat: int, round: int) -> int:
    """Start a snapshot with this seat to move. It replaces any game or earlier position."""
    return _begin(READING_SNAPSHOT, seat, round)


@CALLS.add
def snapshot_hand_size(seat: int, tiles: int) -> int:
    """Say how many tiles a seat holds. Every seat needs this."""
    if not _takes(READING_SNAPSHOT, _is_seat(seat) and 0 <= tiles <= MAX_TILES):
        return NONE
    details()[0].hand_sizes[seat] = tiles
    return 0


@CALLS.add
def snapshot_lacks(seat: int, number: int) -> int:
    """Say that a seat holds no tile with this number."""
    if not _takes(READING_SNAPSHOT, _is_seat(seat) and 0 <= number < tables()[0].rules.numbers):
        return NONE
    details()[0].lacks[seat] |= 1 << number
    return 0


@CALLS.add
def snapshot_drawn(tiles: int) -> int:
    """Say how many tiles the seat has drawn in this turn."""
    if not _takes(READING_SNAPSHOT, 0 <= tiles <= MAX_TILES):
        return NONE
    details()[0].drawn = tiles
    return 0


@CALLS.add
def snapshot_mark(seat: int) -> int:
    """Mark a seat's train."""
    if not _takes(READING_SNAPSHOT, _is_seat(seat)):
        return NONE
    details()[0].marked |= 1 << seat
    return 0


@CALLS.add
def snapshot_duty(where: int) -> int:
    """Say which double must be covered. In trains, name a seat, or DOMINO_PLAYERS for the public
    train. In a cross game, give the double's number, or DOMINO_NONE if none must be."""
    rules = tables()[0].rules
    least, most = (NONE, rules.max_pip) if rules.layout == CROSS else (0, rules.players)
    if not _takes(READING_SNAPSHOT, least <= where <= most):
        return NONE
    details()[0].duty = NO_DUTY if where == NONE else where
    return 0


@CALLS.add
def snapshot_laid_by(seat: int) -> int:
    """Say who laid the next of the plays, from the first on. Give this for all of them, or none."""
    given, count = details()[0], max(details()[0].laid_by_count, 0)
    if not _takes(READING_SNAPSHOT, _is_seat(seat) and count < MAX_TILES):
        return NONE
    given.laid_by[count], given.laid_by_count = seat, count + 1
    return 0


@CALLS.add
def snapshot_first_turn(is_first: int) -> int:
    """Say with 1 that this is the seat's first turn, in a game of trains."""
    if not _takes(READING_SNAPSHOT, 0 <= is_first <= 1):
        return NONE
    details()[0].first_turn = is_first
    return 0


@CALLS.add
def snapshot_lead(by_highest: int) -> int:
    """On an empty table, say with 1 that the highest tile must lead, or with 0 that any may."""
    if not _takes(READING_SNAPSHOT, 0 <= by_highest <= 1):
        return NONE
    details()[0].by_highest = by_highest
    return 0


@CALLS.add
def position_end() -> int:
    """Check the position or snapshot. Give 0, or the DOMINO_CAUSE for refusing it."""
    if not _takes(_EITHER, True):
        return refusals.UNREADABLE
    for seat in range(tables()[0].rules.players * details()[0].is_snapshot):
        shared().is_faulty |= details()[0].hand_sizes[seat] == UNSAID
    cause = refusals.UNREADABLE if shared().is_faulty else take_position()
    enter(POSITION)
    if not (cause or details()[0].over):
        shared().match.ending = PLAYING
    return int(_NUMBERS[cause & 255])


@compiled
def _begin(stage: int, seat: int, round: int) -> int:
    match, given = shared().match, details()[0]
    enter(stage)
    begin_position()
    match.over, match.ending, match.winner = True, OUT, NOBODY  # so that nothing deals or plays
    given.seat, given.turn, given.round = seat, seat, round
    given.is_snapshot, shared().is_faulty = stage == READING_SNAPSHOT, False
    for each in range(match.table.rules.players):
        match.table.scores[each] = 0
        for number in range(LANES):
            match.hands[each, number] = 0
    return 0 if _takes(stage, _is_seat(seat) and 0 <= round <= MAX_ROUND) else NONE


@compiled
def _takes(stage: int, is_valid: bool) -> bool:
    """Whether a piece for this kind of position can be used. If not, that spoils the position."""
    now = shared().stage + 0
    is_open = now in (READING_MOVES, READING_SNAPSHOT) and stage in (now, _EITHER)
    shared().is_faulty |= not (is_open and is_valid)
    return is_open and is_valid


@compiled
def _is_seat(seat: int) -> bool:
    return bool(0 <= seat < tables()[0].rules.players)


@compiled
def _is_in_set(move: int) -> bool:
    matched, left_open, _ = read_play(move)
    return bool(max(matched, left_open) < tables()[0].rules.numbers)


@compiled
def _is_move(move: int) -> bool:
    """Whether some position of these rules could have it, as a move or as a misplay."""
    rules, end = tables()[0].rules, read_play(move)[2]
    if move in (DRAW, PASS):
        return True
    if not (0 <= move < DRAW or MISPLAY <= move < MISPLAY + DRAW) or not _is_in_set(move):
        return False
    if rules.layout == TRAINS:
        return bool(TRAIN <= end <= TRAIN + rules.players)
    return bool(end <= DOUBLE * (rules.layout == SPINNER))
