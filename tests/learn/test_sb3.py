import copy
import dataclasses
import itertools
import runpy
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from helpers import PRESETS, ROOT
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common import evaluation
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor
from test_gymnasium import ID, Spy
from test_gymnasium_vector import assert_same, legal

from domino_env import DominoError, IllegalMove, InvalidConfig, Rules, load_bot
from domino_env.learn.sb3 import DominoesVecEnv, SelfPlay, SymmetricPolicy, self_play
from domino_env.networks.files import BotFile

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited")
ROUND = Rules(target=0)


def small_model(env, policy=SymmetricPolicy, **options):
    return MaskablePPO(policy, env, n_steps=8, batch_size=32, n_epochs=1, seed=0, **options)


def assert_same_steps(native, other, steps=30):
    rng, ended = np.random.default_rng(0), 0
    native.seed(other.seed(3))
    assert_same(native.reset(), other.reset())
    for _ in range(steps):
        masks = get_action_masks(native)
        assert_same(masks, get_action_masks(other))
        actions = legal(masks | (rng.random((len(masks), 1)) < 0.05), rng)
        results = native.step(actions)
        assert_same(results, other.step(actions))
        assert [("terminal_observation" in info) for info in results[3]] == results[2].tolist()
        ended += results[2].sum()
    assert ended > 3


@pytest.mark.parametrize("preset", PRESETS)
def test_sb3s_checker_passes(preset):
    check_env(gymnasium.make(ID, rules=preset))


def test_the_games_rules_cannot_be_set_but_their_generator_can():
    envs = DominoesVecEnv(2), DominoesVecEnv(2, observation_version=1)
    for env in envs:
        env.reset()
        env.set_attr("np_random", np.random.default_rng(1))
        with pytest.raises(AttributeError, match="rules are fixed"):
            env.set_attr("rules", Rules(max_pip=12))
    assert_same(*(env.reset() for env in envs))


def test_set_attr_applies_or_refuses():
    env, new = VecMonitor(DominoesVecEnv(2, "block", seat=1)), Spy()
    env.set_attr("opponents", new)
    env.set_attr("reward_scale", 0.5)
    env.reset()
    assert (new.seats, env.get_attr("opponents")) == ({0: 2}, [new, new])
    assert env.step(np.full(2, 50 - env.action_masks()[:, 50]))[1].tolist() == [-0.5, -0.5]
    for name in ("reward", "target", "num_envs", "oponents"):
        with pytest.raises(AttributeError, match=f"cannot set {name}"):
            env.set_attr(name, 0)


def test_different_seeds_and_unseeded_copies_share_no_game():
    env = DominoesVecEnv(64, "mexican-train")
    openings = [copy.deepcopy(env).reset() for _ in range(2)]
    for seed in (1, 2, None):
        env.seed(seed)
        openings.append(env.reset())
    assert len(np.unique(np.concatenate(openings), axis=0)) == 5 * 64


@pytest.mark.parametrize("make", [DominoesVecEnv, lambda **options: gymnasium.make(ID, **options)])
def test_plain_ppo_is_stopped_unless_its_illegal_actions_are_replaced(make):
    settings = {"n_steps": 128, "batch_size": 128, "n_epochs": 1, "seed": 0}
    with pytest.raises(IllegalMove, match=r'MaskablePPO.*illegal="replace"'):
        PPO("MlpPolicy", make(), **settings).learn(1)
    model = PPO(
        "MlpPolicy", make(illegal="replace"), **settings | {"n_steps": 32, "batch_size": 32}
    )
    model.train = lambda: None
    assert model.learn(1).num_timesteps == 32 * model.n_envs


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"max_episode_steps": 4},
        {"illegal": "replace"},
        {"reward": "equity", "target": 30, "hand_size": 2},
    ],
)
def test_the_native_vec_env_agrees_with_a_dummy_one(changes):
    options = {"rules": ROUND, "reward": "points", "players": 3} | changes
    dummy = DummyVecEnv([lambda: gymnasium.make(ID, **options)] * 4)
    assert_same_steps(DominoesVecEnv(4, **options), dummy)


