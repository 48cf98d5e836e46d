"""Players who err as people do: they have the heuristic's habits, but lose track of things."""

import numpy as np

from domino_env._engine.hands import add_tile, remove_tile
from domino_env._engine.intrinsics import EVERY_LANE, scale_and_add
from domino_env._engine.jit import compiled
from domino_env._engine.moves import DRAW, read_play
from domino_env._engine.rng import roll
from domino_env._engine.state import Buffer, Hand, Table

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
def lose_track(level: int, table: Table, hand: Hand, legal: Buffer, rng: Buffer) -> None:
    """Leave in copies of a `table` and a `hand` only what a player of this level has in mind."""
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
