"""The symmetric network's gradients, worked out on the processor without torch.

Torch makes a pass over memory for each small operation. These kernels fuse them, in memory that
is kept from one minibatch to the next. A test holds the gradients equal to torch's.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env.features import move_facts
from domino_env.learn.symmetric import SymmetricNetwork
from domino_env.networks.facts import POSITION
from domino_env.networks.forward import (
    INPUTS,
    MAX_SUM,
    REMAINDERS,
    Inputs,
    aligned_zeros,
    describe_numbers,
    linear,
    multiply,
    padded,
)
from domino_env.networks.symmetric import Floats

_ROWS_AT_ONCE = 64  # of a weight's gradient, so that its inputs stay in the nearest cache
_ZERO = np.float32(0)


class Backprop:
    """Scores moves as `module` does. Each result must go backward before the next is asked for."""

    def __init__(self, module: SymmetricNetwork) -> None:
        self._parameters, shape = dict(module.named_parameters()), module.architecture
        self._width, self._depth = shape.width, shape.layers
        self._at = INPUTS[shape.observation_version]
        layers = [f"layers.{index}." for index in range(shape.layers)]
        # A stage updates the vector of each number, and then that of the game.
        self._stages = [
            *zip(
                ["read_numbers", *(f"{layer}mix" for layer in layers)],
                [f"{layer}tell_numbers" for layer in ("", *layers)],
                [*(f"{layer}summarise" for layer in layers), "conclude"],
                strict=True,
            )
        ]
        self._zeros = aligned_zeros(1, padded(3 * shape.width + self._at.values))
        self._memory: dict[object, Floats] = defaultdict(lambda: aligned_zeros(0))
        self._weights: dict[str, Floats] = {}
        self._inputs: dict[str, Floats] = {}  # of each layer, in the last forward pass
        self._gradients: dict[str, Floats] = {}

    def __call__(self, numbers: int, seen: Floats, moves: Floats) -> tuple[Tensor, Tensor]:
        """The logit of each move and the value of each position, as `facts` writes those."""
        self._numbers, self._seen, self._moves = numbers, seen, moves
        return _Function.apply(self, *self._parameters.values())  # type: ignore[no-any-return,no-untyped-call]

    def forward(self) -> tuple[Floats, Floats]:
        seen, moves, width, wide = self._seen, self._moves, self._width, 2 * self._width
        self._weights = weights = {n: p.detach().numpy() for n, p in self._parameters.items()}
        # The replies are further inputs of a move, and the game's part is the same for all moves.
        by_tile, weights["weigh_game.weight"] = np.hsplit(weights["weigh_move.weight"], 2)
        weights["weigh_game.bias"] = np.zeros(wide, np.float32)
        weights["weigh_move.weight"] = np.hstack((by_tile, weights["replies"].T))

        rows, zeros = len(seen) * self._numbers, self._zeros
        inputs = self._room("described", rows, self._at.rows + REMAINDERS)
        links = self._room("links", 2 * rows, self._numbers)
        _read_numbers(self._at, seen, inputs, links)
        game = self._room(("game", 0), len(seen), 3 * width)
        _activate(self._layer("read_game", seen), zeros, zeros, game, wide)
        self._games, self._each = [game], [zeros]
        for stage, (mix, tell, summarise) in enumerate(self._stages):
            # A number's vector is followed by what it hears, and a game's by the numbers' mean.
            each = self._room(("each", stage), rows, width + width + padded(width))
            news = self._layer(tell, game)
            _activate(self._layer(mix, inputs), news, self._each[-1], each, width)
            _add_up(each, 1 / self._numbers, game, wide, width)
            if stage < self._depth:
                _hear(links, self._numbers, each, zeros[0], width)
            after = self._room(("game", stage + 1), len(seen), 3 * width)
            before = game if stage < self._depth else zeros
            _activate(self._layer(summarise, game), zeros, before, after, wide)
            game, inputs = after, each
            self._games.append(game)
            self._each.append(each)

        values = self._layer("value", game)[:, 0].copy()
        tiles = self._room("tiles", len(moves), weights["weigh_move.weight"].shape[1])
        _gather_tiles(moves, self._numbers, inputs, tiles, width, len(weights["replies"]))
        hidden, in_game = self._layer("weigh_move", tiles), self._layer("weigh_game", game)
        _weigh(self._at, seen, moves, in_game, weights["kinds"], weights["sums"], hidden)
        return self._layer("score_move", hidden)[:, 0].copy(), values

    def backward(self, to_logits: Floats, to_values: Floats) -> list[Floats]:
        """The gradient of each parameter, from those of the two outputs."""
        seen, moves, width, wide = self._seen, self._moves, self._width, 2 * self._width
        self._gradients = found = {name: np.zeros_like(w) for name, w in self._weights.items()}
        rows, zeros = len(seen) * self._numbers, self._zeros

        to_hidden = self._back("score_move", to_logits[:, None].copy())
        to_in_game = self._room("to_in_game", len(seen), wide)
        hidden, tables = self._inputs["score_move"], (found["kinds"], found["sums"])
        _weigh_back(self._at, seen, moves, hidden, to_hidden, to_in_game, *tables)
        to_each = self._room("to_each", rows, width)
        _scatter_tiles(moves, self._numbers, self._back("weigh_move", to_hidden), to_each, width)
        to_game = self._back("weigh_game", to_in_game)
        to_game += self._back("value", to_values[:, None].copy())

        to_out, to_news = self._room("to_out", rows, width), self._room("to_news", len(seen), width)
        to_summary = self._room("to_summary", len(seen), wide)
        for stage, (mix, tell, summarise) in reversed([*enumerate(self._stages)]):
            before = self._games[stage] if stage < self._depth else zeros
            _gate(to_game, self._games[stage + 1], before, to_summary, wide)
            to_inputs = self._back(summarise, to_summary)
            _spread(to_inputs, wide, 1 / self._numbers, to_each, width)
            _gate(to_each, self._each[stage + 1], self._each[stage], to_out, width)
            _add_up(to_out, 1.0, to_news, 0, width)
            to_game *= stage < self._depth  # the last stage has no residual
            to_game[:, :wide] += to_inputs[:, :wide] + self._back(tell, to_news)[:, :wide]
            if stage:
                links = self._room("links", 2 * rows, self._numbers)
                heard = self._room("heard", self._numbers, width)
                _hear_back(links, self._back(mix, to_out), zeros[0], heard, to_each, width)
        self._learn("read_numbers", to_out)
        _gate(to_game, self._games[0], zeros, to_summary, wide)
        self._learn("read_game", to_summary)

        by_tile, by_reply = np.hsplit(found["weigh_move.weight"], [wide])
        found["weigh_move.weight"] = np.hstack((by_tile, found["weigh_game.weight"]))
        found["replies"] = by_reply.T
        return [found[name] for name in self._parameters]

    def _room(self, name: object, rows: int, width: int) -> Floats:
        """Rows with the padding that `multiply` needs. They hold whatever they last did."""
        size = rows * padded(width)
        if len(self._memory[name]) < size:
            self._memory[name] = aligned_zeros(size + size // 8 + padded(1))  # reads may run over
        return self._memory[name][:size].reshape(rows, -1)

    def _layer(self, name: str, inputs: Floats) -> Floats:
        weight = self._weights[f"{name}.weight"]
        packed = self._room("packed", weight.shape[1] + 1, len(weight))
        packed[:-1, : len(weight)] = weight.T
        packed[-1, : len(weight)] = self._weights[f"{name}.bias"]
        outputs = self._room(("out", name.rpartition(".")[2]), len(inputs), len(weight))
        linear(packed, inputs, outputs)
        self._inputs[name] = inputs
        return outputs

    def _learn(self, name: str, to_outputs: Floats) -> None:
        """Work out the gradients of a layer's own weights."""
        weight, bias = self._gradients[f"{name}.weight"], self._gradients[f"{name}.bias"]
        part = self._room("part", *weight.shape)
        _accumulate(self._inputs[name], to_outputs, self._zeros[0], part, weight, bias)

    def _back(self, name: str, to_outputs: Floats) -> Floats:
        """`_learn`, and give the gradient of the layer's inputs."""
        self._learn(name, to_outputs)
        weight = self._weights[f"{name}.weight"]
        packed = self._room("packed", len(weight) + 1, weight.shape[1])
        packed[:-1, : weight.shape[1]], packed[-1] = weight, 0
        to_inputs = self._room(("in", name.rpartition(".")[2]), len(to_outputs), weight.shape[1])
        linear(packed, to_outputs, to_inputs)
        return to_inputs


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, passes: Backprop, *_: Tensor) -> tuple[Tensor, ...]:
        context.passes = passes
        return tuple(map(torch.from_numpy, passes.forward()))

    @staticmethod
    def backward(context: Any, *to_outputs: Tensor) -> tuple[Tensor | None, ...]:
        gradients = context.passes.backward(*(each.numpy() for each in to_outputs))
        return None, *map(torch.from_numpy, gradients)


