"""`analyse`: what each legal move is worth, judged by what the mover could know."""

from dataclasses import dataclass

from domino_env._engine.rng import streams
from domino_env._kernels.search import analysis as kernel
from domino_env._kernels.search.workspace import new_workspace
from domino_env._values import shown
from domino_env.bots.base import check_on_turn
from domino_env.bots.master import adviser_for
from domino_env.bots.search import moves_in, position_in
from domino_env.errors import InvalidPosition
from domino_env.tiles import Move
from domino_env.view import PlayerView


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

    Every deal that agrees with the view counts the same, and `expert` plays on for all seats.
    If the seat can tell where every tile is, the round is solved instead.
    """
    if not isinstance(view, PlayerView):
        raise InvalidPosition(f"expected a PlayerView, such as game.view(0), not {shown(view)}")
    check_on_turn(view)
    work = new_workspace(view.rules.players, kernel.ROLLOUTS)
    count = kernel.analyse(*position_in(view), streams(seed, 1), work, adviser_for(view.rules))
    moves = moves_in(view, work, count)
    columns = (each[:count].tolist() for each in (work.scores, work.cost_lows, work.cost_highs))
    rows = sorted(zip(moves, *columns, strict=True), key=lambda row: -row[1])
    best = rows[0][1]
    return {move: Verdict(value, best - value, (low, high)) for move, value, low, high in rows}
