"""Dealing again what a seat cannot see, in every way that agrees with what it has seen."""

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.causes import MESSAGES, NO_DEAL
from domino_env._engine.packing import new_matches
from domino_env._engine.rng import streams
from domino_env._engine.state import Buffer
from domino_env._kernels.search.redealing import redeal
from domino_env._live import LiveMatch
from domino_env._values import shown, whole
from domino_env.errors import InvalidPosition
from domino_env.game import Game, game_of
from domino_env.view import PlayerView, history_in, known_in

MAX_GAMES = 100_000
_STRIDE = 64  # a rotation moves about half of the tiles, so this many leave no trace of a deal


def sample_games(view: PlayerView, count: int = 1, seed: int | None = None) -> list[Game]:
    """Games in which the seat would have exactly this view. Every such deal is equally likely.

    Each starts with the view's round, at the view's scores, and can be played on to the end.
    If no deal agrees with the view, `InvalidPosition` is raised.
    """
    if not isinstance(view, PlayerView):
        raise InvalidPosition(f"expected a PlayerView, such as game.view(0), not {shown(view)}")
    count = whole(count, "count", 1, MAX_GAMES)
    generators = streams(seed, 1 + count)
    matches = sample_matches(view, count, _STRIDE, generators[:1])
    matches["shuffler"][:, 0] = generators[1:]
    return [game_of(LiveMatch.join(view.rules, match, list(view.moves))) for match in matches]


def sample_matches(view: PlayerView, count: int, stride: int, rng: Buffer) -> NDArray[np.void]:
    """The same as the core's records. A shorter `stride` is faster, but leaves neighbours alike."""
    if view.over:
        raise InvalidPosition("the game is over, so there is no round to sample")
    ((table,), hand), matches = known_in(view), new_matches(view.rules, count)
    if not redeal(matches, table, hand, view.seat, history_in(view).moves, stride, rng):
        raise InvalidPosition(MESSAGES[NO_DEAL])
    return matches
