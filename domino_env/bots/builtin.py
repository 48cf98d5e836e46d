"""The bots that run inside the engine."""

import numpy as np

from domino_env._engine.moves import decode
from domino_env._engine.rng import streams
from domino_env.bots.heuristics import BEGINNER, CASUAL, CLUB, GREEDY, HEURISTIC, RANDOM, pick_one
from domino_env.bots.protocol import check_on_turn
from domino_env.game.view import PlayerView, known_in, options_in
from domino_env.rules.tiles import Move

STRATEGIES = {"random": RANDOM, "greedy": GREEDY, "heuristic": HEURISTIC}
STRATEGIES |= {"beginner": BEGINNER, "casual": CASUAL, "club": CLUB}


class CompiledBot:
    """One of `STRATEGIES`, by name."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.engine_strategy = STRATEGIES[name]
        self._rng = streams(seed, 1)

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        check_on_turn(view)
        legal = options_in(view).astype(np.int16)
        move = pick_one(self.engine_strategy, *known_in(view), legal, self._rng)
        return decode(view.rules.players, move)

    def __repr__(self) -> str:
        return f"<bot {self.name}>"
