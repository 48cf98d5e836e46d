"""Stable-Baselines3 models that a release saved. We wrote them, so they are safe to unpickle."""

import json

import pytest
import torch
from helpers import DATA
from sb3_contrib import MaskablePPO

from domino_env import PlayerView, load_bot
from domino_env.learn.sb3 import convert

SAMPLES = DATA / "formats"
EXPECTED = json.loads((SAMPLES / "model-1.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_saved_model_loads_and_converts_to_the_same_policy(name, tmp_path):
    view = PlayerView.from_dict(EXPECTED[name]["position"])
    expected = pytest.approx(EXPECTED[name]["probabilities"], 1e-4)
    seen = torch.tensor(view.observation())[None], view.action_mask()[None]
    (loaded,) = MaskablePPO.load(SAMPLES / name).policy.get_distribution(*seen).distribution.probs
    assert {str(move): loaded[view.action(move)].item() for move in view.legal_moves()} == expected
    converted = load_bot(convert(SAMPLES / name, tmp_path)).probabilities(view)
    assert {str(move): chance for move, chance in converted.items()} == expected
