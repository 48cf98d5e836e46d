"""A forfeit costs more than any honest loss, whichever way the scores rank."""

import gymnasium
import numpy as np
import pytest
from helpers import valid_rules
from hypothesis import given
from hypothesis import strategies as st
from test_gymnasium import ID

import domino_env
from domino_env import Rules

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited")


def fine(rules):
    env = domino_env.env(rules.replace(misplay="take_back"), "points")
    env.reset(seed=0)
    offender = env.agent_selection
    env.step(env.last()[0]["action_mask"].argmin())
    return -env.rewards[offender]


def worst_loss(rules, seed):
    """The most that any seat loses in a random match, from any move to the end."""
    env, rng, rewards = domino_env.env(rules, "points", "raise"), np.random.default_rng(seed), []
    env.reset(seed=seed)
    while not env.game.over:
        env.step(rng.choice(np.flatnonzero(env.last()[0]["action_mask"])))
        rewards.append(list(env.rewards.values()))
    return -np.cumsum(rewards[::-1], axis=0).min()


@given(valid_rules(), st.integers(0, 99))
def test_on_any_rules(rules, seed):
    assert fine(rules) > worst_loss(rules, seed)


@pytest.mark.parametrize(
    "fields",
    [
        {"count": "penalty", "finish": "rounds", "target": 100},
        {"finish": "rounds", "target": 100},
        {"double_blank": 100},
        {"capicua": 1000},
        {"pass_bonus": 1000, "draw": "none"},
        {"count": "wins", "streak": True, "target": 5},
    ],
    ids=str,
)
def test_where_a_loss_can_outweigh_the_target_and_the_whole_set(fields):
    rules = Rules(**{"max_pip": 2, "hand_size": 3, "target": 0} | fields)
    assert fine(rules) > max(worst_loss(rules, seed) for seed in range(4 if rules.target else 40))


def test_where_fives_can_outscore_the_whole_set():
    assert fine(Rules.preset("all-fives", target=0)) > 168


def test_the_offender_pays_where_the_lowest_score_wins():
    options = {"rules": "chicken-foot", "reward": "points"}
    expected = 10 * (495 + 50)  # rounds, the set's pips and the double blank
    assert fine(Rules.preset("chicken-foot")) == expected
    single = gymnasium.make(ID, **options)
    assert single.step(single.reset(seed=0)[1]["action_mask"].argmin())[1] == -expected
    vector = gymnasium.make_vec(ID, 2, **options)
    rewards = vector.step(vector.reset(seed=0)[1]["action_mask"].argmin(1))[1]
    assert rewards.tolist() == [-expected] * 2
