"""Bradley-Terry ratings on the Elo scale."""

import math
from collections.abc import Sequence

import numpy as np

from domino_env.arena.intervals import Floats, Moments
from domino_env.arena.seating import Contest

_ELO = 400 / math.log(10)
_PRIOR_GAMES = 1  # shared evenly in each pair, so that an unbeaten bot's rating is finite


def fit_ratings(bots: int, pairs: Sequence[Contest], wins: Moments) -> tuple[Floats, Floats]:
    """Ratings that average 0, and their standard errors.

    `wins` has a column for each pair's bot, and then one for each pair's opponent. A side wins in
    proportion to its strength, so one bot among three equal rivals wins a quarter of the games.
    """
    design = np.zeros((len(pairs), bots))
    for row, pair in enumerate(pairs):
        design[row, [pair.entrant, pair.opponent or 0]] = 1, -1
    rivals = np.array([pair.rivals for pair in pairs])
    won, lost = wins.sums.reshape(2, -1)
    games = won + lost + _PRIOR_GAMES
    won = won + _PRIOR_GAMES / (1 + rivals)

    strengths = np.zeros(bots)
    for _ in range(200):  # Newton's method, with steps short enough never to overshoot
        chances = 1 / (1 + rivals * np.exp(-design @ strengths))
        curvature = design.T * (games * chances * (1 - chances)) @ design
        # Only differences matter. Adding a constant makes the curvature invertible.
        inverse = np.linalg.inv(curvature + curvature.trace() / bots**2)
        step = inverse @ design.T @ (won - games * chances)
        strengths += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break

    # The sandwich estimate, which allows for all the games that were played on the same deal.
    pull = np.vstack([design * (1 - chances)[:, None], design * -chances[:, None]])
    spread = pull.T @ (wins.products + np.eye(len(pull)) * _PRIOR_GAMES) @ pull
    return _ELO * strengths, _ELO * np.sqrt(np.diag(inverse @ spread @ inverse))
