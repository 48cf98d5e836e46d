"""The symmetric network's forward pass, one position at a time."""

from typing import NamedTuple

import numpy as np

from domino_env._engine.foresight import BLANK
from domino_env._engine.intrinsics import scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.observation import v1, v2
from domino_env._engine.state import Buffer
from domino_env._kernels.network.facts import (
    FIVES_FLAG,
    V1_FACTS,
    copy_facts,
    find_facts,
    read_back,
)
from domino_env._kernels.network.linear import linear

ILLEGAL = -1e9  # the logit of an illegal action; finite, so that an empty mask gives no NaN
MAX_SUM = 63  # larger sums of the ends share one embedding
# When fives score, a number also reads three remainders by five, each as five flags: its own, and
# those of its two sums of the other ends. A network is slow to find that arithmetic by itself.
REMAINDERS = 3 * 5

BLOCKS = 6
_GAME, _EACH, _NEWS, _OUT, _SPARE, _LINKS = range(BLOCKS)
_ZERO = np.float32(0)


class Inputs(NamedTuple):
    """How many values, rows and facts about a move the network reads, and where `fives` is."""

    values: int
    rows: int
    facts: int
    fives: int


INPUTS = {
    1: Inputs(v1.VALUES, v1.ROWS, V1_FACTS, v1.RULES + FIVES_FLAG),
    2: Inputs(v2.VALUES, v2.ROWS, v2.FACTS, v2.RULES + FIVES_FLAG),
}


class Layers(NamedTuple):
    """The weights, packed for `linear`. `mix`, `summarise` and `tell_numbers` are stacks."""

    read_game: Buffer
    read_numbers: Buffer
    mix: Buffer
    summarise: Buffer  # its last one concludes
    tell_numbers: Buffer  # its first one goes with `read_numbers`
    weigh_matched: Buffer
    weigh_left_open: Buffer
    weigh_game: Buffer
    kinds: Buffer
    sums: Buffer
    replies: Buffer  # a row for each fact from the hints on
    score_move: Buffer  # a vector and then its bias, as is `value`
    value: Buffer


@compiled
def forward(
    layers: Layers,
    at: Inputs,
    observations: Buffer,
    masks: Buffer,
    space: Buffer,
    logits: Buffer,
    values: Buffer,
) -> None:
    """Fill `logits` and `values`. `space` is zeros: six blocks, with a row more than numbers."""
    game, news, each = space[_GAME, :1], space[_NEWS, :1], space[_EACH, :-1]
    first, second = space[_OUT, :-1], space[_SPARE, :-1]
    facts, move = space[_NEWS, 1], game[0]  # by the time of the moves, the game's work is done
    for row, seen in enumerate(observations):
        _read(layers, at, seen, space)
        values[row] = _read_out(layers.value, game[0])
        linear(layers.weigh_game, game, news)
        linear(layers.weigh_matched, each, first)
        linear(layers.weigh_left_open, each, second)
        match = scratch_copy(BLANK[0])
        if at.facts == V1_FACTS:
            read_back(seen, len(each), match)
        for action in range(masks.shape[1]):
            logits[row, action] = ILLEGAL
            if masks[row, action]:
                _clear(facts, at.facts)
                if at.facts == V1_FACTS:
                    find_facts(seen, match, action, facts)
                else:
                    copy_facts(seen, masks.shape[1], action, facts)
                _weigh(layers, facts, seen[at.fives] > 0, space, move)
                logits[row, action] = _read_out(layers.score_move, move)


