"""The built-in bots that do not search: those that run inside the engine, and the trained ones."""

import functools

import numpy as np

from domino_env._engine.moves import decode
from domino_env._engine.rng import streams
from domino_env._util.files import shipped
from domino_env.bots.heuristics import (
    BEGINNER,
    CASUAL,
    CLUB,
    GREEDY,
    HEURISTIC,
    RANDOM,
    pick_one,
    pick_tables,
)
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import MANY, Answers, Chances, Player, Turns, check_on_turn
from domino_env.game.view import PlayerView, known_in, options_in
from domino_env.networks.router import Router
from domino_env.rules.tiles import Move

STRATEGIES = {"random": RANDOM, "greedy": GREEDY, "heuristic": HEURISTIC}
STRATEGIES |= {"beginner": BEGINNER, "casual": CASUAL, "club": CLUB}


class CompiledBot(Player):
    """One of `STRATEGIES`, by name."""

    strategy: int
    at_once = MANY
    is_stateless = True

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name, self.strategy = name, STRATEGIES[name]
        self._rng = streams(seed, 1)

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        check_on_turn(view)
        legal = options_in(view).astype(np.int16)
        move = pick_one(self.strategy, *known_in(view), legal, self._rng)
        return decode(view.rules.players, move)

    def answer(self, turns: Turns, weighed: bool = False) -> Answers:
        known, actions = turns.known, np.empty(len(turns), np.int64)
        luck = self._rng[None] if turns.luck is None else turns.luck
        chances = np.zeros((len(turns), known.masks.shape[1] * weighed))
        pick_tables(self.strategy, known.tables, known.hands, known.masks, luck, actions, chances)
        return Answers(actions, chances if weighed else None)

    def policy(self, turns: Turns, tries: int | None = None) -> Chances:
        if self.strategy >= BEGINNER:
            return super().policy(turns, tries)
        return np.asarray(self.answer(turns, weighed=True).probabilities)


def load_expert(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert`."""
    return NetworkBot(expert_router(), "expert", temperature, seed, takes_wins=True)


def load_expert_v1(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert-v1`. It never changes, so that published results stay comparable."""
    return NetworkBot(_shipped_router("expert-v1"), "expert-v1", temperature, seed)


def expert_router() -> Router:
    """The networks of `expert`."""
    return _shipped_router("expert")


@functools.cache
def _shipped_router(name: str) -> Router:
    return Router.read(shipped("checkpoints") / f"{name}.toml")
