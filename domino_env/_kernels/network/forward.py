"""The symmetric network's forward pass, one position at a time."""

from typing import NamedTuple

import numpy as np

from domino_env._engine import features as at
from domino_env._engine.jit import compiled
from domino_env._engine.state import RULE_FLAGS, Buffer
from domino_env._kernels.network.linear import linear
from domino_env._kernels.network.replies import REPLIES, count_replies

ILLEGAL = -1e9  # the logit of an illegal action; finite, so that an empty mask gives no NaN
MAX_SUM = 63  # larger sums of the ends share one embedding
FIVES = at.RULES + RULE_FLAGS.index(("fives", True))
# The kinds of action: a plain tile or a double, onto a plain end or a double; a draw; a pass.
DRAW, PASS, KINDS = 4, 5, 6
# When fives score, a number also reads three remainders by five, each as five flags: its own, and
# those of its two sums of the other ends. A network is slow to find that arithmetic by itself.
NUMBER_INPUTS = at.ROWS + 3 * 5

BLOCKS = 6
_GAME, _EACH, _NEWS, _OUT, _SPARE, _LINKS = range(BLOCKS)
_ZERO = np.float32(0)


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
    replies: Buffer
    score_move: Buffer  # a vector and then its bias, as is `value`
    value: Buffer


@compiled
def forward(
    layers: Layers,
    actions: Buffer,
    observations: Buffer,
    masks: Buffer,
    space: Buffer,
    logits: Buffer,
    values: Buffer,
) -> None:
    """Fill `logits` and `values`. `space` is zeros: six blocks, with a row more than numbers."""
    game, news, each = space[_GAME, :1], space[_NEWS, :1], space[_EACH, :-1]
    first, second = space[_OUT, :-1], space[_SPARE, :-1]
    for row in range(len(observations)):
        _read(layers, observations[row], space)
        values[row] = _read_out(layers.value, game[0])
        linear(layers.weigh_game, game, news)
        linear(layers.weigh_matched, each, first)
        linear(layers.weigh_left_open, each, second)
        for action in range(masks.shape[1]):
            logits[row, action] = ILLEGAL
            if masks[row, action]:
                move = game[0]  # its work is done
                _weigh(layers, observations[row], actions[action], space, move)
                logits[row, action] = _read_out(layers.score_move, move)


@compiled
def _read(layers: Layers, seen: Buffer, space: Buffer) -> None:
    """Work out the vector of the game, and one for each number."""
    game, news, each, out = space[_GAME, :1], space[_NEWS, :1], space[_EACH, :-1], space[_OUT]
    numbers, depth, width = len(each), len(layers.mix), layers.kinds.shape[1] // 2
    own_links, unseen_links = space[_LINKS, :-1], space[_SPARE, :-1]
    _link(seen, own_links, unseen_links)
    for index in range(at.VALUES):
        game[0, index] = seen[index]
    for number in range(numbers):
        _describe(seen, number, numbers, each[number])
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
def _describe(seen: Buffer, number: int, numbers: int, inputs: Buffer) -> None:
    for row in range(at.ROWS):
        inputs[row] = seen[at.VALUES + row * numbers + number]
    _clear(inputs[at.ROWS :], NUMBER_INPUTS - at.ROWS)
    if seen[FIVES]:
        inputs[at.ROWS + number % 5] = 1
        inputs[at.ROWS + 5 + int(inputs[at.SUM_WITHOUT_END] * at.SUM_UNIT) % 5] = 1
        inputs[at.ROWS + 10 + int(inputs[at.SUM_WITHOUT_DOUBLE] * at.SUM_UNIT) % 5] = 1


@compiled
def _link(seen: Buffer, own: Buffer, unseen: Buffer) -> None:
    numbers = len(own)
    hand = seen[at.VALUES + at.ROWS * numbers :]
    for number in range(numbers):
        for other in range(numbers):
            tile = number * numbers + other
            own[number, other] = hand[tile] * 0.5
            unseen[number, other] = (1 - hand[tile] - hand[tile + numbers * numbers]) * 0.25


@compiled
def _weigh(layers: Layers, seen: Buffer, action: Buffer, space: Buffer, move: Buffer) -> None:
    """Work out the vector of one `move`, from its row of the action table."""
    game, by_matched, by_left_open = space[_NEWS, 0], space[_OUT, :-1], space[_SPARE, :-1]
    matched, left_open, kind, sum_row, adds = action[0], action[1], action[2], action[3], action[4]
    wide = layers.kinds.shape[1]
    _clear(move, wide)
    _add(move, game, 1.0, wide)
    _add(move, layers.kinds[kind], 1.0, wide)
    if kind < DRAW:
        _add(move, by_matched[matched], 1.0, wide)
        _add(move, by_left_open[left_open], 1.0, wide)
        if seen[FIVES]:
            numbers, replies = len(by_matched), space[_NEWS, 1]
            rest = int(seen[at.VALUES + sum_row * numbers + matched] * at.SUM_UNIT)
            total = matched + left_open if seen[at.OPENING_MOVE] else rest + adds
            _add(move, layers.sums[max(min(total, MAX_SUM), 0)], 1.0, wide)
            count_replies(seen, numbers, action, replies)
            for index in range(REPLIES):
                _add(move, layers.replies[index], replies[index], wide)
    _activate(move, move, wide, False)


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
