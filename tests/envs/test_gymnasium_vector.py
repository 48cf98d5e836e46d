"""The native vector environment, against Gymnasium's own vector of single ones."""

import copy
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics
from helpers import valid_rules
from hypothesis import given
from hypothesis import strategies as st
from test_gymnasium import ID, Spy

from domino_env import DominoError, IllegalMove, load_bot
from domino_env.envs.vector import DominoesVectorEnv, game_seeds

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
    seeds = None if seed is None else game_seeds(seed, envs[0].num_envs)
    ours, theirs = envs[0].reset(seed=seed), envs[1].reset(seed=seeds)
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
        {"reward": "equity", "target": 15, "hand_size": 2, "players": 3, "skip_forced": True},
        {"illegal": "replace", "hand_size": 3, "reward": "points"},
        {"illegal": "replace", "max_episode_steps": 3, "rules": "mexican-train-short"},
        {"rules": "mexican-train", "players": 8, "hand_size": 3, "reward": "points"},
        {"observation_version": 2, "opponents": "expert"},
        {"max_episode_steps": 1, "hand_size": 1, "players": 4},
        {"max_episode_steps": 5, "disable_env_checker": True, "rules": "all-fives"},
    ],
)
def test_it_agrees_across_episode_ends(mode, options):
    assert play_both(both(mode, **{"target": 0} | options), [5, 1, 9], 40, slips=0.05) >= 6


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
    assert env.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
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


def test_different_seeds_share_no_game_and_the_first_is_the_single_environments():
    env = gymnasium.make_vec(ID, 256, rules="mexican-train")
    openings = [env.reset(seed=seed)[0] for seed in (0, 1, 2)]
    assert len(np.unique(np.concatenate(openings), axis=0)) == 3 * 256
    assert_same(openings[1][0], gymnasium.make(ID, rules="mexican-train").reset(seed=1)[0])
    assert_same(env.reset(seed=np.arange(256))[0], env.reset(seed=list(range(256)))[0])


def test_in_a_copy_only_the_games_never_seeded_go_their_own_way_after_this_episode():
    env = gymnasium.make_vec(ID, 2, rules="mexican-train", max_episode_steps=2)
    actions = env.reset(seed=[1, None])[1]["action_mask"].argmax(1)
    twin, alike = copy.deepcopy(env), []
    for _ in range(3):
        ours, theirs = env.step(actions), twin.step(actions)
        actions = ours[-1]["action_mask"].argmax(1)
        alike.append((ours[0] == theirs[0]).all(1).tolist())
    assert alike == [[True, True], [True, True], [True, False]]


def test_gymnasiums_wrappers_work_by_default():
    games = gymnasium.make_vec(ID, 8, rules="all-fives", target=0, reward="points")
    env, rng = RecordEpisodeStatistics(NormalizeObservation(games)), np.random.default_rng(0)
    returns, paid = np.zeros(8), []
    _, infos = env.reset(seed=0)
    for _ in range(50):
        _, rewards, ended, _, infos = env.step(legal(infos["action_mask"], rng))
        returns += rewards
        paid += returns[ended].tolist()
        returns[ended] = 0
    assert len(paid) > 8
    assert list(env.return_queue) == paid


def test_sync_environments_keep_their_own_modes():
    envs = [both(mode)[1] for mode in MODES]
    assert [env.metadata["autoreset_mode"] for env in envs] == MODES


def test_max_episode_steps_truncates():
    env = gymnasium.make_vec(ID, 4, max_episode_steps=2)
    env.reset(seed=0)
    flags = [env.step(env.action_masks().argmax(1))[2:4] for _ in range(5)]
    assert np.array(flags).sum(2).tolist() == [[0, 0], [0, 4], [0, 0], [0, 0], [0, 4]]


def test_steps_from_two_threads_come_one_after_the_other():
    def stepped(threads):
        env = gymnasium.make_vec(
            ID, 64, rules="block", target=0, misplay="forced_pass", illegal="forfeit"
        )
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


def test_a_match_that_would_never_reach_the_learner_is_refused():
    endless = {"count": "wins", "streak": True, "hand_size": 1, "skip_forced": True}
    with pytest.raises(DominoError, match="lower target"):
        gymnasium.make_vec(ID, 2, **endless).reset(seed=0)


def test_a_loaded_mixture_is_the_pool_of_its_members():
    pool, played = {"random": 1, "greedy": 2}, []
    for opponents in (pool, load_bot(pool), {load_bot(pool): 5}):
        games = DominoesVectorEnv(8, "block", opponents)
        _, info = games.reset(seed=0)
        for _ in range(30):
            seen, *_, info = games.step(info["action_mask"].argmax(1))
        played.append(seen)
    assert np.array_equal(played[0], played[1])
    assert np.array_equal(played[0], played[2])


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_the_info_has_the_scores_and_says_when_a_round_has_ended(mode):
    games = gymnasium.make_vec("domino_env/Dominoes-v0", 4, mode, reward="points", target=40)
    _, before = games.reset(seed=0)
    was_over, rounds = np.zeros(4, bool), 0
    for _ in range(120):
        _, rewards, over, _, infos = games.step(before["action_mask"].argmax(1))
        gained = (infos["scores"] - before["scores"]) @ (1, -1) * (1 - 2 * infos["seat"])
        assert rewards[~was_over].tolist() == gained[~was_over].tolist()
        assert infos["round_over"][(rewards != 0) | over].all()
        before, was_over, rounds = infos, over, rounds + infos["round_over"].sum()
    assert 15 < rounds < 80


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_one_member_of_a_mixture_has_all_its_seats(mode):
    def seats_seen(opponents):
        for bot in bots:
            bot.seats = set()
        games = gymnasium.make_vec("domino_env/Dominoes-v0", 1, mode, opponents=opponents, **rules)
        (_, infos), over = games.reset(seed=seed), False
        while not over:
            _, _, (over,), _, infos = games.step(infos["action_mask"].argmax(1))
        return sorted(len(bot.seats) for bot in bots)

    class Noting:
        def choose(self, view):
            self.seats.add(view.seat)
            return view.legal_moves()[0]

    bots, rules, apart = [Noting(), Noting()], {"players": 4, "target": 50}, []
    for seed in range(5):  # noqa: B007
        assert seats_seen(dict.fromkeys(bots, 1)) == [0, 3]
        apart.append(seats_seen([dict.fromkeys(bots, 1)] * 3))
    assert [1, 2] in apart
