"""The versions of the observation, and which rules each can show."""

import functools
import numbers
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.observation import v1, v2
from domino_env._options.table import OPTIONS
from domino_env._values import whole
from domino_env.errors import DominoError, InvalidRules
from domino_env.rules import Rules, RulesLike, as_rules

NEWEST = 2
# To read numbers back: sizes are shown as `n / unit`, and amounts as `n / (n + half)`.
_SIZE_UNITS = {"target": 256, "max_pip": 8, "hand_size": 8, "draw_limit": 4}
_AMOUNT_HALVES = {"hand_size": 8, "draw_limit": 4, "target": 256, "reserve": 4}
_AMOUNT_HALVES |= dict.fromkeys(("double_blank", "capicua", "pass_bonus"), 32)


@dataclass(frozen=True)
class Observer:
    """Writes one version of the observation, for games of one shape."""

    version: int
    size: int
    actions: int
    hidden_size: int
    """The length of what an all-seeing critic gets on top of the observation."""
    slices: dict[str, slice]
    observe_one: Callable[..., None]
    observe_mover: Callable[..., None]
    observe_rows: Callable[..., None]
    reveal: Callable[..., None]


def read_version(rules: Rules, version: object = None) -> int:
    """`version`, if it can show `rules`. The default is the oldest that can."""
    unshown = v1.unshown(rules)
    if version is None:
        return 2 if unshown else 1
    version = whole(version, "observation_version", 1, NEWEST)
    if version == 1 and unshown:
        raise DominoError(f"observation version 1 cannot show {unshown}: that needs version 2")
    return version


def version_misfit(rules: Rules, version: int) -> str | None:
    """Why a network that reads `version` cannot play `rules`, if it cannot."""
    if version == 1 and (unshown := v1.unshown(rules)):
        return f"it reads observation version 1, which cannot show {unshown}: train a new one"
    return None


def size_misfit(rules: Rules, version: int, inputs: int, actions: int, fix: str) -> str | None:
    """Why a network of these fixed sizes cannot play `rules`, if it cannot."""
    if reason := version_misfit(rules, version):
        return reason
    needed = observer_for(rules, version).size, rules.action_count
    if needed == (inputs, actions):
        return None
    return (
        f"it has {inputs} inputs and {actions} actions, and these rules have "
        f"{needed[0]} and {needed[1]}: {fix}"
    )


def observer_for(rules: Rules, version: object = None) -> Observer:
    """The observer of `rules`, in `version` or else in their default one."""
    return observer_of(read_version(rules, version), rules.max_pip, rules.action_count)


@functools.cache
def observer_of(version: int, max_pip: int, actions: int) -> Observer:
    """The observer of games with this set, and at most so many actions."""
    module = v1 if version == 1 else v2
    slices = v1.slices(max_pip) if version == 1 else v2.slices(max_pip, actions)
    size = max(part.stop for part in slices.values())
    hidden_size = module.HIDDEN_PLANES * (max_pip + 1) ** 2
    writers = module.observe_one, module.observe_mover, module.observe_rows, module.reveal
    return Observer(version, size, actions, hidden_size, slices, *writers)


@functools.cache
def rules_columns(version: int) -> NDArray[np.int64]:
    """The entries of an observation that say which game it is."""
    at = v1 if version == 1 else v2
    return np.concatenate([at.SEATED + np.arange(at.SEATS), np.arange(at.IS_MATCH, at.VALUES)])


def rules_shown(version: int, columns: NDArray[np.float32]) -> Rules | None:
    """The rules that an observation's `rules_columns` show. Version 1 caps the largest amounts."""
    at = v1 if version == 1 else v2
    seated, sizes, amounts, flags = np.split(columns, (at.SEATS, at.SEATS + 5, -len(at.RULE_FLAGS)))
    fields: dict[str, object] = dict(
        flag for flag, on in zip(at.RULE_FLAGS, flags, strict=True) if on
    )
    counts = {"players": float(seated.sum())}
    for (name, unit), shown in zip(_SIZE_UNITS.items(), sizes[1:].tolist(), strict=True):
        counts[name] = shown * unit
    for (name, half), shown in zip(_AMOUNT_HALVES.items(), amounts.tolist(), strict=False):
        counts[name] = half * shown / max(1 - shown, 1e-6)
    try:
        return Rules.from_dict(fields | {name: round(count) for name, count in counts.items()})
    except (InvalidRules, OverflowError, ValueError):  # no game was observed
        return None


def observation_slices(
    max_pip: int | RulesLike | None = None,
    version: int | None = None,
    *,
    rules: RulesLike | None = None,
) -> dict[str, slice]:
    """Where each named feature lies in the observation of some rules.

    In version 1 that depends on `max_pip` alone, so that number may stand for the rules.
    """
    given = max_pip if rules is None else rules
    if given is None:
        raise DominoError("observation_slices needs rules, as in observation_slices('draw')")
    if not isinstance(given, int | numbers.Integral):
        return dict(observer_for(as_rules(given), version).slices)
    if version not in (None, 1):
        raise DominoError("past version 1 the slices depend on more than max_pip: pass the rules")
    return v1.slices(OPTIONS["max_pip"].read("max_pip", given))
