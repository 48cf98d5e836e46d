"""The record of a layout, and the shapes in it.

A point is a complex number, with y growing downwards, so `heading * 1j` turns clockwise.
Half a tile is a square of side 2, which keeps a crosswise double on whole coordinates. The outer
toes of a chicken foot take two squares corner to corner, and are drawn aslant across them.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.jit import compiled
from domino_env._engine.state import FOOT, MAX_TILES, NOBODY, REQUIRED_BRANCHES, Options

Layout: TypeAlias = Any
Ends: TypeAlias = Any
Box: TypeAlias = tuple[float, float, float, float]  # left, top, right and bottom

EAST, SOUTH, WEST, NORTH = 1 + 0j, 1j, -1 + 0j, -1j
MOST_ENDS = 32  # that are open at once
EVER = MAX_TILES + 2 * MOST_ENDS  # no round has so many ends in all

# Ends, by their number in the layout: the open ones, and spinners' tips that have yet to open.
ENDS = np.dtype(
    [("count", "i4"), ("tip_count", "i4"), ("open", "i4", MOST_ENDS), ("tips", "i4", MOST_ENDS)]
)
LAYOUT = np.dtype(
    [
        # By tile, in the order of play. The matched half is first.
        ("centres", "c16", (MAX_TILES, 2)),
        ("heading", "c16", MAX_TILES),  # the way that its arm runs on
        ("numbers", "i4", (MAX_TILES, 2)),
        ("covers", "i4", MAX_TILES),  # an end
        # By end
        ("at", "c16", EVER),  # the centre of the square that the next tile touches
        ("way", "c16", EVER),
        ("drift", "c16", EVER),  # its arm snakes this way and never back, so it is not walled in
        ("tile", "i4", EVER),
        ("side", "i4", EVER),  # 0 and 1 lie along the arm, 2 and 3 are tips; a train's is its own
        ("number", "i4", EVER),
        ("tiles", "i4"),  # how many are down
        ("made", "i4"),  # how many ends they have had
        ("ends", ENDS),
    ],
    align=True,
)


@compiled
def is_double(layout: Layout, tile: int) -> bool:
    return bool(layout.numbers[tile, 0] == layout.numbers[tile, 1])


@compiled
def of_double(layout: Layout, end: int) -> bool:
    return is_double(layout, layout.tile[end])


@compiled
def takes_duty(rules: Options, layout: Layout, end: int) -> bool:
    """Whether it is one of the sides that a double with a duty needs covered."""
    tips_only = rules.branching == REQUIRED_BRANCHES and layout.tile[end] > 0
    return of_double(layout, end) and (layout.side[end] >= 2 or not tips_only)


@compiled
def middle(layout: Layout, tile: int) -> complex:
    return complex((layout.centres[tile, 0] + layout.centres[tile, 1]) * 0.5)


@compiled
def touching_point(layout: Layout, tile: int) -> complex:
    """The part of a tile that lies against the end which it covers."""
    return middle(layout, tile) if is_double(layout, tile) else complex(layout.centres[tile, 0])


@compiled
def is_set_apart(layout: Layout, tile: int) -> bool:
    """Whether there was no room for the tile to touch its end."""
    end = layout.covers[tile]
    return end != NOBODY and apart(touching_point(layout, tile), layout.at[end]) > 2


@compiled
def ahead(layout: Layout, end: int) -> complex:
    """The centre of the square straight in front of an end, which is kept free for its marker."""
    return complex(layout.at[end] + 2 * layout.way[end])


@compiled
def outward(layout: Layout, end: int) -> complex:
    """The way of an end, or for a toe the way that its tip of the double points."""
    way = complex(layout.way[end])
    return way * (0.5 + 0.5j if layout.side[end] == 2 else 0.5 - 0.5j) if aslant(way) else way


@compiled
def lay(layout: Layout, near: complex, heading: complex, end: int) -> None:
    """Put the next tile from the square at `near` towards `heading`, or a double across it."""
    tile, across = layout.tiles, heading * 1j
    layout.heading[tile], layout.covers[tile] = heading, end
    layout.centres[tile, 0] = near - across if is_double(layout, tile) else near
    layout.centres[tile, 1] = near + across if is_double(layout, tile) else near + 2 * heading


@compiled
def add_sides(rules: Options, layout: Layout) -> int:
    """Write every end that the next tile could offer, in the order in which the rules open them.

    They follow the ends `made` so far. Return how many they are.
    """
    tile, count = layout.tiles, 0
    covers, heading, double = layout.covers[tile], layout.heading[tile], is_double(layout, tile)
    if aslant(heading):
        heading -= outward(layout, covers)
    for side in range(4 if double else 2):
        if side == 1 and covers != NOBODY:
            continue
        end, count = layout.made + count, count + 1
        way = heading * (1 if side == 0 else -1 if side == 1 else 1j if side == 2 else -1j)
        on_half = layout.centres[tile, 1 - side % 2]
        layout.at[end] = middle(layout, tile) if double and side < 2 else on_half
        splays = side >= 2 and rules.branching == FOOT and covers != NOBODY
        layout.way[end] = way + heading if splays else way
        layout.drift[end] = _drift(layout, side, way)
        layout.tile[end], layout.side[end] = tile, side
        layout.number[end] = layout.numbers[tile, int(side == 0)]
    return count


@compiled
def _drift(layout: Layout, side: int, way: complex) -> complex:
    """A line folds into rows. A branch keeps to its arm's way, or else leaves the middle."""
    tile = layout.tiles
    if layout.covers[tile] == NOBODY:
        return way if side >= 2 else way * 1j
    drift, heading = complex(layout.drift[layout.covers[tile]]), complex(layout.heading[tile])
    if side == 0 or way != -drift:
        return drift
    return heading if along(middle(layout, tile), heading) > 0 else -heading


@compiled
def box_of(layout: Layout, tile: int) -> Box:
    return _around(layout.centres[tile, 0], layout.centres[tile, 1], 1)


@compiled
def runway(layout: Layout, end: int, length: int, margin: int) -> Box:
    """The strip that an arm would cover by running straight on."""
    start = layout.at[end] + (1 + margin) * layout.way[end]
    return _around(start, start + length * layout.way[end], margin)


@compiled
def _around(first: complex, second: complex, margin: int) -> Box:
    left, right = min(first.real, second.real), max(first.real, second.real)
    top, bottom = min(first.imag, second.imag), max(first.imag, second.imag)
    return left - margin, top - margin, right + margin, bottom + margin


@compiled
def overlap(first: Box, second: Box) -> float:
    """The area that two boxes share."""
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    return max(width, 0.0) * max(height, 0.0)


@compiled
def apart(first: complex, second: complex) -> float:
    """How far apart two squares are. At 2 they touch."""
    return max(abs(first.real - second.real), abs(first.imag - second.imag))


@compiled
def along(point: complex, direction: complex) -> float:
    """How far `point` lies in `direction`."""
    return (point.real * direction.real + point.imag * direction.imag) / squared(direction)


@compiled
def squared(step: complex) -> float:
    """The square of its length."""
    return step.real * step.real + step.imag * step.imag


@compiled
def aslant(heading: complex) -> bool:
    return heading.real != 0 and heading.imag != 0
