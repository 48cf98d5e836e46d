"""Which moves a seat may make, and how moves are numbered as actions."""

import numpy as np

from domino_env._engine.hands import holds, rank, top_rank
from domino_env._engine.intrinsics import at_least, lowest_bit, write_bits
from domino_env._engine.jit import compiled
from domino_env._engine.state import (
    CROSS,
    FORCED_PASS,
    FREE_DRAW,
    NO_DRAW,
    Buffer,
    Hand,
    Options,
    Table,
)

# Multiplying by these and shifting divides an action exactly, in a fifth of the time.
_RECIPROCALS = 2**16 // np.arange(16).clip(min=1) + 1


@compiled
def draw_action(rules: Options) -> int:
    """The action that draws. The next one passes, and plays on a double follow."""
    return int(rules.numbers * rules.numbers)


@compiled
def is_play(rules: Options, action: int) -> bool:
    return not 0 <= action - draw_action(rules) < 2


@compiled
def read_play(rules: Options, action: int) -> tuple[int, int, bool]:
    """The number that a play matches, the one it leaves open, and whether it goes on a double."""
    on_double = action > draw_action(rules)
    if on_double:
        action -= draw_action(rules) + 2
    matched = action * _RECIPROCALS[rules.numbers & 15] >> 16 & 15
    return matched, (action - matched * rules.numbers) & 15, on_double


@compiled
def can_play(table: Table, hand: Hand) -> bool:
    """Whether `hand` holds a tile that fits now."""
    fitting = at_least(hand, 1) & (table.open_ends | table.open_doubles)
    return bool((fitting != 0) | (table.moves == 0))


@compiled
def draws_left(table: Table) -> int:
    """How many more tiles the seat to move could draw this turn."""
    rules = table.rules
    if rules.draw == NO_DRAW or table.moves == 0:
        return 0
    limit = rules.draw_limit - table.drew[table.turn] if rules.draw_limit else table.boneyard
    return int(min(limit, table.boneyard))


@compiled
def _draw_or_pass(table: Table, playable: bool) -> int:
    """Bit 0 is set if drawing is legal, and bit 1 if passing is."""
    if draws_left(table):
        return 1 if table.rules.draw == FREE_DRAW or not playable else 0
    return 0 if playable else 2


@compiled
def _leads(table: Table, hand: Hand, high: int) -> int:
    """A bit for each lower half with which the leader may open."""
    lows = int(hand[high] & ((2 << high) - 1))
    if table.rules.layout == CROSS:
        return lows & (1 << high)
    if table.led_by_highest and lows:
        top = top_rank(table.rules, hand)
        for low in range(high + 1):
            if rank(high, low) != top:
                lows &= ~(1 << low)
    return lows


@compiled
def _plays(table: Table, hand: Hand, matched: int, on_double: bool) -> int:
    """A bit for each number that a legal play on this end leaves open."""
    if table.moves == 0 and not on_double:
        return _leads(table, hand, matched)
    playable = table.open_doubles if on_double else table.open_ends
    return int(hand[matched] * (playable >> matched & 1))


@compiled
def is_legal(table: Table, hand: Hand, action: int) -> bool:
    """Whether the seat to move, holding `hand`, may take `action`."""
    if is_play(table.rules, action):
        matched, left_open, on_double = read_play(table.rules, action)
        return bool(_plays(table, hand, matched, on_double) >> left_open & 1)
    allowed = _draw_or_pass(table, can_play(table, hand))
    return bool(allowed >> (action - draw_action(table.rules)) & 1)


@compiled
def is_misplay(table: Table, hand: Hand, action: int) -> bool:
    """Whether an illegal `action` costs the turn under the house rule, instead of being refused."""
    rules = table.rules
    if rules.misplay != FORCED_PASS or table.moves == 0 or not is_play(rules, action):
        return False
    matched, left_open, _ = read_play(rules, action)
    first_offence = not table.misplayed >> table.turn & 1
    return first_offence and holds(hand, matched, left_open) and can_play(table, hand)


@compiled
def list_legal(table: Table, hand: Hand, actions: Buffer) -> int:
    """Put the legal actions at the start of `actions`, and return how many there are."""
    numbers, draw = table.rules.numbers, draw_action(table.rules)
    count = 0
    for on_double in (False, True):
        ends = table.open_doubles if on_double else table.open_ends
        ends = ends if table.moves else (1 << numbers) - 1
        while ends:
            matched = lowest_bit(ends)
            ends &= ends - 1
            plays = _plays(table, hand, matched, on_double)
            while plays:
                actions[count] = on_double * (draw + 2) + matched * numbers + lowest_bit(plays)
                plays &= plays - 1
                count += 1
    allowed = _draw_or_pass(table, count > 0)
    if allowed:
        actions[count] = draw + lowest_bit(allowed)
        count += 1
    return count


@compiled
def write_mask(table: Table, hand: Hand, mask: Buffer) -> None:
    """Set `mask` to 1 at the legal actions, and to 0 elsewhere."""
    numbers, draw = table.rules.numbers, draw_action(table.rules)
    for matched in range(numbers):
        write_bits(mask, matched * numbers, numbers, _plays(table, hand, matched, False))
    write_bits(mask, draw, 2, _draw_or_pass(table, can_play(table, hand)))
    for matched in range(numbers if len(mask) > draw + 2 else 0):
        write_bits(mask, draw + 2 + matched * numbers, numbers, _plays(table, hand, matched, True))
