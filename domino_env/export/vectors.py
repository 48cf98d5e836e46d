"""A few positions that between them set every feature of the observation that their rules can."""

import functools
import itertools
import random
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from domino_env.errors import IllegalMove
from domino_env.export.checking import inputs_of
from domino_env.features.observers import Observer
from domino_env.game.game import Game
from domino_env.game.view import PlayerView
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

_LOOKED_AT = 4000
_SPREAD = 4  # so many more are taken at even steps, for the later stages of a match
_MISPLAYS = 0.05


@functools.lru_cache(maxsize=16)
def telling_views(rules: Rules, observer: Observer) -> list[PlayerView]:
    """Positions on turn, for an export's test vectors. They are the same every time."""
    starts = [part.start for part in observer.slices.values()]
    unset, views = np.ones(len(starts), np.bool_), []
    for index, view in enumerate(itertools.islice(_random_views(rules), _LOOKED_AT)):
        is_set = np.logical_or.reduceat(inputs_of([view], observer.shown)[0][0], starts)
        if (unset & is_set).any() or (index + 1) % (_LOOKED_AT // _SPREAD) == 0:
            unset &= ~is_set
            views.append(view)
    return views


def _random_views(rules: Rules) -> Iterator[PlayerView]:
    rng = random.Random(0)
    while True:
        game = Game(rules, rng.getrandbits(32))
        while not game.over:
            yield (view := game.view(game.turn))
            if len(view.hand) == 1 and rules.target:
                yield _about_to_win(view)
            move = rng.choice(view.legal_moves())
            if rules.misplay == "forced_pass" and rng.random() < _MISPLAYS:
                move = Move("play", *rng.choice(view.hand))
            with suppress(IllegalMove):
                game.play(move)


def _about_to_win(view: PlayerView) -> PlayerView:
    """The position as it would be at the end of a match. Random play seldom gets so far."""
    rules = view.rules
    own, others = (0, max(rules.target, 500)) if rules.lowest_wins else (rules.target - 1, 0)
    scores = [own if side == rules.side_of(view.seat) else others for side in range(rules.sides)]
    rounds = view.round + (rules.max_pip + 1) * rules.target  # which keeps the engine
    return PlayerView.from_dict(view.to_dict() | {"scores": scores, "round": rounds})
