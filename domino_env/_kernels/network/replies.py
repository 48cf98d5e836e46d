"""What could follow a play when fives score. A network is slow to learn to look this far ahead.

The layout is read back from the observation, so the hints hold nothing that the seat cannot see.
They come in threes:

- the plays that the mover's other tiles would have: how many, how many score, and their points;
- the same for the next seat's replies, each counted by the chance that it holds the tile;
- averaged over those replies: their points, the most that the mover could then score, and whether
  it could play at all.
"""

import numpy as np

from domino_env._engine import features as at
from domino_env._engine.hands import holds
from domino_env._engine.jit import compiled
from domino_env._engine.layout import lost_by_covering, place, sum_of_ends
from domino_env._engine.state import NOBODY, SPINNER, TABLE, Buffer, Table
from domino_env._kernels.scratch import scratch_copy

REPLIES = 3 * 3
POINTS_UNIT = 16
# In the averages, a reply that scores is this much likelier, and any unseen tile might be drawn.
SCORING_ODDS, DRAWN = 3.0, 0.1

_BARE = np.zeros(1, TABLE)


@compiled
def count_replies(seen: Buffer, numbers: int, action: Buffer, hints: Buffer) -> None:
    """Fill the first `REPLIES` of `hints`, for a play's row of the action table."""
    table = scratch_copy(_BARE[0])
    _read_layout(seen, numbers, table)
    place(table, action[0], action[1], action[3] == at.SUM_WITHOUT_DOUBLE)
    table.moves = 1
    for index in range(REPLIES):
        hints[index] = 0
    _own_plays(seen, table, hints[:3])

    share, total_odds = _share(seen, numbers), 0.0
    for index in range(2 * numbers):
        end, on_double = index >> 1, index & 1 > 0
        for number in range(numbers * _is_open(table, end, on_double)):
            if _is_unseen(seen, numbers, end, number):
                later = scratch_copy(table)
                place(later, end, number, on_double)
                points, held = _fives(sum_of_ends(later)), share * _room(seen, numbers, end, number)
                _tally(hints[3:6], held, points)
                odds = held * (SCORING_ODDS if points else 1) + DRAWN
                best = _own_plays(seen, later, hints[:0])
                hints[6] += odds * points / POINTS_UNIT
                hints[7] += odds * max(best, 0) / POINTS_UNIT
                hints[8] += odds * (best >= 0)
                total_odds += odds
    for index in range(6, REPLIES):
        hints[index] /= max(total_odds, DRAWN)


def count_each(numbers: int, observations: Buffer, rows: Buffer, plays: Buffer) -> Buffer:
    """The hints for each of `plays`, in its row of `observations`."""
    hints = np.empty((len(rows), REPLIES), np.float32)
    _fill_each(numbers, observations, rows, plays, hints)
    return hints


@compiled
def _fill_each(numbers: int, seen: Buffer, rows: Buffer, plays: Buffer, hints: Buffer) -> None:
    for index, row in enumerate(rows):
        count_replies(seen[row], numbers, plays[index], hints[index])


@compiled
def _read_layout(seen: Buffer, numbers: int, table: Table) -> None:
    table.rules.layout, table.rules.numbers = SPINNER, numbers
    table.moves, table.spinner = seen[at.OPENING_MOVE] == 0, NOBODY
    arms = 0
    for number in range(numbers):
        table.ends[number] = 2 * _entry(seen, numbers, at.ENDS, number)
        table.double_ends[number] = 2 * _entry(seen, numbers, at.DOUBLE_ENDS, number)
        arms += table.ends[number] + table.double_ends[number]
        if _entry(seen, numbers, at.SPINNER, number):
            table.spinner = number
    table.tips_open = arms > 2


@compiled
def _own_plays(seen: Buffer, table: Table, totals: Buffer) -> int:
    """The most that the mover could score, or -1 if it is stuck. `totals` may be empty."""
    numbers, total, best = table.rules.numbers, sum_of_ends(table), -1
    for index in range(2 * numbers):
        end, on_double = index >> 1, index & 1 > 0
        for number in range(numbers * _is_open(table, end, on_double)):
            if _entry(seen, numbers, at.ROWS + end, number) and not holds(
                table.placed, end, number
            ):
                rest = total - lost_by_covering(table, end, on_double)
                points = _fives(rest + number * (1 + (number == end)))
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
def _fives(total: int) -> int:
    return total * (total % 5 == 0)


@compiled
def _is_open(table: Table, end: int, on_double: bool) -> int:
    return int((table.open_doubles if on_double else table.open_ends) >> end & 1)


@compiled
def _share(seen: Buffer, numbers: int) -> float:
    """Times `_room`, the chance that the next seat holds an unseen tile."""
    room = 0.0
    for high in range(numbers):
        for low in range(high + 1):
            room += _is_unseen(seen, numbers, high, low) * _room(seen, numbers, high, low)
    return float(8 * seen[at.HAND_SIZES + 1] / max(room, 1))


@compiled
def _room(seen: Buffer, numbers: int, first: int, second: int) -> float:
    """The part of the next seat's hand that could be this tile."""
    row = at.MAY_HOLD + 1
    return min(_entry(seen, numbers, row, first), _entry(seen, numbers, row, second))


@compiled
def _is_unseen(seen: Buffer, numbers: int, first: int, second: int) -> bool:
    own, placed = at.ROWS + first, at.ROWS + numbers + first
    return _entry(seen, numbers, own, second) + _entry(seen, numbers, placed, second) == 0


@compiled
def _entry(seen: Buffer, numbers: int, row: int, number: int) -> float:
    """The hand's plane, and then the table's, count as further rows."""
    return float(seen[at.VALUES + row * numbers + number])