def test_subproc_vec_env_works_under_spawn():
    workers = SubprocVecEnv([lambda: gymnasium.make(f"domino_env:{ID}", target=0)] * 2, "spawn")
    try:
        native, snapshot = DominoesVecEnv(2, target=0), load_bot("expert", temperature=1)
        for env in (native, workers):
            env.env_method("set_opponents", {snapshot: 1, "greedy": 1})
        assert_same_steps(native, workers)
    finally:
        workers.close()


def test_a_rollout_holds_the_observations_that_were_acted_on():
    model = small_model(DominoesVecEnv(4, target=0, illegal="raise"))
    model.train = lambda: None
    buffer = model.learn(32).rollout_buffer
    twin = DominoesVecEnv(4, target=0)
    twin.seed(0)
    seen = copy.deepcopy(twin.reset())
    for observations, actions in zip(buffer.observations, buffer.actions, strict=True):
        assert np.array_equal(observations, seen)
        seen = copy.deepcopy(twin.step(actions[:, 0].astype(int))[0])


def test_rewards_are_scaled():
    totals = []
    for scale in (1, 0.25):
        env = DominoesVecEnv(4, target=0, reward="points", reward_scale=scale)
        env.seed(0), env.reset()
        totals.append(sum(abs(env.step(env.action_masks().argmax(1))[1]).sum() for _ in range(20)))
    assert totals[0] == 4 * totals[1] > 0


def test_methods_and_attributes_go_by_index():
    env = DominoesVecEnv(3, "cross")
    env.reset()
    assert env.get_attr("rules", [0, 2]) == [Rules.preset("cross")] * 2
    assert_same(env.env_method("action_masks", indices=2), env.action_masks()[2:])
    assert not env.has_attr("nothing")
    with pytest.raises(DominoError, match="share"):
        env.env_method("set_opponents", "random", indices=0)


def test_make_vec_env_asks_for_frames_and_gets_those_of_the_native_one():
    envs = make_vec_env(ID, 2), DominoesVecEnv(2, render_mode="rgb_array")
    envs[1].seed(envs[0].seed(0))
    for env in envs:
        env.reset()
    assert envs[0].render().ndim == 3
    assert np.array_equal(envs[0].render(), envs[1].render())


@pytest.mark.parametrize("policy", ["MlpPolicy", SymmetricPolicy])
def test_only_the_maskable_evaluation_keeps_to_the_masks(policy):
    env, test = (VecMonitor(DominoesVecEnv(4, target=0, illegal="raise")) for _ in range(2))
    callback = MaskableEvalCallback(test, eval_freq=8, verbose=0)
    model = small_model(env, policy).learn(32, callback)
    assert -1 <= callback.last_mean_reward <= 1
    assert len(evaluate_policy(model, test, 8, return_episode_rewards=True)[0]) == 8
    with pytest.raises(IllegalMove):
        evaluation.evaluate_policy(model, test, 8)


def test_the_symmetric_policy_saves_and_loads(tmp_path):
    env = DominoesVecEnv(4, "all-fives")
    model = small_model(env, policy_kwargs={"width": 8, "layers": 1}).learn(32)
    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    for loaded in (
        MaskablePPO.load(tmp_path / "model").policy,
        SymmetricPolicy.load(tmp_path / "policy"),
    ):
        assert np.array_equal(loaded.parameters_to_vector(), model.policy.parameters_to_vector())


def test_the_symmetric_policy_refuses_what_it_cannot_use():
    with pytest.raises(InvalidConfig, match="no net_arch"):
        small_model(DominoesVecEnv(4), policy_kwargs={"net_arch": [64]})
    with pytest.raises(InvalidConfig, match="own flat observation"):
        small_model(gymnasium.make("CartPole-v1"))
    with pytest.raises(InvalidConfig, match="SelfPlay needs"):
        small_model(gymnasium.make("CartPole-v1"), "MlpPolicy").learn(8, SelfPlay())


