"""`analyse`: what each legal move is worth, judged by what the mover could know."""

from dataclasses import dataclass

from domino_env._engine.rng import streams
from domino_env._util.validation import short_repr
from domino_env.bots.base import check_on_turn
from domino_env.bots.search import analysis as kernel
from domino_env.bots.search.bot import evaluator_for, moves_in, position_in, workspace_for
from domino_env.errors import InvalidPosition
from domino_env.game.view import PlayerView
from domino_env.rules.tiles import Move


@dataclass(frozen=True)
class Verdict:
    """What one move is worth."""

    value: float
    """The net points to come in a single round, or the chance of winning a match."""
    cost: float
    """How far that is behind the best move's."""
    cost_ci: tuple[float, float]
    """A 95% interval for the cost. If it starts at 0, the move may be as good as any."""


def analyse(view: PlayerView, seed: int | None = None) -> dict[Move, Verdict]:
    """The `value`, `cost` and `cost_ci` of each legal move, the best first.

    The others' moves weigh the deals as they do for `master`, and `expert` plays on for all seats.
    If the seat can tell where every tile is, the round is solved instead.
    """
    if not isinstance(view, PlayerView):
        raise InvalidPosition(
            f"expected a PlayerView, such as game.view(0), not {short_repr(view)}"
        )
    check_on_turn(view)
    work = workspace_for(view, kernel.ROLLOUTS)
    count = kernel.analyse(*position_in(view), streams(seed, 1), work, evaluator_for(view.rules))
    moves = moves_in(view, work, count)
    columns = (each[:count].tolist() for each in (work.scores, work.cost_lows, work.cost_highs))
    rows = sorted(zip(moves, *columns, strict=True), key=lambda row: -row[1])
    best = rows[0][1]
    return {move: Verdict(value, best - value, (low, high)) for move, value, low, high in rows}
