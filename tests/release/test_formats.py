"""What users stored with a release must open in every later one. Never edit these samples."""

import json
import re
import shutil

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
from helpers import CASES, DATA
from sb3_contrib import MaskablePPO

from domino_env import Game, PlayerView, Rules, load_bot
from domino_env.arena import collect, crossplay
from domino_env.learn import TrainingConfig, TrainingGame, resume
from domino_env.learn.runs import RunFolder
from domino_env.learn.sb3 import convert

SAMPLES = DATA / "formats"


def sample(name):
    return json.loads((SAMPLES / name).read_text())


def in_full(stored):
    """A record or a position, with the rules that it leaves out at their defaults."""
    return stored | {"rules": Rules().to_dict() | stored["rules"]}


def released_chances(name, stored):
    """A bot that trained on rounds sees a match as one, and so plays as the release did there."""
    return pytest.approx(sample("as-rounds-1.json").get(name, stored["probabilities"]), 1e-4)


def test_rules_1():
    assert Rules.from_file(SAMPLES / "rules-1.toml") == Rules.preset("cross", 3, target=150)


def test_config_1():
    config = TrainingConfig.from_file(SAMPLES / "config-1.toml")
    house = TrainingGame(Rules.preset("cross", 3), matches=True, weight=2)
    assert (config.games, config.opponents) == ((house, TrainingGame("random")), ("past",))


def test_record_1():
    record = sample("record-1.json")
    assert Game.from_record(record).record() == in_full(record)


def test_position_1():
    position = sample("position-1.json")
    assert PlayerView.from_dict(position).to_dict() == in_full(position)


def test_record_3():
    record = sample("record-3.json")
    game = Game.from_record(record)
    assert (game.record(), game.scores) == (in_full(record), [35, 30])


def test_snapshot_1():
    snapshot = sample("snapshot-1.json")
    assert PlayerView.from_dict(snapshot).to_dict() == in_full(snapshot)


def test_bot_1():
    chances = load_bot(SAMPLES / "bot-1.safetensors").probabilities(
        PlayerView.from_dict(sample("position-1.json"))
    )
    assert {str(move): p for move, p in chances.items()} == pytest.approx(
        sample("bot-1.json"), 1e-4
    )


def test_run_1(tmp_path):
    run = shutil.copytree(SAMPLES / "run-1", tmp_path / "run")
    resume(run, updates=1, progress=False)
    checkpoint = RunFolder(run).read()
    assert (checkpoint.updates, len(checkpoint.history)) == (3, 2)


def test_run_2(tmp_path):
    run = shutil.copytree(SAMPLES / "run-2", tmp_path / "run")
    before = RunFolder(run).read()
    resume(run, updates=1, progress=False)
    assert 0 < before.episodes < RunFolder(run).read().episodes


@pytest.mark.parametrize("name", sample("runs-1.json"))
def test_a_run_plays_as_it_did_and_goes_on_from_its_weights(name, tmp_path):
    run, stored = shutil.copytree(SAMPLES / name, tmp_path / "run"), sample("runs-1.json")[name]
    view, before = PlayerView.from_dict(stored["position"]), RunFolder(run).read()
    chances = {str(move): p for move, p in load_bot(run).probabilities(view).items()}
    assert chances == released_chances(name, stored)

    code = {"network": "small_network:Small"} if before.config.network else {}
    resume(run, updates=1, learning_rate=0, muon_rate=0, progress=False, **code)
    after = RunFolder(run).read()
    assert (after.updates, after.config.games) == (3, before.config.games)
    assert after.history[0] == before.history[0]
    weights = [name for name in before.tensors if re.fullmatch(r"weights\..*(weight|bias)", name)]
    assert weights and all(after.tensors[name].equal(before.tensors[name]) for name in weights)


def test_a_run_with_features_partners_and_snapshots(tmp_path):
    run = shutil.copytree(SAMPLES / "run-2-features", tmp_path / "run")
    stored = sample("run-2-features.json")
    bot = load_bot(run / "snapshots" / "update-00000002.onnx")
    chances = bot.probabilities(PlayerView.from_dict(stored["position"]))
    assert bot.features == ("hand", "history:4")
    assert {str(move): p for move, p in chances.items()} == pytest.approx(
        stored["probabilities"], 1e-4
    )
    resume(run, updates=2, network="small_network:Small", progress=False)
    assert list(RunFolder(run).snapshots()) == [2, 4]
    assert RunFolder(run).read().config.partners == {"past": 1, "greedy": 3}


def test_cross_play_1():
    stored = sample("crossplay-1.json")
    options = {name: stored[name] for name in ("bots", "rules", "against", "seed")}
    results = crossplay(**options, rounds=stored["pairs"][0]["games"], progress=False).to_dict()
    assert results.keys() >= stored.keys()
    for name in ("points", "points_ci", "gap", "gap_ci"):
        np.testing.assert_allclose(results[name], stored[name])


def test_a_dataset_of_matches():
    manifest = sample("dataset-1-matches/dataset.json")
    games = {"matches": manifest["episodes"], "seed": manifest["seed"], "states": True}
    with np.load(SAMPLES / "dataset-1-matches" / "000000.npz") as shard:
        today = collect(manifest["seats"], manifest["rules"], **games)
        del today["steps"]  # which that format lacks
        np.testing.assert_equal(dict(shard), today)


def test_trains_in_a_record_a_position_and_a_bot_file():
    stored = sample("trains-1.json")
    game, view = Game.from_record(stored["record"]), PlayerView.from_dict(stored["position"])
    assert (game.record(), game.view(game.turn)) == (in_full(stored["record"]), view)
    name = "bot-1-observation-2.safetensors"
    chances = load_bot(SAMPLES / name).probabilities(view)
    assert {str(move): p for move, p in chances.items()} == released_chances(name, stored)


@pytest.mark.parametrize("version", [1, 2])
def test_observations(version):
    """Bots that users have trained read exactly these numbers."""
    samples = safetensors.numpy.load_file(SAMPLES / f"observation-{version}.safetensors")
    for index, frozen in samples.items():
        record = CASES[int(index)]["record"]
        first = record["rounds"][0]
        half = first | {"moves": first["moves"][: len(first["moves"]) // 2]}
        game = Game.from_record(record | {"rounds": [half]})
        view = game.view(1 if version == 1 else game.turn)
        np.testing.assert_allclose(view.observation(version), frozen, atol=1e-6)


def test_gymnasium_spec_1():
    spec = gymnasium.envs.registration.EnvSpec.from_json((SAMPLES / "spec-1.json").read_text())
    assert gymnasium.make(spec).unwrapped.rules == Rules.preset("block")


def test_stable_baselines_zip_1(tmp_path):
    """The zip names its policy's import path. We wrote this one, so it is safe to unpickle."""
    view = Game("block", 0).view(0)
    model = MaskablePPO.load(SAMPLES / "model-1.zip")
    action, _ = model.predict(view.observation(), None, None, True, view.action_mask())
    bot = load_bot(convert(SAMPLES / "model-1.zip", tmp_path))
    assert bot.choose(view).to_action(view.rules) == action
