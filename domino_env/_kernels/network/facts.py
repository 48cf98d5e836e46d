"""Facts about a legal move, as the network reads them: a row for each move.

Version 2 of the observation holds them. For version 1 they are worked out here, from a table that
is read back from the observation, so they hold nothing that the seat cannot see.
"""

import numpy as np

from domino_env._engine.actions import move_of
from domino_env._engine.foresight import HINTS, look_ahead, share_of_unseen
from domino_env._engine.intrinsics import scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.layouts.placing import place
from domino_env._engine.layouts.spinner import sum_of_ends
from domino_env._engine.moves import DRAW, read_play
from domino_env._engine.observation import v1, v2
from domino_env._engine.state import SMALL_MATCH, SPINNER, Buffer, Match

FIVES_FLAG = v1.RULE_FLAGS.index(("fives", True))
V1_FACTS = v2.MOVE_HINTS + HINTS
# What each fact was divided by, to fit the observation.
UNITS = np.ones(v2.FACTS, np.float32)
UNITS[: v2.MOVE_SUM], UNITS[v2.MOVE_SUM] = v2.INDEX_UNIT, v1.SUM_UNIT
UNITS[v2.MOVE_HINTS : V1_FACTS] = v2.HINT_UNIT
BLANK = np.zeros(1, SMALL_MATCH)  # which seats all that version 1 shows

_FIVES = v1.RULES + FIVES_FLAG


@compiled
def copy_facts(seen: Buffer, actions: int, action: int, facts: Buffer) -> None:
    """Fill `facts` from an observation of version 2, with so many `actions`."""
    start = len(seen) - v2.FACTS * actions + action
    for fact in range(v2.FACTS):
        facts[fact] = seen[start + fact * actions] * UNITS[fact]


@compiled
def read_back(seen: Buffer, numbers: int, match: Match) -> None:
    """Give a blank `match` what `find_facts` needs of an observation of version 1."""
    table, hand, arms = match.table, match.hands[0], 0
    table.rules.layout, table.rules.numbers = SPINNER, numbers
    table.bare = seen[v1.OPENING_MOVE] > 0
    rows = seen[v1.VALUES :]
    for number in range(numbers if seen[_FIVES] else 0):
        table.ends[number] = 2 * rows[v1.ENDS * numbers + number]
        table.double_ends[number] = 2 * rows[v1.DOUBLE_ENDS * numbers + number]
        table.spinners |= (rows[v1.SPINNER * numbers + number] > 0) << number
        arms += table.ends[number] + table.double_ends[number]
        planes = rows[(v1.ROWS + number) * numbers :]
        for other in range(numbers):
            hand[number] |= (planes[other] > 0) << other
            table.placed[number] |= (planes[numbers * numbers + other] > 0) << other
    table.tips_open = table.spinners * (arms > 2)


@compiled
def find_facts(seen: Buffer, match: Match, action: int, facts: Buffer) -> None:
    """Fill `facts` for version 1. Those from the sum on are left alone unless fives score."""
    table, hand = match.table, match.hands[0]
    move = move_of(table, action)
    facts[v2.MOVE_MATCHED], facts[v2.MOVE_LEFT_OPEN], _ = read_play(move)
    facts[v2.MOVE_KIND] = v2.kind_of(move)
    if seen[_FIVES] and move < DRAW:
        room = seen[v1.VALUES + (v1.MAY_HOLD + 1) * table.rules.numbers :]
        share = share_of_unseen(table, hand, room, 8.0 * seen[v1.HAND_SIZES + 1])
        after = scratch_copy(table)
        place(after, move)
        facts[v2.MOVE_SUM] = sum_of_ends(after)
        look_ahead(after, hand, room, share, facts[v2.MOVE_HINTS :])


def plain_facts(numbers: int) -> Buffer:
    """The facts before the sum, for each action of a spinner game. They need no position."""
    actions = np.arange(2 * numbers**2 + 2)
    blank = np.zeros((1, v1.size(numbers - 1)), np.float32)
    return find_each(numbers, blank, actions * 0, actions)[:, : v2.MOVE_SUM].astype(np.int64)


def find_each(numbers: int, observations: Buffer, rows: Buffer, actions: Buffer) -> Buffer:
    """The facts of each of `actions`, in its row of `observations` of version 1."""
    facts = np.zeros((len(rows), V1_FACTS), np.float32)
    _find_each(numbers, observations, rows, actions, facts)
    return facts


@compiled
def _find_each(numbers: int, seen: Buffer, rows: Buffer, actions: Buffer, facts: Buffer) -> None:
    for index, row in enumerate(rows):
        match = scratch_copy(BLANK[0])
        read_back(seen[row], numbers, match)
        find_facts(seen[row], match, actions[index], facts[index])
