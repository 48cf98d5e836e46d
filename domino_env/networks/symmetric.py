"""The number-symmetric network, without torch. `networks.torch` is the same network in torch.

Relabelling the numbers changes nothing in dominoes but the pip count. So the network keeps one
vector per number and treats them all alike, and the same weights play with a set of any size.
"""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.state import Buffer
from domino_env.features import move_facts, v1, v2
from domino_env.features.observers import observer_of, version_misfit
from domino_env.networks.forward import (
    INPUTS,
    MAX_SUM,
    MOVE_SIZE,
    REMAINDERS,
    Layers,
    aligned_zeros,
    facts_in,
    forward,
    new_space,
    pack,
    read_tables_v1,
    read_tables_v2,
)
from domino_env.networks.network import Known, Masks, Outputs, observer_in
from domino_env.rules.options import MAX_PIP
from domino_env.rules.rules import Rules

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]

# How many numbers the set has, by the size of its observation in version 1.
V1_NUMBERS = {v1.size(max_pip): max_pip + 1 for max_pip in range(2, MAX_PIP + 1)}
_KEPT = threading.local()


@dataclass(frozen=True)
class Symmetric:
    """The shape of a symmetric network."""

    width: int = 32
    layers: int = 2
    observation_version: int = 1

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each weight. A matrix is stored as (outputs, inputs)."""
        width, wide, at = self.width, 2 * self.width, INPUTS[self.observation_version]
        matrices = {"read_game": (wide, at.values), "read_numbers": (width, at.rows + REMAINDERS)}
        matrices["tell_numbers"] = width, wide
        for layer in range(self.layers):
            matrices[f"layers.{layer}.mix"] = width, 3 * width
            matrices[f"layers.{layer}.summarise"] = wide, wide + width
            matrices[f"layers.{layer}.tell_numbers"] = width, wide
        matrices |= {"conclude": (wide, wide + width), "value": (1, wide)}
        matrices |= {"weigh_move": (wide, 2 * width + wide), "score_move": (1, wide)}
        shapes: dict[str, tuple[int, ...]] = {
            "kinds": (move_facts.KINDS, wide),
            "sums": (MAX_SUM + 1, wide),
        }
        shapes["replies"] = at.facts - move_facts.MOVE_HINTS, wide
        for name, shape in matrices.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        return shapes

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`. It can play all that its observation shows."""
        return version_misfit(rules, self.observation_version)

    def pack(self, weights: Weights) -> Layers:
        """`weights` as compiled code takes them."""

        def layer(name: str) -> Floats:
            return pack(weights[f"{name}.weight"], weights[f"{name}.bias"])

        def stack(*names: str) -> Floats:
            packed = [layer(name) for name in names]
            if not packed:
                return aligned_zeros(0, 0, 0)
            return np.stack(packed, out=aligned_zeros(len(packed), *packed[0].shape))

        def parts(name: str) -> list[str]:
            return [f"layers.{index}.{name}" for index in range(self.layers)]

        by_tile, by_game = np.hsplit(weights["weigh_move.weight"], 2)
        return Layers(
            read_game=layer("read_game"),
            read_numbers=layer("read_numbers"),
            mix=stack(*parts("mix")),
            summarise=stack(*parts("summarise"), "conclude"),
            tell_numbers=stack("tell_numbers", *parts("tell_numbers")),
            weigh_game=pack(by_game, weights["weigh_move.bias"]),
            weigh_move=pack(np.hstack((by_tile, weights["replies"].T)), 0),
            kinds=weights["kinds"].copy(),
            sums=weights["sums"].copy(),
            score_move=layer("score_move"),
            value=layer("value"),
        )


def evaluate_observed(layers: Layers, version: int, observations: Floats, masks: Masks) -> Outputs:
    """The logits and the values, for a caller that has only observations."""
    observer = observer_in(version, observations, masks)
    seen, numbers = np.ascontiguousarray(observations, np.float32), observer.axes.numbers
    moves = facts_in(version, numbers, seen, *np.nonzero(masks))
    return _forward(layers, version, numbers, seen, moves, observer.actions)


def evaluate_tables(layers: Layers, version: int, tables: Buffer, known: Known) -> Outputs:
    """The same from `tables`, with no facts written for the actions that are not legal."""
    seen = np.empty((len(tables), observer_of(version, known.max_pip, 0).size), np.float32)
    moves = np.empty((known.count_legal(), MOVE_SIZE), np.float32)
    (read_tables_v1 if version == 1 else read_tables_v2)(tables, known.hands, seen, moves)
    return _forward(layers, version, known.max_pip + 1, seen, moves, known.masks.shape[1])


def _forward(
    layers: Layers, version: int, numbers: int, seen: Floats, moves: Floats, actions: int
) -> Outputs:
    rows = len(seen)
    logits, values = np.empty((rows, actions), np.float32), np.empty(rows, np.float32)
    space = _space_for_one(layers, numbers) if rows == 1 else new_space(layers, numbers, rows)
    forward(layers, INPUTS[version], numbers, seen, moves, space, logits, values)
    return logits, values


def _space_for_one(layers: Layers, numbers: int) -> Floats:
    """Each thread keeps its space, since making one takes half as long as a position does."""
    spaces: dict[tuple[int, int], Floats] = vars(_KEPT).setdefault("spaces", {})
    key = layers.kinds.shape[1], numbers
    if key not in spaces:
        spaces[key] = new_space(layers, numbers, 1)
    spaces[key].fill(0)
    return spaces[key]


def grow(weights: Weights) -> Weights:
    """Weights for version 1 of the observation as those for version 2. New inputs get zeros."""
    old, new = v1.slices(0), v2.slices(0, 0)  # with one number, each row is one entry
    columns = np.concatenate(
        [new[name].start + np.arange(part.stop - part.start) for name, part in old.items()]
    )
    rows = columns[v1.VALUES : v1.VALUES + v1.ROWS] - v2.VALUES

    def spread(weight: Floats, places: NDArray[np.int64], size: int) -> Floats:
        grown = np.zeros((len(weight), size), np.float32)
        grown[:, places] = weight
        return grown

    by_number = np.r_[rows, v2.ROWS : v2.ROWS + REMAINDERS]
    return {
        **weights,
        "read_game.weight": spread(weights["read_game.weight"], columns[: v1.VALUES], v2.VALUES),
        "read_numbers.weight": spread(
            weights["read_numbers.weight"], by_number, v2.ROWS + REMAINDERS
        ),
        "replies": np.pad(weights["replies"], ((0, move_facts.FACTS - INPUTS[1].facts), (0, 0))),
    }
