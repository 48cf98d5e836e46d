"""What holds for the PettingZoo, Gymnasium and vector environments alike."""

import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest
from test_gymnasium import ID

import domino_env
from domino_env import DominoError, Rules

MAKERS = {
    "aec": domino_env.env,
    "parallel": domino_env.parallel_env,
    "single": functools.partial(gymnasium.make, ID),
    "vector": functools.partial(gymnasium.make_vec, ID, 3),
}
CLONES = copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))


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


@pytest.mark.parametrize(
    ("name", "value"), [("reward", "points"), ("illegal", "raise"), ("observation_version", 1)]
)
def test_other_arguments_are_read_back_but_not_assigned(make, name, value):
    env = make(**{name: value}).unwrapped
    with pytest.raises(AttributeError, match=f"{name} is fixed"):
        setattr(env, name, None)
    assert getattr(env, name) == value


@pytest.mark.parametrize("kind", ["aec", "parallel", "single"])
def test_an_assigned_render_mode_is_used(kind):
    env = MAKERS[kind]().unwrapped
    env.reset(seed=0)
    env.render_mode = "ansi"
    assert isinstance(env.render(), str)


def test_an_assigned_generator_seeds_later_resets(make):
    def openings(earlier_seed, seed):
        env = make()
        env.reset(seed=earlier_seed)
        env.np_random = np.random.default_rng(seed)
        return [opening(env) for _ in range(3)]

    assert openings(1, 7) == openings(2, 7)
    assert len({*openings(1, 7), *openings(1, 8)}) == 6


@pytest.mark.filterwarnings("error")
def test_a_misspelt_option_is_refused_and_a_wrappers_is_ignored(make):
    env = make()
    with pytest.raises(DominoError, match="unknown option 'deal': did you mean 'deals'"):
        env.reset(options={"deal": []})
    with pytest.warns(UserWarning, match="ignores an unknown option 'delay'"):
        ignored = opening(env, seed=1, options={"delay": 1})
    assert ignored == opening(env, seed=1, options={"options": 1}) == opening(env, seed=1)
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


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("by_generator", [False, True])
def test_a_seeded_copy_goes_on_to_the_same_deals(make, clone, by_generator):
    env = make()
    if by_generator:
        env.np_random = np.random.default_rng(1)
    else:
        env.reset(seed=1)
    assert opening(clone(clone(env))) == opening(env)


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("resets", [0, 1])
def test_copies_that_were_never_seeded_deal_differently(make, clone, resets):
    env = make(rules="mexican-train")
    assert isinstance(env.np_random, np.random.Generator)  # reading it is no way of seeding
    for _ in range(resets):
        env.reset()
    twin = clone(env)
    assert len({opening(each) for each in (clone(env), clone(twin), twin, env)}) == 4
