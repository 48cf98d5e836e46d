"""A user's network that reads named features, or predicts the hidden tiles."""

import json
import runpy
import sys

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import ROOT, run
from my_networks import Plain
from torch import nn

from domino_env import BatchGame, InvalidBot, InvalidConfig, Rules, load_bot
from domino_env.export import export_onnx
from domino_env.export.checking import sample_views
from domino_env.export.modules import TorchNetwork, tensors_of
from domino_env.features.observers import observer_for
from domino_env.learn import NetworkSpec, TrainingConfig, resume, train
from domino_env.learn.runs import RunFolder, read_lines

GAME = "block-partnership"
SMALL = TrainingConfig(games=[GAME], workers=1, tables=32, updates=2, evaluate_rounds=0)


class Guesser(Plain):
    def __init__(self, spec):
        super().__init__(spec)
        self.hidden = nn.Linear(spec.observation_size, int(np.prod(spec.hidden_shape)))

    def forward(self, observations, masks):
        return *super().forward(observations, masks), self.hidden(observations)


class OnePlane(Guesser):
    def forward(self, observations, masks):
        logits, values, hidden = super().forward(observations, masks)
        return logits, values, hidden[:, :49]


def script(name, monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["", *map(str, arguments)])
    runpy.run_path(str(ROOT / "training" / name), run_name="__main__")
    return capsys.readouterr().out


def test_a_run_names_its_features_and_its_bot_reads_them(tmp_path, capsys):
    out, features = tmp_path / "run", ["compact", "history"]
    train(SMALL.replace(network=Plain, features=features), out, progress=False)
    resume(out, updates=1, network=Plain, features=features, progress=False)
    with pytest.raises(InvalidConfig, match="cannot change features"):
        resume(out, updates=1, network=Plain, features=["compact"])
    stored = json.loads((out / "config.json").read_text())["features"]
    assert (stored[-1], "compact" in stored, "hand" in stored) == ("history:56", False, True)

    module = Plain(NetworkSpec.of(GAME, features=features))
    RunFolder(out).read().fill({f"weights.{n}": each for n, each in tensors_of(module).items()})
    export_onnx(out, tmp_path / "run.onnx")
    assert json.loads((tmp_path / "run.onnx.json").read_text())["features"] == stored
    with pytest.raises(InvalidBot, match="leave features out"):
        export_onnx(out, tmp_path / "other.onnx", features=["hand"])
    export_onnx(module, tmp_path / "module.onnx", GAME, features=features)
    for bot in map(load_bot, (out, tmp_path / "run.onnx", tmp_path / "module.onnx")):
        for view in sample_views(Rules.preset(GAME, target=0), 30):
            logits, _ = module(torch.tensor(view.observation(features=features))[None], None)
            actions = [view.action(move) for move in view.legal_moves()]
            chances = [bot.probabilities(view)[move] for move in view.legal_moves()]
            assert chances == pytest.approx(logits[0, actions].softmax(0).tolist(), abs=1e-5)
    assert run(capsys, "compare", out, "greedy", "--matches=4", "--workers=1")[0] == 0


@pytest.mark.parametrize("features", ["compact", ["hand", "scores"]])
def test_a_network_that_trained_on_rounds_is_not_shown_the_score(features):
    module = Plain(NetworkSpec.of(GAME, features=features))
    observer = observer_for(Rules.preset(GAME), features=features)
    network = TorchNetwork(module, Rules.preset(GAME), observer, ("points",))
    views = [view for view in sample_views(Rules.preset(GAME), 60) if any(view.scores)]
    rules = {"rules": {"preset": GAME, "target": 0}, "scores": [0, 0]}
    rounds = [type(view).from_dict(view.to_dict() | rules) for view in views]
    masks = np.stack([view.action_mask() for view in views])
    in_matches, in_rounds = (
        network.evaluate(np.stack([view.observation(features=features) for view in each]), masks)
        for each in (views, rounds)
    )
    np.testing.assert_equal(in_matches, in_rounds)


def test_hidden_logits_are_fitted_to_the_hidden_tiles_and_exported(tmp_path):
    config = SMALL.replace(network=Guesser, features=["hand", "table"], tables=128, updates=15)
    bot = train(config.replace(learning_rate=0.05, muon_rate=0), tmp_path, progress=False)
    losses = [row["hidden_loss"] for row in read_lines(tmp_path / "updates.jsonl")]
    assert losses[-1] < 0.6 * losses[0]
    games = BatchGame(GAME, 200, 1, features=config.features)
    for _ in range(6):
        games.step(games.bot_actions("random"))
    inputs = {"observation": games.observations, "mask": games.masks}
    (logits,) = onnxruntime.InferenceSession(bot).run(["hidden_logits"], inputs)
    chances, planes = 1 / (1 + np.exp(-logits)), games.hidden()
    unseen = planes.sum(1) > 0
    assert chances.sum(1)[unseen].mean() > 0.8 > 0.3 > chances.sum(1)[~unseen].mean()
    assert chances[:, -1].mean() < 0.02  # every tile is dealt


def test_hidden_logits_of_the_wrong_shape_are_refused_before_any_work(tmp_path):
    with pytest.raises(InvalidBot, match=r"hidden_logits \(64, 4, 7, 7\).*not \(64, 49\)"):
        train(SMALL.replace(network=OnePlane), tmp_path / "run")
    with pytest.raises(InvalidConfig, match="same number of players"):
        train(SMALL.replace(network=Guesser, games=[GAME, "block"]), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_sequence_model_script_runs(tmp_path, monkeypatch, capsys):
    arguments = tmp_path, "--updates=1", "--rounds=100"
    assert "against heuristic" in script("train_sequence_model.py", monkeypatch, capsys, *arguments)
    assert load_bot(tmp_path).features[-1] == "history:32"
