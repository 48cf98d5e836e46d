"""Adding games up as they come in, and reading results from the totals."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from domino_env.arena.dealer import Played
from domino_env.arena.results import Pair, Standing, Verdict
from domino_env.arena.schedule import Contest, Schedule
from domino_env.arena.statistics import (
    Floats,
    Interval,
    Moments,
    critical_value,
    deals_needed,
    fit_ratings,
)
from domino_env.batch.kernels import BLOCKS, BLOCKS_WON, COUNTS, DRAWS, FORCED_DRAWS, OUTS, PASSES
from domino_env.rules.rules import Rules

# What one deal adds to a contest, over all its rotations.
_COLUMNS = 6
_POINTS, _ROUNDS, _WINS, _DECIDED, _ROUND_WINS, _ROUNDS_DECIDED = range(_COLUMNS)
_FEWEST_DEALS = 30  # fewer may agree by chance, and so show no error


class Tally:
    """The running totals of a comparison."""

    def __init__(self, rules: Rules, seating: Schedule, sequential: bool) -> None:
        self.rules, self.names, self.sequential = rules, seating.entrants, sequential
        self.contests = contests = seating.contests
        self.tables, self.deals = seating.tables, 0
        # By bot, as a runner counts them.
        self.answers, self.seconds = np.zeros((2, np.max(seating.tables) + 1))
        self._asked, self._replaced = np.zeros((2, len(self.answers)))
        self._moments = [Moments(_COLUMNS) for _ in contests]
        self._rated = [at for at, contest in enumerate(contests) if contest.opponent is not None]
        self._wins = Moments(2 * len(self._rated))
        # These are by table and rotation, and the first two by seat.
        self._entrants = seating.entrant_of(np.array(seating.tables))
        self._counts = np.zeros((*self._entrants.shape, COUNTS))
        self._rounds = np.zeros(self._entrants.shape[:2])

    def add(self, played: Mapping[int, Played]) -> None:
        """Take in the games that some tables played on the same deals."""
        deals = len(next(iter(played.values())).rounds)
        wins = np.zeros((deals, 2, len(self.contests)))
        for at, contest in enumerate(self.contests):
            if contest.table in played:
                rows = _by_deal(contest, played[contest.table], self.rules)
                self._moments[at].add(rows)
                wins[:, 0, at] = rows[:, _WINS]
                wins[:, 1, at] = rows[:, _DECIDED] - rows[:, _WINS]
        self._wins.add(wins[:, :, self._rated].reshape(deals, -1))
        for table, games in played.items():
            self._counts[table] += games.counts.sum(0)
            self._rounds[table] += games.rounds.sum(0)
            self._asked += games.answers
            self._replaced += games.replaced
            # The first deal waits for imports and compilation, so its timings hardly count.
            weight = 1 if self.deals else 1e-6
            self.answers += weight * games.answers
            self.seconds += weight * games.seconds
        self.deals += deals

    def undecided(self) -> set[int]:
        """The tables at which some pair is too close to call."""
        close = [at for at in self._rated if self.pair(at).verdict == "too close to call"]
        return {self.contests[at].table for at in close}

    def names_in(self, contest: Contest) -> tuple[str, str]:
        """What results call its bot and its opponent."""
        opponent = "the table" if contest.opponent is None else self.names[contest.opponent]
        return self.names[contest.entrant], opponent

    def pair(self, at: int) -> Pair:
        """The result of one of `contests`."""
        contest, moments = self.contests[at], self._moments[at]
        reach = critical_value(moments.deals, self.sequential)
        even = 1 / (1 + contest.rivals)
        win_rate, win_rate_ci = _rate(moments, _WINS, _DECIDED, reach, even)
        round_win_rate, round_win_rate_ci = _rate(
            moments, _ROUND_WINS, _ROUNDS_DECIDED, reach, even
        )
        points, error = moments.ratio(_POINTS, _ROUNDS)
        if math.isinf(error):  # one deal says only that a round is worth no more than the set
            error = (self.rules.tile_count * self.rules.max_pip + abs(points)) / reach
        points_ci = points - reach * error, points + reach * error

        gap, verdict = points, _verdict(points_ci, 0.0)
        if self.rules.target:
            gap, verdict = win_rate - even, _verdict(win_rate_ci, even)
            error = moments.share(_WINS, _DECIDED)[1]
        games, games_needed = moments.deals * len(contest.ours), None
        if verdict == "too close to call" and abs(gap) > 1e-9:
            needed = deals_needed(moments.deals, gap, error, self.sequential) * len(contest.ours)
            games_needed = int(float(f"{max(needed, 1.5 * games):.2g}"))
        bot, opponent = self.names_in(contest)
        return Pair(
            bot=bot,
            opponent=opponent,
            games=games,
            win_rate=win_rate,
            win_rate_ci=win_rate_ci,
            points=points,
            points_ci=points_ci,
            rounds=int(moments.sums[_ROUNDS]),
            round_win_rate=round_win_rate,
            round_win_rate_ci=round_win_rate_ci,
            even_win_rate=even,
            verdict=verdict,
            games_needed=games_needed,
        )

    def standings(self, seconds_per_move: Sequence[float]) -> tuple[Standing, ...]:
        """Each entrant's rating and habits, given the time that each bot takes."""
        pairs = [self.contests[at] for at in self._rated]
        ratings, errors = fit_ratings(len(self.names), pairs, self._wins)
        reaches = errors * critical_value(self.deals, self.sequential)
        seconds = np.reshape(seconds_per_move, (-1, len(self.names))).mean(0)
        asked, replaced = (
            each.reshape(-1, len(self.names)).sum(0) for each in (self._asked, self._replaced)
        )
        rows = np.column_stack([ratings, reaches, seconds, replaced / asked.clip(min=1)]).tolist()
        return tuple(self._standing(entrant, *row) for entrant, row in enumerate(rows))

    def _standing(
        self, entrant: int, rating: float, reach: float, seconds: float, illegal_rate: float
    ) -> Standing:
        seats = self._entrants == entrant
        sides = seats[..., : self.rules.sides]
        by_side = self._counts.reshape(*sides.shape[:2], -1, self.rules.sides, COUNTS).sum(2)
        seat_rounds, side_rounds = ((at.sum(2) * self._rounds).sum() for at in (seats, sides))
        blocks = (sides.sum(2) * self._counts[..., BLOCKS].sum(2)).sum()
        own, following = self._counts[seats].sum(0), np.roll(self._counts, -1, 2)[seats].sum(0)
        return Standing(
            bot=self.names[entrant],
            rating=rating,
            rating_ci=(rating - reach, rating + reach),
            draws=float(own[DRAWS] / seat_rounds),
            passes=float(own[PASSES] / seat_rounds),
            draws_forced=float(following[FORCED_DRAWS] / seat_rounds),
            out_rate=float(by_side[sides][:, OUTS].sum() / side_rounds),
            blocks_won=float(by_side[sides][:, BLOCKS_WON].sum() / blocks) if blocks else None,
            illegal_rate=illegal_rate,
            seconds_per_move=seconds,
        )


