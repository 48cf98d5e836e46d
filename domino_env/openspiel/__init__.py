"""Importing this registers `domino_env` with OpenSpiel: one round, for net points."""

import importlib.util

if not importlib.util.find_spec("pyspiel"):
    raise ModuleNotFoundError(
        'domino_env.openspiel needs OpenSpiel: pip install "domino-env[openspiel]"', name="pyspiel"
    )

import pyspiel

from domino_env.openspiel.game import GAME_TYPE, GameMaker
from domino_env.openspiel.policy import BotPolicy

__all__ = ["BotPolicy"]

pyspiel.register_game(GAME_TYPE, GameMaker)
