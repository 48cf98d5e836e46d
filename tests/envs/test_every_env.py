"""What holds for the PettingZoo, Gymnasium and vector environments alike."""

import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from test_gymnasium import ID

import domino_env
from domino_env import DominoError, Rules

MAKERS = {
    "aec": domino_env.env,
    "parallel": domino_env.parallel_env,
    "single": functools.partial(gymnasium.make, ID),
    "vector": functools.partial(gymnasium.make_vec, ID, 3, autoreset_mode=AutoresetMode.SAME_STEP),
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def opening(env, **arguments):
    """What a reset shows."""
    result = env.reset(**arguments)
    return (env.state() if hasattr(env.unwrapped, "state") else result[0]).tobytes()


def test_the_rules_cannot_be_assigned(make):
    env = make().unwrapped
    with pytest.raises(AttributeError, match="make a new one"):
        env.rules = Rules(max_pip=12, players=4)
    assert env.rules == Rules()


def test_an_assigned_generator_seeds_later_resets(make):
    def openings(earlier_seed, seed):
        env = make()
        env.reset(seed=earlier_seed)
        env.np_random = np.random.default_rng(seed)
        return [opening(env) for _ in range(3)]

    assert openings(1, 7) == openings(2, 7)
    assert len({*openings(1, 7), *openings(1, 8)}) == 6


@pytest.mark.filterwarnings("error")
def test_unknown_options_warn_but_for_the_checkers(make):
    env = make()
    with pytest.warns(UserWarning, match="unknown option 'deal': did you mean 'deals'"):
        misspelt = opening(env, seed=1, options={"deal": []})
    assert misspelt == opening(env, seed=1, options={"options": 1}) == opening(env, seed=1)
    with pytest.raises(DominoError, match="options must be a dict"):
        env.reset(options=["deals"])


def test_the_observation_version_can_be_named(make):
    assert opening(make(observation_version=1), seed=1) == opening(make(), seed=1)
    with pytest.raises(DominoError, match="observation_version"):
        make(observation_version=99)
    assert opening(make(observation_version=2), seed=1) != opening(make(), seed=1)


def test_version_2_is_the_default_where_version_1_is_refused(make):
    named, default = (make(rules="chicken-foot", observation_version=each) for each in (2, None))
    assert opening(named, seed=1) == opening(default, seed=1)
    with pytest.raises(DominoError, match="version 1 cannot show branching = foot"):
        make(rules="chicken-foot", observation_version=1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_to_the_same_deals(make, clone):
    env = make()
    env.reset(seed=1)
    assert opening(clone(env)) == opening(env)