@pytest.mark.parametrize("native", [True, False])
def test_self_play_seats_frozen_snapshots(native):
    first, other = Spy(), Spy()
    options = {"target": 0, "illegal": "raise", "opponents": first}
    env = DominoesVecEnv(4, **options) if native else make_vec_env(ID, 4, env_kwargs=options)
    callback = SelfPlay(every=64, keep=2, others={other: 1})
    model = small_model(env).learn(256, callback)
    assert sum(first.seats.values()) <= 4  # the leads of the deals that `learn` made first
    older, newer = callback.snapshots
    assert [bot.network.training["steps"] for bot in (older, newer)] == [128, 192]
    assert any((older.network.weights[k] != w).any() for k, w in newer.network.weights.items())

    played, answer = [], newer.answer
    newer.answer = lambda *turns: played.append(1) or answer(*turns)
    first.seats.clear(), other.seats.clear()
    evaluate_policy(model, env, 24, warn=False)
    assert played
    assert other.seats
    assert not first.seats


@pytest.fixture
def train(monkeypatch, tmp_path):
    """`train_maskable_ppo` on few games, by a clock that ticks each time that it is read."""
    monkeypatch.setattr(self_play, "_GAMES", 128)

    def train(rules=ROUND, minutes=1, **options):
        clock = SimpleNamespace(monotonic=itertools.count().__next__)
        monkeypatch.setattr(self_play, "time", clock)
        path = self_play.train_maskable_ppo(rules, tmp_path, minutes=minutes, seed=0, **options)
        return BotFile.read(path)

    return train


def test_training_learns_to_beat_greedy(train, capsys, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "training")
    from evaluation import report

    bot = train(minutes=14)
    assert (bot.rules, bot.objectives) == ((ROUND,), ("points",))
    capsys.readouterr()
    report(lambda *seen: torch.tensor(bot.evaluate(*map(np.asarray, seen))[0]), 1500, "greedy")
    points, _, margin, *_ = capsys.readouterr().out.split()
    assert float(points) - float(margin) > 2


def test_training_resumes_from_its_own_file_only(train, tmp_path):
    match = Rules.preset("block-partnership")
    first = train(match)
    assert (first.objectives, first.reads_score) == ((), True)
    same = train(match, minutes=0, resume=True)
    np.testing.assert_equal(same.weights, first.weights)
    third = train(match, resume=True).training
    assert third["steps"] >= 2 * first.training["steps"] > 0
    assert [stage["minutes"] for stage in third["stages"]] == [1, 0, 1]
    assert sum(stage["steps"] for stage in third["stages"]) == third["steps"]
    with pytest.raises(InvalidConfig, match="other rules"):
        train(resume=True)
    with pytest.raises(InvalidConfig, match="reads observation version 1"):
        train(match, resume=True, observation_version=2)
    dataclasses.replace(first, training={}).write(tmp_path / "bot.safetensors")
    with pytest.raises(InvalidConfig, match="did not train it"):
        train(match, resume=True)


def test_training_saves_as_it_goes_and_on_ctrl_c(train, monkeypatch, tmp_path):
    saved = []

    def update(model):
        if model.num_timesteps >= 4096:
            saved.append(BotFile.read(tmp_path / "bot.safetensors").training["steps"])
            raise KeyboardInterrupt

    monkeypatch.setattr(MaskablePPO, "train", update)
    with pytest.raises(KeyboardInterrupt):
        train(minutes=100)
    assert 0 < saved[0] < BotFile.read(tmp_path / "bot.safetensors").training["steps"] == 4096


def test_the_script_writes_a_bot(tmp_path, monkeypatch, capsys):
    out = tmp_path / "bot.safetensors"
    monkeypatch.syspath_prepend(ROOT / "training")
    monkeypatch.setattr(sys, "argv", ["", "--steps=1", "--rounds=50", f"--out={out}"])
    runpy.run_path(str(ROOT / "training" / "train_sb3.py"), run_name="__main__")
    assert "from greedy, 50 rounds" in capsys.readouterr().out
    assert BotFile.read(out).training["steps"] == 8192
