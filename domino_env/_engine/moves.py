"""A move as one number: a tile and an end, a draw, or a pass. Only `actions` needs a position.

A round's *log* has an entry for each move: the move, and above it the seat that made it and whether
that seat was in the middle of a chain. It has only what everyone saw, so a draw names no tile.
"""

import functools

import numpy as np

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Table
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, check_written_for

# An end is a plain one, a free side or tip of a double, or a train. Train t is `TRAIN + t`.
PLAIN, DOUBLE, TRAIN = range(3)

DRAW, PASS = 1 << 12, 2 << 12
MISPLAY = 4 << 12  # added to a play that was put down and taken back

ENTRY = np.int32
MOVE_BITS, SEAT_SHIFT, IN_CHAIN = 0xFFFF, 16, 1 << 20
ANY_SEAT = 15  # for a tile of a snapshot that does not say who laid it


@compiled
def make_play(matched: int, left_open: int, end: int) -> int:
    return end << 8 | matched << 4 | left_open


@compiled
def read_play(move: int) -> tuple[int, int, int]:
    """The number that a play matches, the one that it leaves open, and its end."""
    return move >> 4 & 15, move & 15, move >> 8 & 15


@compiled
def entry_of(table: Table, move: int) -> int:
    """The log's entry for a move that is about to be made."""
    return int(move | table.turn << SEAT_SHIFT | table.chaining * IN_CHAIN)


def mover_of(entry: int) -> int:
    return entry >> SEAT_SHIFT & ANY_SEAT


def encode(rules: Rules, move: Move) -> int:
    """`move` as the engine has it, less any mark of a misplay."""
    if move.kind != "play":
        return DRAW if move.kind == "draw" else PASS
    check_written_for(rules, move)
    end = DOUBLE if move.on_double else PLAIN
    if move.train is not None:
        end = TRAIN + (rules.players if move.train == "m" else int(move.train))
    return make_play(int(move.matched), int(move.left_open), end)


def encode_made(rules: Rules, move: Move) -> int:
    """`move` as the engine has it once it is made, with any mark of a misplay."""
    return encode(rules, move) + MISPLAY * move.misplay


@functools.cache
def decode(players: int, move: int) -> Move:
    """The reverse of `encode`, at a table of so many players. It takes a log's entry too."""
    move &= MOVE_BITS
    if move in (DRAW, PASS):
        return Move.DRAW if move == DRAW else Move.PASS
    matched, left_open, end = read_play(move)
    if end < TRAIN:
        return Move("play", matched, left_open, end == DOUBLE, move >= MISPLAY)
    return Move("play", matched, left_open, train="m" if end == TRAIN + players else end - TRAIN)
