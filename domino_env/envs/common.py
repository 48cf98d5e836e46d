"""What every environment shares: its spaces, and the price of an illegal action."""

import warnings
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from domino_env._engine.features import observation_size
from domino_env._engine.intrinsics import CEILING
from domino_env._values import one_of, shown
from domino_env.errors import IllegalMove
from domino_env.rules import Rules
from domino_env.tiles import all_tiles

OnIllegal = Literal["forfeit", "raise"]


def observation_box(rules: Rules, extra: int = 0) -> spaces.Box:
    """The space of the flat observation, with `extra` more entries."""
    return spaces.Box(0, CEILING, (observation_size(rules.max_pip) + extra,), np.float32)


def read_action(action: Any, rules: Rules) -> int:
    """A Python int, a NumPy int or a 0-d array, as a number in the action space."""
    try:
        number: int = action.__index__()
    except (AttributeError, TypeError):
        number = -1
    if isinstance(action, bool) or not 0 <= number < rules.action_count:
        raise IllegalMove(
            f"an action must be a whole number from 0 to {rules.action_count - 1}, "
            f"not {shown(action)}"
        )
    return number


class Referee:
    """Decides what an illegal action inside the action space costs."""

    def __init__(self, rules: Rules, for_points: bool, illegal: OnIllegal) -> None:
        self.raises = one_of(illegal, ("forfeit", "raise"), "value for illegal") == "raise"
        self._rules = rules
        # In points, a forfeit must cost more than any honest loss.
        all_pips = sum(tile.pips for tile in all_tiles(rules.max_pip))
        self._fine = rules.target + all_pips if for_points else 1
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
