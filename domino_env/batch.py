"""`BatchGame`: many games stepped in one compiled call."""

import functools
import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.actions import move_of
from domino_env._engine.batch import first_refused, step_all
from domino_env._engine.moves import decode
from domino_env._engine.packing import new_matches
from domino_env._engine.rng import streams
from domino_env._engine.state import NOBODY, Match
from domino_env._observations import observer_for
from domino_env._refusals import refusal
from domino_env._values import located, one_of, whole
from domino_env.errors import IllegalMove
from domino_env.rules import Rules, RulesLike, as_rules

MAX_SIZE = 250_000
MAX_THREADS = 256

_UNWANTED = np.empty((0, 0), np.float32)

Reward = Literal["win", "points"]


class BatchGame:
    """`size` matches that restart as they finish.

    `observations`, `masks` and `turns` have one row per game, for the seat to move, and each step
    overwrites them. Game i plays the same deals whatever `size` and `threads` are.
    """

    def __init__(
        self,
        rules: RulesLike = "draw",
        size: int = 1024,
        seed: int | None = None,
        *,
        reward: Reward = "win",
        threads: int = 1,
        observation_version: int | None = None,
    ) -> None:
        self._rules = rules = as_rules(rules)
        self._size = size = whole(size, "size", 1, MAX_SIZE)
        self._for_points = is_for_points(reward)
        threads = min(whole(threads, "threads", 1, MAX_THREADS), size)
        edges = [size * part // threads for part in range(threads + 1)]
        self._parts = [slice(*pair) for pair in itertools.pairwise(edges)]
        self._observer = observer_for(rules, observation_version)
        self._lock = threading.Lock()
        self._observations = np.empty((size, self._observer.size), np.float32)
        self._masks = np.empty((size, rules.action_count), np.int8)
        self._legal = np.empty_like(self._masks)  # the same, out of the caller's reach
        self._turns = np.empty(size, np.int64)
        self._matches = new_matches(rules, size)
        self._matches["shuffler"][:, 0] = streams(seed, size)
        self._matches["over"] = True  # so that the first step only deals
        self._advance(np.zeros(size, np.int64))

    @property
    def rules(self) -> Rules:
        """The rules of every game."""
        return self._rules

    @property
    def size(self) -> int:
        """How many games there are."""
        return self._size

    # Callers get views, so that reshaping one cannot mislead the engine.
    @property
    def observations(self) -> NDArray[np.float32]:
        """What the seat to move sees."""
        return self._observations.view()

    @property
    def masks(self) -> NDArray[np.int8]:
        """1 at each legal action."""
        return self._masks.view()

    @property
    def turns(self) -> NDArray[np.int64]:
        """The seat to move."""
        return self._turns.view()

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Play one action in each game. Return every seat's reward, and which games ended.

        If any action is refused, `IllegalMove` is raised and no game changes.
        """
        actions = read_actions(actions, self._size)
        with self._lock:  # the engine trusts that an action it has judged is still legal
            row = first_refused(self._matches, self._legal, actions)
            if row != NOBODY:
                raise refuse_action(self._rules, self._matches[row], row, actions[row])
            return self._advance(actions)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_observer": self._observer.version}

    def __setstate__(self, state: dict[str, Any]) -> None:
        observer = observer_for(state["_rules"], state["_observer"])
        vars(self).update(state, _lock=threading.Lock(), _observer=observer)

    def _advance(self, actions: NDArray[np.int64]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        rewards = np.zeros((self._size, self._rules.players), np.float32)
        done = np.empty(self._size, np.bool_)

        def advance(at: slice) -> None:
            matches, turns, seen = self._matches[at], self._turns[at], self._observations[at]
            fused = self._observer.version == 1
            results = rewards[at], done[at], seen if fused else _UNWANTED, self._legal[at]
            step_all(matches, actions[at], self._for_points, *results, turns)
            if not fused:
                self._observer.observe_rows(matches, np.arange(len(seen)), turns, seen)
            self._masks[at] = self._legal[at]

        first, *rest = self._parts
        others = [_helpers(len(rest), os.getpid()).submit(advance, part) for part in rest]
        advance(first)
        for other in others:
            other.result()
        return rewards, done


@functools.cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(count, "domino-env")


def is_for_points(reward: str) -> bool:
    """Check the name of a reward, and say whether it is `points`."""
    return one_of(reward, ("win", "points"), "reward") == "points"


def read_actions(actions: ArrayLike, size: int) -> NDArray[np.int64]:
    """A new array with one integer for each of `size` games, as the core takes them."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise IllegalMove(f"actions must be a flat list of {size} integers") from None
    if array.dtype.kind not in "iu":
        raise IllegalMove(f"actions must be integers, not {array.dtype}")
    if array.shape != (size,):
        raise IllegalMove(f"actions must have shape ({size},), one per game, not {array.shape}")
    return array.astype(np.int64)


def refuse_action(rules: Rules, match: Match, row: int, action: int) -> IllegalMove:
    """The error for an action that game `row` refused."""
    with located(f"game {row}", IllegalMove):
        action = whole(int(action), "an action", 0, rules.action_count - 1)
    move = decode(rules.players, move_of(match["table"], action))
    return IllegalMove(f"game {row}: {refusal(rules, match, move)}")
