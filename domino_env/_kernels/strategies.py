"""Bots simple enough to run inside the engine. Each sees the table and its own hand alone."""

import math

from domino_env._engine.jit import compiled
from domino_env._engine.moves import DRAW, read_play
from domino_env._engine.rng import roll
from domino_env._engine.state import Buffer, Hand, Table
from domino_env._kernels.heuristic import merit

RANDOM, GREEDY, HEURISTIC = range(3)


@compiled
def pick(strategy: int, table: Table, hand: Hand, legal: Buffer, rng: Buffer) -> int:
    """The move that `strategy` takes among the `legal` ones. Ties are broken at random."""
    if len(legal) == 1:
        return int(legal[0])
    if strategy == RANDOM:
        return int(legal[roll(rng, len(legal))])
    best, most, ties = int(legal[0]), -math.inf, 0
    for index in range(len(legal)):
        move = int(legal[index])
        score = _weight(move) if strategy == GREEDY else merit(table, hand, move)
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
