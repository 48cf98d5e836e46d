"""Match equity: each side's chance of winning a match between equals, from the scores.

The heuristic plays a sample of rounds. The match is then played out many times with rounds drawn
from that sample, and the engine scores it. All scores meet the same draws, so the chances move
smoothly with the scores. Who leads the next round is left out.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled, outlined
from domino_env._engine.dealing import deal_round, reset_match
from domino_env._engine.layouts import place, points_for, sum_of_ends
from domino_env._engine.legal import NO_MOVES, list_legal
from domino_env._engine.moves import DRAW
from domino_env._engine.play import play
from domino_env._engine.rng import extended
from domino_env._engine.scoring import (
    ends_streak,
    match_winner,
    pay,
    score,
    side_of,
    standing,
    wins_at_once,
)
from domino_env._engine.state import (
    AFTER_ROUNDS,
    EXACTLY,
    LARGE_MATCH,
    MAX_TILES,
    NOBODY,
    PLAYING,
    Buffer,
    Match,
    Options,
    Table,
)
from domino_env._engine.winning import blank_match_for
from domino_env.bots.heuristics import HEURISTIC, pick
from domino_env.networks.forward import unit_of
from domino_env.rules.options import MAX_PLAYERS

# An array of one `EQUITY` record. Reading it fills its memo, so each thread needs its own.
Equity: TypeAlias = Any
# An `_OUTLOOK` record, which lasts until the equity is next read.
Outlook: TypeAlias = Any

_FUTURES = 1680  # every number of sides divides it
_LEVELS = 9  # a span of level n is 2 ** n rounds, so that a long match takes few draws
_SHORTEST = 3  # lower levels save little, and a change of level changes a future's luck
_LINEAR = 0.8  # the correlation between winning and the points that decide it, if those are normal
_MOST_SPANS = 400  # a future that has no winner after so many is shared
_OFFER_BITS = 63
_MEMO_BITS = 15
_STRIDE = 181  # the root of the memo's size, so that two scores below it have a place of their own

_ROUND = np.dtype(
    [
        ("gains", "i2", MAX_PLAYERS),  # by side, as it ends
        ("points", "i2", MAX_TILES),  # these three have an entry for each score made in play
        ("scorers", "i1", MAX_TILES),
        ("on_offer", "i8", MAX_TILES),  # for an exact finish: a bit for each score to be had
        ("count", "i1"),
        ("winner", "i1"),  # a side
    ],
    align=True,
)
_OUTLOOK = np.dtype(
    [
        ("scores", "i4", MAX_PLAYERS),
        ("rounds_left", "i4"),  # if the rules count them, and otherwise 1. It is 0 until filled
        ("length", "f4"),  # the rounds that the futures lasted, on average
        ("chances", "f8", MAX_PLAYERS),  # by side
        ("slopes", "f8", MAX_PLAYERS),  # about what a net point in the next round adds to each
    ],
    align=True,
)
EQUITY = np.dtype(
    [
        ("table", LARGE_MATCH["table"]),  # the futures are scored on it
        ("rounds", _ROUND, _FUTURES // 2),
        # What spans of rounds add to each score. Level 0 has each round once for each rotation.
        ("spans", "i4", (_LEVELS, _FUTURES, MAX_PLAYERS)),
        ("most", "i4", _LEVELS),  # that a span of each level adds to a score
        ("spread", "f8"),  # the standard deviation of a side's net points in a round
        # Where the rules count rounds: what all that are left add, and how many those are.
        ("to_the_end", "i4", (_FUTURES // 2, MAX_PLAYERS)),
        ("rounds_to_the_end", "i4"),
        ("memo", _OUTLOOK, 1 << _MEMO_BITS),
    ],
    align=True,
)


@outlined
def sample_rounds(equity: Equity, tables: Buffer) -> None:
    """Make `equity` that of the rules in `tables`, an array of one table."""
    own, match = equity[0], blank_match_for(tables[0])
    legal, table = scratch_copy(NO_MOVES[0]).moves, match.table
    own.table.rules = table.rules = tables[0].rules
    rules, sides = table.rules, table.rules.sides
    rules.target = own.rounds_to_the_end = 0
    reset_match(match)
    for index in range(_FUTURES // sides):
        sampled = own.rounds[index]
        sampled.count = 0
        deal_round(match)
        while match.ending == PLAYING:
            hand = match.hands[table.turn]
            options = legal[: list_legal(table, hand, legal)]
            on_offer = _scores_on_offer(table, options) if rules.finish == EXACTLY else 0
            side, points = play(match, pick(HEURISTIC, table, hand, options, match.shuffler))
            if (points or on_offer > 1) and sampled.count < MAX_TILES:
                sampled.scorers[sampled.count], sampled.points[sampled.count] = side, points
                sampled.on_offer[sampled.count] = on_offer
                sampled.count += 1
        winner = match.round_winner + 0
        sampled.winner = NOBODY if winner == NOBODY else side_of(rules, winner)
        for side in range(sides):
            for turn in range(sides):
                own.spans[0, index * sides + turn, (side + turn) % sides] = table.scores[side]
            sampled.gains[side], table.scores[side] = match.gains[side], 0
    _join_spans(own.spans, sides, own.most)
    own.spread = _spread_of(own.spans[0], sides)
    for slot in range(len(own.memo)):
        if own.memo[slot].rounds_left:  # so that fresh memory stays untouched
            own.memo[slot].rounds_left = 0


@compiled
def _scores_on_offer(table: Table, legal: Buffer) -> int:
    bits = 0
    for move in legal:
        if move < DRAW:
            after = scratch_copy(table)
            place(after, move + 0)
            points = points_for(table.rules, sum_of_ends(after))
            bits |= (points < _OFFER_BITS) << points % _OFFER_BITS
    return bits


@compiled
def _join_spans(spans: Buffer, sides: int, most: Buffer) -> None:
    """Each span is two of the level below. All of those are used twice, so no side is favoured."""
    for level in range(_LEVELS):
        most[level] = 0
        for row in range(_FUTURES):
            other = (row * 101 + 37 * level) % _FUTURES
            for side in range(sides):
                if level:
                    halves = spans[level - 1, row, side], spans[level - 1, other, side]
                    spans[level, row, side] = halves[0] + halves[1]
                most[level] = max(most[level], spans[level, row, side])


@compiled
def _spread_of(rounds: Buffer, sides: int) -> float:
    squares = 0.0
    for gains in rounds:
        others = 0
        for side in range(1, sides):
            others += gains[side]
        squares += (gains[0] - others / (sides - 1)) ** 2
    return math.sqrt(max(squares, 1.0) / len(rounds))


@outlined
def outlook(equity: Equity, scores: Buffer, rounds: int) -> Outlook:
    """The outlook at these `scores`, when so many `rounds` are finished and another is to come."""
    own, rules = equity[0], equity[0].table.rules
    by_rounds = rules.finish == AFTER_ROUNDS
    rounds_left = max(rules.target - rounds, 1) if by_rounds else 1
    base = scores[0] * by_rounds  # then only the gaps matter
    key = rounds_left * 7
    for side in range(rules.sides):
        key = key * _STRIDE + scores[side] - base
    slot = own.memo[key & (1 << _MEMO_BITS) - 1]
    known = slot.rounds_left == rounds_left
    for side in range(rules.sides):
        known = known and slot.scores[side] == scores[side] - base
        slot.scores[side] = scores[side] - base
    if not known:
        slot.rounds_left = rounds_left
        if by_rounds and own.rounds_to_the_end != rounds_left:
            own.rounds_to_the_end = rounds_left
            _add_up_rounds(own.spans, rules.sides + 0, rounds_left, own.to_the_end)
        _foresee(equity, slot)
        _treat_ties_alike(rules, slot)
    return slot


@compiled
def write_chances(equity: Equity, tables: Buffer, rounds: int, chances: Buffer) -> None:
    """Each side's chance at the scores in `tables`, which may have ended the match."""
    winner = match_winner(tables[0], rounds)
    ahead = outlook(equity, tables[0].scores[:], rounds)
    for side in range(len(chances)):
        chances[side] = ahead.chances[side] if winner == NOBODY else side == winner


