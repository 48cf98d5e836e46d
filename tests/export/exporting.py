"""What the export tests share."""

import functools
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from helpers import ROOT, V1_TABLES

from domino_env import DominoError, Rules
from domino_env._engine.observation import v1
from domino_env._networks.files import BotFile
from domino_env._networks.flat import Flat
from domino_env._networks.symmetric import Symmetric
from domino_env.export.checking import sample_views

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

    It is given the question and the module. An error comes back as its name and its message.
    """
    command = ["node", "--expose-gc", JS / "run_bot.mjs", folder, function]
    return json.loads(subprocess.check_output(command, input=json.dumps(questions).encode()))


def outcome(function, *arguments):
    """The same for Python."""
    try:
        return function(*arguments)
    except DominoError as error:
        return {"error": type(error).__name__, "message": str(error)}


@functools.cache
def preset_views():
    """Over 10,000 positions on turn, by rules, from every preset at every table size."""
    games = dict.fromkeys(Rules.preset(name, players) for name, players in V1_TABLES)
    return {rules: sample_views(rules, 10_000 // len(games) + 1) for rules in games}


def write_random_bot(path, architecture):
    rng = np.random.default_rng(0)
    weights = {
        name: rng.normal(0, shape[-1] ** -0.5, shape).astype(np.float32)
        for name, shape in architecture.shapes().items()
    }
    BotFile(architecture, weights).write(path)
    return path
