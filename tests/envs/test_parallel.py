import numpy as np
import pettingzoo
import pytest
from helpers import TABLES
from pettingzoo.test import parallel_api_test, parallel_seed_test

import domino_env
from domino_env import DominoError, IllegalMove, Move


def first_legal(observations):
    return {agent: seen["action_mask"].argmax() for agent, seen in observations.items()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_pettingzoo_accepts_every_table(preset, players):
    options = {"rules": preset, "players": players, "target": 0, "illegal": "raise"}
    parallel_api_test(pettingzoo.make("parallel", "domino_env/dominoes-v0", **options), 60)


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_pettingzoo_finds_it_seeded():
    parallel_seed_test(domino_env.parallel_env)


@pytest.mark.parametrize(("rules", "target"), [("all-fives", 50), ("mexican-train-short", 2)])
def test_it_plays_and_pays_as_the_turn_based_environment(rules, target):
    options = {"rules": rules, "players": 3, "reward": "points", "target": target}
    env, turns = domino_env.parallel_env(**options), domino_env.env(**options)
    observations, infos = env.reset(seed=2)
    turns.reset(seed=2)
    passing, paid = [Move.PASS.to_action(env.rules)], 0
    while env.agents:
        mover = turns.agent_selection
        assert [agent for agent in env.agents if infos[agent]["on_turn"]] == [mover]
        for agent, seen in observations.items():
            expected = turns.observe(agent)
            assert np.array_equal(seen["observation"], expected["observation"])
            legal = np.flatnonzero(expected["action_mask"]).tolist() if agent == mover else passing
            assert np.flatnonzero(seen["action_mask"]).tolist() == legal
        actions = first_legal(observations)
        turns.step(actions[mover])
        observations, rewards, terminations, truncations, infos = env.step(actions)
        assert (rewards, terminations) == (turns.rewards, turns.terminations)
        assert not any(truncations.values())
        paid += any(rewards.values())
    assert env.game.over
    assert paid > 1


def test_only_the_movers_action_is_needed_or_heard():
    env = domino_env.parallel_env("block", illegal="raise")
    actions = first_legal(env.reset(seed=1)[0])
    for wrong in ({"player_1": 0}, [0, 0]):
        with pytest.raises(IllegalMove, match="with one for player_0"):
            env.step(wrong)
    actions = first_legal(env.step({"player_0": actions["player_0"]})[0])
    env.step(actions | {"player_0": 0})
    assert len(env.game.view(0).moves) == 2


def test_a_forfeit_ends_the_episode_for_all():
    env = domino_env.parallel_env("block")
    env.reset(seed=1)
    with pytest.warns(UserWarning, match="forfeited"):
        _, rewards, terminations, _, infos = env.step({"player_0": 50})
    assert (rewards, env.agents) == ({"player_0": -1, "player_1": 1}, [])
    assert all(terminations.values())
    assert [info["illegal_move"] for info in infos.values()] == [True, False]


def test_max_cycles_counts_steps_and_calls_out_of_order_say_what_to_do():
    env = pettingzoo.make("parallel", "domino_env/dominoes-v0", max_cycles=3)
    with pytest.raises(DominoError, match="no game yet"):
        env.step({})
    observations, flags = env.reset(seed=1)[0], []
    while env.agents:
        observations, _, terminations, truncations, _ = env.step(first_legal(observations))
        flags.append((sum(terminations.values()), sum(truncations.values())))
    assert flags == [(0, 0), (0, 0), (0, 2)]
    with pytest.raises(DominoError, match="is over"):
        env.step(first_legal(observations))
