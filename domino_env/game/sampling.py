"""From a view to a match: what a seat cannot see is dealt again, in every way that agrees."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.determinisation import determinise
from domino_env._engine.refusals import NO_DEAL
from domino_env._engine.rng import streams
from domino_env._engine.state import Buffer, new_matches
from domino_env._engine.turns import first_due
from domino_env._util.validation import whole
from domino_env.errors import InvalidPosition
from domino_env.game.game import Game, game_of
from domino_env.game.match import LiveMatch, Start, play_log, somebody
from domino_env.game.positions import write_snapshot
from domino_env.game.refusals import check_possible
from domino_env.game.view import PlayerView, as_view, known_in, laid_in, log_in, past_in

MAX_GAMES = 100_000
_STRIDE = 64  # a rotation moves about half of the tiles, so this many leave no trace of a deal


def sample_games(view: PlayerView, count: int = 1, seed: int | None = None) -> list[Game]:
    """Games in which the seat would have exactly this view. Every such deal is equally likely.

    Each starts with the view's round, at the view's scores, and can be played on to the end.
    If no deal agrees with the view, `InvalidPosition` is raised.
    """
    samples = Samples([view], whole(count, "count", 1, MAX_GAMES), seed)
    return [game_of(samples.live(row)) for row in range(len(samples.matches))]


class Samples:
    """`matches` that agree with some `views` of one game's rules: `each` for the first, and so on.

    A match has all that its view says, and a generator of its own. A shorter `stride` is faster,
    but leaves the matches of one view a little alike.
    """

    def __init__(
        self, views: Sequence[PlayerView], each: int, seed: int | None, stride: int = _STRIDE
    ) -> None:
        self.views, self.each = [_as_written(as_view(view)) for view in views], each
        self.matches = new_matches(self.views[0].rules, len(views) * each)
        generators = streams(seed, 1 + len(self.matches))
        rng = generators[:1]
        for view, matches in zip(self.views, self.matches.reshape(-1, each), strict=True):
            _fill(matches, view, stride, rng)
        self.matches["shuffler"][:, 0] = generators[1:]
        self._starts: dict[int, tuple[bytes, Start | None]] = {}

    def live(self, row: int) -> LiveMatch:
        """A new copy of one of the matches."""
        match, index = self.matches[row], row // self.each
        view = self.views[index]
        if index not in self._starts:
            self._starts[index] = _start_of(view, match["deal"][: view.rules.tile_count])
        log, origin = self._starts[index]
        if origin and origin.snapshot:  # each sample guesses who led, if that is not said
            origin = origin._replace(due=int(match["table"]["due"]))
        return LiveMatch.join(view.rules, match, log, origin)


def sample_matches(view: PlayerView, count: int, stride: int, rng: Buffer) -> NDArray[np.void]:
    """Just the engine's records, for a caller that plays no further round."""
    _fill(matches := new_matches(view.rules, count), _as_written(view), stride, rng)
    return matches


def _as_written(view: PlayerView) -> PlayerView:
    """Moves made since a snapshot show more than a new one can say, or a record replay."""
    table = known_in(view)[0][0]
    return PlayerView.from_dict(view.to_dict()) if table["is_snapshot"] and table["moves"] else view


def _fill(matches: NDArray[np.void], view: PlayerView, stride: int, rng: Buffer) -> None:
    if view.over:
        raise InvalidPosition("the game is over, so there is no round to sample", code="game_over")
    if not determinise(matches, *known_in(view), view.seat, past_in(view), stride, rng):
        check_possible(NO_DEAL, view.rules)


def _start_of(view: PlayerView, deal: Buffer) -> tuple[bytes, Start | None]:
    """The view's log, and how its round began unless a new match would. `deal` agrees with it."""
    rules, table = view.rules, known_in(view)[0][0]
    if table["is_snapshot"]:
        laid = laid_in(view)
        snapshot = write_snapshot(rules, table, laid)
        return array("i", laid).tobytes(), Start(view.scores, view.round, None, snapshot)
    blank = Start((0,) * rules.sides, view.round, somebody(first_due(table)))
    alone = LiveMatch.start(rules.replace(target=0), 0, [deal], blank)
    play_log(alone.matches, log_in(view).tolist())
    scored = alone.match["table"]["scores"][: rules.sides]
    origin = blank._replace(scores=tuple(np.subtract(view.scores, scored).tolist()))
    new = Start(blank.scores, 0, None if rules.first_lead == "highest" else 0)
    return log_in(view).tobytes(), None if origin == new else origin