@compiled
def _read_numbers(at: Inputs, seen: Buffer, each: Buffer, links: Buffer) -> None:
    """Write each number's inputs, and its links: by own tiles and then by unseen ones."""
    numbers = len(each) // len(seen)
    for position in range(len(seen)):
        first, planes = position * numbers, seen[position, at.values + at.rows * numbers :]
        describe_numbers(at, seen[position], each[first : first + numbers])
        for number in range(numbers):
            own, unseen = links[first + number], links[len(each) + first + number]
            hand, table = planes[number * numbers :], planes[(numbers + number) * numbers :]
            for other in range(numbers):
                own[other] = hand[other] * np.float32(0.5)
                unseen[other] = (np.float32(1) - hand[other] - table[other]) * np.float32(0.25)


@compiled
def _activate(outputs: Buffer, news: Buffer, before: Buffer, after: Buffer, width: int) -> None:
    """`before` plus the ReLU of `outputs` and `news`. Either of those may serve several rows."""
    share, step = len(after) // len(news), len(before) > 1
    for group in range(len(news)):
        for row in range(group * share, (group + 1) * share):
            out, told, old, new = outputs[row], news[group], before[row * step], after[row]
            for index in range(width):
                total = out[index] + told[index]
                new[index] = (total if total > 0 else _ZERO) + old[index]


