"""Bot files: a network's weights as safetensors, with what it is in the metadata."""

import dataclasses
import itertools
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from domino_env._engine.state import Buffer
from domino_env._util.files import PathLike, read_bytes, write_atomically
from domino_env._util.parsing import parse
from domino_env._util.validation import (
    check_format,
    fields_of,
    listed,
    located,
    one_of,
    short_repr,
    whole,
)
from domino_env.errors import DominoError, InvalidBot, InvalidRules
from domino_env.features.observers import Floats, size_misfit, version_of
from domino_env.networks.forward import ILLEGAL, Layers
from domino_env.networks.network import (
    Known,
    Masks,
    Network,
    Outputs,
    check_observation_version,
    met_a_match,
    read_objectives,
)
from domino_env.networks.symmetric import Symmetric, Weights, evaluate_observed, evaluate_tables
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

    def widths(self) -> dict[str, tuple[int, ...]]:
        """Those of each head, from its inputs to its outputs."""
        return {
            "policy": (self.inputs, *self.policy, self.actions),
            "value": (self.inputs, *self.value, 1),
        }

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each weight. A matrix is stored as (outputs, inputs)."""
        shapes: dict[str, tuple[int, ...]] = {}
        for head, widths in self.widths().items():
            for layer, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
                shapes[f"{head}.{layer}.weight"] = outputs, inputs
                shapes[f"{head}.{layer}.bias"] = (outputs,)
        return shapes

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`, if it cannot."""
        fix = "use the max_pip and layout that it was trained on"
        return size_misfit(rules, self.observation_version, self.inputs, self.actions, fix)

    def evaluate(self, weights: Weights, observations: Floats, masks: Masks) -> Outputs:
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


FORMAT = 1
MAX_BYTES = 256 * 2**20
MAX_LAYERS = 32
Tensors = tuple[dict[str, NDArray[Any]], dict[str, str]]
_KINDS = {"symmetric": Symmetric, "flat": Flat}
_METADATA = ("format", "observation_version", "architecture", "objectives", "rules", "training")


@dataclass(frozen=True, eq=False)
class BotFile(Network):
    """All that a bot file holds."""

    architecture: Symmetric | Flat
    weights: Weights
    rules: tuple[Rules, ...] = ()
    objectives: tuple[str, ...] = ()
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        shapes = self.architecture.shapes()
        for name in sorted(shapes.keys() ^ self.weights.keys()):
            problem = "is missing" if name in shapes else "is not part of its architecture"
            raise InvalidBot(f"the weight {short_repr(name)} {problem}")
        for name, weight in self.weights.items():
            if weight.shape != shapes[name] or weight.dtype != np.float32:
                raise InvalidBot(
                    f"the weight {name!r} should be float32 {shapes[name]}, "
                    f"not {weight.dtype} {weight.shape}"
                )
            if not np.isfinite(weight).all():
                raise InvalidBot(f"the weight {name!r} holds NaN or infinity")

    @classmethod
    def read(cls, path: PathLike) -> "BotFile":
        """Open a bot file. Nothing in it is ever run."""
        with located(path, InvalidBot):
            weights, metadata = _read_safetensors(path)
            if "architecture" not in metadata:
                raise InvalidBot("these weights are not a domino-env bot: they have no metadata")
            check_format(metadata.get("format"), FORMAT)
            fields = {}
            for name, text in fields_of(metadata, _METADATA, _METADATA).items():
                with located(name):
                    fields[name] = parse(text)
            version = check_observation_version(fields["observation_version"])
            if not isinstance(fields["training"], dict):
                raise InvalidBot("training must be an object")
            return cls(
                _read_architecture(fields["architecture"], version),
                weights,
                tuple(map(Rules.from_dict, listed(fields["rules"], "rules", 1000))),
                read_objectives(fields["objectives"]),
                fields["training"],
            )

    def write(self, path: PathLike) -> None:
        """Save the bot, atomically."""
        fields = {
            "format": FORMAT,
            "observation_version": self.shown,
            "architecture": self.describe_architecture(),
            "objectives": self.objectives,
            "rules": [rules.to_dict() for rules in self.rules],
            "training": self.training,
        }
        metadata = {name: json.dumps(value) for name, value in fields.items()}
        weights = {name: np.ascontiguousarray(weight) for name, weight in self.weights.items()}
        write_atomically(path, safetensors.numpy.save(weights, metadata))

    def describe_architecture(self) -> dict[str, Any]:
        """The architecture as the metadata gives it."""
        kind = type(self.architecture).__name__.lower()
        shape = dataclasses.asdict(self.architecture)
        return {"kind": kind, **{name: shape[name] for name in _shape_fields(_KINDS[kind])}}

    @cached_property
    def shown(self) -> int:  # type: ignore[override]
        return self.architecture.observation_version

    @cached_property
    def own_rules(self) -> Rules | None:  # type: ignore[override]
        """The first game that it trained on, with the target that a run on rounds sets aside."""
        with suppress(LookupError, TypeError, InvalidRules):
            return Rules.from_dict(self.training["config"]["games"][0]["rules"])
        return next(iter(self.rules), None)

    @cached_property
    def reads_score(self) -> bool:  # type: ignore[override]
        return met_a_match(self.objectives, self.rules)

    def misfit(self, rules: Rules) -> str | None:
        return self.architecture.misfit(rules)

    def player_of(self, rules: Rules) -> Self:
        return self

    def _read_tables(self, rules: Rules, tables: Buffer, known: Known, *_: Floats) -> Outputs:
        if isinstance(self.architecture, Flat):
            return super()._read_tables(rules, tables, known)
        return evaluate_tables(self.layers, self.shown, tables, known)

    def _forward(self, observations: Floats, masks: Masks, *_: Floats) -> Outputs:
        if isinstance(self.architecture, Flat):
            return self.architecture.evaluate(self.weights, observations, masks)
        return evaluate_observed(self.layers, self.shown, observations, masks)

    @cached_property
    def layers(self) -> Layers:
        """A symmetric network's weights, as compiled code takes them."""
        assert isinstance(self.architecture, Symmetric)
        return self.architecture.pack(self.weights)


