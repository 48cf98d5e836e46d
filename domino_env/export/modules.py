"""A torch module, ours or a user's: calling it with care, and tracing it into an ONNX graph."""

import copy
import io
import logging
import math
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import ModelProto
from torch import Tensor, nn

from domino_env._util.validation import short_repr
from domino_env.bots.protocol import FAULTS, described
from domino_env.errors import InvalidBot
from domino_env.features.observers import Floats, Observer, size_misfit
from domino_env.networks.forward import ILLEGAL
from domino_env.networks.network import Arrays, Masks, Network, Outputs, ScoreCover, met_a_match
from domino_env.networks.onnx import INPUTS, OUTPUTS, parts_of
from domino_env.rules.rules import Rules

# The oldest versions that torch writes. The runtimes for Python, the web and Node all load them.
_OPSET, _IR_VERSION = 18, 8


class ModuleOutputs(NamedTuple):
    """What a module returns. Any `hidden_logits` are (rows, players, numbers, numbers)."""

    logits: Tensor
    values: Tensor
    hidden_logits: Tensor | None
    states: tuple[Tensor, ...] = ()


class TorchNetwork(Network):
    """A module from observations and masks to logits and values, for the game of `observer`.

    One with an `initial_state` also takes states, and returns the next ones.
    """

    def __init__(
        self, module: nn.Module, rules: Rules, observer: Observer, objectives: tuple[str, ...] = ()
    ) -> None:
        self.module, self.shown, self.objectives = module, observer.shown, objectives
        self.own_rules, self.reads_score = rules, met_a_match(objectives, (rules,))
        self.initial_state = _initial_state_of(module)
        self._observer, self._fives = observer, rules.fives
        self._planes = rules.players, rules.max_pip + 1, rules.max_pip + 1
        self._graph: ModelProto | None = None

    def misfit(self, rules: Rules) -> str | None:
        fix = "train it on these rules"
        return size_misfit(rules, self.shown, self._observer.size, self._observer.actions, fix)

    def forward(self, observations: Tensor, masks: Tensor, *states: Tensor) -> ModuleOutputs:
        """The module's outputs, in whatever mode it is. It may write on its inputs."""
        name, rows = _name_of(self.module), len(masks)
        try:
            answer = self.module(*(each.clone() for each in (observations, masks, *states)))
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
        logits, values = parts[0].float(), parts[1].float().reshape(-1)
        if states:
            if shapes[2:] != [states[0].shape]:
                raise InvalidBot(
                    f"{name} has an initial_state, so for {rows} rows it must return states "
                    f"{tuple(states[0].shape)} after its values, not {[*shapes, 'none'][2]}"
                )
            return ModuleOutputs(logits, values, None, (parts[2].float(),))
        planes = rows, *self._planes
        if shapes[2:] not in ([], [planes], [(rows, math.prod(self._planes))]):
            raise InvalidBot(
                f"for {rows} rows, {name} must return hidden_logits {planes}, a plane for each "
                f"other hand and one for the tiles in no hand, not {shapes[2]}"
            )
        return ModuleOutputs(
            logits, values, parts[2].float().reshape(planes) if parts[2:] else None
        )

    def run(self, observations: Floats, masks: Masks, *states: Floats) -> ModuleOutputs:
        """The module's outputs as it plays."""
        with torch.no_grad(), evaluating(self.module):
            return self.forward(*self._on_device(observations, masks, *states))

    def to_onnx(
        self, observations: Floats, masks: Masks, *, takes_wins: bool = False, final: bool = False
    ) -> ModelProto:
        """The module with its present weights. Tracing takes seconds, so it is done only once.

        A graph holds no rule of play, so one that `takes_wins` must be shown `move_wins`. A
        `final` graph is simplified, so more runtimes load it, but it can take no later weights.
        """
        inputs: Arrays = observations, masks, *self.first_states(len(masks))
        outputs = self.run(*inputs)  # so that it has made any assignment to its weights
        cover = None if self.reads_score else ScoreCover.of(self._observer, self._fives)
        planes = None if outputs.hidden_logits is None else self._planes
        whole = _Exportable(self.module, cover, self._observer.slices if takes_wins else {}, planes)
        if self._graph is None:
            self._check_pure(*inputs)
            names = [*OUTPUTS[: len(inputs)], *["hidden_logits"] * bool(planes)]
            self._graph = _trace(whole, self._on_device(*inputs), names, final)
        tensors = tensors_of(whole, every_name=True)
        for weight in self._graph.graph.initializer:
            if weight.name in tensors:
                raw = tensors[weight.name].reshape(-1).contiguous().view(torch.uint8)
                weight.raw_data = raw.numpy(force=True).tobytes()  # NumPy has no bfloat16
        return self._graph

    def _forward(self, observations: Floats, masks: Masks, *states: Floats) -> Outputs:
        outputs = self.run(observations, masks, *states)
        logits = np.where(masks, outputs.logits.numpy(force=True), np.float32(ILLEGAL))
        return logits, *(it.numpy(force=True).copy() for it in (outputs.values, *outputs.states))

    def _check_pure(self, *inputs: NDArray[Any]) -> None:
        """Refuse a module whose answer for a row depends on anything but that row."""

        def answers(seed: int, rows: int) -> Floats:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                return np.column_stack(self._forward(*(each[:rows] for each in inputs)))

        rows = len(inputs[0])
        first = answers(0, rows)
        for seed, some, fault in (
            (0, rows, "keeps state between calls: give it an initial_state, and pass states on"),
            (1, rows, "is random in eval mode: add noise only if self.training"),
            (0, rows // 2, "mixes the rows of a batch, and each is a game of its own"),
        ):
            if not np.allclose(answers(seed, some), first[:some], 1e-3, 1e-3, equal_nan=True):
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


def _initial_state_of(module: nn.Module) -> Floats | None:
    if (given := getattr(module, "initial_state", None)) is None:
        return None
    with suppress(TypeError, ValueError, RuntimeError):
        state = torch.as_tensor(given, dtype=torch.float32)
        if state.ndim == 1 and len(state) and state.isfinite().all():
            return state.numpy(force=True).copy()
    raise InvalidBot(
        f"the initial_state of {_name_of(module)} must be one vector of finite numbers, not "
        f"{short_repr(given)}: join several, such as an LSTM's two, with torch.cat"
    )


class _Exportable(nn.Module):
    """Gives the outputs that every exported file has, and any `hidden_logits` as `planes`.

    Given the observation's `slices`, it never declines a play that wins the match at once.
    """

    def __init__(
        self,
        module: nn.Module,
        cover: ScoreCover | None,
        slices: dict[str, slice],
        planes: tuple[int, ...] | None,
    ) -> None:
        super().__init__()
        self.module, self._slices, self._planes = module, slices, planes
        self._cover = cover and cover._replace(
            marks=torch.tensor(cover.marks), hidden=torch.tensor(cover.hidden)
        )

    def forward(
        self, observation: Tensor, mask: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        illegal = mask == 0
        if at := self._slices:
            wins = observation[:, at["move_wins"]] * observation[:, at["is_match"]] * ~illegal
            illegal = illegal | (wins < wins.amax(1, keepdim=True))
        seen = self._cover.over(observation) if self._cover else observation.clone()
        with _FixedWeights():
            outputs = self.module(seen, mask.clone(), *([] if state is None else [state.clone()]))
        logits, values, *rest = (each.float() for each in outputs)
        rest = [rest[0].reshape(-1, *self._planes)] if self._planes else rest
        return logits.masked_fill(illegal, ILLEGAL), values.reshape(-1), *rest


class _FixedWeights(torch.overrides.TorchFunctionMode):
    """Skips `weight.data = ...`, and reads `data` as `detach()`. Both crash torch's tracer."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        data = vars(torch._C.TensorBase)["data"]
        if func == data.__set__:
            return None
        return args[0].detach() if func == data.__get__ else func(*args, **kwargs or {})


def _trace(
    whole: _Exportable, examples: tuple[Tensor, ...], outputs: list[str], optimize: bool
) -> ModelProto:
    try:
        with evaluating(whole), _quietly():
            program = torch.onnx.export(
                whole,
                examples,
                input_names=INPUTS[: len(examples)],
                output_names=outputs,
                dynamic_shapes=({0: "batch"},) * len(examples),
                opset_version=_OPSET,
                optimize=optimize,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = described(error.__cause__ or error).splitlines()[0][:300]
        raise InvalidBot(
            f"torch cannot write {_name_of(whole.module)} as ONNX ({cause}). Keep forward "
            "to torch's operations, with torch.where in place of an if on a tensor's values"
        ) from error
    assert program
    for made in (each for node in program.model.graph for each in node.outputs):
        if made.name in outputs and not made.is_graph_output():
            made.name = f"{made.name}_within"  # torch has a `value` of its own, as in `addcmul`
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
