"""The native vector environment, against Gymnasium's own vector of single ones."""

import copy
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from helpers import valid_rules
from hypothesis import given
from hypothesis import strategies as st
from test_gymnasium import ID, Spy

from domino_env import DominoError, IllegalMove
from domino_env.envs import vector

MODES = [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP]
pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited")


def both(mode=AutoresetMode.SAME_STEP, size=3, **options):
    native = gymnasium.make_vec(ID, size, autoreset_mode=mode, **options)
    return native, gymnasium.make_vec(ID, size, "sync", {"autoreset_mode": mode}, **options)


def legal(masks, rng):
    assert masks.any(1).all()
    return (rng.random(masks.shape) * masks).argmax(1)


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, list | tuple) or getattr(theirs, "dtype", None) == np.dtype(object):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    else:
        assert np.array_equal(ours, theirs)


def play_both(envs, seed, steps, slips=0.0, each_step=lambda step: None):
    """Step both alike, with a share of `slips` off the mask. Return how many episodes ended."""
    rng, ended = np.random.default_rng(0), 0
    ours, theirs = (env.reset(seed=seed) for env in envs)
    assert_same(ours, theirs)
    for step in range(steps):
        each_step(step)
        masks = ours[-1]["action_mask"]
        assert np.array_equal(masks, envs[0].action_masks())
        actions = legal(masks | (rng.random((len(masks), 1)) < slips), rng)
        ours, theirs = (env.step(actions) for env in envs)
        assert_same(ours, theirs)
        ended += (ours[2] | ours[3]).sum()
    return ended


@given(valid_rules(), st.integers(0, 99), st.sampled_from(MODES), st.booleans(), st.booleans())
def test_it_agrees_with_single_environments_on_any_rules(rules, seed, mode, skip, points):
    reward = "points" if points else "win"
    pool = {"random": 1, "greedy": 1}
    envs = both(mode, rules=rules, skip_forced=skip, reward=reward, opponents=pool)
    play_both(envs, seed, 25, slips=0.1)
    play_both(envs, None, 3)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"opponents": "expert:temperature=1", "skip_forced": True},
        {"rules": "block-partnership", "opponents": ["random", Spy()], "partner": "expert"},
        {"rules": "all-fives", "players": 3, "reward": "points", "misplay": "forced_pass"},
        {"hand_size": 1, "players": 4},
        {"rules": "mexican-train", "players": 8, "hand_size": 3, "reward": "points"},
        {"observation_version": 2, "opponents": "expert"},
        {"max_episode_steps": 1, "hand_size": 1, "players": 4},
        {"max_episode_steps": 5, "disable_env_checker": True, "rules": "all-fives"},
    ],
)
def test_it_agrees_across_episode_ends(mode, options):
    assert play_both(both(mode, target=0, **options), [5, 1, 9], 40, slips=0.05) >= 6


def test_it_agrees_as_the_opponents_change():
    native, singles = envs = both(target=0, players=3, opponents="random")
    changes = {3: Spy(), 12: {"expert": 1, "greedy": 1}, 14: [Spy(), "random"], 30: "greedy"}

    def change(step):
        if step in changes:
            native.set_opponents(changes[step])
            singles.call("set_opponents", changes[step])

    assert play_both(envs, 0, 45, each_step=change) >= 9


def test_make_vec_is_native_and_declares_its_autoreset():
    env = gymnasium.make_vec(ID, num_envs=4)
    assert type(env).__name__ == "DominoesVectorEnv"
    assert env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    observations, _ = env.reset()
    assert observations in env.observation_space
    assert len(np.unique(observations, axis=0)) == 4


def test_results_are_fresh_each_step():
    env, rng = gymnasium.make_vec(ID, 8, target=0), np.random.default_rng(0)
    results = [env.reset(seed=0)]
    kept = copy.deepcopy(results)
    for _ in range(15):
        results.append(env.step(legal(env.action_masks(), rng)))
        kept.append(copy.deepcopy(results[-1]))
    assert_same(results, kept)


