"""A user's torch module: calling it with care, and tracing it into an ONNX graph."""

import io
import logging
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import ModelProto, numpy_helper
from torch import Tensor, nn

from domino_env._kernels.network.forward import ILLEGAL
from domino_env._networks.onnx_model import parts_of
from domino_env._networks.symmetric import Floats
from domino_env._observations import observer_for
from domino_env._values import shown
from domino_env.bots.base import FAULTS, described
from domino_env.errors import InvalidBot
from domino_env.rules import Rules

# The oldest versions that torch writes. The runtimes for Python, the web and Node all load them.
_OPSET, _IR_VERSION = 18, 8


class TorchNetwork:
    """A module from observations and masks to logits and values, as a `NetworkBot` can run it."""

    def __init__(
        self, module: nn.Module, rules: Rules, version: int | None, objectives: tuple[str, ...] = ()
    ) -> None:
        observer = observer_for(rules, version)
        self.module, self.objectives = module, objectives
        self.observation_version = observer.version
        self._sizes = observer.size, rules.action_count
        self._graph: ModelProto | None = None

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`, if it cannot."""
        needed = observer_for(rules, self.observation_version).size, rules.action_count
        if needed == self._sizes:
            return None
        return f"its inputs and actions are {self._sizes}, and these rules have {needed}"

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The module's logits and values, in whatever mode it is. It may write on its inputs."""
        name, rows = type(self.module).__name__, len(masks)
        try:
            answer = self.module(observations.clone(), masks.clone())
        except FAULTS as error:
            raise InvalidBot(f"{name} raised {blame(error)}") from error
        parts = answer if isinstance(answer, tuple | list) else [answer]
        shapes = [tuple(each.shape) if isinstance(each, Tensor) else shown(each) for each in parts]
        for_values = (rows,), (rows, 1), () if rows == 1 else None  # as `squeeze` leaves one row
        if shapes not in [[masks.shape, shape] for shape in for_values]:
            raise InvalidBot(
                f"for {rows} rows, {name} must return logits {tuple(masks.shape)} and values "
                f"{(rows,)}, not {' and '.join(map(str, shapes))}"
            )
        return parts[0].float(), parts[1].float().reshape(-1)

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """The logit of every action and the value, for each row."""
        with torch.no_grad(), evaluating(self.module):
            answer = self.forward(*self._on_device(observations, masks))
        logits, values = (each.numpy(force=True) for each in answer)
        return np.where(masks, logits, np.float32(ILLEGAL)), values.copy()

    def to_onnx(self, observations: Floats, masks: NDArray[np.int8]) -> ModelProto:
        """The module with its present weights. Tracing takes seconds, so it is done only once."""
        masked = _Masked(self.module)
        if self._graph is None:
            self._graph = _trace(masked, self._on_device(observations, masks))
        tensors = tensors_of(masked, every_name=True)
        for weight in self._graph.graph.initializer:
            if weight.name in tensors:
                array = tensors[weight.name].numpy(force=True)
                weight.CopyFrom(numpy_helper.from_array(array, weight.name))
        return self._graph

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


class _Masked(nn.Module):
    """Gives the outputs that every exported file has."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        illegal = mask == 0
        logits, values = self.module(observation.clone(), mask.clone())
        return logits.float().masked_fill(illegal, ILLEGAL), values.float().reshape(-1)


def _trace(masked: _Masked, examples: tuple[Tensor, ...]) -> ModelProto:
    try:
        with evaluating(masked), _quietly():
            program = torch.onnx.export(
                masked,
                examples,
                input_names=["observation", "mask"],
                output_names=["logits", "value"],
                dynamic_shapes=({0: "batch"}, {0: "batch"}),
                opset_version=_OPSET,
                optimize=False,  # or weights would be folded together. A runtime does that anyway
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = described(error.__cause__ or error).splitlines()[0][:300]
        raise InvalidBot(
            f"torch cannot write {type(masked.module).__name__} as ONNX ({cause}). Keep forward "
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
