"""Laying out a round, and giving the result in the plain numbers that a front end draws from."""

import math

import numpy as np

from domino_env._compiler.intrinsics import LANES, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.geometry import arms
from domino_env._engine.geometry.shapes import (
    EAST,
    MOST_ENDS,
    Layout,
    ahead,
    aslant,
    is_double,
    is_set_apart,
    lay,
    middle,
    of_double,
    takes_duty,
)
from domino_env._engine.layouts import free_long_sides, place
from domino_env._engine.moves import DOUBLE, PLAIN, TRAIN, make_play, read_play
from domino_env._engine.state import MAX_TILES, NOBODY, SPINNER, TRAINS, Buffer, Table
from domino_env._engine.turns import clear_table

# Each train runs in a lane of its own.
PITCH = 5  # so that the doubles of two neighbours do not touch
SIDING = 2  # the track that joins the lanes runs this far east of the engine


@compiled
def start_of(players: int, train: int) -> complex:
    """Where a train leaves the siding. The public one is at the top, and seat 0's at the bottom."""
    lane = 0 if train == players else train or players
    return complex(SIDING, PITCH * (lane - players / 2))


@compiled
def _add_to_train(players: int, layout: Layout, play: int) -> None:
    """Lay the engine, or a play. The open ends are in the order of their trains."""
    tile = layout.tiles
    if tile == 0:
        lay(layout, 0j, EAST, NOBODY)
        layout.ends.count = players + 1
        for train in range(players + 1):
            _extend(layout, train, start_of(players, train))
        return
    train = read_play(play)[2] - TRAIN
    lay(layout, ahead(layout, layout.ends.open[train]), EAST, layout.ends.open[train])
    _extend(
        layout, train, middle(layout, tile) if is_double(layout, tile) else layout.centres[tile, 1]
    )


@compiled
def _extend(layout: Layout, train: int, at: complex) -> None:
    end = layout.ends.open[train] = layout.made
    layout.at[end], layout.way[end], layout.drift[end] = at, EAST, EAST
    layout.tile[end], layout.side[end] = layout.tiles, train
    layout.number[end] = layout.numbers[layout.tiles, 1]
    layout.made += 1


# A row for each tile, and then for each open end. Half a tile measures 1 here, and `angle` is in
# degrees, clockwise from east.
X, Y, ANGLE = range(3)
# A tile has its centre, the way from its higher half to its lower, and these.
TILE, PARENT, SET_APART, COVERS = range(3, 7)
# An end has the centre of the free square in front of it, the way that it points, and these.
# `PLAY` would cover it, less the half left open, and `COUNTS` is its part of the ends' sum.
PLAY, ID, COUNTS, OPEN, DUE = range(3, 8)
PLAN_SHAPE = MAX_TILES + MOST_ENDS, 8

_ANGLES = np.array([[225, 270, 315], [180, 0, 0], [135, 90, 45]])


@compiled
def lay_out(
    tables: Buffer, plays: Buffer, aims: Buffer, layouts: Buffer, plan: Buffer
) -> tuple[int, int]:
    """Lay `plays`, the first being any engine, under the rules of the one table.

    The one of `layouts` must be empty, or hold the first few of them already.
    `aims` may have, for each, the end that its player chose. Return how many tiles and ends.
    Ends are open or due as they are to the seat to move at that table.
    """
    table, layout = scratch_copy(tables[0]), layouts[0]
    rules = table.rules
    rules.engine = table.searched = 0
    clear_table(table, 0, 0, False)
    for tile in range(layout.tiles):
        place(table, plays[tile] + 0)
    for tile in range(layout.tiles, len(plays)):
        play, had_duty = plays[tile] + 0, table.duty_sides
        uncovered = max(_count_ends(table) - 1, 0)
        layout.tiles = tile
        layout.numbers[tile, 0], layout.numbers[tile, 1], _ = read_play(play)
        place(table, play)
        if rules.layout == TRAINS:
            _add_to_train(rules.players, layout, play)
        else:
            aim = aims[tile] if tile < len(aims) else NOBODY
            arms.add(table, layout, play, _count_ends(table) - uncovered, had_duty > 0, aim)
    layout.tiles = len(plays)
    for tile in range(len(plays)):
        _plan_tile(layout, tile, plan[tile])
    for index in range(layout.ends.count):
        end, row = layout.ends.open[index], plan[len(plays) + index]
        _plan_end(table, layout, end, row)
        row[OPEN], row[DUE] = _standing(tables[0], layout, end)
    return len(plays), int(layout.ends.count)


@compiled
def _count_ends(table: Table) -> int:
    count = 0
    for number in range(LANES):
        count += table.ends[number] + table.double_ends[number]
    return count


@compiled
def _plan_tile(layout: Layout, tile: int, row: Buffer) -> None:
    first, second, heading = layout.centres[tile, 0], layout.centres[tile, 1], layout.heading[tile]
    if aslant(heading):
        first -= 0.11 * heading  # it then nearly touches both its neighbours
        second = first + math.sqrt(2) * heading
    matched, left_open = layout.numbers[tile, 0], layout.numbers[tile, 1]
    _locate((first + second) * 0.5, second - first if matched >= left_open else first - second, row)
    row[TILE] = max(matched, left_open) << 4 | min(matched, left_open)
    row[PARENT] = layout.tile[layout.covers[tile]] if tile else NOBODY
    row[SET_APART], row[COVERS] = is_set_apart(layout, tile), layout.covers[tile]


@compiled
def _plan_end(table: Table, layout: Layout, end: int, row: Buffer) -> None:
    _locate(ahead(layout, end), layout.way[end], row)
    rules, number = table.rules, layout.number[end] + 0
    kind = DOUBLE if rules.layout == SPINNER and of_double(layout, end) else PLAIN
    kind = TRAIN + layout.side[end] if rules.layout == TRAINS else kind
    row[PLAY], row[ID], row[COUNTS] = make_play(number, 0, kind), end, number * rules.fives
    if kind == DOUBLE:
        sides = free_long_sides(table, number)
        row[COUNTS] *= 2 // sides if sides else 0


@compiled
def _standing(table: Table, layout: Layout, end: int) -> tuple[bool, bool]:
    """Whether the seat to move may play on an end, and whether a double there must be covered."""
    has_duty = table.duty_sides > 0
    if table.rules.layout == TRAINS:
        is_open = table.open_trains >> layout.side[end] & 1 == 1
    else:
        # A snapshot that is out of order may have been drawn with the double's sides taken.
        is_side = takes_duty(table.rules, layout, end) or table.readings != 0
        is_open = (is_side and layout.number[end] == table.duty) or not has_duty
    return is_open, is_open and has_duty


@compiled
def _locate(point: complex, way: complex, row: Buffer) -> None:
    row[X], row[Y] = point.real / 2 + 0.0, point.imag / 2 + 0.0  # and never a negative zero
    row[ANGLE] = _ANGLES[_sign(way.imag) + 1, _sign(way.real) + 1]


@compiled
def _sign(value: float) -> int:
    return int(value > 0) - int(value < 0)
