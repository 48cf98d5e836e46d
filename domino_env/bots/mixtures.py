"""Mixtures: several bots as one, of which each episode draws one."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._util.validation import real, short_repr
from domino_env.bots.protocol import Player, Turns
from domino_env.errors import InvalidBot
from domino_env.game.view import PlayerView
from domino_env.rules.rules import Rules

MAX_MEMBERS = 1000


class Mixture(Player):
    """For each episode, one of `members` plays all of the mixture's seats.

    `shares` are their chances, and `specs` what they were loaded from. None is itself a mixture.
    """

    def __init__(self, name: str, entries: Iterable[tuple[Any, Player, float]]) -> None:
        """Each entry is a spec, its bot and its share."""
        self.name = name
        self.specs: list[Any] = []
        self.members: list[Player] = []
        self.shares: list[float] = []
        for spec, bot, share in entries:
            if share:
                self.specs += specs_of(bot, spec)
                self.members += members_of(bot)
                self.shares += [share * inner for inner in shares_of(bot)]

    def check_fit(self, rules: Rules) -> None:
        for member in self.members:
            member.check_fit(rules)

    def turn_of(self, view: PlayerView) -> Turns:
        self.check_lone()

    def check_lone(self) -> NoReturn:
        raise InvalidBot(
            "a mixture draws a member for each episode, so it plays only where many games are "
            "played, as in compare, train or an environment: name one of its members here"
        )


def read_shares(weights: Iterable[tuple[object, object]]) -> list[float]:
    """Each bot's weight as a share of them all."""
    read = [real(weight, f"the weight of {short_repr(bot)}") for bot, weight in weights]
    if len(read) > MAX_MEMBERS:
        raise InvalidBot(f"a mixture has {len(read):,} bots, and the limit is {MAX_MEMBERS:,}")
    if not 0 < (total := sum(read)) < np.inf:
        raise InvalidBot("a mixture needs a bot with a weight above 0, and a finite sum of weights")
    return [weight / total for weight in read]


def members_of(*bots: Player) -> list[Player]:
    """The bots that really play: any mixture gives way to its members."""
    return [each for bot in bots for each in (bot.members if isinstance(bot, Mixture) else [bot])]


def shares_of(bot: Player) -> list[float]:
    """The chance of each of the bot's members."""
    return bot.shares if isinstance(bot, Mixture) else [1.0]


def specs_of(bot: Player, spec: Any) -> list[Any]:
    """What each member came from, for a bot that was loaded from `spec`."""
    return bot.specs if isinstance(bot, Mixture) else [spec]


class Roster:
    """Turns lineups of `bots`, some of which may be mixtures, into lineups of their `members`."""

    def __init__(self, bots: Sequence[Player]) -> None:
        self.members = members_of(*bots)
        self._edges = [np.cumsum(shares_of(bot))[:-1] for bot in bots]
        # By member: the index of the bot that it plays for.
        self.owners = np.repeat(np.arange(len(bots)), [len(shares_of(bot)) for bot in bots])

    def draw(self, lineups: ArrayLike, uniforms: NDArray[np.float64]) -> NDArray[np.int64]:
        """The member in each seat, by episode. A negative index is no bot's, and stays.

        `uniforms` run from 0 up to 1, with a row for each episode and a column for each bot.
        """
        chosen = np.zeros((len(uniforms), len(self._edges) + 1), np.int64)
        for bot, edges in enumerate(self._edges):
            first = self.owners.searchsorted(bot)
            chosen[:, bot] = first + edges.searchsorted(uniforms[:, bot], "right")
        seats = np.atleast_2d(lineups)
        return np.where(seats < 0, seats, np.take_along_axis(chosen, seats.clip(min=-1), 1))
