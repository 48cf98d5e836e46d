"""The longest chain that a hand could lay on a train. Of equally long ones, the heaviest counts.

Finding it is exponential in the hand, so a search stops after a fixed number of steps. The answer
then still depends on the hand alone, and is a chain that can be laid.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import LANES, lowest_bit, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import add_tile, holds, remove_tile
from domino_env._engine.moves import DRAW, TRAIN, read_play
from domino_env._engine.state import MAX_TILES, Hand, Table

Chain: TypeAlias = Any

# A chain's size is one number: so much for each tile, plus its pips.
PER_TILE = 2048
_MOST_STEPS = 300

NO_CHAIN = np.zeros(
    1, np.dtype([("size", "i8"), ("first", "i8"), ("tiles", "i2", LANES)], align=True)
)
# A fork is a number, and above that a bit for each way on from it that is yet to be tried.
_PATH = np.zeros(1, np.dtype([("rest", "i2", LANES), ("forks", "i4", MAX_TILES)], align=True))


@compiled
def find_chain(hand: Hand, start: int, chain: Chain) -> None:
    """Fill `chain` with its size, its tiles, and the number that its first tile leaves open."""
    path = scratch_copy(_PATH[0])
    rest = path.rest
    for number in range(LANES):
        rest[number], chain.tiles[number] = hand[number], 0
    depth = size = steps = best = 0
    here, first, chain.first = start & 15, -1, -1
    untried = _ways_on(rest[here], here)
    while steps < _MOST_STEPS and (untried or depth):
        if not untried:
            depth -= 1
            untried, before = path.forks[depth & 127] >> 4, path.forks[depth & 127] & 15
            add_tile(rest, before, here)
            size, here = size - PER_TILE - before - here, before
            continue
        there = lowest_bit(untried) & 15
        untried &= untried - 1
        first, steps = first if depth else there, steps + 1
        longer, onward = size + PER_TILE + here + there, rest[there] & ~(1 << here)
        if onward and steps < _MOST_STEPS:
            path.forks[depth & 127] = untried << 4 | here
            remove_tile(rest, here, there)
            depth, size, here, untried = depth + 1, longer, there, _ways_on(onward, there)
        elif longer > best:  # a last tile is not worth laying and taking back
            best, chain.first = longer, first
            for number in range(LANES):
                chain.tiles[number] = hand[number] ^ rest[number]
            add_tile(chain.tiles, here, there)
    chain.size = best


@compiled
def _ways_on(suit: int, number: int) -> int:
    """A double is always best laid at once, so it leaves nothing else to try."""
    return int(suit & 1 << number or suit)


@compiled
def chain_after(table: Table, hand: Hand, chain: Chain, move: int) -> int:
    """The size of the mover's chain after `move`, given its `chain` now."""
    matched, left_open, end = read_play(move)
    on_own = end == TRAIN + table.turn
    if move >= DRAW or not (on_own or holds(chain.tiles, matched, left_open)):
        return int(chain.size)
    if on_own and left_open == chain.first:
        return int(chain.size - PER_TILE - matched - left_open)
    rest, later = scratch_copy(NO_CHAIN[0]).tiles, scratch_copy(NO_CHAIN[0])
    for number in range(LANES):
        rest[number] = hand[number]
    remove_tile(rest, matched, left_open)
    find_chain(rest, left_open if on_own else table.trains[table.turn] & 15, later)
    return int(later.size)
