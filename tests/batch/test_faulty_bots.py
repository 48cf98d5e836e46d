"""Whatever a user's bot does wrong, the error says which bot and what."""

import math
import pickle
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from domino_env import Game, InvalidBot, load_bot
from domino_env.arena import ComparisonFailed, compare
from domino_env.bots import NetworkBot
from domino_env.bots.protocol import BotFailure

VIEW = Game("block", 0).view(0)


def bot_with(**methods):
    return SimpleNamespace(**{"name": "mine", "choose": lambda v: v.legal_moves()[0]} | methods)


def leave(*_):
    sys.exit()


@pytest.mark.parametrize(
    ("method", "error"),
    [("choose", ComparisonFailed), ("choose_batch", ComparisonFailed), ("check_fit", InvalidBot)],
)
def test_a_bot_cannot_end_the_program(method, error):
    with pytest.raises(error, match=r"^mine raised SystemExit"):
        compare([bot_with(**{method: leave}), "greedy"], rounds=2)


@pytest.mark.parametrize("source", ["sys.exit(0)", "def make(): sys.exit(0)"])
def test_nor_can_its_factory_or_its_module(tmp_path, monkeypatch, source):
    module = f"quitter{len(source)}"
    (tmp_path / f"{module}.py").write_text(f"import sys\n{source}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InvalidBot, match=f"{module}:make: SystemExit: 0"):
        load_bot(f"{module}:make")


@pytest.mark.parametrize(
    ("probabilities", "cause"),
    [
        (leave, "raised SystemExit in probabilities"),
        (lambda view: 1 / 0, "raised ZeroDivisionError"),
        (lambda view: [0.5, 0.5], "must give a dict"),
        (lambda view: {"best": 1}, "a number for each move .* 'best'"),
        (lambda view: {view.legal_moves()[0]: None}, "a number for each move .* None"),
        (lambda view: {view.legal_moves()[0]: math.nan}, "not from 0 to 1"),
        (lambda view: {view.legal_moves()[0]: -0.1}, "not from 0 to 1"),
    ],
)
def test_wrong_probabilities_are_the_bots_failure(probabilities, cause):
    with pytest.raises(BotFailure, match=cause):
        load_bot(bot_with(probabilities=probabilities)).opinion(VIEW)


def test_probabilities_may_name_moves_as_text():
    first, *rest = VIEW.legal_moves()
    bot = bot_with(probabilities=lambda view: {str(first): np.float32(0.75)})
    assert load_bot(bot).opinion(VIEW) == (first, {first: 0.75} | dict.fromkeys(rest, 0))


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_an_environment_names_the_opponent_that_failed(mode):
    opponent = bot_with(choose=lambda view: "9-9")
    games = gymnasium.make_vec(
        "domino_env/Dominoes-v0", 16, mode, rules="block", opponents=opponent
    )
    with pytest.raises(BotFailure, match=r"^mine chose 9-9"):
        games.reset(seed=0)


def test_a_failure_pickles_though_its_bot_does_not():
    with pytest.raises(BotFailure) as caught:
        load_bot(bot_with(choose=lambda view: "9-9")).choose(VIEW)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.view) == ("mine chose 9-9, which is not legal", VIEW)


def test_a_network_bot_says_what_it_cannot_run():
    class Module:
        def forward(self, observations):
            return observations

    with pytest.raises(InvalidBot, match=r"cannot run a Module.* choose_batch"):
        NetworkBot(Module(), "x")
