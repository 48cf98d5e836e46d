"""`SpecialistRouter`: general networks, with specialists that take over on their own games."""

import dataclasses
import functools
from collections.abc import Iterable
from dataclasses import dataclass, field

from domino_env.networks.files import BotFile
from domino_env.networks.symmetric import grow
from domino_env.rules.rules import FIELDS, Rules


@dataclass(frozen=True, eq=False)
class SpecialistRouter:
    """Rules go to the specialist that trained on the nearest, if only `house_rules` differ.

    The others go to `general`, or else to the first of `fallbacks` that trained on their layout.
    """

    general: BotFile
    specialists: tuple[BotFile, ...] = ()
    fallbacks: tuple[BotFile, ...] = ()
    house_rules: frozenset[str] = frozenset()
    _by_game: dict[Rules, BotFile] = field(default_factory=dict, init=False, repr=False)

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
        chosen = {self.player_of(rules) if rules else self.general for rules in games}
        return chosen.pop() if len(chosen) == 1 else self.general

    def player_of(self, rules: Rules) -> BotFile:
        """The network that plays `rules`."""
        if (network := self._by_game.get(rules)) is None:
            if len(self._by_game) > 4096:  # random mixes never end
                self._by_game.clear()
            network = self._by_game[rules] = self._player_for(rules)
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
        return grown(nearest) if nearest is not general and nearest.misfit(rules) else nearest

    def _general_for(self, rules: Rules) -> BotFile:
        for network in self.fallbacks if self.general.misfit(rules) else ():
            if any(trained.layout == rules.layout for trained in network.rules):
                return network
        return self.general


@functools.lru_cache(maxsize=64)
def grown(network: BotFile) -> BotFile:
    """A symmetric network of version 1, playing just the same from version 2."""
    architecture = dataclasses.replace(network.architecture, observation_version=2)
    return dataclasses.replace(network, architecture=architecture, weights=grow(network.weights))


def router_of(bot: object) -> SpecialistRouter | None:
    """The networks of a bot that has bot files behind it."""
    network = getattr(bot, "network", None)
    if isinstance(network, BotFile):
        return SpecialistRouter(network)
    return network if isinstance(network, SpecialistRouter) else None
