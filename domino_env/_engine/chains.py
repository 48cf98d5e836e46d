"""The longest chain that a hand could lay on a train. Of equally long ones, the heaviest counts.

Finding it is exponential in the hand, so a search stops after a fixed number of steps. The answer
then still depends on the hand alone, and is a chain that can be laid.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._engine.hands import add_tile, holds, remove_tile
from domino_env._engine.intrinsics import LANES, lowest_bit, scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.moves import DRAW, TRAIN, read_play
from domino_env._engine.state import MAX_TILES, Hand, Table

Chain: TypeAlias = Any

# A chain's size is one number: so much for each tile, plus its pips.
PER_TILE = 2048
_MOST_STEPS = 300

NO_CHAIN = np.zeros(
    1, np.dtype([("size", "i8"), ("first", "i8"), ("tiles", "i2", LANES)], align=True)
)
_PATH = np.zeros(
    1,
    np.dtype(
        [("rest", "i2", LANES), ("untried", "i2", MAX_TILES), ("numbers", "u1", MAX_TILES)],
        align=True,
    ),
)


@compiled
def find_chain(hand: Hand, start: int, chain: Chain) -> None:
    """Fill `chain` with its size, its tiles, and the number that its first tile leaves open."""
    path = scratch_copy(_PATH[0])
    rest, untried, numbers = path.rest, path.untried, path.numbers
    for number in range(LANES):
        rest[number], chain.tiles[number] = hand[number], 0
    depth = size = steps = chain.size = 0
    numbers[0], untried[0], chain.first = start, _ways_on(rest, start), -1
    while True:
        here = numbers[depth] & 15
        if untried[depth] and steps < _MOST_STEPS:
            there = lowest_bit(untried[depth]) & 15
            untried[depth] &= untried[depth] - 1
            remove_tile(rest, here, there)
            depth, size, steps = depth + 1, size + PER_TILE + here + there, steps + 1
            numbers[depth], untried[depth] = there, _ways_on(rest, there)
            continue
        if size > chain.size:
            chain.size, chain.first = size, numbers[1]
            for number in range(LANES):
                chain.tiles[number] = hand[number] ^ rest[number]
        if depth == 0 or steps == _MOST_STEPS:
            return
        depth -= 1
        add_tile(rest, numbers[depth] & 15, here)
        size -= PER_TILE + here + numbers[depth]


@compiled
def _ways_on(rest: Hand, number: int) -> int:
    """A double is always best laid at once, so it leaves nothing else to try."""
    return int(rest[number] & 1 << number or rest[number])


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
