"""The bot `search`: the heuristic's rollouts may overrule a prior, and endgames are solved."""

import math
from typing import NamedTuple

from domino_env._compiler.jit import compilable, compiled
from domino_env._engine.state import Buffer, Hand
from domino_env.bots.equity import unit_of_value
from domino_env.bots.heuristics import merit
from domino_env.bots.search.endgame import solve
from domino_env.bots.search.heuristic_rollouts import roll_out, weigh_deals
from domino_env.bots.search.workspace import (
    FEWEST_DEALS,
    Workspace,
    best_of,
    have_same_hands,
    list_options,
    mix_in_view,
    order_matters,
    sample_deals,
)

STRIDE = 8


class Style(NamedTuple):
    """How much say the rollouts have. Their leads are counted in a round's usual award."""

    reach: float  # a move that would need a larger lead than this is not tried
    doubt: float  # the lead that would make up for 1 of prior, if the rollouts had no noise
    caution: float  # how much the variance of a lead adds to that
    skill: float  # of the other players, whose choices hint at their tiles
    patience: int  # how many moves the solver may make, in place of each rollout


@compilable
def search(
    tables: Buffer, hand: Hand, past: Buffer, rng: Buffer, rollouts: int, work: Workspace
) -> int:
    """Give each legal move a logit. The bot plays the one that `best_of` finds."""
    count = list_options(tables, hand, work.moves, work.scores)
    if count == 1:
        return count
    _add_merits(tables, hand, work.moves[:count], work.scores)
    style = Style(0.075, 0.03, 8.0, 0.5, 40)
    return overrule(tables, hand, past, rng, rollouts, work, count, style)


@compilable
def overrule(
    tables: Buffer,
    hand: Hand,
    past: Buffer,
    rng: Buffer,
    rollouts: int,
    work: Workspace,
    count: int,
    style: Style,
) -> int:
    """Change the priors in `work.scores` by what search finds."""
    mix_in_view(hand, past, rng)
    tried = shortlist(work, count, style.reach / style.doubt)
    wanted = rollouts // tried if tried > 1 else 0
    if not wanted and order_matters(tables):
        return count
    deals = work.deals[: max(wanted, FEWEST_DEALS)]
    if not sample_deals(tables, hand, past, STRIDE, rng, deals):
        return 0
    if not order_matters(tables) and have_same_hands(deals):
        settle(work, count, rollouts * style.patience, rng)
    elif wanted:
        deals, weights = work.deals[:wanted], work.weights[:wanted]
        weigh_deals(deals, past, style.skill, weights)
        roll_out(deals, work.tried[:tried], work.equity, rng, work.returns)
        unit = unit_of_value(tables, work.equity)
        variance = find_leads(work.returns, weights, unit, work.leads[:tried])
        add_leads(work, count, tried, style.doubt + style.caution * variance)
    return count


@compilable
def shortlist(work: Workspace, count: int, margin: float) -> int:
    """List in `work.tried` the moves that score within `margin` of the best, and count them."""
    least, tried = work.scores[best_of(work.scores, count)] - margin, 0
    for index in range(count):
        if work.scores[index] >= least:
            work.tried[tried] = work.moves[index]
            tried += 1
    return tried


@compilable
def add_leads(work: Workspace, count: int, tried: int, doubt: float) -> None:
    """Add to the score of each move tried its lead, over `doubt`. The others are ruled out."""
    column = 0
    for index in range(count):
        if column < tried and work.moves[index] == work.tried[column]:
            work.scores[index] += work.leads[column] / doubt
            column += 1
        else:
            work.scores[index] = -math.inf


@compilable
def settle(work: Workspace, count: int, budget: int, rng: Buffer) -> None:
    """Solve the first deal, trying the likeliest moves first, and rule out all but the best."""
    tried = 0
    while work.scores[best_of(work.scores, count)] > -math.inf:
        likeliest = best_of(work.scores, count)
        work.tried[tried], work.scores[likeliest] = work.moves[likeliest], -math.inf
        tried += 1
    best, _, _ = solve(work.line, work.deals, work.tried[:tried], work.equity, budget, rng)
    for index in range(count):
        if work.moves[index] == best:
            work.scores[index] = 0.0


@compiled
def find_leads(returns: Buffer, weights: Buffer, unit: float, leads: Buffer) -> float:
    """Fill in how far each move leads the average one, and return such a lead's variance.

    `weights` come as logs. They and `returns` are spoilt.
    """
    deals, moves = len(weights), len(leads)
    heaviest, total, squares, spread = -math.inf, 0.0, 0.0, 0.0
    for row in range(deals):
        heaviest = max(heaviest, weights[row])
    for row in range(deals):
        weights[row], mean = math.exp(weights[row] - heaviest), 0.0
        total, squares = total + weights[row], squares + weights[row] ** 2
        for at in range(row * moves, (row + 1) * moves):
            mean += returns[at]
        for at in range(row * moves, (row + 1) * moves):
            returns[at] = (returns[at] - mean / moves) / unit
    for column in range(moves):
        weighted = first = second = 0.0
        for row in range(deals):
            lead = returns[row * moves + column]
            weighted, first, second = weighted + weights[row] * lead, first + lead, second + lead**2
        leads[column] = weighted / total
        spread += max(second / deals - (first / deals) ** 2, 0.0)
    return spread / moves * squares / total**2


@compiled
def _add_merits(tables: Buffer, hand: Hand, moves: Buffer, scores: Buffer) -> None:
    for index in range(len(moves)):
        scores[index] += merit(tables[0], hand, moves[index] + 0)
