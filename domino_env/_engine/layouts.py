"""The tiles on the table, kept as their open ends. Only pictures need their geometry."""

from domino_env._compiler.intrinsics import at_least, scale_and_add
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import add_tile
from domino_env._engine.moves import DOUBLE, TRAIN, read_play
from domino_env._engine.state import (
    ALL_SPIN,
    CHAIN,
    CROSS,
    FIRST_SPINS,
    FOOT,
    LINE,
    NO_BRANCHES,
    OPTIONAL_BRANCHES,
    SPINNER,
    Options,
    Table,
)


@compiled
def _lay_line(table: Table, matched: int, left_open: int) -> None:
    # They are read next as a whole, which would have to wait for a write to a part.
    scale_and_add(table.ends, 1 << matched, 1, 1 if table.bare else -1)
    scale_and_add(table.ends, 1 << left_open, 1, 1)


@compiled
def _lay_cross(table: Table, matched: int, left_open: int) -> None:
    _lay_line(table, matched, left_open)
    table.duty_sides = max(table.duty_sides - 1, 0)
    branching = table.rules.branching
    if matched == left_open and (table.bare or branching != NO_BRANCHES):
        table.ends[matched] += 2
        if table.bare or branching != OPTIONAL_BRANCHES:
            table.duty = matched
            table.duty_sides = 4 if table.bare else 3 if branching == FOOT else 2


@compiled
def _lay_spinner(table: Table, matched: int, left_open: int, end: int) -> None:
    bit = 1 << matched
    if end == DOUBLE:
        table.double_ends[matched] -= 1
        if table.spinners & ~table.tips_open & bit and table.double_ends[matched] == 0:
            table.tips_open |= bit
            table.double_ends[matched] = 2
    elif not table.bare:
        table.ends[matched] -= 1
    if matched != left_open:
        table.ends[left_open] += 1
        table.ends[matched] += table.bare
        return
    table.double_ends[matched] = 2 if table.bare else 1
    spinners = table.rules.spinners
    if spinners == ALL_SPIN or (spinners == FIRST_SPINS and not table.spinners):
        table.spinners |= bit


@compiled
def sum_of_ends(table: Table) -> int:
    """What the ends add up to."""
    total = 0
    for number in range(table.rules.numbers):
        total += number * (table.ends[number] + 2 * (free_long_sides(table, number) > 0))
    return total


@compiled
def lost_by_covering(table: Table, number: int, end: int) -> int:
    """How much leaves the sum of the ends when this end is covered."""
    if end != DOUBLE:
        return number
    return 2 * number if free_long_sides(table, number) == 1 else 0


@compiled
def points_for(rules: Options, total: int) -> int:
    """What ends that add up to `total` score, where fives do."""
    if rules.threes:
        return total // 5 * (total % 5 == 0) + total // 3 * (total % 3 == 0)
    return total * (total % 5 == 0)


@compiled
def free_long_sides(table: Table, number: int) -> int:
    """How many long sides of this double are uncovered. With any, both its halves count."""
    return 0 if table.tips_open >> number & 1 else table.double_ends[number] + 0


@compiled
def _lay_train(table: Table, matched: int, left_open: int, end: int) -> None:
    players = table.rules.players
    if table.bare:  # the engine
        for train in range(players + 1):
            table.trains[train] = matched
        table.ends[matched] = players + 1
        table.first_turns = players * (table.rules.first_turn == CHAIN)
        return
    train = end - TRAIN
    table.trains[train] = left_open
    table.ends[matched] -= 1
    table.ends[left_open] += 1
    if train == table.turn:
        table.marked &= ~(1 << train)
    table.chaining = table.first_turns > 0
    table.duty, table.duty_train = left_open, train
    table.duty_sides = matched == left_open and not table.chaining


@compiled
def keeps_turn(table: Table, matched: int, left_open: int) -> bool:
    """Whether the mover goes on, after laying this tile."""
    return bool(table.chaining or matched == left_open)


@compiled
def note_pass(table: Table) -> None:
    """Mark the mover's train, unless the pass only ends a chain."""
    table.marked |= (not table.chaining) << table.turn
    table.chaining = False


@compiled
def open_to_mover(table: Table) -> None:
    """Work out the trains that the seat to move may add to, and the numbers on their ends."""
    players, trains = table.rules.players, 1 << table.turn
    if table.duty_sides:
        trains = 1 << table.duty_train
    elif not table.first_turns:
        trains |= table.marked | 1 << players
    table.open_trains, table.open_ends = trains, 0
    for train in range(players + 1):
        table.open_ends |= (trains >> train & 1) << table.trains[train]


@compiled
def place(table: Table, play: int) -> None:
    """Lay the tile of `play`. The open ends are then those that anybody could ever play on."""
    matched, left_open, end = read_play(play)
    add_tile(table.placed, matched, left_open)
    layout = table.rules.layout
    if layout == LINE:
        _lay_line(table, matched, left_open)
    elif layout == CROSS:
        _lay_cross(table, matched, left_open)
    elif layout == SPINNER:
        _lay_spinner(table, matched, left_open, end)
    else:
        _lay_train(table, matched, left_open, end)
    if table.bare:
        table.bare, table.opening = False, 1 << matched | 1 << left_open
    open_up(table)


@compiled
def open_up(table: Table) -> None:
    """Work out which ends are open, from the ends and the duty."""
    if table.duty_sides and is_played_out(table, table.duty):
        table.duty_sides = 0  # nothing is left that could cover them
    table.open_ends = _plain_ends(table)
    table.open_doubles = at_least(table.double_ends, 1)


@compiled
def is_played_out(table: Table, number: int) -> bool:
    """Whether every tile with this number is on the table."""
    return bool(table.placed[number] == (1 << table.rules.numbers) - 1)


@compiled
def live_numbers(table: Table) -> int:
    """A bit for each number that keeps the round from being blocked, if some hand holds it."""
    return int(_plain_ends(table) | table.open_doubles)


@compiled
def _plain_ends(table: Table) -> int:
    return int(1 << table.duty if table.duty_sides else at_least(table.ends, 1))
