"""A move as one number: a tile and an end, a draw, or a pass. Only `actions` needs a position."""

import functools

from domino_env._compiler.jit import compiled
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, check_written_for

# An end is a plain one, a free side or tip of a double, or a train. Train t is `TRAIN + t`.
PLAIN, DOUBLE, TRAIN = range(3)

DRAW, PASS = 1 << 12, 2 << 12
MISPLAY = 4 << 12  # added to a play that was put down and taken back


@compiled
def make_play(matched: int, left_open: int, end: int) -> int:
    return end << 8 | matched << 4 | left_open


@compiled
def read_play(move: int) -> tuple[int, int, int]:
    """The number that a play matches, the one that it leaves open, and its end."""
    return move >> 4 & 15, move & 15, move >> 8 & 15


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
    """The reverse of `encode`, at a table of so many players."""
    if move in (DRAW, PASS):
        return Move.DRAW if move == DRAW else Move.PASS
    matched, left_open, end = read_play(move)
    if end < TRAIN:
        return Move("play", matched, left_open, end == DOUBLE, move >= MISPLAY)
    return Move("play", matched, left_open, train="m" if end == TRAIN + players else end - TRAIN)
