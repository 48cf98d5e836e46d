"""`Roster`: the bots named at start-up. A request can pick among them, and do no more."""

import functools
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import anyio
from fastapi import HTTPException

from domino_env._util.validation import one_of
from domino_env.bots.protocol import Bot, check_fit, is_stateless
from domino_env.errors import DominoError
from domino_env.game.view import PlayerView
from domino_env.rules.rules import Rules

MAX_WAITING = 64
_QUICK_SECONDS = 0.002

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
            raise HTTPException(503, problem, {"Retry-After": "1"})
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


class Roster:
    """Each bot has a queue of its own, so none need be thread-safe."""

    def __init__(self, bots: Mapping[str, Bot]) -> None:
        self.names = list(bots)
        self.bots = dict(bots)
        self._queues = {name: Queue(name, is_stateless(bot)) for name, bot in bots.items()}
        self._check_fit = functools.lru_cache(1024)(
            lambda name, rules: check_fit(self.bots[name], rules)
        )

    def pick(self, name: object, rules: Rules) -> str:
        """The name of a bot that plays `rules`. Without one, the first bot's."""
        try:
            picked = self.names[0] if name is None else one_of(name, self.names, "bot")
        except DominoError as error:
            raise HTTPException(
                404, f"{error}. Bots and their options are set at start-up"
            ) from None
        self._check_fit(picked, rules)
        return picked

    def plays(self, name: str, rules: Rules) -> bool:
        """Whether the bot of this name plays `rules`."""
        try:
            self._check_fit(name, rules)
        except DominoError:
            return False
        return True

    async def consult(
        self, name: str | None, view: PlayerView, question: Callable[[Bot, PlayerView], Thought]
    ) -> Thought:
        """Put `question` to a bot, unless too many are waiting for it already."""
        name = self.pick(name, view.rules)
        return await self._queues[name].run(lambda: question(self.bots[name], view))
