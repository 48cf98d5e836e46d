"""The flat network: a plain multi-layer perceptron, as Stable-Baselines3's `MlpPolicy` is."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from domino_env.features.observers import size_misfit
from domino_env.networks.forward import ILLEGAL
from domino_env.networks.symmetric import Floats, Weights
from domino_env.rules.rules import Rules

ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}


@dataclass(frozen=True)
class Flat:
    """The shape of a flat network. `policy` and `value` are the widths of the hidden layers."""

    inputs: int
    actions: int
    policy: tuple[int, ...]
    value: tuple[int, ...]
    activation: Literal["tanh", "relu"]
    observation_version: int = 1

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each weight. A matrix is stored as (outputs, inputs)."""
        shapes: dict[str, tuple[int, ...]] = {}
        for head, widths in (("policy", (*self.policy, self.actions)), ("value", (*self.value, 1))):
            for layer, (inputs, outputs) in enumerate(itertools.pairwise((self.inputs, *widths))):
                shapes[f"{head}.{layer}.weight"] = outputs, inputs
                shapes[f"{head}.{layer}.bias"] = (outputs,)
        return shapes

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`, if it cannot."""
        fix = "use the max_pip and layout that it was trained on"
        return size_misfit(rules, self.observation_version, self.inputs, self.actions, fix)

    def evaluate(
        self, weights: Weights, observations: Floats, masks: NDArray[np.int8]
    ) -> tuple[Floats, Floats]:
        """The logit of every action and the value, for each row."""

        def head(name: str, hidden_layers: int) -> Floats:
            outputs = observations
            for layer in range(hidden_layers + 1):
                inputs = ACTIVATIONS[self.activation](outputs) if layer else outputs
                outputs = inputs @ weights[f"{name}.{layer}.weight"].T
                outputs += weights[f"{name}.{layer}.bias"]
            return outputs

        logits = np.where(masks, head("policy", len(self.policy)), np.float32(ILLEGAL))
        return logits, head("value", len(self.value))[:, 0]
