"""Laying a line, a cross or spinners: each tile takes its cheapest place.

A place is dear if it leaves the table's shape, or hems in an end that may yet be played on.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from domino_env.render.geometry import (
    COMPASS,
    EAST,
    Box,
    End,
    LaidTile,
    Layout,
    along,
    apart,
    lay,
    sides_of,
    ways_to_lay,
)
from domino_env.render.retracing import Play
from domino_env.rules import Rules

_NEARBY = 20  # a tile further from an end than this cannot affect what goes there
_WAY_OUT = 9  # an end with a path of this many free squares is not hemmed in
_PLACES_APART = 24  # how many to compare, for a tile that cannot touch its end

# What a place costs.
_TURN, _TURNED_DOUBLE = 2, 30
_WITH_DRIFT, _AGAINST_DRIFT = 5, 30
_OFF_TABLE = 5  # for each unit past the edge
_TALL = 4  # for each unit that a branch grows past the top or the bottom, since screens are wide
_CROWDED, _TIGHT = 0.4, 2.0  # for each unit of area taken from an end's wide and narrow runways
_CONVERGING = 0.7  # and for each that two ends both want
_HEMMED = 400  # for an end with no way out at all
_NO_DOUBLE = 60  # for an end with no room for its double
_GAP = 25  # for each unit between a tile and its end
_TOE = 60  # for an outer toe that is not aslant

# By the centre of a square: a bit for each tile that a half there would touch.
Shadows = dict[complex, int]
_TOUCHING = [complex(x, y) for x in range(-2, 3) for y in range(-2, 3)]


def add(layout: Layout, play: Play, aim: int | None) -> Layout:
    """The layout with one more tile, on the end named `aim` if that is one of its ends."""
    numbers = play.move.matched, play.move.left_open
    if not layout.tiles:
        first = lay(numbers, 0j if numbers[0] == numbers[1] else -EAST, EAST, None)
        return _with(layout, first, play)
    ends = layout.ends_for(play.move)
    ends = [end for end in ends if end.name == aim] or ends
    shadows: Shadows = {}
    for index, tile in enumerate(layout.tiles):
        _cast(shadows, tile.centres, index)

    def priced(tiles: Iterable[LaidTile]) -> Iterator[tuple[float, Layout]]:
        for tile in tiles:
            assert tile.covers
            parent = tile.covers.tile
            if tile.box.overlap(layout.tiles[parent].box):
                continue
            if _free(shadows, tile.centres, None if tile.bridge else parent):
                after = _with(layout, tile, play)
                if _markers_are_clear(after):
                    yield _cost(after, shadows, tile, tile.covers), after

    places = list(priced(tile for end in ends for tile in ways_to_lay(numbers, end)))
    places = places or list(itertools.islice(priced(_set_apart(numbers, ends)), _PLACES_APART))
    return min(places, key=lambda place: place[0])[1]


def _with(layout: Layout, tile: LaidTile, play: Play) -> Layout:
    sides = sides_of(tile, len(layout.tiles), layout.rules.branching == "foot")
    opened, tips = sides[: play.opens], [*layout.tips, *sides[-2:] * play.spins]
    if tile.covers and len(opened) < play.opens:
        opened += [tip for tip in tips if tip.tile == tile.covers.tile]
        tips = [tip for tip in tips if tip not in opened]
    if not tile.covers and tile.is_double and (play.opens == 4 or play.spins):
        opened = [end._replace(drift=end.heading) for end in opened]  # four arms spread outwards
    ends = (*(end for end in layout.ends if end != tile.covers), *opened)
    return Layout(layout.rules, (*layout.tiles, tile), ends, tuple(tips), play.duty)


def _set_apart(numbers: tuple[int, int], ends: list[End]) -> Iterator[LaidTile]:
    """Places in ever wider rings round the ends, for a knot of tiles that no table could hold."""
    for ring in itertools.count(3):
        for end, way, aside in itertools.product(ends, COMPASS, range(-ring, ring)):
            yield lay(numbers, end.at + way * complex(ring, aside), way, end)


def _cast(shadows: Shadows, squares: Iterable[complex], index: int) -> None:
    for point in {square + step for square in squares for step in _TOUCHING}:
        shadows[point] = shadows.get(point, 0) | 1 << index


def _free(shadows: Shadows, squares: Iterable[complex], parent: int | None) -> bool:
    """Only tiles that match may touch, so that the eye can follow each arm."""
    allowed = 0 if parent is None else 1 << parent
    return not any(shadows.get(square, 0) & ~allowed for square in squares)


def _markers_are_clear(layout: Layout) -> bool:
    """Whether the last tile and its ends leave each end the square in front of it."""
    last = len(layout.tiles) - 1
    ends = layout.ends + layout.tips
    old = [end.ahead for end in ends if end.tile != last]
    new = [end.ahead for end in ends if end.tile == last]
    halves = [centre for tile in layout.tiles for centre in tile.centres]
    pairs = itertools.chain(
        itertools.product(halves[-2:], old), itertools.product(new, old + halves)
    )
    return all(apart(a, b) >= 2 for a, b in pairs)


def _cost(layout: Layout, before: Shadows, tile: LaidTile, covered: End) -> float:
    last, rules = len(layout.tiles) - 1, layout.rules
    shadows = dict(before)
    _cast(shadows, tile.centres, last)
    laid = Counter(number for each in layout.tiles for number in set(each.numbers))
    doubles = {each.numbers[0] for each in layout.tiles if each.is_double}
    live = [
        end
        for end in layout.ends + layout.tips
        if laid[end.number] <= rules.max_pip and abs(end.at - covered.at) < _NEARBY
    ]
    own = [end for end in live if end.tile == last]
    rivals = [end for end in live if end.tile != last]
    near = [
        each.box
        for index, each in enumerate(layout.tiles[:-1])
        if index != covered.tile and abs(each.centres[0] - covered.at) < _NEARBY
    ]

    def hemming(end: End, shadows: Shadows) -> float:
        return _hemming(rules, end, shadows, end.number not in doubles)

    return (
        _shape_cost(rules, tile, covered)
        + _crowd_cost(tile, own, near, rivals)
        + sum(hemming(end, shadows) for end in own)
        + sum(hemming(end, shadows) - hemming(end, before) for end in rivals)
    )


def _shape_cost(rules: Rules, tile: LaidTile, end: End) -> float:
    """An arm runs straight to the table's edge, steps aside, and runs back."""
    if tile.bridge:
        return _GAP * abs(tile.bridge[1] - end.at)
    if end.heading != end.outward:
        return _TOE * (tile.heading != end.heading)
    half_width, row = (12 + rules.max_pip, 8) if _branches(rules) else (8 + rules.max_pip, 4)
    across = end.drift * 1j
    edge, first_row = (half_width, row) if across.real else (0.6 * half_width, half_width)
    beyond = abs(along(tile.centres[1], across)) - max(edge, abs(along(end.at, across)))
    taller = abs(tile.centres[1].imag) - max(row, abs(end.at.imag))
    return (
        _OFF_TABLE * max(0, beyond)
        + _TALL * max(0, taller) * _branches(rules)
        + (_TURNED_DOUBLE if tile.is_double else _TURN) * (tile.heading != end.heading)
        + _WITH_DRIFT * (tile.heading == end.drift and along(end.at, end.drift) > first_row)
        + _AGAINST_DRIFT * (tile.heading == -end.drift)
    )


