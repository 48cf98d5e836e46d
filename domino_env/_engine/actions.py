"""How moves are numbered as actions, and the mask of the legal ones.

Actions come in rows, one for each end, with a place for each number to leave open. The draw and the
pass follow the first block of rows: the plain ends by number, or the trains from the mover's own.
"""

import numpy as np

from domino_env._compiler.intrinsics import write_bits
from domino_env._compiler.jit import compiled, outlined
from domino_env._engine.legal import can_play, draw_or_pass, is_allowed, plays_on
from domino_env._engine.moves import DOUBLE, DRAW, PASS, PLAIN, TRAIN, make_play, read_play
from domino_env._engine.state import SPINNER, TRAINS, Buffer, Hand, Options, Table

# Multiplying by these and shifting divides an action exactly, in a fifth of the time.
_RECIPROCALS = 2**16 // np.arange(16).clip(min=1) + 1


@compiled
def _draw_action(rules: Options) -> int:
    return int(rules.numbers * (rules.players + 1 if rules.layout == TRAINS else rules.numbers))


@compiled
def action_count(rules: Options) -> int:
    return _draw_action(rules) * (2 if rules.layout == SPINNER else 1) + 2


@compiled
def train_at(table: Table, row: int) -> int:
    """The train that is `row` places clockwise from the mover's. The public one is the last."""
    players, train = table.rules.players, table.turn + row
    return int(players if row >= players else train - players * (train >= players))


@compiled
def move_of(table: Table, action: int) -> int:
    """The move that an action of the action space stands for."""
    rules = table.rules
    past_draw = action - _draw_action(rules)
    if 0 <= past_draw < 2:
        return PASS if past_draw else DRAW
    if past_draw > 0:
        action = past_draw - 2
    row = action * _RECIPROCALS[rules.numbers & 15] >> 16 & 15
    left_open = (action - row * rules.numbers) & 15
    if rules.layout == TRAINS:
        train = train_at(table, row)
        return make_play(table.trains[train] & 15, left_open, TRAIN + train)
    return make_play(row, left_open, DOUBLE if past_draw > 0 else PLAIN)


@compiled
def action_of(table: Table, move: int) -> int:
    """The reverse of `move_of`. A play on a train is taken to match that train's end."""
    rules = table.rules
    if move in (DRAW, PASS):
        return _draw_action(rules) + (move == PASS)
    row, left_open, end = read_play(move)
    if end >= TRAIN:
        train = end - TRAIN
        row = train if train == rules.players else (train - table.turn) % rules.players
    return int((end == DOUBLE) * (_draw_action(rules) + 2) + row * rules.numbers + left_open)


@compiled
def keep_masked(table: Table, mask: Buffer, moves: Buffer) -> int:
    """Put first, in order, those of the `moves` that `mask` allows, and count them."""
    count = 0
    for move in moves:
        moves[count] = move
        count += mask[action_of(table, move + 0)] != 0
    return count


@compiled
def write_mask(table: Table, hand: Hand, mask: Buffer) -> None:
    """Set `mask` to 1 at the legal actions, and to 0 at the others of this action space."""
    write_mask_sized(table, hand, table.rules.numbers, mask)


@compiled
def write_mask_sized(table: Table, hand: Hand, numbers: int, mask: Buffer) -> None:
    """`write_mask`, for a caller that may know `numbers` as a constant."""
    rules = table.rules
    draw = _draw_action(rules)
    if rules.layout == TRAINS:
        for row in range(rules.players + 1):
            train = train_at(table, row)
            plays = hand[table.trains[train]] * (table.open_trains >> train & 1)
            write_bits(mask, row * numbers, numbers, plays)
    else:
        for row in range(numbers):
            write_bits(mask, row * numbers, numbers, plays_on(table, hand, row, PLAIN))
    write_bits(mask, draw, 2, draw_or_pass(table, can_play(table, hand)))
    for row in range(numbers if rules.layout == SPINNER else 0):
        write_bits(mask, draw + 2 + row * numbers, numbers, plays_on(table, hand, row, DOUBLE))
    if table.is_limited:
        _keep_allowed(table, mask)


@outlined
def _keep_allowed(table: Table, mask: Buffer) -> None:
    for action in range(action_count(table.rules)):
        if mask[action] and not is_allowed(table, move_of(table, action)):
            mask[action] = 0
