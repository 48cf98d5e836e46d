"""What the symmetric network reads: a row for each position, and a row of facts for each move."""

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of, move_of
from domino_env._engine.legal import NO_MOVES, list_legal
from domino_env._engine.state import SMALL_MATCH, SPINNER, Buffer, Hand, Match, Table
from domino_env.features import move_facts, v1, v2
from domino_env.features.lookahead import NO_CHAIN

FIVES_FLAG = v1.RULE_FLAGS.index(("fives", True))
V1_FACTS = move_facts.MOVE_POINTS
UNITS = move_facts.UNITS
POSITION, ACTION, MOVE_SIZE = range(
    move_facts.FACTS, move_facts.FACTS + 3
)  # a move's row ends with these two

_FIVES = v1.RULES + FIVES_FLAG
_BLANK = np.zeros(1, SMALL_MATCH)  # which seats all that version 1 shows


@compiled
def read_v1(table: Table, hand: Hand, position: int, seen: Buffer, moves: Buffer) -> int:
    """Write what the seat to move sees, and a row of `moves` for each that is legal. Count them."""
    legal = scratch_copy(NO_MOVES[0]).moves
    v1.observe(table, hand, table.turn, seen)
    room = scratch_copy(move_facts.NO_ROOM[0]).room[:]
    count, share = list_legal(table, hand, legal), move_facts.find_room(table, hand, room)
    for index in range(count):
        move_facts.describe_plainly(table, hand, legal[index] + 0, room, share, moves[index])
        moves[index, POSITION], moves[index, ACTION] = position, action_of(table, legal[index] + 0)
    return count


@compiled
def read_v2(table: Table, hand: Hand, position: int, seen: Buffer, moves: Buffer) -> int:
    """`read_v1`, for a network that reads version 2."""
    legal, chain = scratch_copy(NO_MOVES[0]).moves, scratch_copy(NO_CHAIN[0])
    v2.write_position(table, hand, table.turn, chain, seen)
    room = scratch_copy(move_facts.NO_ROOM[0]).room[:]
    count, share = list_legal(table, hand, legal), move_facts.find_room(table, hand, room)
    for index in range(count):
        move_facts.describe_move(table, hand, chain, legal[index] + 0, room, share, moves[index])
        moves[index, POSITION], moves[index, ACTION] = position, action_of(table, legal[index] + 0)
    return count


@compiled
def read_tables_v1(tables: Buffer, hands: Buffer, seen: Buffer, moves: Buffer) -> int:
    count = 0
    for row in range(len(tables)):
        count += read_v1(tables[row], hands[row], row, seen[row], moves[count:])
    return count


@compiled
def read_tables_v2(tables: Buffer, hands: Buffer, seen: Buffer, moves: Buffer) -> int:
    count = 0
    for row in range(len(tables)):
        count += read_v2(tables[row], hands[row], row, seen[row], moves[count:])
    return count


def facts_in(version: int, numbers: int, seen: Buffer, rows: Buffer, actions: Buffer) -> Buffer:
    """A row for each of `actions`, for a caller that has only observations."""
    moves = np.empty((len(rows), MOVE_SIZE), np.float32)
    moves[:, POSITION], moves[:, ACTION] = rows, actions
    if version == 1:
        _work_out(numbers, seen, moves)
    else:
        by_action = seen[:, v2.VALUES + (v2.ROWS + 2 * numbers) * numbers :]
        moves[:, : move_facts.FACTS] = (
            by_action.reshape(len(seen), move_facts.FACTS, -1)[rows, :, actions] * UNITS
        )
    return moves


def plain_facts(numbers: int) -> Buffer:
    """The facts before the sum, for each action of a spinner game. They need no position."""
    actions = np.arange(2 * numbers**2 + 2)
    blank = np.zeros((1, v1.size(numbers - 1)), np.float32)
    return facts_in(1, numbers, blank, actions * 0, actions)[:, : move_facts.MOVE_SUM].astype(
        np.int64
    )


@compiled
def _work_out(numbers: int, observations: Buffer, moves: Buffer) -> None:
    """Version 1 has no facts, yet saved Stable-Baselines3 models of All Fives are given only it."""
    for facts in moves:
        seen, match = observations[int(facts[POSITION])], scratch_copy(_BLANK[0])
        table, hand = match.table, match.hands[0]
        _read_back(seen, numbers, match)
        room = seen[v1.VALUES + (v1.MAY_HOLD + 1) * numbers :]
        move, share = move_of(table, int(facts[ACTION])), move_facts.next_share(table, hand, room)
        move_facts.describe_plainly(table, hand, move, room, share, facts)


@compiled
def _read_back(seen: Buffer, numbers: int, match: Match) -> None:
    table, hand, arms = match.table, match.hands[0], 0
    table.rules.layout, table.rules.numbers, table.rules.players = SPINNER, numbers, 2
    table.rules.fives, table.bare = seen[_FIVES] > 0, seen[v1.OPENING_MOVE] > 0
    table.hand_sizes[1] = 8 * seen[v1.HAND_SIZES + 1]
    rows = seen[v1.VALUES :]
    for number in range(numbers * table.rules.fives):
        table.ends[number] = 2 * rows[v1.ENDS * numbers + number]
        table.double_ends[number] = 2 * rows[v1.DOUBLE_ENDS * numbers + number]
        table.spinners |= (rows[v1.SPINNER * numbers + number] > 0) << number
        arms += table.ends[number] + table.double_ends[number]
        planes = rows[(v1.ROWS + number) * numbers :]
        for other in range(numbers):
            hand[number] |= (planes[other] > 0) << other
            table.placed[number] |= (planes[numbers * numbers + other] > 0) << other
    table.tips_open = table.spinners * (arms > 2)
