"""The network that a run trains: ours, or a user's own."""

import dataclasses
import functools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from domino_env._util.files import write_atomically
from domino_env._util.validation import located, short_repr
from domino_env.bots.loading import import_named, load_bot
from domino_env.bots.protocol import FAULTS
from domino_env.errors import InvalidConfig
from domino_env.export.checking import inputs_of, sample_views
from domino_env.export.modules import TorchNetwork, blame, evaluating, tensors_of
from domino_env.export.onnx import seal
from domino_env.features.observers import Features, observer_for, observer_of
from domino_env.learn.config import TrainingConfig, name_of_network
from domino_env.learn.runs import RunFolder
from domino_env.networks.files import MAX_BYTES, BotFile
from domino_env.networks.forward import ACTION, MOVE_SIZE, POSITION, read_tables_v1, read_tables_v2
from domino_env.networks.network import Known, Network
from domino_env.networks.router import router_of
from domino_env.networks.symmetric import Floats, Symmetric
from domino_env.networks.torch import SymmetricNetwork
from domino_env.rules.rules import Rules, RulesLike, as_rules

_MAX_WEIGHT_BYTES = MAX_BYTES - 2**20  # the rest is for the metadata
_MOST_GRAPHS = 64

# From what some seats know to the logit of each of their legal actions, and their values.
Policy = Callable[[Known], tuple[Floats, ...]]
_Play = Callable[[int, int, list[Tensor]], list[Tensor]]


@dataclass(frozen=True)
class NetworkSpec:
    """What a user's network is built from. `slices` says where each named feature lies."""

    observation_size: int
    actions: int
    slices: dict[str, slice]
    rules: Rules
    observation_version: int
    """It is 0 where `features` are named."""
    features: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        rules: RulesLike = "draw",
        observation_version: int | None = None,
        *,
        features: Features | None = None,
    ) -> Self:
        """The spec that a run on `rules` would give."""
        rules = as_rules(rules)
        observer = observer_for(rules, observation_version, features)
        sizes, slices = (observer.size, rules.action_count), dict(observer.slices)
        return cls(*sizes, slices, rules, observer.version, observer.features)

    @property
    def hidden_shape(self) -> tuple[int, int, int]:
        """That of one row's `hidden_logits`."""
        return self.rules.players, self.rules.max_pip + 1, self.rules.max_pip + 1


class Scores(NamedTuple):
    """For learning: the logit of each legal `action` in its `row`, and the rest by row."""

    row: Tensor
    action: Tensor
    logits: Tensor
    values: Tensor
    hidden_logits: Tensor | None = None


class Model(ABC):
    """A torch module, with all that a run must know about its kind."""

    module: nn.Module
    predicts_hidden = False

    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        self._config, self._device = config, device
        self._turn = threading.Lock()

    @abstractmethod
    def inputs(self, known: Known) -> list[Tensor]:
        """What `score` takes, ready to `send`. Any thread may call this."""

    @abstractmethod
    def score(self, max_pip: int, inputs: list[Tensor]) -> Scores:
        """The network's outputs, for `inputs` that are on the device."""

    @abstractmethod
    def player(self, tensors: Mapping[str, Tensor] | None = None) -> Network:
        """The network as it stands until it next learns, or else a copy that has `tensors`."""

    @abstractmethod
    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        """Save a bot that plays without torch, and without any code of the user's."""

    @abstractmethod
    def policy(self) -> Policy:
        """What plays the learner's seats until it next learns. Any thread may call it."""

    def pinned(self, array: NDArray[Any]) -> Tensor:
        """`array` in memory from which a GPU can fetch it while the processor goes on."""
        tensor = torch.from_numpy(array)
        return tensor.pin_memory() if self._config.on_gpu else tensor

    def send(self, tensor: Tensor) -> Tensor:
        """`tensor` on the device."""
        return tensor.to(self._device, non_blocking=True)

    def _play(self, max_pip: int, actions: int, inputs: list[Tensor]) -> list[Tensor]:
        """The logit of every action, if it is legal, and the value, for each row."""
        with torch.no_grad(), evaluating(self.module):
            row, action, scores, values, _ = self.score(max_pip, list(map(self.send, inputs)))
        return [scores.new_zeros(len(values), actions).index_put_((row, action), scores), values]

    def _evaluate(self, play: _Play, known: Known) -> tuple[Floats, Floats]:
        inputs, (rows, actions) = self.inputs(known), known.masks.shape
        # One thread at a time queues its work, and then waits for the answer outside the lock.
        with self._turn:
            outputs = play(known.max_pip, actions, inputs)
            logits, values = (each.to("cpu", non_blocking=True) for each in outputs)
            done = self._config.on_gpu and torch.cuda.current_stream(self._device).record_event()
        if done:
            done.synchronize()
        return logits.numpy()[:rows], values.numpy()[:rows]


