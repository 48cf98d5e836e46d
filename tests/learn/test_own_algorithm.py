"""The scripts that learn from `BatchGame` and from a dataset."""

import re
import runpy
import sys

import numpy as np
import pytest
from helpers import ROOT

from domino_env import BatchGame
from domino_env.cli import main

MONTE_CARLO = str(ROOT / "training" / "train_deep_monte_carlo.py")
CLONING = str(ROOT / "training" / "train_behaviour_cloning.py")


@pytest.fixture
def run(monkeypatch, capsys):
    def output_of(script, *arguments):
        monkeypatch.setattr(sys, "argv", [*map(str, (script, *arguments))])
        runpy.run_path(str(script), run_name="__main__")
        return capsys.readouterr().out

    return output_of


def test_deep_monte_carlo_credits_each_decision_with_its_own_seats_round():
    script = runpy.run_path(MONTE_CARLO)
    games = BatchGame("block", 1, 0, reward="points", target=0)
    player = script["Player"](games.observations.shape[1], games.masks.shape[1])
    game = games.game(0)
    _, actions, returns = script["play"](games, player, np.random.default_rng(0))
    seats = []
    for action in actions.flip(0).tolist():
        if not game.over:
            seats.append(game.turn)
            game.play(game.view(game.turn).move(action))
    expected = [game.scores[seat] - game.scores[1 - seat] for seat in seats]
    assert any(expected)
    assert (returns.flip(0)[: len(seats)] * script["POINTS_UNIT"]).tolist() == pytest.approx(
        expected
    )


def test_deep_monte_carlo_runs(run):
    assert "against greedy" in run(MONTE_CARLO, "--updates", 2, "--games", 32, "--rounds", 100)


def test_behaviour_cloning_learns_the_moves_of_a_dataset(run, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["dataset", "greedy", "--rounds", "1000", "--seed", "0", "--out", str(tmp_path)])
    output = run(CLONING, tmp_path, "--epochs", 4, "--rounds", 100)
    agreements = list(map(float, re.findall(r"agreed with ([\d.]+)%", output)))
    assert agreements[-1] > agreements[0] > 60
