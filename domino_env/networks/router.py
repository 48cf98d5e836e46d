"""`Router`: several networks as one, with a table that says which plays which rules.

`checkpoints/expert.toml` is such a table, and explains the form.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from domino_env._util.parsing import read_data
from domino_env._util.validation import check_format, fields_of, located
from domino_env.errors import InvalidBot
from domino_env.features.observers import Floats, Observer, read_version
from domino_env.networks.files import BotFile
from domino_env.networks.network import Known, Masks, Network, Outputs
from domino_env.networks.symmetric import grow
from domino_env.rules.rules import FIELDS, Rules

FORMAT = 1
_REMEMBERED = 4096  # games: random mixes never end


class Route(NamedTuple):
    """A row of the table: a network, and the rules that it takes. With no limit it takes all."""

    network: BotFile
    games: tuple[Rules, ...] = ()
    layout: str | None = None
    version: int | None = None
    file: str = ""

    def distance(self, rules: Rules, house_rules: frozenset[str]) -> float:
        """The fewest house rules from one of its games to `rules`. Infinity declines them."""
        if self.layout not in (None, rules.layout):
            return math.inf
        if self.version not in (None, read_version(rules)):
            return math.inf
        if not self.games:
            return len(FIELDS)
        changes = ({f for f in FIELDS if getattr(rules, f) != getattr(g, f)} for g in self.games)
        return min((len(each) for each in changes if each <= house_rules), default=math.inf)


class Router(Network):
    """Gives each game to the nearest of its `routes`, or to the first of several as near."""

    def __init__(self, routes: Iterable[Route], house_rules: Iterable[str] = ()) -> None:
        self.routes, self.house_rules = tuple(routes), frozenset(house_rules)
        # The network that stands for them all, as where a run on several games starts from it.
        self.general = min(self.routes, key=lambda route: bool(route.games or route.layout)).network
        self.objectives = self.general.objectives
        versions = {route.network.shown for route in self.routes}
        self.shown = versions.pop() if len(versions) == 1 else 0  # 0 leaves it to the rules
        self._players: dict[Rules, tuple[BotFile, str | None]] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        """Open a table, and the bot files beside it that it names."""
        table = read_data(path, InvalidBot)
        with located(path, InvalidBot):
            check_format(table["format"], FORMAT)
            routes = [_read_route(row, path.parent) for row in table["networks"]]
        return cls(routes, table["house_rules"])

    def route_for(self, rules: Rules) -> Route | None:
        """The row that takes `rules`, if any does."""
        distances = [route.distance(rules, self.house_rules) for route in self.routes]
        return self.routes[distances.index(min(distances))] if min(distances) < math.inf else None

    def player_of(self, rules: Rules) -> BotFile:
        return self._look_up(rules)[0]

    def network_for(self, games: Iterable[Rules | None]) -> BotFile:
        """The network that plays all of `games`, or else the general one."""
        chosen = {self.player_of(rules) if rules else self.general for rules in games}
        return chosen.pop() if len(chosen) == 1 else self.general

    def misfit(self, rules: Rules) -> str | None:
        return self._look_up(rules)[1]

    def observer(self, rules: Rules) -> Observer:
        return self.player_of(rules).observer(rules)

    def evaluate_known(self, rules: Rules, known: Known, *states: Floats) -> Outputs:
        return self.player_of(rules).evaluate_known(rules, known)

    def _look_up(self, rules: Rules) -> tuple[BotFile, str | None]:
        """The network for `rules` and any misfit. Both are asked for on every move."""
        if (found := self._players.get(rules)) is None:
            if len(self._players) > _REMEMBERED:
                self._players.clear()
            route = self.route_for(rules)
            network = route.network if route else self.general
            if route and route.games and network.misfit(rules):
                network = grown(network)  # a house rule that only version 2 shows
            found = self._players[rules] = network, network.misfit(rules)
        return found

    def _forward(self, observations: Floats, masks: Masks, *states: Floats) -> Outputs:
        raise InvalidBot(
            "it picks its network by the rules, so it needs more than observations: "
            "use choose(view), or BatchGame.bot_actions"
        )


@functools.lru_cache(maxsize=64)
def grown(network: BotFile) -> BotFile:
    """A symmetric network of version 1, playing just the same from version 2."""
    architecture = dataclasses.replace(network.architecture, observation_version=2)
    return dataclasses.replace(network, architecture=architecture, weights=grow(network.weights))


def router_of(bot: object) -> Router | None:
    """The networks of a bot that has bot files behind it."""
    network = getattr(bot, "network", None)
    if isinstance(network, BotFile):
        return Router([Route(network, version=1 if network.shown == 1 else None)])
    return network if isinstance(network, Router) else None


def _read_route(row: object, folder: Path) -> Route:
    fields = fields_of(row, ("file", "games", "layout", "version", "reads_score"), ("file",))
    network = BotFile.read(folder / fields["file"])
    if not fields.pop("reads_score", True):
        network = dataclasses.replace(network, objectives=("points",))
    games = tuple(rules for game in fields.pop("games", ()) for rules in _spelt_out(game))
    return Route(network, games, **fields)


def _spelt_out(game: dict[str, Any]) -> Iterator[Rules]:
    choices = (value if isinstance(value, list) else [value] for value in game.values())
    for values in itertools.product(*choices):
        yield Rules.from_dict(dict(zip(game, values, strict=True)))
