"""What a seat can tell would follow its play. A network is slow to learn to look this far ahead.

In trains, that is the longest chain that its hand could lay. When fives score, it is nine hints.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import LANES, lowest_bit, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import add_tile, holds, remove_tile, unseen_in_suit
from domino_env._engine.layouts import _lay_spinner, lost_by_covering, points_for, sum_of_ends
from domino_env._engine.moves import DOUBLE, DRAW, PLAIN, TRAIN, read_play
from domino_env._engine.state import MAX_TILES, Buffer, Hand, Options, Table
from domino_env.rules.options import MAX_PIP

Chain: TypeAlias = Any

# A chain's size is one number: so much for each tile, plus its pips.
PER_TILE = 2048
_MOST_STEPS = 300

NO_CHAIN = np.zeros(
    1, np.dtype([("size", "i8"), ("first", "i8"), ("tiles", "i2", LANES)], align=True)
)
# A fork is a number, and above that a bit for each way on from it that is yet to be tried.
_PATH = np.zeros(1, np.dtype([("rest", "i2", LANES), ("forks", "i4", MAX_TILES)], align=True))


@compiled
def find_chain(hand: Hand, start: int, chain: Chain) -> None:
    """Fill `chain` with its size, its tiles, and the number that its first tile leaves open.

    Of equally long chains, the heaviest counts. Finding it is exponential in the hand, so the
    search stops after a fixed number of steps. The answer then still depends on the hand alone, and
    is a chain that can be laid.
    """
    path = scratch_copy(_PATH[0])
    rest = path.rest
    for number in range(LANES):
        rest[number], chain.tiles[number] = hand[number], 0
    depth = size = steps = best = 0
    here, first, chain.first = start & 15, -1, -1
    untried = _ways_on(rest[here], here)
    while steps < _MOST_STEPS and (untried or depth):
        if not untried:
            depth -= 1
            untried, before = path.forks[depth & 127] >> 4, path.forks[depth & 127] & 15
            add_tile(rest, before, here)
            size, here = size - PER_TILE - before - here, before
            continue
        there = lowest_bit(untried) & 15
        untried &= untried - 1
        first, steps = first if depth else there, steps + 1
        longer, onward = size + PER_TILE + here + there, rest[there] & ~(1 << here)
        if onward and steps < _MOST_STEPS:
            path.forks[depth & 127] = untried << 4 | here
            remove_tile(rest, here, there)
            depth, size, here, untried = depth + 1, longer, there, _ways_on(onward, there)
        elif longer > best:  # a last tile is not worth laying and taking back
            best, chain.first = longer, first
            for number in range(LANES):
                chain.tiles[number] = hand[number] ^ rest[number]
            add_tile(chain.tiles, here, there)
    chain.size = best


@compiled
def _ways_on(suit: int, number: int) -> int:
    """A double is always best laid at once, so it leaves nothing else to try."""
    return int(suit & 1 << number or suit)


@compiled
def chain_after(table: Table, hand: Hand, chain: Chain, move: int) -> int:
    """The size of the mover's chain after `move`, given its `chain` now."""
    matched, left_open, end = read_play(move)
    on_own = end == TRAIN + table.turn
    if move >= DRAW or not (on_own or holds(chain.tiles, matched, left_open)):
        return int(chain.size)
    if on_own and left_open == chain.first:
        return int(chain.size - PER_TILE - matched - left_open)
    rest, later = scratch_copy(NO_CHAIN[0]).tiles, scratch_copy(NO_CHAIN[0])
    for number in range(LANES):
        rest[number] = hand[number]
    remove_tile(rest, matched, left_open)
    find_chain(rest, left_open if on_own else table.trains[table.turn] & 15, later)
    return int(later.size)


# The hints come in threes:
# - the plays that the mover's other tiles would have: how many, how many score, and their points;
# - the same for the next seat's replies, each counted by the chance that it holds the tile;
# - averaged over those replies: their points, the most that the mover could then score, and
#   whether it could play at all.
HINTS = 3 * 3
POINTS_UNIT = 16
# In the averages, a reply that scores is this much likelier, and any unseen tile might be drawn.
SCORING_ODDS, DRAWN = 3.0, 0.1

