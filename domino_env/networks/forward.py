"""The symmetric network's compiled forward pass.

It reads a row for each position, and a row of facts for each legal move. A few positions go
together, to share loads of weights.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import HAS_AVX_512, block_product, scratch_copy
from domino_env._compiler.jit import compiled, outlined
from domino_env._engine.actions import action_of, move_of
from domino_env._engine.legal import NO_MOVES, list_possible
from domino_env._engine.state import SMALL_MATCH, SPINNER, TILES, WINS, Buffer, Match, Options
from domino_env.features import move_facts, v1, v2
from domino_env.features.lookahead import NO_CHAIN
from domino_env.features.move_facts import UNITS
from domino_env.features.position import SUM_UNIT

FIVES_FLAG = v1.RULE_FLAGS.index(("fives", True))
V1_FACTS = move_facts.MOVE_POINTS
# A move's row ends with these two.
POSITION, ACTION, MOVE_SIZE = range(move_facts.FACTS, move_facts.FACTS + 3)

_FIVES = v1.RULES + FIVES_FLAG
_BLANK = np.zeros(1, SMALL_MATCH)  # which seats all that version 1 shows


@compiled
def unit_of(rules: Options) -> float:
    """Roughly the size of a round's award. A network's value counts points in this unit."""
    if rules.threes or (rules.count == WINS and not rules.fives):
        return 6.0 if rules.threes else 1.0
    return 4.0 if rules.count == TILES and not rules.fives else 4.0 * rules.max_pip


@compiled
def read_tables_v1(tables: Buffer, hands: Buffer, seen: Buffer, moves: Buffer) -> int:
    """Write what each mover sees, and a row of `moves` for each that is legal. Count those."""
    legal, room = scratch_copy(NO_MOVES[0]).moves, scratch_copy(move_facts.NO_ROOM[0]).room[:]
    count = 0
    for row in range(len(tables)):
        table, hand = tables[row], hands[row]
        v1.observe(table, hand, table.turn, seen[row])
        share = move_facts.find_room(table, hand, room)
        for move in legal[: list_possible(table, hand, legal)]:
            move_facts.describe_plainly(table, hand, move + 0, room, share, moves[count])
            moves[count, POSITION], moves[count, ACTION] = row, action_of(table, move + 0)
            count += 1
    return count


@compiled
def read_tables_v2(tables: Buffer, hands: Buffer, seen: Buffer, moves: Buffer) -> int:
    """The same for version 2. It is apart so that a network of version 1 never compiles it."""
    legal, room = scratch_copy(NO_MOVES[0]).moves, scratch_copy(move_facts.NO_ROOM[0]).room[:]
    count, chain = 0, scratch_copy(NO_CHAIN[0])
    for row in range(len(tables)):
        table, hand = tables[row], hands[row]
        v2.write_position(table, hand, table.turn, chain, seen[row])
        share = move_facts.find_room(table, hand, room)
        for move in legal[: list_possible(table, hand, legal)]:
            move_facts.describe_move(table, hand, chain, move + 0, room, share, moves[count])
            moves[count, POSITION], moves[count, ACTION] = row, action_of(table, move + 0)
            count += 1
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
    facts = facts_in(1, numbers, blank, actions * 0, actions)
    return facts[:, : move_facts.MOVE_SUM].astype(np.int64)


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


# A block of outputs stays in the processor's registers while the inputs stream past. It is either
# a few short rows or one long one. AVX-512 has room for twice as many rows as the others.
_ROWS, _COLUMNS, _LONG = 8 if HAS_AVX_512 else 4, 16, 32


def padded(width: int) -> int:
    """The room that `linear` needs for this many outputs."""
    return -(-width // _COLUMNS) * _COLUMNS


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line. A vector that straddles two takes twice as long to load."""
    size = math.prod(shape)
    zeros = np.zeros(size + _COLUMNS, np.float32)
    return zeros[-zeros.ctypes.data // zeros.itemsize % _COLUMNS :][:size].reshape(shape)


def pack(weight: NDArray[np.float32], bias: NDArray[np.float32] | float) -> NDArray[np.float32]:
    """A layer as `linear` takes it: a row for each input, and then the bias."""
    outputs, inputs = weight.shape
    layer = aligned_zeros(inputs + 1, padded(outputs))
    layer[:-1, :outputs], layer[-1, :outputs] = weight.T, bias
    return layer


@outlined
def linear(layer: Buffer, inputs: Buffer, outputs: Buffer) -> None:
    """Apply `layer` to the start of each row of `inputs`."""
    multiply(layer[:-1], layer[-1], layer.shape[1], inputs, outputs, 0)


@outlined
def multiply(
    weights: Buffer, bias: Buffer, width: int, inputs: Buffer, outputs: Buffer, start: int
) -> None:
    """Write `width` outputs for each row from column `start` on, and spoil the padding after."""
    done = 0
    while len(inputs) == 1 and done + _LONG <= width:
        _long_row(weights, bias, inputs, outputs, 0, done, start)
        done += _LONG
    for row in range(0, len(inputs), _ROWS):
        for column in range(done, width, _COLUMNS):
            _short_rows(weights, bias, inputs, outputs, row, column, start)


_short_rows, _long_row = block_product(_ROWS, _COLUMNS), block_product(1, _LONG)


ILLEGAL = -1e9  # the logit of an illegal action; finite, so that an empty mask gives no NaN
MAX_SUM = 63  # larger sums of the ends share one embedding
# When fives score, a number also reads three remainders by five, each as five flags: its own, and
# those of its two sums of the other ends. A network is slow to find that arithmetic by itself.
REMAINDERS = 3 * 5

AT_ONCE = 8  # positions
BLOCKS = 8
_GAME, _EACH, _NEWS, _OUT, _OWN, _UNSEEN, _MOVES, _ZEROS = range(BLOCKS)
_ZERO = np.float32(0)


class Inputs(NamedTuple):
    """How many values, rows and facts about a move the network reads, and where `fives` is."""

    values: int
    rows: int
    facts: int
    fives: int


INPUTS = {
    1: Inputs(v1.VALUES, v1.ROWS, V1_FACTS, v1.RULES + FIVES_FLAG),
    2: Inputs(v2.VALUES, v2.ROWS, move_facts.FACTS, v2.RULES + FIVES_FLAG),
}


class Layers(NamedTuple):
    """The weights, packed for `linear`. `mix`, `summarise` and `tell_numbers` are stacks."""

    read_game: Buffer
    read_numbers: Buffer
    mix: Buffer
    summarise: Buffer  # its last one concludes
    tell_numbers: Buffer  # its first one goes with `read_numbers`
    weigh_game: Buffer
    weigh_move: Buffer  # from the vectors of its two numbers, and its facts from the hints on
    kinds: Buffer
    sums: Buffer
    score_move: Buffer
    value: Buffer


def new_space(layers: Layers, numbers: int, positions: int) -> Buffer:
    """The `space` that `forward` needs, for up to so many positions."""
    width = layers.kinds.shape[1] // 2
    room = padded(2 * width + max(padded(width), v2.ROWS + REMAINDERS))
    return aligned_zeros(BLOCKS, numbers * min(positions or 1, AT_ONCE), room)


@compiled
def forward(
    layers: Layers,
    at: Inputs,
    numbers: int,
    positions: Buffer,
    moves: Buffer,
    space: Buffer,
    logits: Buffer,
    values: Buffer,
) -> None:
    """Fill `logits` and `values`. `positions` and `moves` are as `facts` writes them.

    `space` is zeros: `BLOCKS` with `numbers` rows a position.
    """
    at_once, first = space.shape[1] // numbers, 0
    for start in range(0, len(positions), at_once):
        end = min(start + at_once, len(positions))
        seen, game, out = positions[start:end], space[_GAME, : end - start], space[_OUT]
        _read(layers, at, numbers, seen, space)
        linear(layers.value, game, out)
        for position in range(start, end):
            values[position] = out[position - start, 0]
            for action in range(logits.shape[1]):
                logits[position, action] = ILLEGAL
        linear(layers.weigh_game, game, space[_NEWS])
        last = first
        while last < len(moves) and moves[last, POSITION] < end:
            last += 1
        for some in range(first, last, space.shape[1]):
            waiting = moves[some : min(some + space.shape[1], last)]
            _weigh(layers, at, numbers, seen, start, waiting, space, logits)
        first = last


@compiled
def _read(layers: Layers, at: Inputs, numbers: int, seen: Buffer, space: Buffer) -> None:
    """Work out the vector of each game, and one for each of its numbers."""
    game, each = space[_GAME, : len(seen)], space[_EACH, : len(seen) * numbers]
    news, out = space[_NEWS], space[_OUT]
    depth, width = len(layers.mix), layers.kinds.shape[1] // 2
    for position in range(len(seen)):
        describe_numbers(at, seen[position], each[position * numbers : (position + 1) * numbers])
        _link(seen[position, at.values + at.rows * numbers :], position * numbers, numbers, space)
    for layer in range(depth + 2):
        # The game hears from its observation at first, and later from the mean of its numbers.
        linear(
            layers.summarise[layer - 1] if layer else layers.read_game, game if layer else seen, out
        )
        for position in range(len(seen)):
            _activate(
                game[position], out[position], space[_ZEROS, 0], 2 * width, 0 < layer <= depth
            )
        if layer > depth:
            return
        for first in range(0, len(each) if layer else 0, numbers):
            # After each number's vector go the sums over its own tiles and its unseen ones.
            vectors = each[first : first + numbers]
            for kind in range(2):
                links = space[_OWN + kind, first : first + numbers]
                multiply(vectors, space[_ZEROS, 0], width, links, vectors, (kind + 1) * width)
        linear(layers.mix[layer - 1] if layer else layers.read_numbers, each, out)
        linear(layers.tell_numbers[layer], game, news)
        for position in range(len(seen)):
            mean = game[position, 2 * width :]
            _clear(mean, width)
            for row in range(position * numbers, (position + 1) * numbers):
                _activate(each[row], out[row], news[position], width, layer > 0)
                _add(mean, each[row], 1 / numbers, width)


@compiled
def describe_numbers(at: Inputs, seen: Buffer, each: Buffer) -> None:
    numbers = len(each)
    for number in range(numbers):
        inputs, column = each[number], seen[at.values + number :]
        for row in range(at.rows):
            inputs[row] = column[np.uint32(row * numbers)]
        _clear(inputs[at.rows :], REMAINDERS)
        if seen[at.fives]:
            inputs[at.rows + number % 5] = 1
            inputs[at.rows + 5 + int(inputs[v1.SUM_WITHOUT_END] * SUM_UNIT) % 5] = 1
            inputs[at.rows + 10 + int(inputs[v1.SUM_WITHOUT_DOUBLE] * SUM_UNIT) % 5] = 1


@compiled
def _link(planes: Buffer, first: int, numbers: int, space: Buffer) -> None:
    for number in range(numbers):
        own, unseen = space[_OWN, first + number], space[_UNSEEN, first + number]
        hand, table = planes[number * numbers :], planes[(numbers + number) * numbers :]
        for other in range(numbers):
            own[other] = hand[other] * np.float32(0.5)
            unseen[other] = (np.float32(1) - hand[other] - table[other]) * np.float32(0.25)


@compiled
def _weigh(
    layers: Layers,
    at: Inputs,
    numbers: int,
    seen: Buffer,
    start: int,
    waiting: Buffer,
    space: Buffer,
    logits: Buffer,
) -> None:
    """Work out the logits of the `waiting` moves. `seen` has the positions from `start` on."""
    moves, out, wide = space[_MOVES, : len(waiting)], space[_OUT], layers.kinds.shape[1]
    for row in range(len(waiting)):
        facts, move = waiting[row], moves[row]
        _clear(move, len(layers.weigh_move) - 1)
        if facts[move_facts.MOVE_KIND] < move_facts.DRAW_KIND:
            each = space[_EACH, (int(facts[POSITION]) - start) * numbers :]
            _add(move, each[_index(facts[move_facts.MOVE_MATCHED], numbers)], 1.0, wide // 2)
            _add(
                move[wide // 2 :],
                each[_index(facts[move_facts.MOVE_LEFT_OPEN], numbers)],
                1.0,
                wide // 2,
            )
        _add(move[wide:], facts[move_facts.MOVE_HINTS :], 1.0, len(layers.weigh_move) - 1 - wide)
    linear(layers.weigh_move, moves, out)
    for row in range(len(waiting)):
        facts, position = waiting[row], int(waiting[row, POSITION]) - start
        _add(
            out[row], layers.kinds[_index(facts[move_facts.MOVE_KIND], move_facts.KINDS)], 1.0, wide
        )
        if seen[position, at.fives] and facts[move_facts.MOVE_KIND] < move_facts.DRAW_KIND:
            _add(out[row], layers.sums[_index(facts[move_facts.MOVE_SUM], MAX_SUM + 1)], 1.0, wide)
        _activate(moves[row], out[row], space[_NEWS, position], wide, False)
    linear(layers.score_move, moves, out)
    for row in range(len(waiting)):
        logits[int(waiting[row, POSITION]), int(waiting[row, ACTION])] = out[row, 0]


@compiled
def _index(fact: float, count: int) -> int:
    return max(min(int(fact), count - 1), 0)


@compiled
def _clear(vector: Buffer, width: int) -> None:
    for index in range(width):
        vector[index] = 0


@compiled
def _add(vector: Buffer, other: Buffer, share: float, width: int) -> None:
    for index in range(width):
        vector[index] += other[index] * np.float32(share)


@compiled
def _activate(vector: Buffer, outputs: Buffer, news: Buffer, width: int, residual: bool) -> None:
    for index in range(width):
        total = outputs[index] + news[index]
        vector[index] = (total if total > 0 else _ZERO) + (vector[index] if residual else _ZERO)
