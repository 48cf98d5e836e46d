"""`cross`: a line whose opening double has four sides to cover, and whose doubles may branch."""

from domino_env._compiler.jit import compiled
from domino_env._engine.layouts import line
from domino_env._engine.state import FOOT, NO_BRANCHES, OPTIONAL_BRANCHES, Table


@compiled
def lay(table: Table, matched: int, left_open: int) -> None:
    line.lay(table, matched, left_open)
    table.duty_sides = max(table.duty_sides - 1, 0)
    branching = table.rules.branching
    if matched == left_open and (table.bare or branching != NO_BRANCHES):
        table.ends[matched] += 2
        if table.bare or branching != OPTIONAL_BRANCHES:
            table.duty = matched
            table.duty_sides = 4 if table.bare else 3 if branching == FOOT else 2
