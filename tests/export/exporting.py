"""What the export tests share."""

import functools
import json
import os
import shutil
import subprocess

import numpy as np
import onnxruntime
import pytest
from helpers import ROOT, V1_TABLES

from domino_env import DominoError, PlayerView, Rules, load_bot
from domino_env.bots.builtin import STRATEGIES
from domino_env.export.checking import inputs_of, sample_views
from domino_env.export.lineup import strategy_move
from domino_env.features import v1
from domino_env.networks.files import BotFile, Flat
from domino_env.networks.onnx import INPUTS
from domino_env.networks.symmetric import Symmetric

JS = ROOT / "tests" / "js"
FLAT = Flat(v1.size(6), 51, (24, 16), (8,), "tanh")
# Random weights reach every part of a network, which a trained one may have left at zero.
ARCHITECTURES = [Symmetric(8, 1), FLAT, Flat(v1.size(6), 51, (16,), (), "relu")]


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_node():
    require(shutil.which("node"), "Node is not installed")


def require_package(name):
    require_node()
    require(
        (JS / "node_modules" / name).is_dir(), f"{name} is missing: run npm install in tests/js"
    )


def ask(folder, function, questions=(None,)):
    """What a JavaScript `function` of the export in `folder` makes of each question.

    It is given the question and the module. An error comes back as its name, message and code.
    """
    command = ["node", "--expose-gc", JS / "run_bot.mjs", folder, function]
    return json.loads(subprocess.check_output(command, input=json.dumps(questions).encode()))


def outcome(function, *arguments):
    """The same for Python."""
    try:
        return function(*arguments)
    except DominoError as error:
        return {"error": type(error).__name__, "message": str(error), "code": error.code}


@functools.cache
def preset_views():
    """Over 10,000 positions on turn, by rules, from every preset at every table size."""
    games = dict.fromkeys(Rules.preset(name, players) for name, players in V1_TABLES)
    return {rules: sample_views(rules, 10_000 // len(games) + 1) for rules in games}


def write_random_bot(path, architecture, *games):
    rng = np.random.default_rng(0)
    weights = {
        name: rng.normal(0, shape[-1] ** -0.5, shape).astype(np.float32)
        for name, shape in architecture.shapes().items()
    }
    BotFile(architecture, weights, games).write(path)
    return path


def as_round(view):
    """The same position in a single round."""
    single = {"rules": view.rules.replace(target=0).to_dict(), "scores": [0] * view.rules.sides}
    return PlayerView.from_dict(view.to_dict() | single)


def graph_of(path):
    """What an ONNX file answers by itself, with nothing of ours around it."""
    session = onnxruntime.InferenceSession(path)
    return lambda *inputs: session.run(None, dict(zip(INPUTS, inputs, strict=False)))


def assert_ignores_the_score(evaluate, rules, version):
    # A last tile is left out, because only a table can tell whether it would win a single round.
    views = [view for view in sample_views(rules, 100) if any(view.scores) and view.hand[1:]]
    got, wanted = (evaluate(*inputs_of(each, version)) for each in (views, [*map(as_round, views)]))
    assert np.column_stack(got) == pytest.approx(np.column_stack(wanted), abs=1e-5)


@functools.cache
def last_tiles():
    """Positions of `draw-free` in which going out would win a single round, but not the match."""
    views = sample_views(Rules.preset("draw-free", target=1000, hand_size=2), 400)
    views = [view for view in views if len(view.hand) == 1 and len(view.legal_moves()) > 1]
    assert len(views) > 10
    return views


def python_move(spec, view, seed):
    """What an export of this bot should play."""
    if spec in STRATEGIES:
        return strategy_move(STRATEGIES[spec], view, seed)
    return load_bot(spec, seed).choose(view)
