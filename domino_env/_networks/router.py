"""`SpecialistRouter`: a general network, with specialists that take over on their own games."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.observation import v1 as at
from domino_env._networks.files import BotFile
from domino_env._networks.symmetric import Floats
from domino_env.game import Game
from domino_env.rules import Rules

# The part of an observation that says which game it is, so a row needs no rules beside it.
GAME_COLUMNS = np.r_[at.SEATED : at.SEATED + at.SEATS, at.IS_MATCH : at.VALUES]


def signature(rules: Rules) -> Floats:
    """What `GAME_COLUMNS` hold under `rules`."""
    return Game(rules, seed=0).view(0).observation()[GAME_COLUMNS]


@dataclass(frozen=True, eq=False)
class SpecialistRouter:
    """Rules go to the first specialist that trained on exactly those, or else to `general`."""

    general: BotFile
    specialists: tuple[BotFile, ...] = ()

    @property
    def objectives(self) -> tuple[str, ...]:
        """What the value predicts."""
        return self.general.objectives

    @property
    def observation_version(self) -> int:
        """The version of the observation that its networks read."""
        return self.general.observation_version

    def misfit(self, rules: Rules) -> str | None:
        """Why the router cannot play `rules`, if it cannot."""
        return self.general.misfit(rules)

    def network_for(self, games: Iterable[Rules | None]) -> BotFile:
        """The specialist that plays all of `games`, or else the general network."""
        chosen = {self._player_for(rules) for rules in games}
        return chosen.pop() if len(chosen) == 1 else self.general

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """The logit of every action and the value, for each row, from the network for its game."""
        seen, legal = np.asarray(observations, np.float32), np.asarray(masks)
        if seen.ndim != 2 or seen.shape[1] < at.VALUES or not 0 < len(seen) == len(legal):
            return self.general.evaluate(seen, legal)  # which says what is wrong
        games = seen[:, GAME_COLUMNS]
        if len(games) == 1 or (games == games[0]).all():
            return self._player_of(games[0]).evaluate(seen, legal)
        players = [self._player_of(game) for game in games]
        logits, values = np.empty(legal.shape, np.float32), np.empty(len(seen), np.float32)
        for network in set(players):
            rows = [player is network for player in players]
            logits[rows], values[rows] = network.evaluate(seen[rows], legal[rows])
        return logits, values

    def _player_for(self, rules: Rules | None) -> BotFile:
        return (
            self._player_of(signature(rules)) if rules and not at.unshown(rules) else self.general
        )

    def _player_of(self, game: Floats) -> BotFile:
        return self._by_game.get(game.tobytes(), self.general)

    @cached_property
    def _by_game(self) -> dict[bytes, BotFile]:
        return {
            signature(rules).tobytes(): specialist
            for specialist in reversed(self.specialists)
            for rules in specialist.rules
        }


def router_of(bot: object) -> SpecialistRouter | None:
    """The networks of a bot that has bot files behind it."""
    network = getattr(bot, "network", None)
    if isinstance(network, BotFile):
        return SpecialistRouter(network)
    return network if isinstance(network, SpecialistRouter) else None
