"""The tiles on the table, kept as counts of open ends. Only rendering needs their geometry."""

from domino_env._engine.hands import add_tile
from domino_env._engine.intrinsics import at_least
from domino_env._engine.jit import compiled
from domino_env._engine.state import (
    CROSS,
    NO_BRANCHES,
    NOBODY,
    REQUIRED_BRANCHES,
    SPINNER,
    Table,
)


@compiled
def place(table: Table, matched: int, left_open: int, on_double: bool) -> None:
    """Put a tile on the table, and work out what may be played next."""
    add_tile(table.placed, matched, left_open)
    opening = table.moves == 0
    if not opening:
        _cover(table, matched, on_double)
    if matched == left_open:
        _lay_double(table, matched, opening)
    else:
        table.ends[left_open] += 1
        table.ends[matched] += opening

    numbers = table.rules.numbers
    if table.duty_sides and table.placed[table.duty] == (1 << numbers) - 1:
        table.duty_sides = 0  # nothing is left that could cover them
    table.open_ends = 1 << table.duty if table.duty_sides else at_least(table.ends, 1)
    table.open_doubles = at_least(table.double_ends, 1)


@compiled
def _cover(table: Table, number: int, on_double: bool) -> None:
    if not on_double:
        table.ends[number] -= 1
        table.duty_sides = max(table.duty_sides - 1, 0)
        return
    table.double_ends[number] -= 1
    if number == table.spinner and not table.tips_open and table.double_ends[number] == 0:
        table.tips_open = True
        table.double_ends[number] = 2


@compiled
def _lay_double(table: Table, number: int, opening: bool) -> None:
    rules = table.rules
    long_sides = 2 if opening else 1
    if rules.layout == SPINNER:
        table.double_ends[number] = long_sides
        if table.spinner == NOBODY:
            table.spinner = number
        return
    table.ends[number] += long_sides
    if rules.layout == CROSS and (opening or rules.branching != NO_BRANCHES):
        table.ends[number] += 2
        if opening or rules.branching == REQUIRED_BRANCHES:
            table.duty = number
            table.duty_sides = 4 if opening else 2


@compiled
def sum_of_ends(table: Table) -> int:
    """What the ends add up to in All Fives."""
    total = 0
    for number in range(table.rules.numbers):
        total += number * (table.ends[number] + 2 * (_free_long_sides(table, number) > 0))
    return total


@compiled
def lost_by_covering(table: Table, number: int, on_double: bool) -> int:
    """How much leaves the sum of the ends when this end is covered."""
    if not on_double:
        return number
    return 2 * number if _free_long_sides(table, number) == 1 else 0


@compiled
def _free_long_sides(table: Table, number: int) -> int:
    return 0 if number == table.spinner and table.tips_open else table.double_ends[number] + 0
