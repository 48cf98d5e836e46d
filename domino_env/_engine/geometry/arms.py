"""Laying a line, a cross or spinners: each tile takes its cheapest place.

A place is dear if it leaves the table's shape, or hems in an end that may yet be played on.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled, outlined
from domino_env._engine.geometry.shapes import (
    EAST,
    ENDS,
    MOST_ENDS,
    NORTH,
    SOUTH,
    WEST,
    Ends,
    Layout,
    add_sides,
    ahead,
    along,
    apart,
    box_of,
    is_double,
    is_set_apart,
    lay,
    of_double,
    outward,
    overlap,
    runway,
    squared,
    takes_duty,
    touching_point,
)
from domino_env._engine.hands import holds
from domino_env._engine.layouts import is_played_out
from domino_env._engine.moves import DOUBLE, read_play
from domino_env._engine.state import ALL_SPIN, FOOT, NO_BRANCHES, NOBODY, SPINNER, Options, Table

_NEARBY = 20  # a tile further from an end than this cannot affect what goes there
_WAY_OUT = 9  # an end with a path of this many free squares is not hemmed in

_TURN, _TURNED_DOUBLE = 2, 30
_WITH_DRIFT, _AGAINST_DRIFT = 5, 30
_OFF_TABLE = 5  # for each unit past the edge
_TALL = 4  # for each unit that a branch grows past the top or the bottom, since screens are wide
_CROWDED, _TIGHT = 0.4, 2.0  # for each unit of area taken from an end's wide and narrow runways
_CONVERGING = 0.7  # and for each that two ends both want
_HEMMED = 400 * 0.6 ** np.arange(_WAY_OUT + 1)  # by the length of an end's way out
_NO_DOUBLE = 60  # for an end with no room for its double
_GAP = 25  # for each unit between a tile and its end
_TOE = 60  # for an outer toe that is not aslant

_ONWARD = np.array([1, 1j, -1j])
# The squares of a double and what leaves it, for an end that heads east: in a line, with branches,
# and as a foot. Each is filled up with its first.
_NEEDS = np.array(
    [
        [2 - 1j, 2 + 1j, 4, *[2 - 1j] * 5],
        [2 - 1j, 2 + 1j, 4, 2 - 3j, 2 + 3j, *[2 - 1j] * 3],
        [2 - 1j, 2 + 1j, 4, 6, 4 - 3j, 4 + 3j, 6 - 5j, 6 + 5j],
    ]
)
_STEPS = _WAY_OUT + 1
_PATH = np.zeros(1, [("at", "c16", _STEPS), ("way", "c16", _STEPS), ("tried", "i8", _STEPS)])
_LIVE = np.zeros(1, [("ends", "i4", 2 * ENDS["open"].shape[0])])


@outlined
def _is_free(layout: Layout, tiles: int, square: complex, parent: int) -> bool:
    """Whether `square` touches none of the first so many `tiles`, other than `parent`.

    Only tiles that match may touch, so that the eye can follow each arm.
    """
    for tile in range(tiles):
        nearest = min(
            apart(square, layout.centres[tile, 0]), apart(square, layout.centres[tile, 1])
        )
        if nearest <= 2 and tile != parent:
            return False
    return True


@outlined
def _cost_of(table: Table, layout: Layout, ends: Ends) -> float:
    """What the next tile costs where it is now. `table` has it, and it leaves these `ends`."""
    rules, last = table.rules, layout.tiles
    live, count, spot = scratch_copy(_LIVE[0]).ends, 0, layout.at[layout.covers[last]]
    for index in range(ends.count + ends.tip_count):
        end = ends.open[index] if index < ends.count else ends.tips[index - ends.count]
        is_dead = is_played_out(table, layout.number[end])
        if not is_dead and squared(layout.at[end] - spot) < _NEARBY**2:
            live[count], count = end, count + 1

    cost = _shape_cost(rules, layout)
    for end in live[:count]:
        cost += _hemming(table, layout, last + 1, end)
        if layout.tile[end] != last:
            cost += _crowding(layout, end, last) - _hemming(table, layout, last, end)
            continue
        for tile in range(last):
            is_near = squared(layout.centres[tile, 0] - spot) < _NEARBY**2
            if is_near and tile != layout.tile[layout.covers[last]]:
                cost += _crowding(layout, end, tile)
        for rival in live[:count]:
            if layout.tile[rival] != last:
                cost += _CONVERGING * overlap(
                    runway(layout, end, 4, 3), runway(layout, rival, 4, 3)
                )
    return cost


@compiled
def _shape_cost(rules: Options, layout: Layout) -> float:
    """An arm runs straight to the table's edge, steps aside, and runs back."""
    tile, branches = layout.tiles, _branches(rules)
    end, heading, far = layout.covers[tile], layout.heading[tile], layout.centres[tile, 1]
    at, drift = layout.at[end], layout.drift[end]
    if is_set_apart(layout, tile):
        return _GAP * math.sqrt(squared(touching_point(layout, tile) - at))
    if layout.way[end] != outward(layout, end):
        return float(_TOE * (heading != layout.way[end]))
    half_width, row = (12.0 + rules.max_pip, 8.0) if branches else (8.0 + rules.max_pip, 4.0)
    across = drift * 1j
    edge, first_row = (half_width, row) if across.real else (0.6 * half_width, half_width)
    beyond = abs(along(far, across)) - max(edge, abs(along(at, across)))
    taller = abs(far.imag) - max(row, abs(at.imag))
    return float(
        _OFF_TABLE * max(0.0, beyond)
        + _TALL * max(0.0, taller) * branches
        + (_TURNED_DOUBLE if is_double(layout, tile) else _TURN) * (heading != layout.way[end])
        + _WITH_DRIFT * (heading == drift and along(at, drift) > first_row)
        + _AGAINST_DRIFT * (heading == -drift)
    )


