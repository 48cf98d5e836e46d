"""95% intervals over deals. The games of one deal share their luck, so a deal is one sample."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from domino_env.arena.schedule import Contest

Interval = tuple[float, float]
Floats = NDArray[np.float64]

ERROR_RATE = 0.05
_NORMAL = NormalDist().inv_cdf(1 - ERROR_RATE / 2)
_POWER = NormalDist().inv_cdf(0.8)
_MIXTURE_DEALS = 200  # the sequential test is keenest at about ten times this many deals
_PRIOR_DEALS = 2  # imagined deals wholly won, and as many wholly lost, as Agresti and Coull add

_ELO = 400 / math.log(10)
_PRIOR_GAMES = 1  # shared evenly in each pair, so that an unbeaten bot's rating is finite


def critical_value(deals: int, sequential: bool) -> float:
    """How many standard errors a 95% interval reaches each way.

    Sequential intervals use Robbins's normal mixture boundary. Together they hold the truth at
    every number of deals 95% of the time, so a run may stop on seeing any one of them.
    """
    student = _student(max(deals - 1, 1))
    if not sequential:
        return student
    growth = 1 + deals / _MIXTURE_DEALS
    boundary = math.sqrt(growth / (growth - 1) * math.log(growth / ERROR_RATE**2))
    return boundary * student / _NORMAL


def deals_needed(deals: int, gap: float, error: float, sequential: bool) -> float:
    """The deals that give four chances in five of confirming `gap`, if it is the true one."""
    needed = float(deals)
    for _ in range(4):  # the critical value itself depends on the answer, but only slightly
        reach = critical_value(max(math.ceil(needed), 30), sequential) + _POWER
        needed = deals * (reach * error / gap) ** 2
    return needed


class Moments:
    """The sums and products of some columns over deals, in memory that never grows."""

    def __init__(self, columns: int) -> None:
        self.deals = 0
        self.sums = np.zeros(columns)
        self.products = np.zeros((columns, columns))

    def add(self, rows: Floats) -> None:
        """Take in one row for each deal."""
        self.deals += len(rows)
        self.sums += rows.sum(0)
        self.products += rows.T @ rows

    def ratio(self, top: int, bottom: int) -> tuple[float, float]:
        """The ratio of two columns' sums, and its standard error. One deal shows no error."""
        ratio = float(self.sums[top] / self.sums[bottom])
        if self.deals < 2:
            return ratio, math.inf
        # A few deals may agree by chance, so allow that one of them could have given nothing.
        least = float(self.sums[top] / self.deals) ** 2
        spread = max(self._residuals(top, bottom, ratio) * self.deals / (self.deals - 1), least)
        return ratio, math.sqrt(spread) / float(self.sums[bottom])

    def contrast(
        self, tops: NDArray[np.int64], bottoms: NDArray[np.int64], weights: Floats
    ) -> tuple[float, float]:
        """A weighted sum of several ratios, and its standard error by the delta method."""
        ratios = self.sums[tops] / self.sums[bottoms]
        slopes = np.zeros_like(self.sums)
        slopes[tops] = weights / self.sums[bottoms]
        slopes[bottoms] = -slopes[tops] * ratios
        spread = max(float(slopes @ self.products @ slopes), 0) * self.deals
        error = math.sqrt(spread / (self.deals - 1)) if self.deals > 1 else math.inf
        return float(weights @ ratios), error

    def share(self, part: int, whole: int) -> tuple[float, float]:
        """The centre and standard error of an interval for a share, even one of none or all."""
        size = max(float(self.sums[whole]) / self.deals, 1.0)
        total = float(self.sums[whole]) + 2 * _PRIOR_DEALS * size
        centre = (float(self.sums[part]) + _PRIOR_DEALS * size) / total
        imagined = _PRIOR_DEALS * size**2 * (centre**2 + (1 - centre) ** 2)
        return centre, math.sqrt(self._residuals(part, whole, centre) + imagined) / total

    def _residuals(self, top: int, bottom: int, ratio: float) -> float:
        weights = np.array([1, -ratio])
        return max(
            float(weights @ self.products[np.ix_([top, bottom], [top, bottom])] @ weights), 0
        )


def _student(freedom: int) -> float:
    """Student's t for 95%: exact for 1 and 2 degrees of freedom, then Fisher's expansion."""
    level, z = 1 - ERROR_RATE, _NORMAL
    if freedom == 1:
        return math.tan(math.pi * level / 2)
    if freedom == 2:
        return level * math.sqrt(2 / (1 - level**2))
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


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
