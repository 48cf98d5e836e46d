"""The log of a round's moves, and the slice `history` that shows it.

A log is a ring: the round's move k lies at k modulo its length, and the table counts the moves.
It has only what everyone saw, so a draw names no tile.
"""

from typing import Any

import numpy as np

from domino_env._compiler.intrinsics import LANES, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.moves import (
    DRAW,
    ENTRY,
    MISPLAY,
    PASS,
    SEAT_SHIFT,
    TRAIN,
    entry_of,
    read_play,
)
from domino_env._engine.state import Buffer, Table
from domino_env.features.catalogue import Offsets
from domino_env.features.position import place_of

COLUMNS = 5
NO_LOG = np.zeros(0, ENTRY)

_KIND_SHIFT = 12
# By the bits above a play's.
_KINDS, _HALVES = np.zeros(8, np.float32), np.zeros((8, LANES), np.float32)
_KINDS[np.array([0, DRAW, PASS, MISPLAY]) >> _KIND_SHIFT] = 1, 2, 3, 4
_HALVES[[0, MISPLAY >> _KIND_SHIFT]] = np.arange(LANES) + 1
# What an observer calls each seat and each end.
_AS_SEEN = np.array([(range(LANES),) * 2], [("seats", "f4", LANES), ("ends", "f4", LANES)])


def new_logs(rows: int, length: int = 0) -> Buffer:
    """Logs for so many matches. With no `length` they keep nothing."""
    return np.zeros((rows, length), NO_LOG.dtype)


def resized(matches: Buffer, logs: Buffer, rows: Buffer, length: int) -> Buffer:
    """New logs of this `length`, with the latest moves of `rows`."""
    copies = new_logs(len(rows), length)
    if length and logs.size:
        _copy_logs(matches, logs, rows, copies)
    return copies


def highest(players: int, max_pip: int) -> tuple[int, ...]:
    """The most that each column can hold."""
    return 4, players - 1, max_pip + 1, max_pip + 1, TRAIN + players


@compiled
def log_move(table: Table, move: int, log: Buffer) -> None:
    """Write down the move that is about to be made."""
    if len(log):
        log[np.uint32(table.moves) % np.uint32(len(log))] = entry_of(table, move)


@compiled
def write_history(table: Table, observer: int, log: Buffer, at: Offsets, out: Buffer) -> None:
    """Write the latest moves at the end of the slice, which is clear. A snapshot has none."""
    players, count = table.rules.players & 15, min(table.moves, at.moves, len(log))
    if count <= 0 or table.is_snapshot:
        return
    seen = scratch_copy(_AS_SEEN[0])
    for seat in range(players):
        seen.seats[seat] = place_of(seat, observer, players)
        seen.ends[TRAIN + seat] = TRAIN + place_of(seat, observer, players)
    rows, first = out[at.history + (at.moves - count) * COLUMNS :], (table.moves - count) % len(log)
    unwrapped = min(count, len(log) - first)
    _write_moves(log[first : first + unwrapped], seen, rows)
    _write_moves(log[: count - unwrapped], seen, rows[unwrapped * COLUMNS :])


@compiled
def _write_moves(entries: Buffer, seen: Any, out: Buffer) -> None:
    """It looks everything up, because a branch on the kind of a move cannot be predicted."""
    for row in range(len(entries)):
        entry, first = entries[row], row * COLUMNS & 0xFFFF
        (matched, left_open, end), kind = read_play(entry), entry >> _KIND_SHIFT & 7
        out[first] = _KINDS[kind]
        out[first + 1] = seen.seats[entry >> SEAT_SHIFT & 15]
        out[first + 2], out[first + 3] = _HALVES[kind, matched], _HALVES[kind, left_open]
        out[first + 4] = seen.ends[end]


@compiled
def _copy_logs(matches: Buffer, logs: Buffer, rows: Buffer, copies: Buffer) -> None:
    old, new = np.uint32(logs.shape[1]), np.uint32(copies.shape[1])
    for index, row in enumerate(rows):
        made = matches[row].table.moves
        for move in range(max(made - min(old, new), 0), made):
            copies[index, np.uint32(move) % new] = logs[row, np.uint32(move) % old]
