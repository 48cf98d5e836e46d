"""The number-symmetric network, in NumPy. `learn.symmetric` is the same network in torch.

Relabelling the numbers changes nothing in dominoes but the pip count. So the network keeps one
vector per number and treats them all alike, and the same weights play with a set of any size.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domino_env._core import features as at
from domino_env._core.state import RULE_FLAGS
from domino_env.rules import MAX_PIP, Rules
from domino_env.tiles import all_moves

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]

ILLEGAL = -1e9  # the logit of an illegal action; finite, so that an empty mask gives no NaN
MAX_SUM = 63  # larger sums of the ends share one embedding
FIVES = at.RULES + RULE_FLAGS.index(("fives", True))
# The kinds of action: a plain tile or a double, onto a plain end or a double; a draw; a pass.
DRAW, PASS, KINDS = 4, 5, 6
NUMBERS_BY_SIZE = {at.observation_size(top): top + 1 for top in range(2, MAX_PIP + 1)}


@dataclass(frozen=True)
class Symmetric:
    """The shape of a symmetric network."""

    width: int = 32
    layers: int = 2

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each weight. A matrix is stored as (outputs, inputs)."""
        width, wide = self.width, 2 * self.width
        matrices = {"read_game": (wide, at.VALUES), "read_numbers": (width, at.ROWS)}
        matrices["tell_numbers"] = width, wide
        for layer in range(self.layers):
            matrices[f"layers.{layer}.mix"] = width, 3 * width
            matrices[f"layers.{layer}.summarise"] = wide, wide + width
            matrices[f"layers.{layer}.tell_numbers"] = width, wide
        matrices |= {"conclude": (wide, wide + width), "value": (1, wide)}
        matrices |= {"weigh_move": (wide, 2 * width + wide), "score_move": (1, wide)}
        shapes: dict[str, tuple[int, ...]] = {"kinds": (KINDS, wide), "sums": (MAX_SUM + 1, wide)}
        for name, shape in matrices.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        return shapes

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`. It can play them all."""
        return None

    def evaluate(
        self, weights: Weights, observations: Floats, masks: NDArray[np.int8]
    ) -> tuple[Floats, Floats]:
        """The logit of every action and the value, for each row."""

        def linear(name: str, inputs: Floats) -> Floats:
            outputs: Floats = inputs @ weights[f"{name}.weight"].T
            outputs += weights[f"{name}.bias"]
            return outputs

        def per_number(name: str, inputs: Floats, news: Floats) -> Floats:
            outputs = linear(name, inputs.reshape(size * numbers, -1)).reshape(size, numbers, -1)
            outputs += news[:, None]
            return _relu(outputs)

        size, numbers = len(observations), NUMBERS_BY_SIZE[observations.shape[1]]
        planes = at.VALUES + at.ROWS * numbers
        rows = observations[:, at.VALUES : planes].reshape(size, at.ROWS, numbers)
        hand, table = observations[:, planes:].reshape(size, 2, numbers, numbers).swapaxes(0, 1)
        links = np.empty((size, numbers, 3, numbers), np.float32)
        links[:, :, 0] = _identity(numbers)
        links[:, :, 1] = hand * 0.5
        links[:, :, 2] = (1 - hand - table) * 0.25
        joined = links.reshape(size, 3 * numbers, numbers)
        mean = _identity(numbers).sum(0) / numbers

        game = _relu(linear("read_game", observations[:, : at.VALUES]))
        each = per_number("read_numbers", rows.swapaxes(1, 2), linear("tell_numbers", game))
        for layer in range(self.layers):
            name = f"layers.{layer}"
            game += _relu(linear(f"{name}.summarise", np.concatenate((game, mean @ each), 1)))
            each += per_number(f"{name}.mix", joined @ each, linear(f"{name}.tell_numbers", game))
        game = _relu(linear("conclude", np.concatenate((game, mean @ each), 1)))

        row, action = np.nonzero(masks)
        matched, left_open, kind, sum_row, adds = action_table(numbers).T[:, action]
        inputs = np.concatenate((each[row, matched], each[row, left_open], game[row]), 1)
        inputs[kind >= DRAW, : 2 * self.width] = 0  # a draw or a pass is about no number
        moves = linear("weigh_move", inputs) + weights["kinds"][kind]
        fives = observations[row, FIVES] * (kind < DRAW)
        if fives.any():
            opening = observations[row, at.OPENING_MOVE] > 0
            rest = rows[row, sum_row, matched] * at.SUM_UNIT
            sums = np.where(opening, matched + left_open, rest + adds).clip(max=MAX_SUM)
            moves += weights["sums"][sums.astype(np.int64)] * fives[:, None]
        logits = np.full(masks.shape, ILLEGAL, np.float32)
        logits[row, action] = linear("score_move", _relu(moves))[:, 0]
        return logits, linear("value", game)[:, 0]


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


@functools.cache
def _identity(numbers: int) -> Floats:
    return np.eye(numbers, dtype=np.float32)


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)