class _CudaGraphs:
    """`play` as CUDA graphs. Queueing its hundred small operations takes longer than they run.

    A graph's sizes are fixed, so inputs are padded with their last row, to one of a few lengths.
    The outputs last until the next call.
    """

    def __init__(self, play: _Play, device: torch.device) -> None:
        self._play, self._device = play, device
        self._memory = torch.cuda.graph_pool_handle()
        self._recorded = functools.lru_cache(_MOST_GRAPHS)(self._record)

    def __call__(self, max_pip: int, actions: int, inputs: list[Tensor]) -> list[Tensor]:
        shapes = ((_rounded_up(len(each)), each.shape[1]) for each in inputs)
        graph, buffers, outputs = self._recorded(max_pip, actions, *shapes)
        for buffer, given in zip(buffers, inputs, strict=True):
            buffer[: len(given)].copy_(given, non_blocking=True)
            if len(given) < len(buffer):
                buffer[len(given) :] = buffer[len(given) - 1]
        graph.replay()
        return outputs

    def _record(
        self, max_pip: int, actions: int, *shapes: tuple[int, int]
    ) -> tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]:
        with torch.cuda.device(self._device):  # a new thread's is the first
            graph = torch.cuda.CUDAGraph()
            buffers = [torch.zeros(shape, device=self._device) for shape in shapes]
            self._play(max_pip, actions, buffers)  # libraries cannot start up while it records
            with torch.cuda.graph(graph, self._memory, capture_error_mode="thread_local"):
                return graph, buffers, self._play(max_pip, actions, buffers)


def make_model(config: TrainingConfig, device: torch.device) -> Model:
    """The config's network, with the first weights that its seed gives."""
    return _Theirs(config, device) if config.network else _Ours(config, device)


