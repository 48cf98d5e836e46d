"""What an environment does with an action that is in its action space, but off the mask."""

import warnings
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from domino_env._util.validation import one_of
from domino_env.bots.matches import EquityLedger
from domino_env.errors import IllegalMove
from domino_env.rules.bounds import most_in_match
from domino_env.rules.rules import Rules

OnIllegal = Literal["forfeit", "raise", "replace"]

# The libraries' checkers ignore masks, and forfeit a few dozen episodes at most.
MAX_FORFEITS = 100
_MAX_IN_A_STEP = 5  # so that a large vector also survives a few unmasked steps
_WAYS_OUT = (
    "Choose among the actions of the mask, as sb3-contrib's MaskablePPO does. For a learner that "
    'cannot, pass illegal="replace", which plays a random legal action instead. To go on '
    'forfeiting, pass illegal="forfeit"'
)


class Referee:
    """Applies the option `illegal`. Without one, it allows forfeits until they become the rule."""

    def __init__(self, rules: Rules, for_points: bool, illegal: OnIllegal | None) -> None:
        modes = get_args(OnIllegal)
        self.mode = None if illegal is None else one_of(illegal, modes, "value for illegal")
        self.replaces = self.mode == "replace"
        self._rules = rules
        # More than any honest loss, so that no learner gains by forfeiting a lost game.
        self._penalty = most_in_match(rules) if for_points else 1
        self._excess = 0  # forfeits, less the episodes that were played out
        self._warned = False

    def allow_forfeits(self, error: IllegalMove, count: int = 1) -> None:
        """Raise unless `count` games may forfeit in this step. `error` is the first one's."""
        if self.mode == "raise":
            raise error
        if self.mode is None:
            self._excess += min(count, _MAX_IN_A_STEP)
            if self._excess >= MAX_FORFEITS:
                problem = "Most episodes end in a forfeit like this one, so nothing can be learnt"
                raise IllegalMove(f"{error}. {problem}. {_WAYS_OUT}") from None
            if not self._warned:
                self._warned = True
                warnings.warn(f"{error}. The episode is forfeited. {_WAYS_OUT}.", stacklevel=3)

    def note_finished(self, count: int = 1) -> None:
        """Count episodes that ended without a forfeit."""
        self._excess = max(self._excess - count, 0)

    def forfeit_rewards(
        self, seat: int, ledger: EquityLedger | None, row: int = 0
    ) -> NDArray[np.float32]:
        """Each seat's reward when `seat` forfeits. It takes back any equity paid in advance."""
        rules = self._rules
        guilty = [rules.side_of(each) == rules.side_of(seat) for each in range(rules.players)]
        rewards = np.where(guilty, -self._penalty, self._penalty / (rules.sides - 1))
        return (rewards - ledger.paid[row] if ledger else rewards).astype(np.float32)


def random_actions(masks: NDArray[np.int8], uniforms: NDArray[np.float64]) -> NDArray[np.int64]:
    """A legal action for each row, all equally likely. Each of `uniforms` is from 0 up to 1."""
    counts = masks.cumsum(1)
    return np.asarray((counts > uniforms[:, None] * counts[:, -1:]).argmax(1))
