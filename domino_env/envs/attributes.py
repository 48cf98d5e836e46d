"""The attributes that environments share. Assigning to one takes effect, or is refused."""

from typing import Any

import numpy as np

from domino_env.render import Screen
from domino_env.rules.rules import Rules


class Fixed:
    """An argument that can be read back but not changed.

    The libraries' `set_attr` and `set_wrapper_attr` would otherwise assign it to no effect.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: "FixedArguments | None", owner: type) -> Any:
        return self if env is None else env._arguments[self._name]

    def __set__(self, env: object, value: object) -> None:
        raise AttributeError(f"an environment's {self._name} is fixed: make a new one to change it")


class FixedArguments:
    """The arguments that every environment takes."""

    _arguments: dict[str, Any]
    _rules: Rules

    reward = Fixed()
    illegal = Fixed()
    observation_version = Fixed()
    features = Fixed()

    @property
    def rules(self) -> Rules:
        """The rules of every match."""
        return self._rules

    @rules.setter
    def rules(self, _: object) -> None:
        # Compiled code trusts the arrays that were sized by them.
        raise AttributeError("an environment's rules are fixed: make a new one with the new rules")


class OneTable(FixedArguments):
    """An environment of one match at a time."""

    _screen: Screen
    _entropy: np.random.Generator  # what `np_random` is until the user gives a seed or a generator
    np_random: Any

    @property
    def render_mode(self) -> str | None:
        """What `render` gives."""
        return self._screen.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._screen = Screen(mode)

    def _start_unseeded(self) -> None:
        self.np_random = self._entropy = np.random.default_rng()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unless it was seeded, a copy deals its own episodes. SuperSuit's vectors are copies."""
        vars(self).update(state)
        if self.np_random is self._entropy:
            self._start_unseeded()
