"""The bots of a WebAssembly export, and their places in its memory."""

from typing import NamedTuple

import numpy as np

from domino_env._kernels.network.forward import INPUTS, new_space
from domino_env._kernels.search import analysis
from domino_env._kernels.search.adviser import LANES, Adviser
from domino_env._kernels.search.workspace import new_workspace
from domino_env._networks.files import BotFile
from domino_env._networks.flat import Flat
from domino_env._networks.router import SpecialistRouter, router_of
from domino_env._options.table import MAX_PIP, MAX_PLAYERS
from domino_env.bots.base import Bot, name_of
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.master import MasterBot
from domino_env.bots.network import NetworkBot
from domino_env.bots.search import SearchBot
from domino_env.bots.shipped import load_expert
from domino_env.bots.simple import STRATEGIES, CompiledBot
from domino_env.errors import InvalidBot
from domino_env.export import memory
from domino_env.export.memory import FlatNetwork, Head, Memory, Segment
from domino_env.export.source import read_source
from domino_env.rules import Rules

TRAINED = "trained"  # a user's bot is named by its path, which an export should not give away


class Player(NamedTuple):
    """A bot as `runtime.players.weigh` takes it, less the network for the game."""

    kind: int
    setting: int
    workspace: Segment
    temperature: float | None = None  # only a network has one

    @property
    def uses_network(self) -> bool:
        return self.kind not in (memory.STRATEGY, memory.SEARCH)


class Lineup:
    """The exported bot, and the built-in ones that need no other network than it has.

    With `rules`, its `router` has only the one network that plays those.
    """

    def __init__(self, spec: BotSpec, rules: Rules | None) -> None:
        bot, expert = load_bot(spec), load_expert(0)
        self.memory = Memory()
        self._workspaces: dict[int, Segment] = {}
        self._adviser: Adviser | None = None
        self.has_expert = type(bot) is MasterBot or router_of(bot) is expert.network
        self.router: SpecialistRouter | None = None
        if type(bot) in (NetworkBot, MasterBot):
            self.router = read_source(expert if self.has_expert else bot, rules)[1]
        elif type(bot) not in (CompiledBot, SearchBot):
            raise InvalidBot(
                f"{name_of(bot)} is Python code, which cannot be exported: export a built-in or a "
                "trained bot, or use the bot or serve command"
            )
        is_built_in = not self.router or self.has_expert or name_of(bot) == "expert-v1"
        self.name = name_of(bot) if is_built_in else TRAINED
        others = [*STRATEGIES, "search", *("expert", "master") * self.has_expert]
        bots = {name: load_bot(name) for name in others} | {self.name: bot}
        self.players = {name: self._player(each) for name, each in bots.items()}

    def twin(self, seed: int) -> Bot:
        """The exported bot in Python, as a call with `seed` finds it, but with no temperature."""
        kind, setting, *_ = self.players[self.name]
        if kind == memory.STRATEGY:
            return CompiledBot(self.name, seed)
        if kind in (memory.SEARCH, memory.MASTER):
            return load_bot(self.name, seed, rollouts=setting)
        assert self.router
        return NetworkBot(self.router, self.name, takes_wins=bool(setting))

    def raw_network(self) -> Player:
        """The bot whose logits are the network's own."""
        is_flat = self.router and isinstance(self.router.general.architecture, Flat)
        return Player(memory.FLAT if is_flat else memory.SYMMETRIC, 0, self._workspace(1))

    def analysis_workspace(self) -> Segment | None:
        """The room that `analyse` needs, if the export has the network that it uses."""
        return self._workspace(analysis.ROLLOUTS) if self.has_expert else None

    def place(self, network: BotFile) -> Segment:
        """Lay a network out in memory."""
        shape, version = network.architecture, network.observation_version
        if isinstance(shape, Flat):
            policy = _head(network, "policy", (*shape.policy, shape.actions))
            value = _head(network, "value", (*shape.value, 1))
            space = np.zeros((2, max(*policy.widths, *value.widths)), np.float32)
            flat = FlatNetwork(version, shape.activation == "tanh", policy, value, space)
            return self.memory.lay_out(flat, *policy, *value)
        layers = shape.pack(network.weights)
        self._adviser = self._adviser or memory.largest_adviser(layers, version)
        space = new_space(layers, MAX_PIP + 1, LANES)  # the networks share the rest of the room
        adviser = self._adviser._replace(layers=layers, at=INPUTS[version], space=space)
        return self.memory.lay_out(adviser, *layers)

    def _player(self, bot: Bot) -> Player:
        if isinstance(bot, CompiledBot):
            return Player(memory.STRATEGY, bot.engine_strategy, self._workspace(1))
        if isinstance(bot, SearchBot):
            kind = memory.MASTER if isinstance(bot, MasterBot) else memory.SEARCH
            return Player(kind, bot.rollouts, self._workspace(bot.rollouts))
        assert isinstance(bot, NetworkBot)
        return self.raw_network()._replace(setting=int(bot.takes_wins), temperature=bot.temperature)

    def _workspace(self, rollouts: int) -> Segment:
        if rollouts not in self._workspaces:
            self._workspaces[rollouts] = self.memory.lay_out(new_workspace(MAX_PLAYERS, rollouts))
        return self._workspaces[rollouts]


def _head(network: BotFile, name: str, widths: tuple[int, ...]) -> Head:
    parts = [
        network.weights[f"{name}.{layer}.{part}"].T.ravel()
        for layer in range(len(widths))
        for part in ("weight", "bias")
    ]
    return Head(np.array(widths, np.int32), np.concatenate(parts))
