"""What could answer a play when fives score. A network is slow to learn to look this far ahead.

Each tile that would fit an end counts once as fitting, once if it would score, and by its points.
Those three are totalled for the mover's remaining tiles, and for those that the next seat is likely
to hold. They are hints read off the observation, and overlook the opening of a spinner's tips.
"""

from domino_env._core import features as at
from domino_env._core.jit import compiled
from domino_env._core.state import Buffer

REPLIES = 2 * 3
POINTS_UNIT = 16


@compiled
def count_replies(seen: Buffer, numbers: int, action: Buffer, totals: Buffer) -> None:
    """Fill the first `REPLIES` of `totals`, for a row of the action table."""
    matched, left_open, sum_row, adds = action[0], action[1], action[3], action[4]
    for index in range(REPLIES):
        totals[index] = 0
    rest = sum_in(seen, numbers, sum_row, matched)
    change = rest + adds - _sum_of_ends(seen, numbers)
    _add_replies(seen, numbers, action, left_open, rest, totals)
    for ends_row, row in ((at.ENDS, at.SUM_WITHOUT_END), (at.DOUBLE_ENDS, at.SUM_WITHOUT_DOUBLE)):
        for end in range(numbers):
            if 2 * _entry(seen, numbers, ends_row, end) > (row == sum_row and end == matched):
                others = sum_in(seen, numbers, row, end) + change
                _add_replies(seen, numbers, action, end, others, totals)
    halves = 0
    for first in range(numbers):
        for second in range(numbers):
            halves += _next_may_hold(seen, numbers, first, second)
    for index in range(REPLIES // 2, REPLIES):
        totals[index] *= 2 * 8 * seen[at.HAND_SIZES + 1] / max(halves, 1)


@compiled
def sum_in(seen: Buffer, numbers: int, row: int, number: int) -> int:
    """One of the observation's sums of the other ends, in pips."""
    return int(_entry(seen, numbers, row, number) * at.SUM_UNIT)


@compiled
def _add_replies(
    seen: Buffer, numbers: int, action: Buffer, end: int, others: int, totals: Buffer
) -> None:
    """Count the tiles that fit `end`, where the other ends add up to `others`."""
    for number in range(numbers):
        total = others + number * (1 + (number == end))
        points = total * (total % 5 == 0)
        played = (end, number) in ((action[0], action[1]), (action[1], action[0]))
        own = _entry(seen, numbers, at.ROWS + end, number) * (not played)
        for start, held in ((0, own * 1.0), (3, _next_may_hold(seen, numbers, end, number) * 1.0)):
            totals[start] += held
            totals[start + 1] += held * (points > 0)
            totals[start + 2] += held * points / POINTS_UNIT


@compiled
def _sum_of_ends(seen: Buffer, numbers: int) -> int:
    """Exact if any end is plain."""
    total = 0
    for end in range(numbers):
        plain = end * (_entry(seen, numbers, at.ENDS, end) > 0)
        total = max(total, sum_in(seen, numbers, at.SUM_WITHOUT_END, end) + plain)
        total = max(total, sum_in(seen, numbers, at.SUM_WITHOUT_DOUBLE, end))
    return total


@compiled
def _next_may_hold(seen: Buffer, numbers: int, first: int, second: int) -> bool:
    own, placed = at.ROWS + first, at.ROWS + numbers + first
    return (
        _entry(seen, numbers, own, second) + _entry(seen, numbers, placed, second) == 0
        and _entry(seen, numbers, at.MAY_HOLD + 1, first) > 0
        and _entry(seen, numbers, at.MAY_HOLD + 1, second) > 0
    )


@compiled
def _entry(seen: Buffer, numbers: int, row: int, number: int) -> float:
    """The hand's plane, and then the table's, count as further rows."""
    return float(seen[at.VALUES + row * numbers + number])
