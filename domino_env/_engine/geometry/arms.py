"""Laying a line, a cross or spinners: each tile takes its cheapest place."""

import math
from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled, outlined
from domino_env._engine.geometry.costs import cost_of, is_free
from domino_env._engine.geometry.shapes import (
    EAST,
    MOST_ENDS,
    NORTH,
    SOUTH,
    WEST,
    Ends,
    Layout,
    add_sides,
    ahead,
    apart,
    box_of,
    is_double,
    is_set_apart,
    lay,
    of_double,
    outward,
    overlap,
    takes_duty,
)
from domino_env._engine.moves import DOUBLE, read_play
from domino_env._engine.state import NOBODY, SPINNER, Options, Table

Search: TypeAlias = Any

_PLACES_APART = 24  # how many to compare, for a tile that cannot touch its end
_COMPASS = np.array([EAST, SOUTH, WEST, NORTH])
_SEARCH = np.zeros(
    1,
    [
        ("near", "c16"),  # these four are the cheapest place so far
        ("heading", "c16"),
        ("cost", "f8"),
        ("end", "i8"),
        ("found", "i8"),  # how many places have been priced
        ("opens", "i8"),  # how many ends the tile opens
        ("choices", "i8", MOST_ENDS),  # the ends that it may cover
    ],
)


@compiled
def add(table: Table, layout: Layout, play: int, opens: int, had_duty: bool, aim: int) -> None:
    """Lay a play that `table` already has, on the end `aim` if that is one of its ends."""
    search = scratch_copy(_SEARCH[0])
    search.opens, search.cost, search.end, search.heading = opens, math.inf, NOBODY, EAST
    search.near = 0j if is_double(layout, layout.tiles) else -EAST
    if layout.tiles:
        choices = search.choices[: _list_choices(table.rules, layout, play, had_duty, aim, search)]
        for end in choices:
            _try_against(table, layout, end, search)
        # In a knot of tiles that no table could hold, the places lie in ever wider rings.
        ring, wanted = 3, 0 if search.found else _PLACES_APART
        while search.found < wanted:
            for end in choices:
                for way in _COMPASS:
                    for aside in range(-ring, ring):
                        near = layout.at[end] + way * complex(ring, aside)
                        if search.found < wanted:
                            _try(table, layout, near, way, end, search)
            ring += 1
    lay(layout, search.near, search.heading, search.end)
    layout.made += _open(table, layout, opens, layout.ends)


@compiled
def _list_choices(
    rules: Options, layout: Layout, play: int, had_duty: bool, aim: int, search: Search
) -> int:
    """The rules do not tell these ends apart, though a duty or the player's aim may."""
    (matched, _, kind), count, most = read_play(play), 0, 0
    for end in layout.ends.open[: layout.ends.count]:
        needs_star = rules.layout == SPINNER and of_double(layout, end)
        if layout.number[end] == matched and needs_star == (kind == DOUBLE):
            claim = 2 * (had_duty and takes_duty(rules, layout, end)) + (end == aim)
            count, most = 0 if claim > most else count, max(claim, most)
            search.choices[count] = end
            count += claim == most
    return count


@compiled
def _try_against(table: Table, layout: Layout, end: int, search: Search) -> None:
    """Try the tile against `end`: straight on, and then round each corner."""
    at, heading, plain_end = layout.at[end], outward(layout, end), not of_double(layout, end)
    if layout.way[end] != heading:
        _try(table, layout, ahead(layout, end), layout.way[end], end, search)
    _try(table, layout, at + 2 * heading, heading, end, search)
    # Ties go by the compass, so opposite arms mirror each other instead of forming a pinwheel.
    for turned in (SOUTH, NORTH) if heading.real else (EAST, WEST):
        if not is_double(layout, layout.tiles) and (plain_end or layout.side[end] >= 2):
            _try(table, layout, at + 2 * heading, turned, end, search)
        if plain_end:
            _try(table, layout, at + 2 * turned, turned, end, search)


@outlined
def _try(
    table: Table, layout: Layout, near: complex, heading: complex, end: int, search: Search
) -> None:
    """Price a place, if the tile fits there."""
    tile, parent = layout.tiles, layout.tile[end]
    lay(layout, near, heading, end)
    if overlap(box_of(layout, tile), box_of(layout, parent)):
        return
    for square in layout.centres[tile]:
        if not is_free(layout, tile, square, NOBODY if is_set_apart(layout, tile) else parent):
            return
    ends = scratch_copy(layout.ends)
    _open(table, layout, search.opens, ends)
    if _markers_are_clear(layout, ends):
        cost = cost_of(table, layout, ends)
        search.found += 1
        if cost < search.cost - 1e-9:  # rounding must not break a tie
            search.cost, search.near, search.heading, search.end = cost, near, heading, end


@outlined
def _open(table: Table, layout: Layout, opens: int, ends: Ends) -> int:
    """Change `ends` for the next tile, where it is now. Return how many ends it has of its own."""
    tile, kept = layout.tiles, 0
    covers, sides = layout.covers[tile], add_sides(table.rules, layout)
    spins = is_double(layout, tile) and table.spinners >> layout.numbers[tile, 0] & 1 > 0
    for end in ends.open[: ends.count]:
        ends.open[kept] = end
        kept += end != covers
    for end in range(layout.made, layout.made + min(opens, sides)):
        ends.open[kept], kept = end, kept + 1
        if tile == 0 and (opens == 4 or spins):  # four arms spread outwards
            layout.drift[end] = layout.way[end]
    closed = 0
    for tip in ends.tips[: ends.tip_count]:
        if opens > sides and layout.tile[tip] == layout.tile[covers]:
            ends.open[kept], kept = tip, kept + 1
        else:
            ends.tips[closed], closed = tip, closed + 1
    for tip in range(layout.made + sides - 2 * spins, layout.made + sides):
        ends.tips[closed], closed = tip, closed + 1
    ends.count, ends.tip_count = kept, closed
    return sides


@compiled
def _markers_are_clear(layout: Layout, ends: Ends) -> bool:
    """Whether the next tile and its ends leave each end the square in front of it."""
    last, count = layout.tiles, ends.count + ends.tip_count
    for index in range(count):
        end = ends.open[index] if index < ends.count else ends.tips[index - ends.count]
        marker, is_new = ahead(layout, end), layout.tile[end] == last
        for tile in range(0 if is_new else last, last + 1):
            if (
                min(apart(marker, layout.centres[tile, 0]), apart(marker, layout.centres[tile, 1]))
                < 2
            ):
                return False
        for other in range(count if is_new else 0):
            old = ends.open[other] if other < ends.count else ends.tips[other - ends.count]
            if layout.tile[old] != last and apart(marker, ahead(layout, old)) < 2:
                return False
    return True
