"""The network that a run trains: ours, or a user's own."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import torch
from torch import Tensor, nn

from domino_env._io.files import write_atomically
from domino_env._networks.files import BotFile
from domino_env._observations import observer_for
from domino_env._values import shown
from domino_env.bots.base import FAULTS
from domino_env.bots.loading import import_named
from domino_env.bots.network import Network
from domino_env.errors import InvalidConfig
from domino_env.export.checking import inputs_of, sample_views
from domino_env.export.modules import TorchNetwork, blame, tensors_of
from domino_env.export.onnx import seal
from domino_env.learn.config import TrainingConfig, name_of_network
from domino_env.learn.symmetric import SymmetricNetwork
from domino_env.rules import Rules, RulesLike, as_rules


@dataclass(frozen=True)
class NetworkSpec:
    """What a user's network is built from. `slices` says where each named feature lies."""

    observation_size: int
    actions: int
    slices: dict[str, slice]
    rules: Rules
    observation_version: int

    @classmethod
    def of(cls, rules: RulesLike = "draw", observation_version: int | None = None) -> Self:
        """The spec that a run on `rules` would give."""
        rules = as_rules(rules)
        observer = observer_for(rules, observation_version)
        slices = dict(observer.slices)
        return cls(observer.size, rules.action_count, slices, rules, observer.version)


class Model(Protocol):
    """A torch module, with all that a run must know about its kind."""

    @property
    def module(self) -> nn.Module: ...

    def score(
        self, observations: Tensor, masks: Tensor, row: Tensor, action: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For learning: the logit of each legal `action` in its `row`, and each row's value."""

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
    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        self._config, self._device = config, device
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            self.module = SymmetricNetwork(config.width, config.layers, config.version_read)
        self.module.to(device)

    def score(
        self, observations: Tensor, masks: Tensor, row: Tensor, action: Tensor
    ) -> tuple[Tensor, Tensor]:
        game, each = self.module.read(observations, masks.shape[1])
        scores = self.module.score(observations, game, each, row, action)
        return scores, self.module.value(game)[:, 0]

    def player(self) -> Network:
        if self._device.type == "cpu":  # where the compiled network is quicker than torch
            return self._file(self.module.weights())
        return _OnDevice(self.module, Rules(), self._config.version_read, self._config.objectives)

    def past(self, tensors: Mapping[str, Tensor]) -> Network:
        return self._file({name: tensor.numpy() for name, tensor in tensors.items()})

    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        bot = dataclasses.replace(self._file(self.module.weights()), training=training)
        for path in paths:
            bot.write(path)

    def check_writable(self) -> None:
        pass

    def _file(self, weights: Any) -> BotFile:
        config = self._config
        return BotFile(self.module.architecture, weights, config.fixed_rules, config.objectives)


class _OnDevice(TorchNetwork):
    def misfit(self, rules: Rules) -> None:
        """Ours plays every game."""


class _Theirs:
    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        self._config, self._spec = config, spec_of(config)
        self._examples = inputs_of(sample_views(self._spec.rules, 64), config.version_read)
        self._network = self._build()
        self.module = self._network.module.to(device).train()

    def score(
        self, observations: Tensor, masks: Tensor, row: Tensor, action: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits, values = self._network.forward(observations, masks)
        return logits[row, action], values

    def player(self) -> Network:
        return self._network

    def past(self, tensors: Mapping[str, Tensor]) -> Network:
        return _loaded(self._for_past, tensors)

    def write(self, paths: list[Path], training: dict[str, Any]) -> None:
        network = _loaded(self._for_export, tensors_of(self.module))
        exported = seal(network.to_onnx(*self._examples), network, self._spec.rules)
        for path in paths:
            write_atomically(path, exported.model.SerializeToString())

    def check_writable(self) -> None:
        self.write([], {})

    @functools.cached_property
    def _for_past(self) -> TorchNetwork:
        return self._build()

    @functools.cached_property
    def _for_export(self) -> TorchNetwork:
        return self._build()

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
                raise InvalidConfig(f"{name} gave {shown(module)}, which is not a torch.nn.Module")
            network = TorchNetwork(module, spec.rules, spec.observation_version, config.objectives)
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
    first, *others = (NetworkSpec.of(game.rules, config.version_read) for game in config.games)
    for other in others:
        sizes = [(spec.observation_size, spec.actions) for spec in (first, other)]
        if sizes[0] != sizes[1]:
            raise InvalidConfig(
                f"a network of your own has one size, but these games have inputs and actions "
                f"{sizes[0]} and {sizes[1]}: train on games with one max_pip and layout"
            )
    return first


def _loaded(network: TorchNetwork, tensors: Mapping[str, Tensor]) -> TorchNetwork:
    for name, tensor in tensors_of(network.module).items():
        tensor.copy_(tensors[name])
    return network