@compiled
def _read(layers: Layers, at: Inputs, seen: Buffer, space: Buffer) -> None:
    """Work out the vector of the game, and one for each number."""
    game, news, each, out = space[_GAME, :1], space[_NEWS, :1], space[_EACH, :-1], space[_OUT]
    numbers, depth, width = len(each), len(layers.mix), layers.kinds.shape[1] // 2
    own_links, unseen_links = space[_LINKS, :-1], space[_SPARE, :-1]
    _link(seen[at.values + at.rows * numbers :], own_links, unseen_links)
    for index in range(at.values):
        game[0, index] = seen[index]
    for number in range(numbers):
        _describe(at, seen, number, numbers, each[number])
    linear(layers.read_game, game, out)
    _activate(game[0], out[0], 2 * width, False)
    for layer in range(depth + 1):
        if layer:
            # After each number's vector go the sums over its own tiles and its unseen ones.
            vectors = space[_EACH, :, :width]  # the last row stays 0, and serves as the bias
            linear(vectors, own_links, each[:, width:])
            linear(vectors, unseen_links, each[:, 2 * width :])
        linear(layers.mix[layer - 1] if layer else layers.read_numbers, each, out)
        linear(layers.tell_numbers[layer], game, news)
        for number in range(numbers):
            _add(out[number], news[0], 1.0, width)
            _activate(each[number], out[number], width, layer > 0)
        mean = game[0, 2 * width :]
        _clear(mean, width)
        for number in range(numbers):
            _add(mean, each[number], 1 / numbers, width)
        linear(layers.summarise[layer], game, out)
        _activate(game[0], out[0], 2 * width, layer < depth)


@compiled
def _describe(at: Inputs, seen: Buffer, number: int, numbers: int, inputs: Buffer) -> None:
    for row in range(at.rows):
        inputs[row] = seen[at.values + row * numbers + number]
    _clear(inputs[at.rows :], REMAINDERS)
    if seen[at.fives]:
        inputs[at.rows + number % 5] = 1
        inputs[at.rows + 5 + int(inputs[v1.SUM_WITHOUT_END] * v1.SUM_UNIT) % 5] = 1
        inputs[at.rows + 10 + int(inputs[v1.SUM_WITHOUT_DOUBLE] * v1.SUM_UNIT) % 5] = 1


@compiled
def _link(planes: Buffer, own: Buffer, unseen: Buffer) -> None:
    numbers = len(own)
    for number in range(numbers):
        for other in range(numbers):
            tile = number * numbers + other
            own[number, other] = planes[tile] * 0.5
            unseen[number, other] = (1 - planes[tile] - planes[tile + numbers * numbers]) * 0.25


@compiled
def _weigh(layers: Layers, facts: Buffer, fives: bool, space: Buffer, move: Buffer) -> None:
    """Work out the vector of one `move`, from its `facts`."""
    game, by_matched, by_left_open = space[_NEWS, 0], space[_OUT, :-1], space[_SPARE, :-1]
    wide = layers.kinds.shape[1]
    _clear(move, wide)
    _add(move, game, 1.0, wide)
    _add_one_of(move, layers.kinds, facts[v2.MOVE_KIND], wide)
    if facts[v2.MOVE_KIND] < v2.DRAW_KIND:
        _add_one_of(move, by_matched, facts[v2.MOVE_MATCHED], wide)
        _add_one_of(move, by_left_open, facts[v2.MOVE_LEFT_OPEN], wide)
        if fives:
            _add_one_of(move, layers.sums, facts[v2.MOVE_SUM], wide)
    for index in range(len(layers.replies)):
        share = facts[v2.MOVE_HINTS + index]
        if share:
            _add(move, layers.replies[index], share, wide)
    _activate(move, move, wide, False)


@compiled
def _add_one_of(vector: Buffer, vectors: Buffer, index: float, width: int) -> None:
    _add(vector, vectors[max(min(int(index), len(vectors) - 1), 0)], 1.0, width)


@compiled
def _clear(vector: Buffer, width: int) -> None:
    for index in range(width):
        vector[index] = 0


@compiled
def _add(vector: Buffer, other: Buffer, share: float, width: int) -> None:
    for index in range(width):
        vector[index] += other[index] * np.float32(share)


@compiled
def _activate(vector: Buffer, outputs: Buffer, width: int, residual: bool) -> None:
    for index in range(width):
        active = outputs[index] if outputs[index] > 0 else _ZERO
        vector[index] = active + (vector[index] if residual else _ZERO)


@compiled
def _read_out(weights: Buffer, vector: Buffer) -> float:
    total = weights[-1]
    for index in range(len(weights) - 1):
        total += weights[index] * vector[index]
    return float(total)
