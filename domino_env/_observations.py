"""The versions of the observation, and which rules each can show."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from domino_env._engine import features
from domino_env._engine.observation import observe_one, observe_rows, reveal
from domino_env._values import whole
from domino_env.rules import Rules


@dataclass(frozen=True)
class Observer:
    """Writes one version of the observation, for games of one shape."""

    version: int
    size: int
    hidden_size: int
    """The length of what an all-seeing critic gets on top of the observation."""
    slices: dict[str, slice]
    observe_one: Callable[..., None]
    observe_rows: Callable[..., None]
    reveal: Callable[..., None]


def read_version(rules: Rules, version: object = None) -> int:
    """`version`, if it can show `rules`. The default is the oldest that can."""
    return 1 if version is None else whole(version, "observation_version", 1, 1)


def observer_for(rules: Rules, version: object = None) -> Observer:
    """The observer of `rules`, in `version` or else in their default one."""
    return observer_of(read_version(rules, version), rules.max_pip, rules.action_count)


@functools.cache
def observer_of(version: int, max_pip: int, actions: int) -> Observer:
    """The observer of games with this set, and at most so many actions."""
    sizes = features.observation_size(max_pip), features.hidden_size(max_pip)
    slices = features.observation_slices(max_pip)
    return Observer(version, *sizes, slices, observe_one, observe_rows, reveal)