# All that the mover's plays could do to the sum of the ends is one mask, its *reach*: bit b is set
# if some play adds `_MOST - b`. A reply changes the ends of one number and adds one end, so the
# reach after it takes a few shifts, and no loop over the hand.
_MOST = 2 * MAX_PIP
_NO_NUMBER = LANES - 1
_EVERY = np.array([sum(1 << bit for bit in range(0, 63, step or 63)) for step in range(16)])
_BACKWARDS = np.array([int(f"{bits:07b}"[::-1], 2) for bits in range(128)], np.uint8)
# By number: the reach on an end that costs nothing to cover, and that on the ends it really has.
_REACHES = np.zeros(1, np.dtype([("free", "i8", LANES), ("real", "i8", LANES)]))


@compiled
def look_ahead(after: Table, hand: Hand, room: Buffer, share: float, hints: Buffer) -> None:
    """Fill the first `HINTS`, for the play that left the table `after`. `hand` still has its tile.

    `room` has the part of the next seat's hand that could carry each number, and `share` is
    `share_of_unseen` from before the play.
    """
    for index in range(HINTS):
        hints[index] = 0
    rules, reaches, total = after.rules, scratch_copy(_REACHES[0]), sum_of_ends(after)
    once = twice = ends = 0  # `ends` has two bits for each number: a plain end, and a double's
    for number in range(rules.numbers):
        reaches.free[number] = _reach_of(hand[number] & ~after.placed[number], number)
        reaches.real[number] = reach = _reach_on(after, number, reaches.free[number])
        once, twice = once | reach, twice | once & reach
        ends |= ((after.ends[number] > 0) | (after.double_ends[number] > 0) << 1) << 2 * number

    total_odds = 0.0
    while ends:
        matched, end = lowest_bit(ends) >> 1 & 15, lowest_bit(ends) & 1
        ends &= ends - 1
        rest = total - lost_by_covering(after, matched, end)
        _tally_own(rules, hand[matched] & ~after.placed[matched], matched, rest, hints)
        covered = scratch_copy(after)
        _lay_spinner(covered, matched, _NO_NUMBER, end)
        reach = once & (twice | ~reaches.real[matched])
        reach |= _reach_on(covered, matched, reaches.free[matched])
        replies = unseen_in_suit(after, hand, matched)
        while replies:
            number = lowest_bit(replies) & 15
            replies &= replies - 1
            added = _shown(matched, number)
            points, later = points_for(rules, rest + added), reach | reaches.free[number] << added
            held = share * min(room[matched], room[number])
            odds = held * (SCORING_ODDS if points else 1) + DRAWN
            _tally(hints[3:], held, points)
            hints[6] += odds * points / POINTS_UNIT
            hints[7] += odds * _best_points(rules, rest + added, later) / POINTS_UNIT
            hints[8] += odds * (later != 0)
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
def _shown(matched: int, left_open: int) -> int:
    """What a tile adds to the sum of the ends."""
    return left_open << (left_open == matched)


@compiled
def _reach_of(suit: int, matched: int) -> int:
    """The reach of the tiles of one `suit`, on an end that costs nothing to cover."""
    plain = suit & ~(1 << matched)
    backwards = _BACKWARDS[plain & 127] << 7 | _BACKWARDS[plain >> 7 & 127]  # 14 bits
    return int(backwards << _MOST - 13 | (suit >> matched & 1) << _MOST - _shown(matched, matched))


@compiled
def _reach_on(table: Table, number: int, free: int) -> int:
    on_plain = (free << lost_by_covering(table, number, PLAIN)) * (table.ends[number] > 0)
    on_double = (free << lost_by_covering(table, number, DOUBLE)) * (table.double_ends[number] > 0)
    return int(on_plain | on_double)


@compiled
def _best_points(rules: Options, total: int, reach: int) -> int:
    """The most that a play within `reach` scores, from ends that add up to `total`."""
    best = points_for(rules, _top_multiple(total, reach, 5))
    if rules.threes:
        best = max(best, points_for(rules, _top_multiple(total, reach, 3)))
        best = max(best, points_for(rules, _top_multiple(total, reach, 15)))
    return best


@compiled
def _top_multiple(total: int, reach: int, step: int) -> int:
    """The highest multiple of `step` within `reach`, or else 0."""
    multiples = reach & _EVERY[step] << np.uint32(total + _MOST) % np.uint32(step)
    return int((total + _MOST - lowest_bit(multiples)) * (multiples != 0))


@compiled
def _tally_own(rules: Options, plays: int, matched: int, rest: int, totals: Buffer) -> None:
    while plays:
        _tally(totals, 1.0, points_for(rules, rest + _shown(matched, lowest_bit(plays))))
        plays &= plays - 1


@compiled
def _tally(totals: Buffer, held: float, points: int) -> None:
    totals[0] += held
    totals[1] += held * (points > 0)
    totals[2] += held * points / POINTS_UNIT
