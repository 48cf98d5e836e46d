"""What users stored with a release must open in every later one. Never edit these samples."""

import json
import shutil

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
from helpers import CASES, DATA
from sb3_contrib import MaskablePPO

from domino_env import Game, PlayerView, Rules, load_bot
from domino_env.learn import TrainingConfig, TrainingGame, resume
from domino_env.learn.runs import RunFolder
from domino_env.learn.sb3 import convert

SAMPLES = DATA / "formats"


def sample(name):
    return json.loads((SAMPLES / name).read_text())


def test_rules_1():
    assert Rules.from_file(SAMPLES / "rules-1.toml") == Rules.preset("cross", 3, target=150)


def test_config_1():
    config = TrainingConfig.from_file(SAMPLES / "config-1.toml")
    house = TrainingGame(Rules.preset("cross", 3), matches=True, weight=2)
    assert (config.games, config.opponents) == ((house, TrainingGame("random")), ("past",))


def test_record_1():
    record = sample("record-1.json")
    assert Game.from_record(record).record() == record


def test_position_1():
    position = sample("position-1.json")
    assert PlayerView.from_dict(position).to_dict() == position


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


def test_trains_in_a_record_a_position_and_a_bot_file():
    stored = sample("trains-1.json")
    game, view = Game.from_record(stored["record"]), PlayerView.from_dict(stored["position"])
    assert (game.record(), game.view(game.turn)) == (stored["record"], view)
    chances = load_bot(SAMPLES / "bot-1-observation-2.safetensors").probabilities(view)
    assert {str(move): p for move, p in chances.items()} == pytest.approx(
        stored["probabilities"], 1e-4
    )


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
