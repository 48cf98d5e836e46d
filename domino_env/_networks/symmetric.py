"""The number-symmetric network, without torch. `learn.symmetric` is the same network in torch.

Relabelling the numbers changes nothing in dominoes but the pip count. So the network keeps one
vector per number and treats them all alike, and the same weights play with a set of any size.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domino_env._engine import features as at
from domino_env._kernels.network.forward import (
    BLOCKS,
    DRAW,
    KINDS,
    MAX_SUM,
    NUMBER_INPUTS,
    PASS,
    Layers,
    forward,
)
from domino_env._kernels.network.linear import pack, padded
from domino_env._kernels.network.replies import REPLIES
from domino_env.errors import DominoError
from domino_env.rules import MAX_PIP, Rules
from domino_env.tiles import all_moves

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]
# From observations and masks to the logit of every action and the value, for each row.
Evaluate = Callable[[Floats, NDArray[np.int8]], tuple[Floats, Floats]]

NUMBERS_BY_SIZE = {at.observation_size(top): top + 1 for top in range(2, MAX_PIP + 1)}


@dataclass(frozen=True)
class Symmetric:
    """The shape of a symmetric network."""

    width: int = 32
    layers: int = 2

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each weight. A matrix is stored as (outputs, inputs)."""
        width, wide = self.width, 2 * self.width
        matrices = {"read_game": (wide, at.VALUES), "read_numbers": (width, NUMBER_INPUTS)}
        matrices["tell_numbers"] = width, wide
        for layer in range(self.layers):
            matrices[f"layers.{layer}.mix"] = width, 3 * width
            matrices[f"layers.{layer}.summarise"] = wide, wide + width
            matrices[f"layers.{layer}.tell_numbers"] = width, wide
        matrices |= {"conclude": (wide, wide + width), "value": (1, wide)}
        matrices |= {"weigh_move": (wide, 2 * width + wide), "score_move": (1, wide)}
        shapes: dict[str, tuple[int, ...]] = {"kinds": (KINDS, wide), "sums": (MAX_SUM + 1, wide)}
        shapes["replies"] = REPLIES, wide
        for name, shape in matrices.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        return shapes

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`. It can play them all."""
        return None

    def prepare(self, weights: Weights) -> Evaluate:
        """The function that runs a network of this shape with `weights`."""

        def layer(name: str) -> Floats:
            return pack(weights[f"{name}.weight"], weights[f"{name}.bias"])

        def stack(part: str) -> list[Floats]:
            return [layer(f"layers.{index}.{part}") for index in range(self.layers)]

        def read_out(name: str) -> Floats:
            return np.append(weights[f"{name}.weight"], weights[f"{name}.bias"])

        width = self.width
        matched, left_open, game = np.hsplit(weights["weigh_move.weight"], (width, 2 * width))
        layers = Layers(
            read_game=layer("read_game"),
            read_numbers=layer("read_numbers"),
            mix=np.array(stack("mix"), np.float32).reshape(-1, 3 * width + 1, padded(width)),
            summarise=np.array([*stack("summarise"), layer("conclude")]),
            tell_numbers=np.array([layer("tell_numbers"), *stack("tell_numbers")]),
            weigh_matched=pack(matched, 0),
            weigh_left_open=pack(left_open, 0),
            weigh_game=pack(game, weights["weigh_move.bias"]),
            kinds=weights["kinds"].copy(),
            sums=weights["sums"].copy(),
            replies=weights["replies"].copy(),
            score_move=read_out("score_move"),
            value=read_out("value"),
        )
        return functools.partial(
            _evaluate, layers, padded(max(2 * width + padded(width), at.VALUES))
        )


def _evaluate(
    layers: Layers, room: int, observations: Floats, masks: NDArray[np.int8]
) -> tuple[Floats, Floats]:
    seen, legal = (
        np.ascontiguousarray(observations, np.float32),
        np.ascontiguousarray(masks, np.int8),
    )
    numbers = NUMBERS_BY_SIZE.get(seen.shape[1], 0) if seen.ndim == 2 else 0
    if not numbers or legal.shape not in ((len(seen), n * numbers**2 + 2) for n in (1, 2)):
        raise DominoError(f"no game has observations {seen.shape} and masks {legal.shape}")
    logits, values = np.empty(legal.shape, np.float32), np.empty(len(seen), np.float32)
    space = np.zeros((BLOCKS, numbers + 1, room), np.float32)
    forward(layers, action_table(numbers), seen, legal, space, logits, values)
    return logits, values


@functools.cache
def action_table(numbers: int) -> NDArray[np.int64]:
    """For each action: the number matched, the number left open, its kind, the observation's row
    with the sum of the other ends, and what the tile adds to that sum."""
    table = []
    for move in all_moves(numbers - 1):
        double = move.matched == move.left_open
        kind = {"play": double + 2 * move.on_double, "draw": DRAW, "pass": PASS}[move.kind]
        sum_row = at.SUM_WITHOUT_DOUBLE if move.on_double else at.SUM_WITHOUT_END
        table.append((move.matched, move.left_open, kind, sum_row, move.left_open * (1 + double)))
    return np.array(table)