class CrossTally(Tally):
    """The totals of cross-play. Its tables share their deals, so their gap needs them together."""

    def __init__(self, rules: Rules, seating: Schedule, sequential: bool) -> None:
        super().__init__(rules, seating, sequential)
        self._together = Moments(2 * len(self.tables))
        # The first rotation has the partners in seats 0 and 2.
        alike = np.array([table[0, 0] == table[0, 2] for table in self.tables])
        self._weights = np.where(alike, 1 / alike.sum(), -1 / (~alike).sum())

    def add(self, played: Mapping[int, Played]) -> None:
        super().add(played)
        rows = [_by_deal(each, played[each.table], self.rules) for each in self.contests]
        self._together.add(np.hstack([each[:, [_POINTS, _ROUNDS]] for each in rows]))

    def names_in(self, contest: Contest) -> tuple[str, str]:
        partners = self.tables[contest.table][0, ::2]
        return " & ".join(self.names[each] for each in partners), self.names[-1]

    def undecided(self) -> set[int]:
        """Every table, for as long as the gap may be 0."""
        low, high = self.gap()[1]
        known = self.deals >= _FEWEST_DEALS and (low > 0 or high < 0)
        return set() if known else set(range(len(self.tables)))

    def gap(self) -> tuple[float, Interval]:
        """The mean points of a bot with itself, less those of two different bots."""
        points = 2 * np.arange(len(self.tables))
        gap, error = self._together.contrast(points, points + 1, self._weights)
        reach = error * critical_value(self.deals, self.sequential)
        if self.deals < _FEWEST_DEALS and not 0 < reach < math.inf:
            reach = 2 * self.rules.tile_count * self.rules.max_pip + abs(gap)
        return gap, (gap - reach, gap + reach)


def net_points(contest: Contest, games: Played, rules: Rules) -> Floats:
    """Those of the entrant, by deal and rotation."""
    ours, theirs = (
        np.einsum("drs,rs->dr", games.scores, sides * 1.0)
        for sides in (contest.ours, contest.theirs)
    )
    return np.asarray((ours - theirs / contest.rivals) * (-1 if rules.lowest_wins else 1))


def _by_deal(contest: Contest, games: Played, rules: Rules) -> Floats:
    deals, rotations, sides = games.scores.shape
    rounds_won = games.counts[..., OUTS] + games.counts[..., BLOCKS_WON]
    rounds_won = rounds_won.reshape(deals, rotations, -1, sides).sum(2).reshape(deals, -1)
    won = (games.winners[..., None] == np.arange(sides)).reshape(deals, -1)
    ours, either = contest.ours.ravel() * 1.0, (contest.ours | contest.theirs).ravel() * 1.0
    points = net_points(contest, games, rules).sum(1)
    wins = won @ ours, won @ either, rounds_won @ ours, rounds_won @ either
    return np.column_stack([points, games.rounds.sum(1), *wins])


def _rate(
    moments: Moments, part: int, whole: int, reach: float, even: float
) -> tuple[float, Interval]:
    if not moments.sums[whole]:
        return even, (0.0, 1.0)
    rate = float(moments.sums[part] / moments.sums[whole])
    centre, error = moments.share(part, whole)
    low, high = min(centre - reach * error, rate), max(centre + reach * error, rate)
    return rate, (max(low, 0.0), min(high, 1.0))


def _verdict(interval: Interval, even: float) -> Verdict:
    if interval[0] > even:
        return "better"
    return "worse" if interval[1] < even else "too close to call"
