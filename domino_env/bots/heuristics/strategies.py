"""Bots simple enough to run inside the engine. Each sees the table and its own hand alone."""

import math

import numpy as np

from domino_env._compiler.intrinsics import EVERY_LANE, LANES, scale_and_add, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import add_tile, remove_tile
from domino_env._engine.moves import DRAW, read_play
from domino_env._engine.rng import roll
from domino_env._engine.state import Buffer, Hand, Table
from domino_env._engine.winning import keep_wins
from domino_env.bots.heuristics.habits import merit

RANDOM, GREEDY, HEURISTIC, BEGINNER, CASUAL, CLUB = range(6)

_HAND = np.zeros(1, np.dtype([("tiles", "i2", LANES)]))

# How many times in a hundred a level has each thing in mind as it moves.
_PASSES, _CHOICES, _PLAYED_TILE, _OWN_TILE, _SUM = range(5)
ATTENTION = np.array(
    [
        (0, 0, 0, 0, 40),  # beginner
        (55, 20, 55, 60, 75),  # casual
        (95, 80, 90, 94, 100),  # club
    ]
)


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


@compiled
def lose_track(level: int, table: Table, hand: Hand, legal: Buffer, rng: Buffer) -> None:
    """Leave in copies of a `table` and a `hand` only what a player of this level has in mind.

    The levels err as people do: they have the heuristic's habits, but lose track of things.
    """
    rules, attention = table.rules, ATTENTION[level]
    rules.fives = rules.fives and _recalls(rng, attention[_SUM])
    for seat in range(rules.players):
        if not _recalls(rng, attention[_CHOICES]):
            scale_and_add(table.left_open[seat], EVERY_LANE, 0, 0)
        if not _recalls(rng, attention[_PASSES]):
            scale_and_add(table.may_hold[seat], EVERY_LANE, 0, table.hand_sizes[seat])
    for high in range(rules.numbers):
        for low in range(high + 1):
            if table.placed[high] >> low & 1 and not _recalls(rng, attention[_PLAYED_TILE]):
                remove_tile(table.placed, high, low)
            elif hand[high] >> low & 1 and not _recalls(rng, attention[_OWN_TILE]):
                remove_tile(hand, high, low)
    for move in legal:  # nobody overlooks a tile that fits
        if move < DRAW:
            matched, left_open, _ = read_play(move + 0)
            add_tile(hand, matched, left_open)


@compiled
def _recalls(rng: Buffer, percent: int) -> bool:
    return roll(rng, 100) < percent