def known_version(inputs: int, actions: int) -> int:
    """The version that a network of these sizes reads. Sizes that no game has are refused."""
    if not (version := version_of(inputs, actions)):
        raise InvalidBot(
            f"no game has its {inputs} inputs and {actions} actions: "
            "train on the environment's own observation"
        )
    return version


def parse_safetensors(data: bytes) -> Tensors:
    """The arrays and the metadata of a safetensors file."""
    try:
        with tempfile.TemporaryDirectory() as folder:  # the library reads metadata only from disk
            (path := Path(folder, "tensors")).write_bytes(data)
            return _open_safetensors(path)
    except OSError as error:
        raise DominoError(f"cannot make a temporary copy: {error}") from None


def _read_safetensors(path: PathLike) -> Tensors:
    data = read_bytes(path, MAX_BYTES)  # for its limit and its messages, and to empty a pipe
    return _open_safetensors(path) if Path(path).is_file() else parse_safetensors(data)


def _open_safetensors(path: PathLike) -> Tensors:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, file.metadata() or {}
    except (safetensors.SafetensorError, AttributeError, OSError, TypeError, ValueError) as error:
        raise DominoError(f"the file is damaged, cut short or not safetensors ({error})") from None


def _shape_fields(kind: Any) -> list[str]:
    return [each.name for each in dataclasses.fields(kind) if each.name != "observation_version"]


def _read_architecture(data: object, version: int) -> Symmetric | Flat:
    with located("architecture"):
        kind = one_of(data.get("kind") if isinstance(data, dict) else data, _KINDS, "kind")
        names = ("kind", *_shape_fields(_KINDS[kind]))
        given = fields_of(data, names, names)
        if kind == "symmetric":
            layers = whole(given["layers"], "layers", 0, MAX_LAYERS)
            return Symmetric(whole(given["width"], "width", 1), layers, version)
        policy, value = (
            tuple(whole(width, "each width", 1) for width in listed(given[head], head, MAX_LAYERS))
            for head in ("policy", "value")
        )
        activation: Any = one_of(given["activation"], ACTIVATIONS, "activation")
        inputs, actions = (whole(given[name], name, 1) for name in ("inputs", "actions"))
        return Flat(inputs, actions, policy, value, activation, version)
