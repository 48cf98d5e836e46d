"""The bot `search`: it tries each move on deals that it samples, and solves the endgame."""

import zlib

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.moves import MISPLAY, decode
from domino_env._engine.rng import streams
from domino_env._engine.state import MAX_ACTIONS, MAX_TILES, Buffer
from domino_env._kernels.heuristic import merit
from domino_env._kernels.search.endgame import new_line, solve
from domino_env._kernels.search.rollouts import roll_out, weigh_deals
from domino_env._values import whole
from domino_env.bots.base import check_on_turn
from domino_env.bots.network import points_unit
from domino_env.bots.sampling import sample_matches
from domino_env.tiles import Move
from domino_env.view import PlayerView, history_in, known_in, options_in

Moves = NDArray[np.int64]
Reals = NDArray[np.float64]
Matches = NDArray[np.void]

MAX_ROLLOUTS = 200_000
_STRIDE = 8
_FEWEST_DEALS = 16  # the tiles count as known if this many deals, or more, all agree
_MOVES_A_ROLLOUT = 40  # what the solver may make in the time of one
_HORIZONS = (1, 2, 4, 6, 8, 12, MAX_TILES)


class SearchBot:
    """Starts from a prior about each move, and lets up to `rollouts` rollouts overrule it.

    Its move depends on its seed and the view alone, and not on what it was asked before.
    """

    name = "search"
    # Leads in the rollouts are counted in `points_unit`s.
    reach = 0.075  # a move that would need a larger lead than this is not tried
    caution = 8.0  # how much the variance of a lead adds to the doubt in it
    skill = 0.5  # of the other players, whose choices hint at their tiles

    def __init__(self, seed: int | None = None, rollouts: int = 400) -> None:
        self.rollouts = whole(rollouts, "rollouts", 1, MAX_ROLLOUTS)
        self._seed = streams(seed, 1)
        self._latest: tuple[PlayerView | None, Reals] = None, np.zeros(0)

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        chances = self.probabilities(view)
        return max(chances, key=chances.__getitem__)

    def probabilities(self, view: PlayerView) -> dict[Move, float]:
        """How strongly the bot prefers each legal move. It plays the likeliest."""
        check_on_turn(view)
        legal = options_in(view)
        asked, scores = self._latest  # front ends ask for the move and then its probabilities
        if asked is not view:
            scores = self._score(view, legal) if len(legal) > 1 else np.zeros(1)
            self._latest = view, scores
        odds = np.exp(scores - scores.max())
        moves = [decode(view.rules.players, move) for move in legal.tolist()]
        return dict(zip(moves, (odds / odds.sum()).tolist(), strict=True))

    def _priors(self, view: PlayerView, legal: Moves) -> Reals:
        """What the bot thinks of each move before it searches, as logits."""
        (table,), hand = known_in(view)
        return np.array([merit(table, hand, move) for move in legal.tolist()])

    def _doubt(self, view: PlayerView) -> float:
        """The lead that would make up for 1 of prior, if the rollouts had no noise."""
        return 0.03

    def _worth(self, view: PlayerView, scores: Reals, winners: Buffer) -> Reals:
        """What each rollout's final `scores` are worth to the seat, in points."""
        own = scores[..., view.rules.side_of(view.seat)]
        net: Reals = own - (scores.sum(-1) - own) / (view.rules.sides - 1)
        return -net if view.rules.lowest_wins else net

    def _win_bonus(self, view: PlayerView) -> float:
        """How many points the solver would give to win the match."""
        return 0.0

    def _score(self, view: PlayerView, legal: Moves) -> Reals:
        priors, rng = self._priors(view, legal), self._seed + np.uint64(_digest(view))
        doubt = self._doubt(view)
        tried = priors >= priors.max() - self.reach / doubt
        count = self.rollouts // int(tried.sum()) if tried.sum() > 1 else 0
        if not count and _order_matters(view):
            return priors
        matches = sample_matches(view, max(count, _FEWEST_DEALS), _STRIDE, rng)
        if not _order_matters(view) and (matches["hands"] == matches["hands"][0]).all():
            best = self._solve(view, matches[0], legal[np.argsort(-priors, kind="stable")], rng)
            return np.where(legal == best, 0.0, -np.inf)
        if not count:
            return priors
        lead, variance = self._compare(view, matches[:count], legal[tried], rng)
        scores = np.full(len(legal), -np.inf)
        scores[tried] = priors[tried] + lead / (doubt + self.caution * variance)
        return scores

    def _compare(
        self, view: PlayerView, matches: Matches, moves: Moves, rng: Buffer
    ) -> tuple[Reals, float]:
        """How far each move leads the average one in the rollouts, and that lead's variance."""
        buffer, weights = np.empty(MAX_ACTIONS, np.int16), np.empty(len(matches))
        weigh_deals(
            matches, known_in(view)[0][0], history_in(view).moves, buffer, self.skill, weights
        )
        weights = np.exp(weights - weights.max())
        weights /= weights.sum()
        winners = np.empty((len(matches), len(moves)), np.int8)
        scores = np.empty((*winners.shape, view.rules.sides))
        roll_out(matches, moves, buffer, rng, scores, winners)
        leads = self._worth(view, scores, winners) / points_unit(view.rules)
        leads -= leads.mean(1, keepdims=True)
        return weights @ leads, float(leads.var(0).mean() * (weights @ weights))

    def _solve(self, view: PlayerView, match: np.void, moves: Moves, rng: Buffer) -> int:
        """The best move with all tiles known: exactly, or as far ahead as the budget goes."""
        line = new_line(match, MAX_TILES + 1)
        line["count"][0] = len(moves)
        line["moves"][0, : len(moves)] = moves
        best, budget = int(moves[0]), self.rollouts * _MOVES_A_ROLLOUT
        for horizon in _HORIZONS:
            budget, exact = solve(line, horizon, self._win_bonus(view), budget, rng)
            if budget >= 0:
                best = int(line["best"][0])
            if exact or budget < 0:
                break
        return best

    def __repr__(self) -> str:
        return f"<bot {self.name}>"


def _order_matters(view: PlayerView) -> bool:
    """Whether there are tiles left to draw in an order that nobody can know."""
    return view.boneyard > max(view.rules.reserve, 1) and view.rules.draw != "none"


def _digest(view: PlayerView) -> int:
    """A number that the hand and the moves decide. Changing it would change seeded games."""
    history = history_in(view)
    past = history.actions + 512 * (history.moves >= MISPLAY)
    return zlib.crc32(known_in(view)[1].tobytes() + past.tobytes())
