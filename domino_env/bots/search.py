"""The bots that try each move on deals that they sample, and solve the endgame."""

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.causes import MESSAGES, NO_DEAL
from domino_env._engine.moves import decode
from domino_env._engine.rng import streams
from domino_env._engine.state import Buffer, Hand
from domino_env._kernels.search.plain import search
from domino_env._kernels.search.workspace import Workspace, new_workspace
from domino_env._values import whole
from domino_env.bots.base import check_on_turn
from domino_env.errors import InvalidPosition
from domino_env.tiles import Move
from domino_env.view import PlayerView, history_in, known_in

MAX_ROLLOUTS = 200_000


class SearchBot:
    """Starts from a prior about each move, and lets up to `rollouts` rollouts overrule it.

    Its move depends on its seed and the view alone, and not on what it was asked before.
    """

    name = "search"

    def __init__(self, seed: int | None = None, rollouts: int = 400) -> None:
        self.rollouts = whole(rollouts, "rollouts", 1, MAX_ROLLOUTS)
        self._seed = streams(seed, 1)
        self._latest: tuple[PlayerView | None, dict[Move, float]] = None, {}

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        chances = self.probabilities(view)
        return max(chances, key=chances.__getitem__)

    def probabilities(self, view: PlayerView) -> dict[Move, float]:
        """How strongly the bot prefers each legal move. It plays the likeliest."""
        check_on_turn(view)
        asked, chances = self._latest  # front ends ask for the move and then its probabilities
        if asked is not view:
            chances = self._weigh(view)
            self._latest = view, chances
        return dict(chances)

    def _weigh(self, view: PlayerView) -> dict[Move, float]:
        if len(legal := view.legal_moves()) == 1:
            return {legal[0]: 1.0}
        work = new_workspace(view.rules.players, self.rollouts)
        moves = moves_in(view, work, self._search(view, work))
        scores = work.scores[: len(moves)]
        odds = np.exp(scores - scores.max())
        return dict(zip(moves, (odds / odds.sum()).tolist(), strict=True))

    def _search(self, view: PlayerView, work: Workspace) -> int:
        return search(*position_in(view), self._seed.copy(), self.rollouts, work)

    def __repr__(self) -> str:
        return f"<bot {self.name}>"


def position_in(view: PlayerView) -> tuple[Buffer, Hand, NDArray[np.int64]]:
    """The first arguments of search's entry points."""
    return *known_in(view), history_in(view).moves


def moves_in(view: PlayerView, work: Workspace, count: int) -> list[Move]:
    """The legal moves, from what an entry point has returned."""
    if not count:
        raise InvalidPosition(MESSAGES[NO_DEAL])
    return [decode(view.rules.players, move) for move in work.moves[:count].tolist()]