class _Ours(Model):
    module: SymmetricNetwork

    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        super().__init__(config, device)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            self.module = SymmetricNetwork(config.width, config.layers, config.version_read)
        self.module.to(device)
        self._graphs = _CudaGraphs(self._play, device) if config.on_gpu else None

    def inputs(self, known: Known) -> list[Tensor]:
        """A row for each position and one for each legal move: far less than observations."""
        version = self.module.architecture.observation_version
        size = observer_of(version, known.max_pip, 0).size
        positions, moves = (
            torch.empty(shape, pin_memory=self._config.on_gpu)
            for shape in (
                (len(known.tables), size),
                (int(np.count_nonzero(known.masks)), MOVE_SIZE),
            )
        )
        read = read_tables_v1 if version == 1 else read_tables_v2
        read(known.tables, known.hands, positions.numpy(), moves.numpy())
        return [positions, moves]

    def score(self, max_pip: int, inputs: list[Tensor]) -> Scores:
        positions, moves = inputs
        row, action = moves[:, POSITION].long(), moves[:, ACTION].long()
        return Scores(row, action, *self.module.score_moves(positions, moves, max_pip + 1))

    def policy(self) -> Policy:
        """On a processor the compiled network is quicker than torch."""
        if self._graphs:
            return functools.partial(self._evaluate, self._graphs)
        return functools.partial(self.player().evaluate_known, Rules())  # any rules will do

    def player(self, tensors: Mapping[str, Tensor] | None = None) -> BotFile:
        config, tensors = self._config, tensors or tensors_of(self.module)
        weights = {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
        return BotFile(self.module.architecture, weights, config.fixed_rules, config.objectives)

    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        bot = dataclasses.replace(self.player(), training=training)
        _check_size(sum(weight.nbytes for weight in bot.weights.values()))
        for path in paths:
            bot.write(path)


class _Theirs(Model):
    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self._spec = spec_of(config)
        self._observer = config.observer(self._spec.rules)
        self._examples = inputs_of(sample_views(self._spec.rules, 64), self._observer.shown)
        self._network = self._build()
        self.predicts_hidden = self._network.run(*self._examples).hidden_logits is not None
        if self.predicts_hidden and len({each.players for each in config.fixed_rules}) > 1:
            raise InvalidConfig(
                "hidden_logits have a plane for each player, so all the games need the same "
                "number of players"
            )
        self.module = self._network.module.to(device).train()

    def inputs(self, known: Known) -> list[Tensor]:
        """The observations and the masks, and the row and the action of every legal move."""
        legal = np.divmod(np.flatnonzero(known.masks.view(np.bool_)), known.masks.shape[1])
        arrays: list[NDArray[Any]] = [known.observations(self._observer), known.masks, *legal]
        return list(map(self.pinned, arrays))

    def score(self, max_pip: int, inputs: list[Tensor]) -> Scores:
        seen, masks, row, action = inputs
        logits, values, hidden_logits, _ = self._network.forward(seen, masks)
        return Scores(row, action, logits[row, action], values, hidden_logits)

    def policy(self) -> Policy:
        return functools.partial(self._evaluate, self._play)

    def player(self, tensors: Mapping[str, Tensor] | None = None) -> Network:
        if tensors is None:
            return self._network
        copy = _loaded(self._build(), tensors)
        copy.module.eval()  # for good, so that threads can share it
        return copy

    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        network = _loaded(self._for_export, tensors_of(self.module))
        games = (as_rules(game.rules) for game in self._config.games)
        exported = seal(network.to_onnx(*self._examples), network, *games)
        data = exported.model.SerializeToString()
        _check_size(len(data))
        for path in paths:
            write_atomically(path, data)

    @functools.cached_property
    def _for_export(self) -> TorchNetwork:
        network = self._build()
        network.module.cpu()  # so that the export is checked against the arithmetic that runs it
        return network

    def _build(self) -> TorchNetwork:
        config, spec = self._config, self._spec
        name = name_of_network(config.network)
        with torch.random.fork_rng(devices=[]):
            try:
                make = import_named(name) if isinstance(config.network, str) else config.network
                torch.manual_seed(config.seed)
                module = make(spec)
            except FAULTS as error:
                raise InvalidConfig(f"cannot make a network from {name}: {blame(error)}") from error
            if not isinstance(module, nn.Module):
                raise InvalidConfig(
                    f"{name} gave {short_repr(module)}, which is not a torch.nn.Module"
                )
            network = TorchNetwork(module, spec.rules, self._observer, config.objectives)
            if network.initial_state is not None:
                raise InvalidConfig(
                    f"{name} has a memory, and this trainer learns from single decisions out of "
                    "order: train it in a loop of your own, such as training/train_recurrent.py"
                )
            network.evaluate(*self._examples)  # which also sizes any lazy layers
        if {each.dtype for each in module.parameters() if each.requires_grad} != {torch.float32}:
            raise InvalidConfig(f"{name} must have parameters to train, and all of them float32")
        return network


def spec_of(config: TrainingConfig) -> NetworkSpec:
    """The spec of the first game. A user's network has one size, so the others must share it."""
    if not all(game.played for game in config.games):
        raise InvalidConfig(
            "a network of your own has one size, and random mixes have many: name the games"
        )
    games = [as_rules(game.rules) for game in config.games]
    first, *others = (NetworkSpec.of(rules, **config.observer(rules).arguments) for rules in games)
    for other in others:
        sizes = [(spec.observation_size, spec.actions) for spec in (first, other)]
        if sizes[0] != sizes[1]:
            raise InvalidConfig(
                f"a network of your own has one size, but these games have inputs and actions "
                f"{sizes[0]} and {sizes[1]}: train on games with one max_pip and layout"
                + ", and one number of players"
                * bool(config.features)
            )
    return first


def _rounded_up(count: int) -> int:
    """There are four lengths between one power of two and the next."""
    step = 1 << max(count.bit_length() - 3, 0)
    return -(-count // step) * step


def _check_size(size: int) -> None:
    """Refuse a network whose bot could be written, but never read."""
    if size > _MAX_WEIGHT_BYTES:
        raise InvalidConfig(
            f"the network takes {size / 2**20:,.0f} MB, and a bot may take "
            f"{_MAX_WEIGHT_BYTES // 2**20}: make it smaller"
        )


def _loaded(network: TorchNetwork, tensors: Mapping[str, Tensor]) -> TorchNetwork:
    for name, tensor in tensors_of(network.module).items():
        tensor.copy_(tensors[name])
    return network


def sized_to_start(config: TrainingConfig) -> TrainingConfig:
    """`config` with the size of the symmetric bot that it starts from, if it does."""
    if config.network or not config.start_from:
        return config
    shape = _symmetric_bot(config).architecture
    version = max(shape.observation_version, config.version_read)
    return config.replace(**vars(shape) | {"observation_version": version})


def first_weights(config: TrainingConfig, module: nn.Module) -> None:
    """Give `module` the weights of a symmetric bot, or of an earlier run of a user's network."""
    if isinstance(module, SymmetricNetwork) and not config.network:
        module.load_weights(_symmetric_bot(config).weights)
        return
    with located("start_from", InvalidConfig):
        earlier = RunFolder(config.start_from)
        if not earlier.checkpoint.is_file():
            raise InvalidConfig(
                f"{config.start_from} has no checkpoint: with a network of your own, name the "
                "folder of an earlier run of it, or load its weights in its __init__"
            )
        checkpoint = earlier.read()
        if checkpoint.config.features_read != config.features_read:
            raise InvalidConfig(f"{config.start_from} read other features: give this run the same")
        checkpoint.fill({f"weights.{name}": each for name, each in tensors_of(module).items()})


def _symmetric_bot(config: TrainingConfig) -> BotFile:
    with located("start_from", InvalidConfig):
        router = router_of(load_bot(config.start_from))
        if not router or not isinstance(router.general.architecture, Symmetric):
            raise InvalidConfig(f"{config.start_from} is not a symmetric network")
        return router.network_for(game.played for game in config.games)