@compiled
def _gate(to_after: Buffer, after: Buffer, before: Buffer, to_outputs: Buffer, width: int) -> None:
    """The reverse of `_activate`: a gradient passes where the ReLU added something."""
    step = len(before) > 1
    for row in range(len(after)):
        given, new, old, passed = to_after[row], after[row], before[row * step], to_outputs[row]
        for index in range(width):
            gradient = given[index]
            passed[index] = gradient if new[index] > old[index] else _ZERO


@compiled
def _add_up(each: Buffer, scale: float, games: Buffer, start: int, width: int) -> None:
    """Write the scaled sum over each game's numbers, from column `start` on."""
    numbers = len(each) // len(games)
    for game in range(len(games)):
        total = games[game, start:]
        total[:width] = 0
        for row in range(game * numbers, (game + 1) * numbers):
            _add(total, each[row], scale, width)


@compiled
def _spread(games: Buffer, start: int, scale: float, each: Buffer, width: int) -> None:
    """The reverse of `_add_up`, which adds to `each`."""
    numbers = len(each) // len(games)
    for game in range(len(games)):
        for row in range(game * numbers, (game + 1) * numbers):
            _add(each[row], games[game, start:], scale, width)


@compiled
def _hear(links: Buffer, numbers: int, each: Buffer, zeros: Buffer, width: int) -> None:
    for first in range(0, len(each), numbers):
        vectors = each[first : first + numbers]
        for kind in range(2):
            joined = links[kind * len(each) + first :][:numbers]
            multiply(vectors, zeros, width, joined, vectors, (kind + 1) * width)


@compiled
def _hear_back(
    links: Buffer, to_inputs: Buffer, zeros: Buffer, heard: Buffer, to_each: Buffer, width: int
) -> None:
    """Links go both ways, so a gradient returns along them just as the vectors came."""
    numbers = len(heard)
    for first in range(0, len(to_each), numbers):
        for number in range(numbers):
            _add(to_each[first + number], to_inputs[first + number], 1.0, width)
        for kind in range(2):
            joined = links[kind * len(to_each) + first :][:numbers]
            given = to_inputs[first : first + numbers, (kind + 1) * width :]
            multiply(given, zeros, width, joined, heard, 0)
            for number in range(numbers):
                _add(to_each[first + number], heard[number], 1.0, width)


