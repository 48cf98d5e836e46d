"""`ServedBots`: the bots named at start-up. A request can pick among them, and do no more."""

import functools
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import anyio

from domino_env._util.validation import one_of
from domino_env.bots.loading import load_bot
from domino_env.bots.protocol import Bot, BotFailure, Player
from domino_env.errors import DominoError, InvalidBot
from domino_env.game.game import Game
from domino_env.game.view import PlayerView
from domino_env.play.advice import answer
from domino_env.rules.rules import Rules

MAX_WAITING = 64
_QUICK_SECONDS = 0.002
# Compiled code differs by the table's size, the observation and the layout, but not by position.
_GAMES = (
    Rules.preset("block"),
    Rules.preset("all-fives"),
    Rules.preset("five-up"),
    Rules.preset("mexican-train"),
    Rules.preset("five-up", max_pip=9).replace(players=5),
    Rules.preset("mexican-train", 5),
)

Thought = TypeVar("Thought")


class Queue:
    """Work is done off the event loop, one piece at a time.

    Work that is `pure` neither waits nor minds company. It stays on the loop for as long as it
    proves quick, because a trip to a thread would cost more.
    """

    def __init__(self, name: str, pure: bool = False) -> None:
        self._name, self._turn, self._waiting = name, anyio.CapacityLimiter(1), 0
        self._pure, self._was_quick = pure, False

    async def run(self, work: Callable[[], Thought]) -> Thought:
        """Do `work` in its turn, unless too many are waiting already."""
        if self._was_quick:
            return self._timed(work)
        if self._waiting >= MAX_WAITING:
            problem = f"{MAX_WAITING} requests are waiting for {self._name}: try again in a moment"
            raise DominoError(problem, code="busy")
        self._waiting += 1
        try:
            return await anyio.to_thread.run_sync(self._timed, work, limiter=self._turn)
        finally:
            self._waiting -= 1

    def _timed(self, work: Callable[[], Thought]) -> Thought:
        began = time.thread_time()
        try:
            return work()
        finally:
            self._was_quick = self._pure and time.thread_time() - began < _QUICK_SECONDS


class ServedBots:
    """Each bot has a queue of its own, so none need be thread-safe."""

    def __init__(self, bots: Mapping[str, Bot]) -> None:
        self.names = list(bots)
        self.bots = {name: load_bot(bot) for name, bot in bots.items()}
        for bot in self.bots.values():
            bot.check_lone()
        self._queues = {name: Queue(name, bot.is_stateless) for name, bot in self.bots.items()}
        self._check_fit = functools.lru_cache(1024)(
            lambda name, rules: self.bots[name].check_fit(rules)
        )

    def plays(self, name: str, rules: Rules) -> bool:
        """Whether the bot of this name plays `rules`."""
        try:
            self._check_fit(name, rules)
        except DominoError:
            return False
        return True

    async def answer(self, name: object, view: PlayerView) -> dict[str, Any]:
        """The answer of the bot of this name, or without one, of the first bot."""
        try:
            picked = self.names[0] if name is None else one_of(name, self.names, "bot")
        except DominoError as error:
            problem = f"{error}. Bots and their options are set at start-up"
            raise DominoError(problem, code="no_such_bot") from None
        self._check_fit(picked, view.rules)
        return await self._queues[picked].run(lambda: answer(self.bots[picked], view))


def warm_up(bots: Iterable[Player]) -> None:
    """Compile all that the event loop will call, before it has any client to keep waiting.

    It does what requests do, in a round of each kind. Bots that play on threads move only once.
    """
    positions = [_play_a_round(rules) for rules in _GAMES]
    for bot in bots:
        for view in positions if bot.is_stateless else positions[:1]:
            with suppress(InvalidBot, BotFailure):  # it may be meant for other rules
                bot.choose(view)
                if bot.is_stateless:
                    answer(bot, view)


def _play_a_round(rules: Rules) -> PlayerView:
    """Read each position of a round, and return the one with the most moves to choose from."""
    game, views = Game(rules, seed=0), []
    while not game.results:
        views.append(PlayerView.from_dict(game.view(game.turn).to_dict()))
        game.play(views[-1].legal_moves()[0])
    PlayerView.from_dict(views[-1].snapshot())
    with suppress(DominoError):
        PlayerView.from_dict(views[0].to_dict() | {"moves": ["pass"]})
    return max(views, key=lambda view: len(view.legal_moves()))
