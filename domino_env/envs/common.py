"""What every environment shares: reading its arguments, and the price of an illegal action."""

import threading
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from domino_env._engine.intrinsics import CEILING
from domino_env._observations import read_version
from domino_env._stakes import all_pips, most_in_match
from domino_env._values import one_of, shown, whole
from domino_env.errors import DominoError, IllegalMove
from domino_env.rules import Rules
from domino_env.tiles import Move

OnIllegal = Literal["forfeit", "raise"]

NO_GAME = "there is no game yet: call reset() first"
OVER = "the episode is over: call reset()"

RESET_OPTIONS = ("deals", "record", "position")
_CHECKERS_OPTION = "options"  # PettingZoo's `api_test` passes it, to see that it is tolerated


class FixedRules:
    """An environment's `rules`. Compiled code trusts the arrays that were sized by them."""

    _rules: Rules

    @property
    def rules(self) -> Rules:
        """The rules of every match."""
        return self._rules

    @rules.setter
    def rules(self, _: object) -> None:
        raise AttributeError("an environment's rules are fixed: make a new one with the new rules")


class CopyableLock:
    """A re-entrant lock that lets its owner be copied and pickled. Each copy gets a new one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return CopyableLock, ()


def observation_box(size: int) -> spaces.Box:
    """The space of a flat observation."""
    return spaces.Box(0, CEILING, (size,), np.float32)


def only_pass(rules: Rules) -> NDArray[np.int8]:
    """The mask for a seat that must answer, but has no move to make."""
    mask = np.zeros(rules.action_count, np.int8)
    mask[Move.PASS.to_action(rules)] = 1
    return mask


def read_options(options: object, known: tuple[str, ...] = RESET_OPTIONS) -> dict[str, Any]:
    """The `known` options of a `reset`. Others may be meant for a wrapper, so they only warn."""
    if not isinstance(options, Mapping | None):
        raise DominoError(f"options must be a dict, not {shown(options)}")
    found = {}
    for name, value in (options or {}).items():
        try:
            if name != _CHECKERS_OPTION:
                found[one_of(name, known, "option")] = value
        except DominoError as error:
            warnings.warn(f"reset() ignores an {error}", stacklevel=3)
    return {name: value for name, value in found.items() if value is not None}


def read_limit(limit: object, what: str) -> int | None:
    """A limit on an episode's length. Both libraries write -1, as well as None, for no limit."""
    return None if limit in (None, -1) else whole(limit, what, 1)


def read_action(action: Any, count: int) -> int:
    """A Python int, a NumPy int or a 0-d array, as one of `count` actions."""
    try:
        number: int = action.__index__()
    except (AttributeError, TypeError):
        number = -1
    if isinstance(action, bool) or not 0 <= number < count:
        raise IllegalMove(
            f"an action must be a whole number from 0 to {count - 1}, not {shown(action)}"
        )
    return number


class Referee:
    """Decides what an illegal action inside the action space costs."""

    def __init__(self, rules: Rules, for_points: bool, illegal: OnIllegal) -> None:
        self.raises = one_of(illegal, ("forfeit", "raise"), "value for illegal") == "raise"
        self._rules = rules
        self._fine = _fine_in_points(rules) if for_points else 1
        self._warned = False

    def forfeit(self, seat: int, error: IllegalMove) -> NDArray[np.float32]:
        """Each seat's reward when `seat` forfeits, unless `error` is to be raised instead."""
        if self.raises:
            raise error
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"{error}. The episode is forfeited: use the action mask, or pass "
                'illegal="raise". This warning is given once.',
                stacklevel=3,
            )
        rules = self._rules
        guilty = [rules.side_of(each) == rules.side_of(seat) for each in range(rules.players)]
        return np.where(guilty, -self._fine, self._fine / (rules.sides - 1)).astype(np.float32)


def _fine_in_points(rules: Rules) -> int:
    """More than any honest loss, so that no learner gains by forfeiting a lost game."""
    if read_version(rules) == 1:
        # As released. It is below the bound only where no target stops the fives in mid-round.
        return rules.target + all_pips(rules)
    return most_in_match(rules)
