"""Dealing again what a seat cannot see, in every way that agrees with what it has seen."""

import functools

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.determinisation import determinise
from domino_env._engine.refusals import NO_DEAL
from domino_env._engine.rng import streams
from domino_env._engine.state import Buffer, new_matches
from domino_env._engine.turns import first_due
from domino_env._util.validation import short_repr, whole
from domino_env.errors import InvalidPosition
from domino_env.game.game import Game, game_of
from domino_env.game.match import LiveMatch, Start, somebody
from domino_env.game.positions import read_snapshot, write_snapshot
from domino_env.game.refusals import check_possible
from domino_env.game.view import PlayerView, history_in, known_in, laid_in

MAX_GAMES = 100_000
_STRIDE = 64  # a rotation moves about half of the tiles, so this many leave no trace of a deal


def sample_games(view: PlayerView, count: int = 1, seed: int | None = None) -> list[Game]:
    """Games in which the seat would have exactly this view. Every such deal is equally likely.

    Each starts with the view's round, at the view's scores, and can be played on to the end.
    If no deal agrees with the view, `InvalidPosition` is raised.
    """
    samples = Samples(view, whole(count, "count", 1, MAX_GAMES), seed)
    return [game_of(samples.live(row)) for row in range(len(samples.matches))]


class Samples:
    """So many `matches` that agree with a view, each with a generator of its own."""

    def __init__(
        self, view: PlayerView, count: int, seed: int | None, stride: int = _STRIDE
    ) -> None:
        if not isinstance(view, PlayerView):
            raise InvalidPosition(
                f"expected a PlayerView, such as game.view(0), not {short_repr(view)}"
            )
        generators = streams(seed, 1 + count)
        self._view, self.matches = view, sample_matches(view, count, stride, generators[:1])
        self.matches["shuffler"][:, 0] = generators[1:]
        self._snapshot, tables = None, self.matches["table"]
        if tables[0]["is_snapshot"]:
            # They start from no more than a snapshot says, so that their records replay.
            leaders = tables["due"].copy()
            self._snapshot = write_snapshot(view.rules, tables[0], laid_in(view))
            read_snapshot(view.rules, tables, view.round, self._snapshot)
            tables[1:], tables["due"] = tables[0], leaders

    def live(self, row: int) -> LiveMatch:
        """A new copy of one of the matches."""
        view, match = self._view, self.matches[row]
        if self._snapshot:
            origin = Start(view.scores, view.round, int(match["table"]["due"]), self._snapshot)
            return LiveMatch.join(view.rules, match, [], origin)
        return LiveMatch.join(view.rules, match, list(view.moves), self._origin)

    @functools.cached_property
    def _origin(self) -> Start | None:
        return _origin_of(self._view, self.matches[0]["deal"][: self._view.rules.tile_count])


def _origin_of(view: PlayerView, deal: Buffer) -> Start | None:
    """How the view's round began, unless a new match would begin so. `deal` agrees with it."""
    rules, due = view.rules, somebody(first_due(known_in(view)[0][0]))
    blank = Start((0,) * rules.sides, view.round, due)
    alone = game_of(LiveMatch.start(rules.replace(target=0), streams(0, 1), [deal], blank))
    for move in view.moves:
        alone.play(move)
    origin = blank._replace(scores=tuple(np.subtract(view.scores, alone.scores).tolist()))
    new = Start(blank.scores, 0, None if rules.first_lead == "highest" else 0)
    return None if origin == new else origin


def sample_matches(view: PlayerView, count: int, stride: int, rng: Buffer) -> NDArray[np.void]:
    """The same as the core's records. A shorter `stride` is faster, but leaves neighbours alike."""
    if view.over:
        raise InvalidPosition("the game is over, so there is no round to sample", code="game_over")
    ((table,), hand), matches = known_in(view), new_matches(view.rules, count)
    if not determinise(matches, table, hand, view.seat, history_in(view).moves, stride, rng):
        check_possible(NO_DEAL, view.rules)
    return matches
