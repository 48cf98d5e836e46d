"""What each legal move is worth, over the deals that the mover may believe in."""

import math

from domino_env._compiler.jit import compilable, compiled
from domino_env._engine.legal import to_draw
from domino_env._engine.state import Buffer, Hand
from domino_env.bots.equity import Equity, appraise, unit_of_value
from domino_env.bots.search.endgame import solve
from domino_env.bots.search.evaluator import Evaluator
from domino_env.bots.search.master import believe
from domino_env.bots.search.network_rollouts import TO_THE_END, roll_out
from domino_env.bots.search.workspace import (
    Workspace,
    have_same_hands,
    list_options,
    mix_in_view,
    order_matters,
    sample_deals,
)

ROLLOUTS = 8000  # the room that its workspace needs
_STRIDE = 16  # long enough for deals to count as independent
_QUESTIONS = 5_000_000  # to the network, over the set's size squared: so any round takes as long
_SOLVER_MOVES = 200_000
_ALL_BUT_SURE = 0.9999
_FEW_TILES = 16  # with no more than these to come, rollouts go on to the round's end
# The standard error of a lead, in a round's usual award, that no number of deals would remove:
_CHOICE_ERROR = 0.025  # for each move that the network chooses in a rollout
_SCORING_CHOICE_ERROR = 0.05  # the same where plays score, so that one slip gives points away
_VALUE_ERROR = 0.1  # if its value ends the rollout
_ONE_DEAL_ERROR = 0.2  # if all tiles are known, but are too many to solve


@compilable
def analyse(
    tables: Buffer, hand: Hand, past: Buffer, rng: Buffer, work: Workspace, evaluator: Evaluator
) -> int:
    """Give each legal move a value, and a 95% interval for how far it is behind the best.

    A value is the net points to come in a single round, or else the chance of winning the match.
    """
    rules = tables[0]["rules"]
    count = list_options(tables, hand, work.moves, work.scores)
    for index in range(count):
        work.tried[index], work.leads[index] = work.moves[index], work.scores[index]
    budget = _QUESTIONS // max(int(rules["tiles"]), 28) ** 2
    deals = min(len(work.deals), 2 * budget)
    mix_in_view(hand, past, rng)
    if not sample_deals(tables, hand, past, _STRIDE, rng, work.deals[:deals]):
        return 0

    is_open, error = not order_matters(tables) and have_same_hands(work.deals[:deals]), 0.0
    deals = believe(tables, past, rng, work, 1 if is_open else deals, budget, evaluator)
    deals = min(deals, ROLLOUTS // count)
    if not (is_open and _solve_each(work, count, rng)):
        depth = TO_THE_END if _tiles_to_come(tables) <= _FEW_TILES else 0
        deals, choices, estimates = roll_out(work, deals, count, depth, budget, evaluator)
        slip = _SCORING_CHOICE_ERROR if rules["fives"] else _CHOICE_ERROR
        variance = (choices * slip**2 + estimates * _VALUE_ERROR**2) / (deals * count)
        error = _ONE_DEAL_ERROR if is_open else math.sqrt(variance)
    error *= unit_of_value(tables, work.equity)
    _sum_up(
        work.deals[:deals],
        work.weights,
        work.returns,
        work.equity,
        error,
        work.scores[:count],
        work.cost_lows,
        work.cost_highs,
    )
    _put_wins_first(work.leads[:count], work.scores, work.cost_lows, work.cost_highs)
    return count


@compiled
def _put_wins_first(priors: Buffer, values: Buffer, lows: Buffer, highs: Buffer) -> None:
    """No sample makes another move as good as a sure win. One that declines it has no prior."""
    can_win = False
    for prior in priors:
        can_win |= prior < 0
    for move in range(len(priors) if can_win else 0):
        if priors[move] < 0:
            values[move] = min(values[move], _ALL_BUT_SURE)
            lows[move] = min(lows[move], 1 - values[move])
            highs[move] = max(highs[move], 1 - values[move])
        else:
            values[move], lows[move], highs[move] = 1.0, 0.0, 0.0


@compilable
def _solve_each(work: Workspace, count: int, rng: Buffer) -> bool:
    """Put the exact worth of each move in `work.returns`, if the solver can find them all."""
    for index in range(count):
        move, budget = work.tried[index : index + 1], _SOLVER_MOVES // count
        _, work.returns[index], exact = solve(work.line, work.deals, move, work.equity, budget, rng)
        if not exact:
            return False
    return True


@compiled
def _tiles_to_come(tables: Buffer) -> int:
    table, tiles = tables[0], to_draw(tables[0])
    for seat in range(table.rules.players):
        tiles += table.hand_sizes[seat]
    return int(tiles)


@compiled
def _sum_up(
    deals: Buffer,
    weights: Buffer,
    returns: Buffer,
    equity: Equity,
    error: float,
    values: Buffer,
    lows: Buffer,
    highs: Buffer,
) -> None:
    """Compare each move with every other on the same deals. Any of them might be the true best.

    `weights` come as logs, and are spoilt.
    """
    rows, moves, table = len(deals), len(values), deals[0].table
    for_win = table.rules.target > 0
    # A worth is a win reward, or counts the points scored so far.
    scale = 1 - 1 / table.rules.sides if for_win else 1.0
    start = 1 / table.rules.sides if for_win else -appraise(table, table.turn, equity, False)[0]
    heaviest, total, squares = -math.inf, 0.0, 0.0
    for row in range(rows):
        heaviest = max(heaviest, weights[row])
    for row in range(rows):
        weights[row] = math.exp(weights[row] - heaviest)
        total, squares = total + weights[row], squares + weights[row] ** 2
    samples = total**2 / squares  # as many equal weights would have told as much
    quantile = 1.96 + 2.5 / samples * (rows > 1)  # close to Student's
    for move in range(moves):
        mean = lows[move] = highs[move] = 0.0
        for row in range(rows):
            mean += weights[row] * returns[row * moves + move]
        value = start + scale * mean / total
        values[move] = max(min(value, 1.0), 0.0) if for_win else value
        for rival in range(moves):
            first = second = 0.0
            for row in range(rows):
                gap = returns[row * moves + rival] - returns[row * moves + move]
                first, second = first + weights[row] * gap, second + weights[row] * gap * gap
            first, second = first / total, second / total
            noise = max(second - first * first, 0.0) / max(samples - 1, 1)
            margin = quantile * math.sqrt(noise + error * error) * (rival != move)
            lows[move] = max(lows[move], scale * (first - margin))
            highs[move] = max(highs[move], scale * (first + margin))
