"""What a position is worth: net points in a single round, and the win reward in a match."""

import math

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.scoring import pay, side_of, standing
from domino_env._engine.state import TILES, WINS, Buffer, Match, Options, Table
from domino_env.bots.equity.playouts import Equity, outlook
from domino_env.rules.options import MAX_PLAYERS

_LEAST_UNIT = 0.02  # keeps the values of a match that is all but decided in bounds
_BY_SEAT = np.zeros(1, np.dtype([("returns", "f8", MAX_PLAYERS)]))


@compiled
def unit_of(rules: Options) -> float:
    """Roughly the size of a round's award."""
    if rules.threes or (rules.count == WINS and not rules.fives):
        return 6.0 if rules.threes else 1.0
    return 4.0 if rules.count == TILES and not rules.fives else 4.0 * rules.max_pip


@compiled
def final_values(match: Match, equity: Equity, returns: Buffer) -> None:
    """Fill in what a round that has ended is worth to each seat. The sides' returns add up to 0."""
    table, rules = match.table, match.table.rules
    for seat in range(len(returns)):
        returns[seat] = 0.0
    if not rules.target:
        for side in range(rules.sides):
            pay(rules, side, float(standing(rules, table.scores[side])), returns)
    elif match.over:
        pay(rules, match.winner + 0, 1.0, returns)
    else:
        pay_chances(rules, outlook(equity, table.scores[:], match.rounds).chances, returns)


@compiled
def pay_chances(rules: Options, chances: Buffer, rewards: Buffer) -> None:
    """Add to each seat's reward the win reward that these chances promise it."""
    for side in range(rules.sides):
        pay(rules, side, chances[side], rewards)


@compiled
def value_to(seat: int, match: Match, equity: Equity) -> float:
    """What `final_values` gives one seat."""
    returns = scratch_copy(_BY_SEAT[0]).returns
    final_values(match, equity, returns)
    return float(returns[seat])


@compiled
def appraise(table: Table, seat: int, equity: Equity, for_equity: bool) -> tuple[float, float]:
    """What the scores so far are worth to a seat, and what 1 of a network's value adds to that.

    A network counts in a round's usual awards. One that trained `for_equity` counts the change in
    its win reward, in what such an award is worth at these scores.
    """
    rules, returns = table.rules, scratch_copy(_BY_SEAT[0]).returns
    if not rules.target:
        for side in range(rules.sides):
            pay(rules, side, float(standing(rules, table.scores[side])), returns)
        return float(returns[seat]), unit_of(rules)
    ahead = outlook(equity, table.scores[:], table.round)
    pay_chances(rules, ahead.chances, returns)
    unit = ahead.slopes[side_of(rules, seat)] * unit_of(rules) * rules.sides / (rules.sides - 1)
    return float(returns[seat]), math.sqrt(unit**2 + _LEAST_UNIT**2 * for_equity)


@compiled
def estimate(table: Table, value: float, equity: Equity, for_equity: bool) -> float:
    """The worth to the seat to move that a network's `value` stands for."""
    so_far, unit = appraise(table, table.turn, equity, for_equity)
    total = so_far + value * unit
    return max(min(total, 1.0), -1 / (table.rules.sides - 1)) if table.rules.target else total


@compiled
def estimate_one(tables: Buffer, value: float, equity: Equity, for_equity: bool) -> float:
    return estimate(tables[0], value, equity, for_equity)


@compiled
def unit_of_value(tables: Buffer, equity: Equity) -> float:
    """What a round's usual award is worth to the seat to move."""
    return appraise(tables[0], tables[0].turn, equity, True)[1]
