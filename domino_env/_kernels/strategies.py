"""Bots simple enough to run inside the engine. Each sees the table and its own hand alone."""

import math

import numpy as np

from domino_env._engine.intrinsics import LANES, scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.moves import DRAW, read_play
from domino_env._engine.rng import roll
from domino_env._engine.state import MAX_ACTIONS, Buffer, Hand, Table
from domino_env._engine.winning import keep_wins
from domino_env._kernels.heuristic import merit
from domino_env._kernels.levels import lose_track

RANDOM, GREEDY, HEURISTIC, BEGINNER, CASUAL, CLUB = range(6)

NO_MOVES = np.zeros(1, np.dtype([("moves", "i2", MAX_ACTIONS)]))  # to copy as room for a list
_HAND = np.zeros(1, np.dtype([("tiles", "i2", LANES)]))


@compiled
def pick(strategy: int, table: Table, hand: Hand, legal: Buffer, rng: Buffer) -> int:
    """The move that `strategy` takes among the `legal` ones. Ties are broken at random.

    `legal` may be left in another order.
    """
    if len(legal) == 1:
        return int(legal[0])
    if strategy == RANDOM:
        return int(legal[roll(rng, len(legal))])
    count = len(legal) if strategy == GREEDY else keep_wins(table, hand, legal)
    held = scratch_copy(_HAND[0]).tiles
    for number in range(LANES):
        held[number] = hand[number]
    if strategy >= BEGINNER:
        table = scratch_copy(table)
        lose_track(strategy - BEGINNER, table, held, legal, rng)
    best, most, ties = int(legal[0]), -math.inf, 0
    for index in range(count):
        move = int(legal[index])
        score = _weight(move) if strategy == GREEDY else merit(table, held, move)
        ties = 1 if score > most else ties + (score == most)
        if score > most or (score == most and roll(rng, ties) == 0):
            best, most = move, score
    return best


@compiled
def _weight(move: int) -> float:
    matched, left_open, _ = read_play(move)
    return matched + left_open if move < DRAW else -1.0


@compiled
def pick_one(strategy: int, tables: Buffer, hand: Hand, legal: Buffer, rng: Buffer) -> int:
    """`pick` for Python, which passes its table as `_engine.single` explains."""
    return pick(strategy, tables[0], hand, legal, rng)