def _crowd_cost(tile: LaidTile, opened: list[End], near: list[Box], rivals: list[End]) -> float:
    """Its own ends need room to grow, and so do the others."""
    cost = 0.0
    for price, length, margin in ((_CROWDED, 6, 4), (_TIGHT, 2, 2)):
        for runway in (end.runway(length, margin) for end in opened):
            cost += price * sum(map(runway.overlap, near))
        cost += price * sum(end.runway(length, margin).overlap(tile.box) for end in rivals)
    for own, rival in itertools.product(opened, rivals):
        cost += _CONVERGING * own.runway(4, 3).overlap(rival.runway(4, 3))
    return cost


def _hemming(rules: Rules, end: End, shadows: Shadows, double_to_come: bool) -> float:
    """How badly the end lacks room for the tiles that may follow."""
    cost = _HEMMED * 0.6 ** _reach(shadows, end, end.at, end.heading, 0)
    if not double_to_come or end.of_double:
        return cost
    needs = [2 - 1j, 2 + 1j, 4]  # the double and what leaves it, for an end that heads east
    if rules.branching == "foot":
        needs += [6, 4 - 3j, 4 + 3j, 6 - 5j, 6 + 5j]
    elif _branches(rules):
        needs += [2 - 3j, 2 + 3j]
    places = ([end.at + way * square for square in needs] for way in _onward(end.heading))
    return cost + _NO_DOUBLE * (not any(_free(shadows, place, end.tile) for place in places))


def _reach(shadows: Shadows, end: End, at: complex, heading: complex, done: int) -> int:
    """The longest path of free squares from an end, up to `_WAY_OUT`. It never doubles back."""
    longest = done
    for way in (heading,) if end.of_double and not done else _onward(heading):
        if longest == _WAY_OUT:
            break
        square = at + 2 * way
        if way != -end.heading and _free(shadows, [square], end.tile if done < 2 else None):
            longest = max(longest, _reach(shadows, end, square, way, done + 1))
    return longest


def _onward(heading: complex) -> tuple[complex, ...]:
    return heading, heading * 1j, heading * -1j


def _branches(rules: Rules) -> bool:
    return rules.branching != "off" or rules.spinners == "all"