@compiled
def _accumulate(
    inputs: Buffer, to_outputs: Buffer, zeros: Buffer, part: Buffer, weight: Buffer, bias: Buffer
) -> None:
    for first in range(0, len(inputs), _ROWS_AT_ONCE):
        given = to_outputs[first : first + _ROWS_AT_ONCE]
        some = inputs[first : first + _ROWS_AT_ONCE]
        multiply(some, zeros, weight.shape[1], given.T[: len(weight)], part, 0)
        for row in range(len(weight)):
            _add(weight[row], part[row], 1.0, weight.shape[1])
        for row in range(len(given)):
            _add(bias, given[row], 1.0, len(bias))


@compiled
def _gather_tiles(
    moves: Buffer, numbers: int, each: Buffer, tiles: Buffer, width: int, hints: int
) -> None:
    """Give each move the vectors of its two numbers, and its facts from the hints on."""
    for row in range(len(moves)):
        facts, move = moves[row], tiles[row]
        move[:] = 0
        for half in range(2 * _is_play(facts)):
            _add(move[half * width :], each[_row_of(facts, half, numbers)], 1.0, width)
        _add(move[2 * width :], facts[move_facts.MOVE_HINTS :], 1.0, hints)


@compiled
def _scatter_tiles(
    moves: Buffer, numbers: int, to_tiles: Buffer, to_each: Buffer, width: int
) -> None:
    for row in range(len(to_each)):
        to_each[row][:] = 0
    for row in range(len(moves)):
        for half in range(2 * _is_play(moves[row])):
            _add(
                to_each[_row_of(moves[row], half, numbers)],
                to_tiles[row, half * width :],
                1.0,
                width,
            )


@compiled
def _weigh(
    at: Inputs, seen: Buffer, moves: Buffer, games: Buffer, kinds: Buffer, sums: Buffer, out: Buffer
) -> None:
    """Add each move's game, kind and sum to its row of `out`, and take the ReLU."""
    wide = kinds.shape[1]
    for row in range(len(moves)):
        facts, hidden = moves[row], out[row]
        game, kind = games[int(facts[POSITION])], kinds[int(facts[move_facts.MOVE_KIND])]
        if seen[int(facts[POSITION]), at.fives] and _is_play(facts):
            _add(hidden, sums[min(int(facts[move_facts.MOVE_SUM]), MAX_SUM)], 1.0, wide)
        for index in range(wide):
            total = hidden[index] + game[index] + kind[index]
            hidden[index] = total if total > 0 else _ZERO


@compiled
def _weigh_back(
    at: Inputs,
    seen: Buffer,
    moves: Buffer,
    hidden: Buffer,
    to_hidden: Buffer,
    to_games: Buffer,
    to_kinds: Buffer,
    to_sums: Buffer,
) -> None:
    wide = to_kinds.shape[1]
    for row in range(len(to_games)):
        to_games[row][:] = 0
    for row in range(len(moves)):
        facts, active, passed = moves[row], hidden[row], to_hidden[row]
        for index in range(wide):
            passed[index] *= np.float32(active[index] > 0)
        _add(to_games[int(facts[POSITION])], passed, 1.0, wide)
        _add(to_kinds[int(facts[move_facts.MOVE_KIND])], passed, 1.0, wide)
        if seen[int(facts[POSITION]), at.fives] and _is_play(facts):
            _add(to_sums[min(int(facts[move_facts.MOVE_SUM]), MAX_SUM)], passed, 1.0, wide)


@compiled
def _is_play(facts: Buffer) -> bool:
    return bool(facts[move_facts.MOVE_KIND] < move_facts.DRAW_KIND)


@compiled
def _row_of(facts: Buffer, half: int, numbers: int) -> int:
    """Where the vector of the number that a play matches, or else leaves open, lies."""
    number = facts[move_facts.MOVE_LEFT_OPEN if half else move_facts.MOVE_MATCHED]
    return int(facts[POSITION]) * numbers + int(number)


@compiled
def _add(vector: Buffer, other: Buffer, scale: float, width: int) -> None:
    for index in range(width):
        vector[index] += other[index] * np.float32(scale)
