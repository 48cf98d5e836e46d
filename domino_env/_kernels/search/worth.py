"""What the end of a round is worth: net points, or the match's win reward that they promise."""

import math

import numpy as np

from domino_env._engine.intrinsics import scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.scoring import pay
from domino_env._engine.state import AFTER_ROUNDS, PENALTY, TILES, WINS, Buffer, Match, Options
from domino_env._options.table import MAX_PLAYERS

_LOGISTIC = 1.7  # the logistic curve with this slope is close to the normal one
_BY_SEAT = np.zeros(1, np.dtype([("worths", "f8", MAX_PLAYERS)]))


@compiled
def unit_of(rules: Options) -> float:
    """Roughly the size of a round's award."""
    if rules.threes or (rules.count == WINS and not rules.fives):
        return 6.0 if rules.threes else 1.0
    return 4.0 if rules.count == TILES and not rules.fives else 4.0 * rules.max_pip


@compiled
def count_up(match: Match, for_win: bool, worths: Buffer) -> None:
    """Fill in the worth to each seat. As with rewards, what one side gains the others lose."""
    table = match.table
    for seat in range(len(worths)):
        worths[seat] = 0.0
    for side in range(table.rules.sides):
        amount = win_chance(match, side) if for_win else _standing(match, side)
        pay(table.rules, side, amount, worths)


@compiled
def worth_to(seat: int, match: Match, for_win: bool) -> float:
    """What `count_up` gives one seat."""
    worths = scratch_copy(_BY_SEAT[0]).worths
    count_up(match, for_win, worths)
    return float(worths[seat])


@compiled
def win_chance(match: Match, side: int) -> float:
    """Roughly how often a side wins a match between equals, from the scores between rounds."""
    rules, scores = match.table.rules, match.table.scores
    if match.over:
        return 1.0 if match.winner == side else 0.0
    if rules.streak:  # one loss makes the match even again
        streak = max(scores[0], scores[1])
        edge = 0.5 / (1 << min(max(rules.target - streak, 0), 32)) * (streak > 0)
        return float(0.5 + edge if scores[side] else 0.5 - edge)
    slope, odds = _steepness(match), 0.0
    for other in range(rules.sides):
        odds += math.exp(min(slope * (_standing(match, other) - _standing(match, side)), 50.0))
    return 1 / odds


@compiled
def reward_for_unit(rules: Options) -> float:
    """The win reward that a lead of one `unit_of` points is worth, as a match starts."""
    rounds = rules.target if rules.finish == AFTER_ROUNDS else 1 + 2 * rules.target / unit_of(rules)
    return float(_LOGISTIC / math.sqrt(rounds) / rules.sides)


@compiled
def _steepness(match: Match) -> float:
    """The log-odds that a point is worth. A lead counts for less the more rounds are to come."""
    rules, unit = match.table.rules, unit_of(match.table.rules)
    rounds = 1.0
    if rules.finish == AFTER_ROUNDS:
        rounds = max(rules.target - match.rounds, 1)
    else:
        for side in range(rules.sides):
            rounds += 2 * max(rules.target - match.table.scores[side], 0) / (unit * rules.sides)
    return _LOGISTIC / (unit * math.sqrt(rounds))


@compiled
def _standing(match: Match, side: int) -> float:
    return float(match.table.scores[side] * (-1 if match.table.rules.count == PENALTY else 1))
