"""Dominoes as a reinforcement-learning environment.

The public interface is what `__all__` lists here and in each subpackage.
"""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from domino_env._util.version import __version__ as __version__
from domino_env.errors import (
    DominoError,
    IllegalMove,
    InvalidBot,
    InvalidConfig,
    InvalidPosition,
    InvalidRecord,
    InvalidRules,
)
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, Tile

if TYPE_CHECKING:
    from domino_env.batch.batch_game import BatchGame
    from domino_env.bots import Bot, load_bot
    from domino_env.envs.aec import env
    from domino_env.envs.parallel import parallel_env
    from domino_env.features.observers import observation_slices
    from domino_env.game.game import Game
    from domino_env.game.match import RoundResult
    from domino_env.game.view import PlayerView

__all__ = [
    "BatchGame",
    "Bot",
    "DominoError",
    "Game",
    "IllegalMove",
    "InvalidBot",
    "InvalidConfig",
    "InvalidPosition",
    "InvalidRecord",
    "InvalidRules",
    "Move",
    "PlayerView",
    "RoundResult",
    "Rules",
    "Tile",
    "env",
    "load_bot",
    "observation_slices",
    "parallel_env",
]

# These load Numba, which `domino-env --help` should not wait for.
_ON_FIRST_USE = {
    "BatchGame": "batch.batch_game",
    "Bot": "bots",
    "Game": "game.game",
    "PlayerView": "game.view",
    "RoundResult": "game.match",
    "env": "envs.aec",
    "load_bot": "bots",
    "parallel_env": "envs.parallel",
    "observation_slices": "features.observers",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        importlib.import_module(f"{__name__}.render.notebooks")
        return getattr(importlib.import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)


def __dir__() -> list[str]:
    return __all__


pettingzoo.register("aec", "domino_env/dominoes-v0", entry_point="domino_env.envs.aec:env")
pettingzoo.register(
    "parallel", "domino_env/dominoes-v0", entry_point="domino_env.envs.parallel:parallel_env"
)
gymnasium.register(
    "domino_env/Dominoes-v0",
    entry_point="domino_env.envs.single:DominoesEnv",
    vector_entry_point="domino_env.envs.vector:DominoesVectorEnv",
)
