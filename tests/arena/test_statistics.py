"""The intervals and verdicts keep their promises, on real games and on made-up ones."""

import math

import numpy as np
import pytest

from domino_env import Rules
from domino_env.arena import compare
from domino_env.arena.schedule import seat_pairs
from domino_env.arena.statistics import Moments, critical_value, deals_needed, fit_ratings

RUNS = 300  # a true rate of 95% then shows as 91% to 99%, all but once in a thousand


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


@pytest.mark.parametrize(
    ("rules", "games"),
    [
        (Rules.preset("draw"), {"rounds": 400}),
        (Rules.preset("draw", 3, target=30), {"matches": 300}),
    ],
)
def test_intervals_hold_the_truth_about_a_bot_and_its_copy(rules, games):
    held = []
    for seed in range(RUNS):
        results = compare(["random"] * 2, rules, **games, seed=seed, workers=1, progress=False)
        pair, even = results.pairs[0], 1 / rules.sides
        rates = holds(pair.win_rate_ci, even), holds(pair.round_win_rate_ci, even)
        held.append((holds(pair.points_ci, 0), *rates, holds(results.standings[0].rating_ci, 0)))
    assert np.mean(held, 0) == pytest.approx(0.95, abs=0.04)


def test_the_sequential_test_seldom_tells_a_bot_from_its_copy():
    rules, options = Rules(players=3, max_pip=3, hand_size=2), {"workers": 1, "progress": False}
    runs = [
        compare(["random"] * 2, rules, rounds=9000, seed=seed, sequential=True, **options)
        for seed in range(100)
    ]
    assert sum(run.pairs[0].verdict != "too close to call" for run in runs) <= 5


def test_looking_after_every_deal_is_safe_only_with_the_sequential_boundary():
    deals = np.arange(1, 5001)
    gains = np.random.default_rng(0).gamma(4, size=(1000, len(deals))) - 4  # skewed, and fair
    means = gains.cumsum(1) / deals
    variances = ((gains**2).cumsum(1) / deals - means**2)[:, 1:] / (deals[1:] - 1)
    scores = np.abs(means[:, 1:]) / np.sqrt(variances)

    def error_rate(sequential):
        return (scores > [critical_value(n, sequential) for n in deals[1:]]).any(1).mean()

    assert 0.01 < error_rate(sequential=True) < 0.05 < 0.4 < error_rate(sequential=False)


@pytest.mark.parametrize(
    ("freedom", "quantile"), [(1, 12.706), (2, 4.303), (3, 3.182), (10, 2.228), (1000, 1.962)]
)
def test_few_deals_get_students_wider_intervals(freedom, quantile):
    assert critical_value(freedom + 1, sequential=False) == pytest.approx(quantile, rel=0.01)


def test_the_deals_said_to_be_needed_confirm_the_gap_four_times_in_five():
    needed = round(deals_needed(100, gap=0.1, error=0.1, sequential=False))
    means = np.random.default_rng(0).normal(0.1, 1, (2000, needed)).mean(1)
    assert (means > 1.96 / math.sqrt(needed)).mean() == pytest.approx(0.8, abs=0.03)


def test_a_clean_sweep_still_leaves_doubt():
    moments = Moments(2)
    moments.add(np.full((5, 2), 2.0))
    centre, error = moments.share(0, 1)
    assert 0.3 < centre - 2 * error < 0.7
    ratings, errors = fit_ratings(2, seat_pairs("ab", Rules()).contests, sweep(10))
    assert 0 < ratings[0] < 1000 and 50 < errors[0] < 1000


def sweep(games):
    wins = Moments(2)
    wins.add(np.tile([1.0, 0.0], (games, 1)))
    return wins


@pytest.mark.parametrize("players", [2, 4])
def test_ratings_recover_known_strengths_even_when_pairs_share_their_luck(players):
    truth, rng = np.array([150.0, 0.0, -30.0, -120.0]), np.random.default_rng(0)
    pairs = seat_pairs("abcd", Rules(players=players)).contests
    gaps = np.array([truth[pair.entrant] - truth[pair.opponent] for pair in pairs])
    chances = 1 / (1 + (players - 1) * 10 ** (-gaps / 400))
    held = []
    for _ in range(RUNS):
        won, wins = rng.random((500, 1)) < chances, Moments(2 * len(pairs))
        wins.add(np.hstack([won, ~won]) * 1.0)
        ratings, errors = fit_ratings(4, pairs, wins)
        held.append(np.abs(ratings - truth) < 1.96 * errors)
    assert np.mean(held, 0) == pytest.approx(0.95, abs=0.04)