@outlined
def _crowding(layout: Layout, end: int, tile: int) -> float:
    """How much a tile takes of the room that an end needs to grow."""
    box = box_of(layout, tile)
    wide, narrow = runway(layout, end, 6, 4), runway(layout, end, 2, 2)
    return _CROWDED * overlap(wide, box) + _TIGHT * overlap(narrow, box)


@outlined
def _hemming(table: Table, layout: Layout, tiles: int, end: int) -> float:
    """How badly the first so many `tiles` leave an end short of room for those that may follow."""
    cost, number = float(_HEMMED[_reach(layout, tiles, end)]), layout.number[end]
    if holds(table.placed, number, number):
        return cost
    needs = _NEEDS[2 if table.rules.branching == FOOT else int(_branches(table.rules))]
    for turn in _ONWARD:
        fits = True
        for square in needs:
            spot = layout.at[end] + layout.way[end] * turn * square
            fits = fits and _is_free(layout, tiles, spot, layout.tile[end])
        if fits:
            return cost
    return cost + _NO_DOUBLE


@compiled
def _reach(layout: Layout, tiles: int, end: int) -> int:
    """The longest path of free squares from an end, up to `_WAY_OUT`. It never doubles back."""
    path, depth, longest = scratch_copy(_PATH[0]), 0, 0
    path.at[0], path.way[0] = layout.at[end], layout.way[end]
    while depth >= 0 and longest < _WAY_OUT:
        if path.tried[depth] == (1 if depth == 0 and of_double(layout, end) else len(_ONWARD)):
            depth -= 1
            continue
        way = path.way[depth] * _ONWARD[path.tried[depth]]
        square, parent = path.at[depth] + 2 * way, layout.tile[end] if depth < 2 else NOBODY
        path.tried[depth] += 1
        if way != -layout.way[end] and _is_free(layout, tiles, square, parent):
            depth += 1
            path.at[depth], path.way[depth], path.tried[depth] = square, way, 0
            longest = max(longest, depth)
    return longest


@compiled
def _branches(rules: Options) -> bool:
    return bool(rules.branching != NO_BRANCHES or rules.spinners == ALL_SPIN)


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
        if not _is_free(layout, tile, square, NOBODY if is_set_apart(layout, tile) else parent):
            return
    ends = scratch_copy(layout.ends)
    _open(table, layout, search.opens, ends)
    if _markers_are_clear(layout, ends):
        cost = _cost_of(table, layout, ends)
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