@pytest.mark.parametrize("mode", [{}, {"autoreset_mode": AutoresetMode.NEXT_STEP}])
def test_episode_statistics_add_up_or_there_was_a_warning(mode):
    with warnings.catch_warnings(record=True, action="always") as caught:
        env = gymnasium.make_vec(ID, 8, rules="all-fives", target=0, reward="points", **mode)
    env, rng, returns, paid = (
        RecordEpisodeStatistics(env),
        np.random.default_rng(0),
        np.zeros(8),
        [],
    )
    _, infos = env.reset(seed=0)
    for _ in range(50):
        _, rewards, ended, _, infos = env.step(legal(infos["action_mask"], rng))
        returns += rewards
        paid += returns[ended].tolist()
        returns[ended] = 0
    assert len(paid) > 8
    assert (list(env.return_queue) != paid) == bool(caught)


@pytest.mark.filterwarnings("error")
def test_an_old_gymnasium_is_warned_of_unless_the_mode_is_chosen(monkeypatch):
    monkeypatch.setattr(vector, "_GYMNASIUM", (1, 3))
    with pytest.warns(UserWarning, match="RecordEpisodeStatistics.*NEXT_STEP"):
        gymnasium.make_vec(ID)
    gymnasium.make_vec(ID, autoreset_mode=AutoresetMode.SAME_STEP)


def test_sync_environments_keep_their_own_modes():
    envs = [both(mode)[1] for mode in MODES]
    assert [env.metadata["autoreset_mode"] for env in envs] == MODES


def test_max_episode_steps_truncates():
    env = gymnasium.make_vec(ID, 4, max_episode_steps=2)
    env.reset(seed=0)
    flags = [env.step(env.action_masks().argmax(1))[2:4] for _ in range(4)]
    assert np.array(flags).sum(2).tolist() == [[0, 0], [0, 4], [0, 0], [0, 4]]


def test_steps_from_two_threads_come_one_after_the_other():
    def stepped(threads):
        env = gymnasium.make_vec(ID, 64, rules="block", target=0, misplay="forced_pass")
        env.reset(seed=0)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(env.step, [np.arange(64) % 49] * 200))
        return env.step(env.action_masks().argmax(1))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        assert_same(stepped(2), stepped(1))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("slip", [0, -1, 51, 2**40, 1.5])
def test_a_refused_action_changes_no_game(slip):
    env, twin = (gymnasium.make_vec(ID, 3, illegal="raise") for _ in range(2))
    twin.reset(seed=0)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(1)
    for wrong in ([*actions[:2], slip], actions[:2], actions[:, None]):
        with pytest.raises(IllegalMove):
            env.step(wrong)
    assert_same(env.step(actions), twin.step(actions))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda env: env.step([0, 0]), "call reset"),
        (lambda env: env.reset(seed=[1]), "2 entries"),
        (lambda env: env.reset(seed=-1), "seed must be"),
        (lambda env: env.reset(options={"reset_mask": np.ones(2, bool)}), "sync"),
        (lambda env: gymnasium.make_vec(ID, 2, "sync", autoreset_mode=MODES[0]), "vector_kwargs"),
        (lambda env: gymnasium.make_vec(ID, 2, "async", autoreset_mode=MODES[0]), "vector_kwargs"),
        (lambda env: gymnasium.make_vec(ID, max_episode_steps=0), "max_episode_steps must be"),
        (lambda env: gymnasium.make_vec(ID, 10**7), "from 1 to 250000"),
        (lambda env: gymnasium.make_vec(ID, autoreset_mode=AutoresetMode.DISABLED), "autoreset"),
    ],
)
def test_mistakes_are_refused(mistake, cause):
    with pytest.raises(DominoError, match=cause):
        mistake(gymnasium.make_vec(ID, 2))


@pytest.mark.parametrize("mode", MODES)
def test_it_renders_as_single_environments_do(mode):
    native, singles = envs = both(mode, target=0, render_mode="ansi")

    def compare(_):
        assert native.render() == singles.render()

    assert play_both(envs, 0, 15, each_step=compare)
