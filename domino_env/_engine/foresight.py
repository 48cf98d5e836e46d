"""What a seat can tell would follow its play. A network is slow to learn to look this far ahead.

When fives score there are nine hints, in threes:

- the plays that the mover's other tiles would have: how many, how many score, and their points;
- the same for the next seat's replies, each counted by the chance that it holds the tile;
- averaged over those replies: their points, the most that the mover could then score, and whether
  it could play at all.
"""

import numpy as np

from domino_env._engine.hands import unseen_in_suit
from domino_env._engine.intrinsics import lowest_bit, scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.layouts.placing import place
from domino_env._engine.layouts.spinner import lost_by_covering, points_for, sum_of_ends
from domino_env._engine.moves import DOUBLE, make_play
from domino_env._engine.state import LARGE_MATCH, Buffer, Hand, Table

HINTS = 3 * 3
POINTS_UNIT = 16
# In the averages, a reply that scores is this much likelier, and any unseen tile might be drawn.
SCORING_ODDS, DRAWN = 3.0, 0.1

BLANK = np.zeros(1, LARGE_MATCH)


@compiled
def look_ahead(after: Table, hand: Hand, room: Buffer, share: float, hints: Buffer) -> None:
    """Fill the first `HINTS`, for the play that left the table `after`. `hand` still has its tile.

    `room` has the part of the next seat's hand that could carry each number, and `share` is
    `share_of_unseen` from before the play.
    """
    for index in range(HINTS):
        hints[index] = 0
    _own_plays(after, hand, hints[:3])
    total_odds = 0.0
    for index in range(2 * after.rules.numbers):
        matched, end = index >> 1, index & 1
        replies = unseen_in_suit(after, hand, matched) * _is_open(after, matched, end)
        while replies:
            number = lowest_bit(replies)
            replies &= replies - 1
            later = scratch_copy(after)
            place(later, make_play(matched, number, end))
            points = points_for(later.rules, sum_of_ends(later))
            held = share * min(room[matched], room[number])
            _tally(hints[3:6], held, points)
            odds = held * (SCORING_ODDS if points else 1) + DRAWN
            best = _own_plays(later, hand, hints[:0])
            hints[6] += odds * points / POINTS_UNIT
            hints[7] += odds * max(best, 0) / POINTS_UNIT
            hints[8] += odds * (best >= 0)
            total_odds += odds
    for index in range(6, HINTS):
        hints[index] /= max(total_odds, DRAWN)


@compiled
def share_of_unseen(table: Table, hand: Hand, room: Buffer, tiles: float) -> float:
    """Times its `room` for an unseen tile, the chance that a seat with so many `tiles` holds it."""
    total = 0.0
    for high in range(table.rules.numbers):
        unseen = unseen_in_suit(table, hand, high)
        for low in range(high + 1):
            total += (unseen >> low & 1) * min(room[high], room[low])
    return tiles / max(total, 1)


@compiled
def _own_plays(table: Table, hand: Hand, totals: Buffer) -> int:
    """The most that the mover could score, or -1 if it is stuck. `totals` may be empty."""
    total, best = sum_of_ends(table), -1
    for index in range(2 * table.rules.numbers):
        matched, end = index >> 1, index & 1
        plays = (hand[matched] & ~table.placed[matched]) * _is_open(table, matched, end)
        while plays:
            number = lowest_bit(plays)
            plays &= plays - 1
            rest = total - lost_by_covering(table, matched, end)
            points = points_for(table.rules, rest + number * (1 + (number == matched)))
            best = max(best, points)
            if len(totals):
                _tally(totals, 1.0, points)
    return best


@compiled
def _tally(totals: Buffer, held: float, points: int) -> None:
    totals[0] += held
    totals[1] += held * (points > 0)
    totals[2] += held * points / POINTS_UNIT


@compiled
def _is_open(table: Table, number: int, end: int) -> int:
    return int((table.open_doubles if end == DOUBLE else table.open_ends) >> number & 1)
