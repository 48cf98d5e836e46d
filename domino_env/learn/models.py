"""The network that a run trains: ours, or a user's own."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from domino_env._util.files import write_atomically
from domino_env._util.validation import located, short_repr
from domino_env.bots.loading import import_named, load_bot
from domino_env.bots.network import Network
from domino_env.bots.protocol import FAULTS
from domino_env.errors import InvalidConfig
from domino_env.export.checking import sample_views
from domino_env.export.modules import TorchNetwork, blame, tensors_of
from domino_env.export.onnx import seal
from domino_env.export.vectors import observed
from domino_env.features.observers import Features, Observer, observer_for, observer_of
from domino_env.learn.config import TrainingConfig, name_of_network
from domino_env.learn.runs import RunFolder
from domino_env.learn.symmetric import SymmetricNetwork
from domino_env.networks.facts import ACTION, MOVE_SIZE, POSITION, read_tables_v1, read_tables_v2
from domino_env.networks.files import MAX_BYTES, BotFile
from domino_env.networks.known import Known
from domino_env.networks.router import router_of
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.rules import Rules, RulesLike, as_rules

_MAX_WEIGHT_BYTES = MAX_BYTES - 2**20  # the rest is for the metadata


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


class Model(Protocol):
    """A torch module, with all that a run must know about its kind."""

    @property
    def module(self) -> nn.Module: ...

    @property
    def predicts_hidden(self) -> bool: ...

    def score(self, known: Known) -> Scores:
        """The network's outputs, with gradients."""

    def player(self) -> Network:
        """The network as it stands, to play with until it next learns."""

    def past(self, tensors: Mapping[str, Tensor]) -> Network:
        """The network as it was with `tensors`, to play with until this is next called."""

    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        """Save a bot that plays without torch, and without any code of the user's."""

    def check_writable(self) -> None:
        """Fail now, and not after training, if `write` would."""


def make_model(config: TrainingConfig, device: torch.device) -> Model:
    """The config's network, with the first weights that its seed gives."""
    return _Theirs(config, device) if config.network else _Ours(config, device)


class _Ours:
    predicts_hidden = False

    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        self._config, self._device = config, device
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            self.module = SymmetricNetwork(config.width, config.layers, config.version_read)
        self.module.to(device)

    def score(self, known: Known) -> Scores:
        version = self._config.version_read
        size = observer_of(version, known.max_pip, 0).size
        positions = np.empty((len(known.tables), size), np.float32)
        moves = np.empty((np.count_nonzero(known.masks), MOVE_SIZE), np.float32)
        read = read_tables_v1 if version == 1 else read_tables_v2
        read(known.tables, known.hands, positions, moves)
        seen, facts = (torch.from_numpy(each).to(self._device) for each in (positions, moves))
        row, action = facts[:, POSITION].long(), facts[:, ACTION].long()
        return Scores(row, action, *self.module.score_moves(seen, facts, known.max_pip + 1))

    def player(self) -> Network:
        if self._device.type == "cpu":  # where the compiled network is quicker than torch
            return self._file(self.module.weights())
        return _OnDevice(self.module, Rules(), self._config.version_read)

    def past(self, tensors: Mapping[str, Tensor]) -> Network:
        return self._file({name: tensor.numpy() for name, tensor in tensors.items()})

    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        bot = dataclasses.replace(self._file(self.module.weights()), training=training)
        for path in paths:
            bot.write(path)

    def check_writable(self) -> None:
        _check_size(sum(weight.nbytes for weight in self.module.weights().values()))

    def _file(self, weights: Any) -> BotFile:
        config = self._config
        return BotFile(self.module.architecture, weights, config.fixed_rules, config.objectives)


class _OnDevice(TorchNetwork):
    def misfit(self, rules: Rules) -> None:
        """Ours plays every game."""


class _Theirs:
    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        self._config, self._spec = config, spec_of(config)
        rules = self._spec.rules
        self._observer = observer_for(rules, *_shown(config))
        self._examples = observed(sample_views(rules, 64), self._observer)
        self._device, self._network = device, self._build()
        self.predicts_hidden = self._network.run(*self._examples).hidden_logits is not None
        if self.predicts_hidden and len({each.players for each in config.fixed_rules}) > 1:
            raise InvalidConfig(
                "hidden_logits have a plane for each player, so all the games need the same "
                "number of players"
            )
        self.module = self._network.module.to(device).train()

    def score(self, known: Known) -> Scores:
        seen, masks, row, action = _sent(known, self._observer, self._device)
        logits, values, hidden_logits = self._network.forward(seen, masks)
        return Scores(row, action, logits[row, action], values, hidden_logits)

    def player(self) -> Network:
        return self._network

    def past(self, tensors: Mapping[str, Tensor]) -> Network:
        return _loaded(self._for_past, tensors)

    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        network = _loaded(self._for_export, tensors_of(self.module))
        games = (as_rules(game.rules) for game in self._config.games)
        exported = seal(network.to_onnx(*self._examples), network, *games)
        data = exported.model.SerializeToString()
        _check_size(len(data))
        for path in paths:
            write_atomically(path, data)

    def check_writable(self) -> None:
        self.write([], {})

    @functools.cached_property
    def _for_past(self) -> TorchNetwork:
        return self._build()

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
            version, features = _shown(config)
            network = TorchNetwork(module, spec.rules, version, config.objectives, features)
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
    version, features = _shown(config)
    first, *others = (NetworkSpec.of(g.rules, version, features=features) for g in config.games)
    for other in others:
        sizes = [(spec.observation_size, spec.actions) for spec in (first, other)]
        if sizes[0] != sizes[1]:
            raise InvalidConfig(
                f"a network of your own has one size, but these games have inputs and actions "
                f"{sizes[0]} and {sizes[1]}: train on games with one max_pip and layout"
                + ", and one number of players"
                * bool(features)
            )
    return first


def _shown(config: TrainingConfig) -> tuple[int | None, Features | None]:
    """The version and the features that the network reads, of which one is `None`."""
    return config.version_read or None, config.features_read or None


def _sent(known: Known, observer: Observer, device: torch.device) -> list[Tensor]:
    """The observations and the masks, and the row and the action of every legal move."""
    legal = np.divmod(np.flatnonzero(known.masks.view(np.bool_)), known.masks.shape[1])
    arrays = known.observations(observer), known.masks, *legal
    return [torch.from_numpy(each).to(device, non_blocking=True) for each in arrays]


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
