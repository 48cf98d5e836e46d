import copy
import pickle
import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
from helpers import PRESETS, TABLES
from pettingzoo.test import api_test, seed_test

import domino_env
from domino_env import DominoError, Game, IllegalMove, Rules


def started(*arguments, **keywords):
    env = domino_env.env(*arguments, **keywords)
    env.reset(seed=4)
    return env


def finish(env):
    """Play the first legal action to the end. Return what `last()` paid each agent in all."""
    paid = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, over, _, _ = env.last()
        paid[agent] += reward
        env.step(None if over else observation["action_mask"].argmax())
    return list(paid.values())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_pettingzoo_accepts_every_table(preset, players):
    env = pettingzoo.make("aec", "domino_env/dominoes-v0", rules=preset, players=players, target=0)
    api_test(env, num_cycles=150)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("preset", PRESETS)
def test_pettingzoo_finds_every_preset_seeded_in_version_2(preset):
    seed_test(lambda: domino_env.env(preset, observation_version=2), num_cycles=20)


@pytest.mark.parametrize(
    ("preset", "players"),
    [("all-fives", 3), ("cross-partnership", 4), ("chicken-foot", 7), ("jamaican", 4)],
)
def test_rewards_add_up_to_the_result(preset, players):
    env = started(preset, "points", players=players)
    paid, rules = finish(env), env.rules
    scores = [-score if preset == "chicken-foot" else score for score in env.game.scores]
    assert scores[env.game.winner] == max(scores)
    own = [scores[rules.side_of(seat)] for seat in range(players)]
    assert paid == pytest.approx([p - (sum(scores) - p) / (rules.sides - 1) for p in own], 1e-4)

    env = started(preset, "win", players=players)
    paid, won = finish(env), [rules.side_of(seat) == env.game.winner for seat in range(players)]
    assert paid == pytest.approx([1 if seat_won else -1 / (rules.sides - 1) for seat_won in won])


@pytest.mark.parametrize(("reward", "fine"), [("win", 1), ("points", 61 + 168)])
def test_a_forfeit_is_zero_sum_flagged_and_warned_once(reward, fine):
    env = started("draw", reward, players=3)
    offender = env.agent_selection
    with pytest.warns(UserWarning, match="forfeited") as caught:
        for _ in range(2):
            env.reset(seed=4)
            env.step(50)
    assert len(caught) == 1
    assert env.rewards == {each: -fine if each == offender else fine / 2 for each in env.agents}
    assert [each for each in env.agents if env.infos[each]["illegal_move"]] == [offender]
    assert all(env.terminations.values())
    assert not any(env.truncations.values())


def test_raising_changes_nothing():
    env = started(illegal="raise")
    with pytest.raises(IllegalMove, match="opening move must be a play"):
        env.step(50)
    assert finish(env) == finish(started())


@pytest.mark.parametrize("action", [-1, 51, 1.0, "3", None, True, np.array([3]), np.array(2.0)])
def test_an_action_outside_the_space_always_raises(action):
    with pytest.raises(IllegalMove, match="from 0 to 50"):
        started().step(action)


@pytest.mark.parametrize("kind", [int, np.int8, np.uint64, np.array])
def test_actions_come_as_any_integer(kind):
    env = started()
    env.step(kind(env.last()[0]["action_mask"].argmax()))
    assert len(env.game.view(0).moves) == 1


def test_waiting_seats_get_fresh_arrays_and_an_empty_mask():
    env = started(players=4)
    for agent in env.agents:
        first, second = env.observe(agent), env.observe(agent)
        assert first["action_mask"].any() == (agent == env.agent_selection)
        assert not any(np.shares_memory(first[key], second[key]) for key in first)


def test_the_seed_and_fixed_deals_are_used():
    env = started()
    assert env.game.record() == Game(Rules(), 4).record()
    env.reset()
    following, twin = env.game.record(), started()
    twin.reset()
    assert Game(Rules(), 4).record() != following == twin.game.record()
    env.reset(seed=9, options={"deals": [following["rounds"][0]["deal"]]})
    assert env.game.record() == following


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_game_in_progress(clone):
    env = started(reward="points")
    env.step(env.last()[0]["action_mask"].argmax())
    twin = clone(env)
    assert finish(twin) == finish(env)
    assert twin.game.record() == env.game.record()


@pytest.mark.parametrize(("version", "count"), [(1, 4), (2, 8)])
def test_the_state_shows_every_hand_and_the_next_draw(version, count):
    env = started(players=3, observation_version=version)
    planes = env.state()[len(env.observe("player_0")["observation"]) :].reshape(count, 7, 7)
    for plane, hand in zip(planes, (*env.game.hands[1:], ()), strict=False):
        assert {tuple(tile) for tile in np.argwhere(np.tril(plane))} == set(hand)
    assert planes[-1][domino_env.Tile.parse(env.game.record()["rounds"][0]["deal"][21])] == 1


def test_calls_out_of_order_say_what_to_do():
    env = domino_env.env()
    step, observe = (lambda: env.step(0)), (lambda: env.observe("player_0"))
    for call in (step, observe, env.last, env.agent_iter, env.state, env.render):
        with pytest.raises(DominoError, match="reset"):
            call()
    for name in ("agent_selection", "rewards", "terminations", "truncations", "infos"):
        with pytest.raises(AttributeError, match=f"{name} .* before reset"):
            getattr(env, name)
    env.reset(seed=0)
    with pytest.raises(DominoError, match="need to call step"):
        list(env.agent_iter(2))
    assert list(env.agent_iter(1)) == [env.agent_selection]
    finish(env)
    for call in (step, env.last):
        with pytest.raises(DominoError, match="is over: call reset"):
            call()


def test_max_cycles_truncates_after_that_many_steps_for_each_player():
    env = pettingzoo.make("aec", "domino_env/dominoes-v0", max_cycles=2, players=3)
    api_test(env, num_cycles=20)
    env.reset(seed=1)
    flags = []
    for _ in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        flags.append((terminated, truncated))
        env.step(None if truncated else seen["action_mask"].argmax())
    assert flags == [(False, False)] * 6 + [(False, True)] * 3


def test_the_list_of_agents_sizes_nothing_in_the_engine():
    env = started("block", "points", players=4, target=0)
    env.possible_agents = env.possible_agents[:1]
    env.reset(seed=4)
    assert finish(env) == finish(started("block", "points", players=4, target=0))


def test_playing_and_comparing_never_import_torch():
    script = """
import sys, domino_env
from domino_env.arena import compare
domino_env.env().reset()
compare(["expert", "greedy"], rounds=10, workers=1, progress=False)
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
