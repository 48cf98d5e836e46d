"""A user's torch module: calling it with care, and tracing it into an ONNX graph."""

import copy
import io
import logging
import math
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import ModelProto
from torch import Tensor, nn

from domino_env._util.validation import short_repr
from domino_env.bots.protocol import FAULTS, described
from domino_env.errors import InvalidBot
from domino_env.features.as_round import match_entries
from domino_env.features.observers import Features, Observer, observer_for
from domino_env.networks.files import reads_score
from domino_env.networks.forward import ILLEGAL
from domino_env.networks.onnx import parts_of
from domino_env.networks.symmetric import Floats
from domino_env.rules.rules import Rules

# The oldest versions that torch writes. The runtimes for Python, the web and Node all load them.
_OPSET, _IR_VERSION = 18, 8


class Outputs(NamedTuple):
    """What a module returns. Any `hidden_logits` are (rows, players, numbers, numbers)."""

    logits: Tensor
    values: Tensor
    hidden_logits: Tensor | None


class TorchNetwork:
    """A module from observations and masks to logits and values, as a `NetworkBot` can run it."""

    def __init__(
        self,
        module: nn.Module,
        rules: Rules,
        version: int | None,
        objectives: tuple[str, ...] = (),
        features: Features | None = None,
    ) -> None:
        self.observer = observer = observer_for(rules, version, features)
        self.module, self.objectives = module, objectives
        self.observation_version, self.features = observer.version, observer.features
        self._sizes = observer.size, rules.action_count
        self._planes = rules.players, rules.max_pip + 1, rules.max_pip + 1
        self._as_round = None if reads_score(objectives) else _AsRound(observer, rules)
        self._graph: ModelProto | None = None

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`, if it cannot."""
        observer = observer_for(rules, self.observation_version or None, self.features or None)
        needed = observer.size, rules.action_count
        if needed == self._sizes:
            return None
        return f"its inputs and actions are {self._sizes}, and these rules have {needed}"

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        """The module's outputs, in whatever mode it is. It may write on its inputs."""
        name, rows = _name_of(self.module), len(masks)
        try:
            answer = self.module(observations.clone(), masks.clone())
        except FAULTS as error:
            raise InvalidBot(f"{name} raised {blame(error)}") from error
        parts = answer if isinstance(answer, tuple | list) else [answer]
        shapes = [
            tuple(each.shape) if isinstance(each, Tensor) else short_repr(each) for each in parts
        ]
        for_values = (rows,), (rows, 1), () if rows == 1 else None  # as `squeeze` leaves one row
        if len(shapes) > 3 or shapes[:2] not in [[masks.shape, shape] for shape in for_values]:
            raise InvalidBot(
                f"for {rows} rows, {name} must return logits {tuple(masks.shape)} and values "
                f"{(rows,)}, not {' and '.join(map(str, shapes))}"
            )
        planes = rows, *self._planes
        if shapes[2:] not in ([], [planes], [(rows, math.prod(self._planes))]):
            raise InvalidBot(
                f"for {rows} rows, {name} must return hidden_logits {planes}, a plane for each "
                f"other hand and one for the tiles in no hand, not {shapes[2]}"
            )
        hidden_logits = parts[2].float().reshape(planes) if parts[2:] else None
        return Outputs(parts[0].float(), parts[1].float().reshape(-1), hidden_logits)

    def run(self, observations: Floats, masks: NDArray[np.int8]) -> Outputs:
        """The module's outputs as it plays."""
        seen, legal = self._on_device(observations, masks)
        with torch.no_grad(), evaluating(self.module):
            return self.forward(self._as_round(seen) if self._as_round else seen, legal)

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """The logit of every action and the value, for each row."""
        logits, values, _ = self.run(observations, masks)
        return np.where(masks, logits.numpy(force=True), np.float32(ILLEGAL)), values.numpy(
            force=True
        ).copy()

    def to_onnx(self, observations: Floats, masks: NDArray[np.int8]) -> ModelProto:
        """The module with its present weights. Tracing takes seconds, so it is done only once."""
        outputs = self.run(observations, masks)  # so that it has made any assignment to its weights
        planes = None if outputs.hidden_logits is None else self._planes
        masked = _Masked(self.module, self._as_round, planes)
        if self._graph is None:
            self._check_pure(observations, masks)
            self._graph = _trace(masked, self._on_device(observations, masks))
        tensors = tensors_of(masked, every_name=True)
        for weight in self._graph.graph.initializer:
            if weight.name in tensors:
                raw = tensors[weight.name].reshape(-1).contiguous().view(torch.uint8)
                weight.raw_data = raw.numpy(force=True).tobytes()  # NumPy has no bfloat16
        return self._graph

    def _check_pure(self, observations: Floats, masks: NDArray[np.int8]) -> None:
        """Refuse a module whose answer for a row depends on anything but that row."""

        def answers(seed: int, rows: int) -> Floats:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                return np.column_stack(self.evaluate(observations[:rows], masks[:rows]))

        first = answers(0, len(masks))
        for (seed, rows), fault in (
            ((0, len(masks)), "keeps state between calls: give it all that it needs as inputs"),
            ((1, len(masks)), "is random in eval mode: add noise only if self.training"),
            ((0, len(masks) // 2), "mixes the rows of a batch, and each is a game of its own"),
        ):
            if not np.allclose(answers(seed, rows), first[:rows], 1e-3, 1e-3, equal_nan=True):
                raise InvalidBot(f"{_name_of(self.module)} {fault}")

    def _on_device(self, *arrays: NDArray[Any]) -> tuple[Tensor, ...]:
        device = next(self.module.parameters(), torch.zeros(0)).device
        return tuple(torch.as_tensor(each, device=device) for each in arrays)


def tensors_of(module: nn.Module, *, every_name: bool = False) -> dict[str, Tensor]:
    """The live parameters and buffers. One that is shared comes once, or under `every_name`."""
    named = (
        *module.named_parameters(remove_duplicate=not every_name),
        *module.named_buffers(remove_duplicate=not every_name),
    )
    return {name: tensor.detach() for name, tensor in named}


def uncompiled(module: nn.Module) -> nn.Module:
    """The module that `torch.compile` wrapped, or else `module` itself."""
    return getattr(module, "_orig_mod", module)


def on_cpu(module: nn.Module) -> nn.Module:
    """`module`, or a copy if it is elsewhere. A GPU rounds more than an export may differ."""
    if all(tensor.is_cpu for tensor in tensors_of(module).values()):
        return module
    # `cpu` would not move a tensor that is a plain attribute, and `deepcopy` refuses some.
    plain = (each for part in module.modules() for each in vars(part).values())
    moved = {id(each): each.detach().cpu() for each in plain if isinstance(each, Tensor)}
    return copy.deepcopy(module, moved).cpu()


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Turn off dropout and the like, and then leave each part in the mode that it was in."""
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for part, training in modes.items():
            part.training = training


def blame(error: BaseException) -> str:
    """The error, with the last line of the user's own that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if not frame.filename.startswith(tuple(torch.__path__))]
    return described(error) + (f" ({own[-1].filename}, line {own[-1].lineno})" if own else "")


def _name_of(module: nn.Module) -> str:
    return type(uncompiled(module)).__name__


class _AsRound:
    """Shows each round of a match as a single round, to a network that knows no other."""

    def __init__(self, observer: Observer, rules: Rules) -> None:
        hidden = np.isin(np.arange(observer.size), match_entries(observer.slices))
        # Only the scores can be above 0 in a single round, so any other entry marks a match.
        marks = hidden.copy()
        marks[observer.slices.get("scores", slice(0))] = False
        self._marks = torch.from_numpy(np.flatnonzero(marks))
        # Where nothing marks one, scores that training never showed are always hidden.
        self._hidden = torch.from_numpy(hidden & (marks.any() or not rules.fives))

    def __call__(self, observations: Tensor) -> Tensor:
        hidden = self._hidden.to(observations.device)
        if len(self._marks):
            hidden = hidden & (observations[:, self._marks].sum(1, keepdim=True) > 0)
        return observations.masked_fill(hidden, 0)


class _Masked(nn.Module):
    """Gives the outputs that every exported file has, and any `hidden_logits` as `planes`."""

    def __init__(
        self, module: nn.Module, as_round: _AsRound | None, planes: tuple[int, ...] | None
    ) -> None:
        super().__init__()
        self.module, self._as_round, self._planes = module, as_round, planes
        self.outputs = ["logits", "value", *["hidden_logits"] * bool(planes)]

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        illegal = mask == 0
        seen = self._as_round(observation) if self._as_round else observation.clone()
        with _FixedWeights():
            logits, values, *rest = self.module(seen, mask.clone())
        hidden = [rest[0].float().reshape(-1, *self._planes)] if self._planes else []
        return logits.float().masked_fill(illegal, ILLEGAL), values.float().reshape(-1), *hidden


class _FixedWeights(torch.overrides.TorchFunctionMode):
    """Skips `weight.data = ...`, and reads `data` as `detach()`. Both crash torch's tracer."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        data = vars(torch._C.TensorBase)["data"]
        if func == data.__set__:
            return None
        return args[0].detach() if func == data.__get__ else func(*args, **kwargs or {})


def _trace(masked: _Masked, examples: tuple[Tensor, ...]) -> ModelProto:
    try:
        with evaluating(masked), _quietly():
            program = torch.onnx.export(
                masked,
                examples,
                input_names=["observation", "mask"],
                output_names=masked.outputs,
                dynamic_shapes=({0: "batch"}, {0: "batch"}),
                opset_version=_OPSET,
                optimize=False,  # or weights would be folded together. A runtime does that anyway
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = described(error.__cause__ or error).splitlines()[0][:300]
        raise InvalidBot(
            f"torch cannot write {_name_of(masked.module)} as ONNX ({cause}). Keep forward "
            "to torch's operations, with torch.where in place of an if on a tensor's values"
        ) from error
    assert program
    model: ModelProto = program.model_proto
    model.ir_version = _IR_VERSION
    for part in parts_of(model):
        for notes in {"doc_string", "metadata_props"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(notes)  # they hold source code, and paths of this machine
    return model


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own affairs, and prints whole graphs when it fails."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(redirect_stderr(io.StringIO()))
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        yield
