"""Putting a tile on the table, whatever the layout."""

from domino_env._compiler.intrinsics import at_least
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import add_tile
from domino_env._engine.layouts import cross, line, spinner, trains
from domino_env._engine.moves import read_play
from domino_env._engine.state import CROSS, LINE, SPINNER, Table


@compiled
def place(table: Table, play: int) -> None:
    """Lay the tile of `play`. The open ends are then those that anybody could ever play on."""
    matched, left_open, end = read_play(play)
    add_tile(table.placed, matched, left_open)
    layout = table.rules.layout
    if layout == LINE:
        line.lay(table, matched, left_open)
    elif layout == CROSS:
        cross.lay(table, matched, left_open)
    elif layout == SPINNER:
        spinner.lay(table, matched, left_open, end)
    else:
        trains.lay(table, matched, left_open, end)
    if table.bare:
        table.bare, table.opening = False, 1 << matched | 1 << left_open
    open_up(table)


@compiled
def open_up(table: Table) -> None:
    """Work out which ends are open, from the ends and the duty."""
    if table.duty_sides and table.placed[table.duty] == (1 << table.rules.numbers) - 1:
        table.duty_sides = 0  # nothing is left that could cover them
    table.open_ends = _plain_ends(table)
    table.open_doubles = at_least(table.double_ends, 1)


@compiled
def live_numbers(table: Table) -> int:
    """A bit for each number that keeps the round from being blocked, if some hand holds it."""
    return int(_plain_ends(table) | table.open_doubles)


@compiled
def _plain_ends(table: Table) -> int:
    return int(1 << table.duty if table.duty_sides else at_least(table.ends, 1))
