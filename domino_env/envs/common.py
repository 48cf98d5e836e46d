"""What every environment shares: its spaces, its lock, and reading its arguments."""

import difflib
import threading
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import CEILING
from domino_env._util.validation import fold, short_repr, whole
from domino_env.errors import DominoError, IllegalMove
from domino_env.features.observers import Observer
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

NO_GAME = "there is no game yet: call reset() first"
OVER = "the episode is over: call reset()"

RULES_NOTE, FEATURES_NOTE = "domino_env_rules", "domino_env_features"
RESET_OPTIONS = ("deals", "record", "position")
_CHECKERS_OPTION = "options"  # PettingZoo's `api_test` passes it, to see that it is tolerated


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


def observation_box(observer: Observer) -> spaces.Box:
    """The space of a flat observation."""
    return spaces.Box(0, observer.highest(), dtype=np.float32)


def state_box(observer: Observer) -> spaces.Box:
    """The space of the all-seeing view."""
    hidden = np.full(observer.hidden_size, CEILING, np.float32)
    return spaces.Box(0, np.concatenate((observer.highest(), hidden)), dtype=np.float32)


def seat_space(rules: Rules, observer: Observer) -> spaces.Box:
    """The space of a learner's observation, which notes the rules and any features.

    A saved Stable-Baselines3 model keeps its space but not its environment. The note lets
    `convert` tell which game it trained on.
    """
    space = observation_box(observer)
    setattr(space, RULES_NOTE, rules.to_dict())
    if observer.features:
        setattr(space, FEATURES_NOTE, list(observer.features))
    return space


def only_pass(rules: Rules) -> NDArray[np.int8]:
    """The mask for a seat that must answer, but has no move to make."""
    mask = np.zeros(rules.action_count, np.int8)
    mask[Move.PASS.to_action(rules)] = 1
    return mask


def read_options(options: object, known: tuple[str, ...] = RESET_OPTIONS) -> dict[str, Any]:
    """The `known` options of a `reset`. Others may be meant for a wrapper, so they only warn."""
    if not isinstance(options, Mapping | None):
        raise DominoError(f"options must be a dict, not {short_repr(options)}")
    found = {}
    for name, value in (options or {}).items():
        if (spelling := fold(str(name))) in known:
            found[spelling] = value
        elif meant := difflib.get_close_matches(spelling, known, 1, cutoff=0.8):
            raise DominoError(f"unknown option {short_repr(name)}: did you mean {meant[0]!r}?")
        elif name != _CHECKERS_OPTION:
            problem = f"reset() ignores an unknown option {short_repr(name)}"
            warnings.warn(f"{problem}: it takes {', '.join(known)}", stacklevel=3)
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
            f"an action must be a whole number from 0 to {count - 1}, not {short_repr(action)}"
        )
    return number
