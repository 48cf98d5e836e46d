"""`equity` pays the `win` reward in advance, so the two have the same return in every episode."""

import copy

import gymnasium
import numpy as np
import pytest
from helpers import random_play
from test_gymnasium import ID, episode

import domino_env
from domino_env import Rules
from domino_env.bots import match_equity

RULES = Rules.preset("block", 3)
GAME = next(each for each in random_play(RULES, 3) if len(each.results) == 2)
STARTS = {"new": {}, "record": {"record": GAME.record()}, "position": {"position": GAME.view(0)}}


def first_legal(env):
    """One step of the parallel environment. Return each seat's reward."""
    view = env.game.view(env.game.turn)
    rewards = env.step({f"player_{view.seat}": view.action_mask().argmax()})[1]
    return np.array(list(rewards.values()))


@pytest.mark.parametrize("start", STARTS)
def test_each_round_pays_every_seat_the_change_in_its_expected_win_reward(start):
    env, total = domino_env.parallel_env(RULES, "equity"), 0
    env.reset(seed=1, options=STARTS[start])
    while env.agents:
        rounds = len(env.game.results)
        rewards = first_legal(env)
        total += rewards
        if len(env.game.results) == rounds:
            assert not rewards.any()
        elif env.agents:
            played = env.game.view(0).round
            chances = np.array(match_equity(RULES, env.game.scores, played))
            assert total == pytest.approx(chances - (1 - chances) / 2, abs=1e-4)
    assert total == pytest.approx(np.where(np.arange(3) == env.game.winner, 1, -0.5), abs=1e-5)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("skip_forced", [False, True])
def test_a_learners_return_is_its_win_reward(start, skip_forced):
    options = {"rules": RULES, "skip_forced": skip_forced}
    win, equity = (gymnasium.make(ID, reward=each, **options) for each in ("win", "equity"))
    for seed in (0, None, None):
        expected, total = (episode(env, seed, **STARTS[start])[2] for env in (win, equity))
        assert total == pytest.approx(expected, abs=1e-5)


def test_a_forfeit_takes_back_what_was_paid_in_advance_in_a_copy_too():
    env, total = domino_env.parallel_env(RULES, "equity", "forfeit"), 0
    env.reset(seed=1)
    while not np.any(total):
        total += first_legal(env)
    offender = env.game.turn
    for each in (copy.deepcopy(env), env):
        rewards = each.step({f"player_{offender}": 50})[1]
        expected = np.where(np.arange(3) == offender, -1, 0.5)
        assert total + list(rewards.values()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", ["vector_entry_point", "sync"])
def test_a_vectors_returns_are_win_rewards_with_forfeits_among_them(kind):
    options = {"rules": "dominican", "target": 50, "reward": "equity", "illegal": "forfeit"}
    envs, rng = gymnasium.make_vec(ID, 8, kind, **options), np.random.default_rng(0)
    infos, totals, paid_early, endings = envs.reset(seed=0)[1], np.zeros(8), 0, set()
    for _ in range(150):
        masks = infos["action_mask"]
        actions = np.where(rng.random(8) < 0.03, masks.argmin(1), masks.argmax(1))
        _, rewards, ended, _, infos = envs.step(actions)
        totals += rewards
        paid_early += np.count_nonzero(rewards[~ended])
        endings |= set(zip(infos["illegal_move"][ended], totals[ended].round(4), strict=True))
        totals[ended] = 0
    assert endings == {(True, -1), (False, -1), (False, 1)}
    assert paid_early > 20
