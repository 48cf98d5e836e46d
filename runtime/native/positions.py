"""A position or a snapshot, given piece by piece in any order, and checked at its end.

A piece gives 0. If it is out of range it gives `NONE`, and the position will be refused.
"""

import numpy as np

from domino_env._compiler.intrinsics import LANES
from domino_env._compiler.jit import compiled
from domino_env._engine import positions, refusals
from domino_env._engine.actions import action_of
from domino_env._engine.moves import DOUBLE, DRAW, MISPLAY, PASS, TRAIN, make_play, read_play
from domino_env._engine.positions import MAX_ROUND, UNSAID, most_points, set_snapshot
from domino_env._engine.state import (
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
from runtime.native.stages import NONE, POSITION, READING_MOVES, READING_SNAPSHOT, enter
from runtime.shared import allow_all, details, note, shared, tables

CALLS = Entries()
_EITHER = -1
# Messages that share a code share a number too.
_NUMBERS = np.array([refusals.CODES.index(code) for code in refusals.CODES], np.uint8)


@CALLS.add
def position_begin(seat: int, leader: int, led_by_highest: int, round: int) -> int:
    """Start a position that lists its moves. It replaces any game or earlier position."""
    answer = _begin(READING_MOVES, seat, round)
    shared().draft.leader = shared().draft.due = leader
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
    draft = shared().draft
    if not _takes(_EITHER, 0 <= tile < 256 and _is_in_set(tile) and draft.tiles < MAX_TILES):
        return NONE
    shared().tiles[draft.tiles] = _turned_up(tile)
    draft.tiles += 1
    return 0


@CALLS.add
def position_move(move: int) -> int:
    """Add the round's next move. In a snapshot, add a play whose tile is on the table."""
    if not _takes(_EITHER, _is_move(move) and shared().past_count < MAX_MOVES):
        return NONE
    opens = shared().past_count == 0 and not tables()[0].rules.engine
    note(_turned_up(move) if opens else move)
    return 0


@CALLS.add
def position_allow(move: int) -> int:
    """Let bots choose this legal move. Once any is allowed, the others are not."""
    draft = shared().draft
    if not _takes(_EITHER, _is_move(move) and draft.allowed < MAX_ACTIONS):
        return NONE
    draft.allowed_moves[draft.allowed] = move
    draft.allowed += 1
    return 0


@CALLS.add
def position_due(seat: int) -> int:
    """Name the seat that was first due to lead a cross round, if it held no double."""
    if not _takes(READING_MOVES, _is_seat(seat)):
        return NONE
    shared().draft.due = seat
    return 0


@CALLS.add
def position_searched(tiles: int) -> int:
    """Say how many tiles were drawn to find the engine, the engine included."""
    if not _takes(READING_MOVES, 0 <= tiles <= MAX_TILES):
        return NONE
    shared().draft.searched = tiles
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
def snapshot_duty(train: int) -> int:
    """Name the train whose double must be covered: a seat, or DOMINO_PLAYERS for the public one."""
    if not _takes(READING_SNAPSHOT, 0 <= train <= tables()[0].rules.players):
        return NONE
    details()[0].duty = train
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
    cause = refusals.UNREADABLE if shared().draft.is_faulty else _set_table()
    enter(POSITION)
    return int(_NUMBERS[(cause or _take_hand()) & 255])


@compiled
def _begin(stage: int, seat: int, round: int) -> int:
    match, draft, given = shared().match, shared().draft, details()[0]
    enter(stage)
    match.over, match.ending, match.winner = True, OUT, NOBODY  # so that nothing deals or plays
    draft.seat, draft.round, given.turn = seat, round, seat
    draft.is_faulty = draft.searched = draft.tiles = draft.allowed = shared().past_count = 0
    given.drawn = given.marked = given.first_turn = 0
    given.by_highest = given.duty = UNSAID
    for each in range(match.table.rules.players):
        match.table.scores[each] = given.lacks[each] = 0
        given.hand_sizes[each] = UNSAID
        for number in range(LANES):
            match.hands[each, number] = 0
    return 0 if _takes(stage, _is_seat(seat) and 0 <= round <= MAX_ROUND) else NONE


@compiled
def _set_table() -> int:
    draft, past = shared().draft, shared().past[: shared().past_count]
    if draft.stage == READING_SNAPSHOT:
        shared().past_count = 0
        for seat in range(tables()[0].rules.players):
            if details()[0].hand_sizes[seat] == UNSAID:
                return refusals.UNREADABLE
        return set_snapshot(tables(), draft.round, past, details())[0]
    lead = draft.leader + 0, draft.due + 0, details()[0].by_highest > 0
    cause = positions.set_table(tables(), draft.round, *lead, draft.searched)
    for move in past:
        cause = cause or positions.replay(tables(), move)
    return cause


@compiled
def _take_hand() -> int:
    record, draft = shared(), shared().draft
    hand, past = record.match.hands[draft.seat], record.past[: record.past_count]
    cause, ended = positions.take_hand(
        tables(), draft.seat, record.tiles[: draft.tiles], past, hand
    )
    allow_all(draft.allowed == 0)
    for given in draft.allowed_moves[: draft.allowed]:
        move = _turned_up(given) if tables()[0].bare else given + 0
        cause = cause or positions.why_not_allowed(tables(), draft.seat, hand, move, ended)
        if not cause:
            record.allowed[action_of(tables()[0], move)] = 1
    if not (cause or ended):
        record.match.ending = PLAYING
    return cause


@compiled
def _takes(stage: int, is_valid: bool) -> bool:
    """Whether a piece for this kind of position can be used. If not, that spoils the position."""
    draft = shared().draft
    is_open = draft.stage in (READING_MOVES, READING_SNAPSHOT) and stage in (
        draft.stage + 0,
        _EITHER,
    )
    draft.is_faulty |= not (is_open and is_valid)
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


@compiled
def _turned_up(move: int) -> int:
    """A tile or a move, with its higher half first."""
    matched, left_open, _ = read_play(move)
    return move & ~255 | make_play(max(matched, left_open), min(matched, left_open), 0)
