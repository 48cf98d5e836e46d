"""`Lobby`: the live games, each behind a key that only its player knows."""

import secrets
import time
from collections.abc import Callable, Sequence

from fastapi import HTTPException

from domino_env.play.session import Session
from domino_env.rules.rules import Rules

IDLE_SECONDS = 30 * 60


class Lobby:
    """At most `size` games. When it is full, the longest idle makes way if it is stale."""

    def __init__(
        self, size: int, seed: int | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._size, self._seed, self._clock = size, seed, clock
        self._games: dict[str, tuple[Session, float]] = {}  # the longest idle first

    def open(self, rules: Rules, players: Sequence[str | None]) -> str:
        """Start a game, and return its key."""
        session = Session(rules, players, self._seed)
        if len(self._games) >= self._size:
            idlest, (_, last_used) = next(iter(self._games.items()))
            if self._clock() - last_used < IDLE_SECONDS:
                raise HTTPException(503, f"all {self._size} tables are in use: try again later")
            self.close(idlest)
        key = secrets.token_urlsafe(16)
        self._games[key] = session, self._clock()
        if self._seed is not None:
            self._seed += 1
        return key

    def find(self, key: str) -> Session:
        """The game with this key, which now counts as just used."""
        if key not in self._games:
            raise HTTPException(404, "there is no such game here any more: start a new one")
        session, _ = self._games.pop(key)
        self._games[key] = session, self._clock()
        return session

    def close(self, key: str) -> None:
        """Forget a game, if it is still here."""
        self._games.pop(key, None)