@compiled
def _add_up_rounds(spans: Buffer, sides: int, rounds: int, totals: Buffer) -> None:
    for future in range(_FUTURES // sides):
        for side in range(sides):
            totals[future, side] = spans[0, future * sides, side]
        for level in range(_LEVELS):
            if rounds - 1 >> level & 1:
                for side in range(sides):
                    totals[future, side] += spans[level, _draw(future, level), side]


@compiled
def _foresee(equity: Equity, slot: Outlook) -> None:
    """Each future is played once for each rotation of the scores, so that no seat is luckier."""
    own, table = equity[0], equity[0].table
    rules, sides = table.rules, table.rules.sides + 0
    for side in range(sides):
        slot.chances[side] = 0.0
    shared = length = 0
    for turn in range(sides):
        for future in range(_FUTURES // sides):
            winner, rounds, by_rounds = NOBODY, 0, rules.finish == AFTER_ROUNDS
            for side in range(sides):
                ahead = own.to_the_end[future, side] * by_rounds
                table.scores[side] = slot.scores[_rotated(side, turn, sides)] + ahead
            if by_rounds:
                winner, rounds = match_winner(table, rules.target), slot.rounds_left + 0
            if winner == NOBODY:
                winner, rounds = _play_out(equity, future, rounds)
            length += rounds
            if winner == NOBODY:
                shared += 1
            else:
                slot.chances[_rotated(winner, turn, sides)] += 1
    slot.length, even = length / _FUTURES, 1 / sides
    for side in range(sides):
        chance = slot.chances[side] = (slot.chances[side] + shared * even) / _FUTURES
        # The rounds to come share the result's variance. Counting wins would be far noisier.
        variance = chance * (1 - chance) - shared / _FUTURES * even * (1 - even)
        slot.slopes[side] = _LINEAR * math.sqrt(max(variance, 0.0) / slot.length) / own.spread


@compiled
def _play_out(equity: Equity, future: int, rounds: int) -> tuple[int, int]:
    """Go on with a future after so many `rounds`. Return any winner, and the rounds by then."""
    own, table = equity[0], equity[0].table
    rules, sides = table.rules, table.rules.sides + 0
    one_by_one = rules.streak or rules.finish == AFTER_ROUNDS
    near_target = rules.target - _OFFER_BITS // 4 * (rules.finish == EXACTLY)
    row, level = _draw(future, _LEVELS) if rounds else future * sides, 0
    for drawn in range(1, _MOST_SPANS):
        rounds += 1 << level
        if one_by_one or (not level and _highest(table, own.spans[0, row]) >= near_target):
            sampled, turn = own.rounds[row // sides], row % sides
            winner = _rotated(sampled.winner + 0, turn, sides)
            if sampled.winner != NOBODY and ends_streak(table, winner):
                break  # the match is even again
            winner = _score_round(table, sampled, turn)
            if winner != NOBODY:
                return winner, rounds
        else:
            highest = 0
            for side in range(sides):
                table.scores[side] += own.spans[level, row, side]
                highest = max(highest, table.scores[side])
            # A span is drawn only if none of its level could end the match.
            level = _SHORTEST
            while level < _LEVELS and highest + own.most[level] < rules.target:
                level += 1
            level = level - 1 if level > _SHORTEST else 0
        row = _draw(future, _LEVELS + drawn)
    return NOBODY, rounds


@compiled
def _highest(table: Table, span: Buffer) -> int:
    highest = 0
    for side in range(table.rules.sides):
        highest = max(highest, table.scores[side] + span[side])
    return highest


@compiled
def _score_round(table: Table, sampled: Any, turn: int) -> int:
    """Score a sampled round with its sides moved on by `turn`. Return the match's winner."""
    sides = table.rules.sides + 0
    for index in range(sampled.count):
        side = _rotated(sampled.scorers[index] + 0, turn, sides)
        need = table.rules.target - table.scores[side]
        if 0 < need < _OFFER_BITS and sampled.on_offer[index] >> need & 1:
            return side  # nobody declines the play that wins
        if score(table, side, sampled.points[index] + 0) and wins_at_once(table, side):
            return side
    for side in range(sides):
        score(table, _rotated(side, turn, sides), sampled.gains[side] + 0)
    return match_winner(table, table.rules.target)


@compiled
def _treat_ties_alike(rules: Options, slot: Outlook) -> None:
    """Sides with equal scores met different luck, so give them their mean."""
    measured = scratch_copy(slot)
    for side in range(rules.sides):
        ties, chance, slope = 0, 0.0, 0.0
        for other in range(rules.sides):
            if slot.scores[other] == slot.scores[side]:
                ties, chance = ties + 1, chance + measured.chances[other]
                slope += measured.slopes[other]
        slot.chances[side], slot.slopes[side] = chance / ties, slope / ties


@compiled
def _draw(future: int, count: int) -> int:
    """The row that a future draws at its `count`-th time."""
    return (extended(extended(extended(0, future), count), 0) >> 40 & 0xFFFF) * _FUTURES >> 16


@compiled
def _rotated(side: int, turn: int, sides: int) -> int:
    return side + turn - sides * (side + turn >= sides)


_LEAST_UNIT = 0.02  # keeps the values of a match that is all but decided in bounds
_BY_SEAT = np.zeros(1, np.dtype([("returns", "f8", MAX_PLAYERS)]))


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
def estimate_all(tables: Buffer, values: Buffer, equity: Equity, for_equity: bool) -> None:
    for row in range(len(tables)):
        values[row] = estimate(tables[row], values[row], equity, for_equity)


@compiled
def unit_of_value(tables: Buffer, equity: Equity) -> float:
    """What a round's usual award is worth to the seat to move."""
    return appraise(tables[0], tables[0].turn, equity, True)[1]
