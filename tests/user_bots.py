"""Bots as users write them. None has any luck, and those with a memory play by it."""

import functools

import numpy as np

from domino_env import load_bot


@functools.cache
def _weights(*shape):
    return np.random.default_rng(0).normal(size=shape)


class Last:
    def choose(self, view):
        return view.legal_moves()[-1]


class Opinionated(Last):
    def probabilities(self, view):
        moves = view.legal_moves()
        return {move: place / sum(range(len(moves) + 1)) for place, move in enumerate(moves, 1)}


class Many:
    def choose_many(self, views):
        return [str(view.legal_moves()[0]) for view in views]


class Linear:
    def __init__(self, **shown):
        vars(self).update(shown)

    def choose_batch(self, observations, masks):
        logits = observations @ _weights(observations.shape[1], masks.shape[1])
        return np.where(masks, logits, -np.inf).argmax(1)


class Counting:
    """Its state is how many turns its seat has had, and that picks its move."""

    initial_state = np.zeros(1, np.float32)

    def choose_batch(self, observations, masks, states):
        wanted = states.astype(int) % masks.sum(1, keepdims=True)
        return (masks.cumsum(1) > wanted).argmax(1), states + 1


class Starting:
    """Each of its players raises if it is shown another game, or misses a turn."""

    def start(self, rules, seat):
        return _Seat(seat)


class _Seat:
    def __init__(self, seat):
        self.seat, self.turns, self.moves, self.scores = seat, 0, (), None

    def choose(self, view):
        assert view.seat == self.seat
        earlier = view.movers.count(self.seat)
        if view.rules.target == 0:
            assert (view.moves[: len(self.moves)], earlier) == (self.moves, self.turns)
        else:
            assert self.turns or not earlier
            assert all(np.greater_equal(view.scores, self.scores or 0))
        self.turns, self.moves, self.scores = self.turns + 1, view.moves, view.scores
        return view.legal_moves()[self.turns % len(view.legal_moves())]


def stored_run():
    """A factory that gives a bot which trained on another game than `draw`."""
    from helpers import DATA

    return load_bot(DATA / "formats" / "run-1-observation-2")
