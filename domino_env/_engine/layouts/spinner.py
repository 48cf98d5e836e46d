"""`spinner`: a line whose doubles are ends of their own kind, and whose ends may score."""

from domino_env._compiler.jit import compiled
from domino_env._engine.moves import DOUBLE
from domino_env._engine.state import ALL_SPIN, FIRST_SPINS, Options, Table


@compiled
def lay(table: Table, matched: int, left_open: int, end: int) -> None:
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
