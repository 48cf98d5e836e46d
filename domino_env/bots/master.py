"""The bot `master`: `search`, with the expert's policy as its priors."""

import numpy as np

from domino_env._engine.state import NOBODY, Buffer
from domino_env.bots.network import points_unit
from domino_env.bots.search import Moves, Reals, SearchBot
from domino_env.bots.shipped import load_expert
from domino_env.errors import InvalidBot
from domino_env.rules import Rules
from domino_env.view import PlayerView

_WIN_BONUS = 1e5  # more than any round can score
_LOGISTIC = 1.7  # the logistic curve with this slope is close to the normal one


class MasterBot(SearchBot):
    """Plays the expert's move unless search finds a better one. In a match it plays to win."""

    name = "master"
    reach = 0.3
    caution = 4.0
    skill = 1.3

    def __init__(self, seed: int | None = None, rollouts: int = 2000) -> None:
        super().__init__(seed, rollouts)
        self._expert = load_expert(seed)

    def check_fit(self, rules: Rules) -> None:
        """Raise `InvalidBot` if the bot cannot play `rules`."""
        if reason := self._expert.network.misfit(rules):
            raise InvalidBot(f"{self.name} does not fit the rules: {reason}")

    def _priors(self, view: PlayerView, legal: Moves) -> Reals:
        seen, mask = view.observation(self._expert.observation_version), view.action_mask()
        logits, _ = self._expert.evaluate(seen[None], mask[None])
        return np.array(logits[0, mask > 0], np.float64)

    def _doubt(self, view: PlayerView) -> float:
        # The longer a rollout, the more the heuristic's mistakes count: the expert knows the
        # opening better, and the rollouts know the ending.
        return 0.005 * min(view.hand_sizes) ** 2

    def _worth(self, view: PlayerView, scores: Reals, winners: Buffer) -> Reals:
        rules, side = view.rules, view.rules.side_of(view.seat)
        if not rules.target:
            return super()._worth(view, scores, winners)
        chances = np.where(
            winners == NOBODY, win_chances(rules, scores)[..., side], winners == side
        )
        # The scale at which a point is worth 1 at the start of the match.
        slope = _steepness(rules, np.zeros(1)) * (rules.sides - 1) / rules.sides**2
        return chances / slope

    def _win_bonus(self, view: PlayerView) -> float:
        return _WIN_BONUS if view.rules.target else 0.0


def win_chances(rules: Rules, scores: Reals) -> Reals:
    """Roughly how often each side wins a match between equals, from `scores` between rounds."""
    odds = np.exp(_steepness(rules, scores) * (scores - scores.max(-1, keepdims=True)))
    chances: Reals = odds / odds.sum(-1, keepdims=True)
    return chances


def _steepness(rules: Rules, scores: Reals) -> Reals:
    """The log-odds that a point is worth. A lead counts for less the more rounds are to come."""
    unit = points_unit(rules)
    rounds = 1 + 2 * np.maximum(rules.target - scores, 0).mean(-1, keepdims=True) / unit
    steepness: Reals = _LOGISTIC / (unit * np.sqrt(rounds))
    return steepness
