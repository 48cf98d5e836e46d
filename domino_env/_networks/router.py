"""`SpecialistRouter`: general networks, with specialists that take over on their own games."""

import dataclasses
import functools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from domino_env._networks.files import BotFile
from domino_env._networks.symmetric import Floats, grow, version_of
from domino_env._observations import rules_columns, rules_shown
from domino_env.rules import FIELDS, Rules


@dataclass(frozen=True, eq=False)
class SpecialistRouter:
    """Rules go to the specialist that trained on the nearest, if only `house_rules` differ.

    The others go to `general`, or else to the first of `fallbacks` that trained on their layout.
    """

    general: BotFile
    specialists: tuple[BotFile, ...] = ()
    fallbacks: tuple[BotFile, ...] = ()
    house_rules: frozenset[str] = frozenset()
    _by_game: dict[tuple[int, bytes], BotFile] = field(default_factory=dict, init=False, repr=False)

    @property
    def objectives(self) -> tuple[str, ...]:
        """What the value predicts."""
        return self.general.objectives

    @property
    def observation_version(self) -> int | None:
        """The version that it reads. With fallbacks it reads either, so that is up to the rules."""
        return None if self.fallbacks else self.general.observation_version

    def misfit(self, rules: Rules) -> str | None:
        """Why the router cannot play `rules`, if it cannot."""
        return self.general.misfit(rules) and self._general_for(rules).misfit(rules)

    def network_for(self, games: Iterable[Rules | None]) -> BotFile:
        """The network that plays all of `games`, or else the general one."""
        chosen = {self._player_for(rules) if rules else self.general for rules in games}
        return chosen.pop() if len(chosen) == 1 else self.general

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """The logit of every action and the value, for each row, from the network for its game."""
        seen, legal = np.asarray(observations, np.float32), np.asarray(masks)
        in_rows = seen.ndim == legal.ndim == 2 and 0 < len(seen) == len(legal)
        version = in_rows and version_of(seen.shape[1], legal.shape[1])
        if not version or self.observation_version not in (None, version):
            return self.general.evaluate(seen, legal)  # which says what is wrong
        games = seen.take(rules_columns(version), 1)
        if len(games) == 1 or (games == games[0]).all():
            return self._player_of(version, games[0]).evaluate(seen, legal)
        players = [self._player_of(version, game) for game in games]
        logits, values = np.empty(legal.shape, np.float32), np.empty(len(seen), np.float32)
        for network in set(players):
            rows = [player is network for player in players]
            logits[rows], values[rows] = network.evaluate(seen[rows], legal[rows])
        return logits, values

    def _player_of(self, version: int, game: Floats) -> BotFile:
        """`choose_batch` is given no rules, so they are read from the observation."""
        key = version, game.tobytes()
        if (network := self._by_game.get(key)) is None:
            if len(self._by_game) > 4096:  # random mixes never end
                self._by_game.clear()
            network = self.network_for([rules_shown(version, game)])
            network = network if network.observation_version == version else _grown(network)
            self._by_game[key] = network
        return network

    def _player_for(self, rules: Rules) -> BotFile:
        general = self._general_for(rules)
        nearest, fewest = general, len(FIELDS)
        for specialist in self.specialists:
            # Rules that version 1 shows stay with version 1, which their exports must read.
            if specialist.observation_version <= general.observation_version:
                for trained in specialist.rules:
                    changes = {f for f in FIELDS if getattr(rules, f) != getattr(trained, f)}
                    if changes <= self.house_rules and len(changes) < fewest:
                        nearest, fewest = specialist, len(changes)
        return _grown(nearest) if nearest is not general and nearest.misfit(rules) else nearest

    def _general_for(self, rules: Rules) -> BotFile:
        for network in self.fallbacks if self.general.misfit(rules) else ():
            if any(trained.layout == rules.layout for trained in network.rules):
                return network
        return self.general


@functools.lru_cache(maxsize=64)
def _grown(network: BotFile) -> BotFile:
    """A symmetric network of version 1, playing just the same from version 2."""
    architecture = dataclasses.replace(network.architecture, observation_version=2)
    return dataclasses.replace(network, architecture=architecture, weights=grow(network.weights))


def router_of(bot: object) -> SpecialistRouter | None:
    """The networks of a bot that has bot files behind it."""
    network = getattr(bot, "network", None)
    if isinstance(network, BotFile):
        return SpecialistRouter(network)
    return network if isinstance(network, SpecialistRouter) else None
