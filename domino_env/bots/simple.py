"""The bots that run inside the engine."""

import numpy as np

from domino_env._core.chance import streams
from domino_env.bots._compiled.strategies import GREEDY, HEURISTIC, RANDOM, pick_one
from domino_env.bots.base import check_on_turn
from domino_env.tiles import Move, all_moves
from domino_env.view import PlayerView

STRATEGIES = {"random": RANDOM, "greedy": GREEDY, "heuristic": HEURISTIC}


class CompiledBot:
    """One of `STRATEGIES`, by name."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.strategy = STRATEGIES[name]
        self._dice = streams(seed, 1)

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        check_on_turn(view)
        legal = np.flatnonzero(view.action_mask()).astype(np.int16)
        action = pick_one(self.strategy, view._tables, view._hand, legal, self._dice)
        return all_moves(view.rules.max_pip)[action]

    def __repr__(self) -> str:
        return f"<bot {self.name}>"
