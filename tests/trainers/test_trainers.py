"""RLlib, TorchRL and Tianshou: each example script runs, and each library's demands are met."""

import itertools
import re
import subprocess
import sys

import gymnasium
import pytest
import torch
from helpers import ROOT

import domino_env

SCRIPTS = ROOT / "training"
ID = "domino_env/Dominoes-v0"


@pytest.fixture(autouse=True)
def _scripts_import(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=SCRIPTS)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_this_is_the_oldest_gymnasium_that_we_support():
    assert gymnasium.__version__ == "1.2.2"


@pytest.mark.parametrize("library", ["rllib", "torchrl", "tianshou"])
def test_the_script_trains_and_reports(library):
    # Each trains with illegal="raise", so an ignored mask would end it.
    out = python(f"train_{library}.py", "--steps", 1, "--rounds", 200)
    assert re.search(r"[+-][\d.]+ ± [\d.]+ points a round from greedy, 200 rounds\n$", out)


def test_ray_stays_on_loopback_without_its_api_server():
    out = python(
        "-c",
        "import ray, train_rllib; train_rllib.start_ray_on_loopback(1);"
        "node = ray._private.worker._global_node; print(node.node_ip_address, *node.all_processes)",
    )
    address, *processes = out.split()
    assert address in ("127.0.0.1", "::1")
    assert "raylet" in processes
    assert "dashboard" not in processes


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_rllibs_check_ignores_masks_and_passes_by_forfeit():
    from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments

    def check(illegal):
        env = PettingZooEnv(domino_env.env(illegal=illegal))
        for space in env.action_spaces.values():
            space.seed(0)
        check_multiagent_environments(env)

    check("forfeit")
    with pytest.raises(ValueError, match="step") as refusal:
        check("raise")
    assert isinstance(refusal.value.__cause__, domino_env.IllegalMove)


def test_rllib_gets_only_real_decisions_and_both_seats_final_rewards():
    from ray.rllib.env.env_context import EnvContext
    from train_rllib import make_env

    env, over = make_env(EnvContext({"seed": 0}, 1)), False
    seen, _ = env.reset(seed=0)
    while not over:
        ((agent, each),) = seen.items()
        assert each["action_mask"].sum() > 1
        seen, rewards, ended, _, _ = env.step({agent: each["action_mask"].argmax()})
        over = ended["__all__"]
    assert rewards["player_0"] == -rewards["player_1"] != 0


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_torchrls_own_wrappers_read_the_infos():
    from torchrl.envs import GymWrapper, PettingZooWrapper

    torch.manual_seed(0)
    table = PettingZooWrapper(domino_env.env(target=0, illegal="raise"), use_mask=True, seed=0)
    assert table.rollout(200)["next", "done"][-1].all()
    seat = GymWrapper(gymnasium.make(ID), categorical_action_encoding=True)
    steps = seat.auto_register_info_dict().rollout(20, break_when_any_done=False)
    assert steps["next", "action_mask"].shape == (20, 51)


def test_torchrl_is_handed_each_new_round_with_its_own_mask():
    from train_torchrl import Dominoes

    env = Dominoes(8)
    env.set_seed(0)

    def first_legal(tensordict):
        return tensordict.set("action", tensordict["mask"].byte().argmax(-1))

    steps = env.rollout(20, first_legal, break_when_any_done=False)
    assert steps["next", "done"].sum() > 8
    assert steps["next", "reward"][~steps["next", "done"]].abs().sum() == 0


def test_the_losers_final_reward_reaches_it_in_tianshou():
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from train_tianshou import make_env

    buffer, envs = VectorReplayBuffer(1000, 1), DummyVectorEnv([make_env])
    collector = Collector(Random(make_env().action_space), envs, buffer)
    collector.reset(gym_reset_kwargs={"seed": 0})
    collector.collect(n_episode=40)
    rows, _ = buffer.sample(0)
    assert rows.rew[rows.terminated].min() < 0 < rows.rew[rows.terminated].max()


def test_rllibs_runners_and_seeds_share_no_games():
    from ray.rllib.env.env_context import EnvContext
    from train_rllib import make_env

    deals = set()
    for seed, runner, game in itertools.product((1, 2), (1, 2), range(4)):
        env = make_env(EnvContext({"seed": seed}, runner))
        env.reset(seed=seed + runner + game)  # as RLlib does
        deals.add(env.env.unwrapped.game.hands)
    assert len(deals) == 16


def test_tianshous_games_and_seeds_share_no_deals():
    from train_tianshou import GAMES, make_envs

    envs = [env for seed in (1, 2) for env in make_envs(seed).get_env_attr("unwrapped")]
    assert len({env.game.hands for env in envs}) == 2 * GAMES
