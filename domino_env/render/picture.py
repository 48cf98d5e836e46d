"""A scene as a list of flat shapes, which SVG and Pillow then draw alike."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from domino_env.render.faces import PIP_COLOURS, PIP_RADII, PIPS
from domino_env.render.geometry import SOUTH, Box
from domino_env.render.layout import Layout
from domino_env.render.scene import Scene

WIDTH, HEIGHT = 960, 720
_PAD, _RACK, _FOOT = 12, 92, 34
_LARGEST_UNIT = 19  # pixels for a quarter of a tile's length

_RIM, _FELT, _PANEL, _SHADOW = "#10261f", "#1c6b4d", "#18392e", "#0f4230"
_IVORY, _GROOVE, _BACK = "#fbf6e9", "#b9ae94", "#d9cfb6"
_GOLD, _CHALK, _FAINT = "#ffc94d", "#f1f5f0", "#a5c2b5"


class Patch(NamedTuple):
    """A filled box with round corners. Pips and lines are patches too."""

    box: Box
    radius: float
    colour: str


class Label(NamedTuple):
    """Text that is centred on the height of `at`, and starts or ends there."""

    text: str
    at: complex
    size: int
    colour: str
    ends_there: bool = False


Shape = Patch | Label


def shapes_of(scene: Scene) -> Iterator[Shape]:
    """The picture, from back to front."""
    foot = HEIGHT - _FOOT
    felt = Box(_PAD, _RACK + 2 * _PAD, WIDTH - _PAD, foot - _RACK - _PAD)
    yield Patch(Box(0, 0, WIDTH, HEIGHT), 0, _RIM)
    yield Patch(felt, 22, _FELT)
    yield from _table(scene.layout, felt)
    # Clockwise from the bottom left.
    seats = range(scene.rules.players)
    for top, row in ((_PAD, seats[1:3]), (foot - _RACK, [0, *seats[3:]])):
        width = (WIDTH - _PAD) / len(row)
        for place, seat in enumerate(row):
            rack = Box(_PAD + place * width, top, (place + 1) * width, top + _RACK)
            yield from _rack(scene, seat, rack)
    line = foot + _FOOT / 2
    yield Label(scene.caption(), complex(2 * _PAD, line), 16, _CHALK)
    yield Label(scene.facts(), complex(WIDTH - 2 * _PAD, line), 14, _FAINT, ends_there=True)


def _table(layout: Layout, felt: Box) -> Iterator[Shape]:
    bounds = layout.bounds(margin=1.2)
    unit = min(_LARGEST_UNIT, felt.width / bounds.width, felt.height / bounds.height)
    origin = felt.centre - unit * bounds.centre
    for tile in layout.tiles:
        if tile.bridge:
            yield _patch([origin + unit * point for point in tile.bridge], 0.12 * unit, _FAINT)
    for tile in layout.tiles:
        first, second = (origin + unit * centre for centre in tile.centres)
        if tile is layout.tiles[-1]:
            yield _patch([first, second], 1.14 * unit, _GOLD, 0.42 * unit)
        else:
            yield _patch([first + 0.16j * unit, second + 0.16j * unit], unit, _SHADOW, 0.3 * unit)
    for tile in layout.tiles:
        first, second = (origin + unit * centre for centre in tile.centres)
        yield from _tile(tile.numbers, first, second)


def _rack(scene: Scene, seat: int, rack: Box) -> Iterator[Shape]:
    on_turn = seat == scene.turn
    if on_turn:
        yield Patch(Box(rack.left - 2, rack.top - 2, rack.right + 2, rack.bottom + 2), 16, _GOLD)
    yield Patch(rack, 14, _PANEL)
    score, corner = scene.scores[scene.rules.side_of(seat)], complex(rack.left + 14, rack.top)
    yield Label(scene.names[seat], corner + 28j, 16, _GOLD if on_turn else _FAINT)
    yield Label(str(score), corner + 58j, 28, _CHALK)

    count, hand = scene.hand_sizes[seat], scene.hands.get(seat)
    if not count:
        return
    room = Box(rack.left + 84, rack.top + 10, rack.right - 10, rack.bottom - 10)
    unit, columns = max(
        (min(room.height / rows / 4.2, room.width / columns / 2.2), columns)
        for rows in (1, 2, 3)
        for columns in [math.ceil(count / rows)]
    )
    top = room.centre.imag - 2.1 * unit * math.ceil(count / columns)
    for place in range(count):
        row, column = divmod(place, columns)
        first = complex(room.left, top) + unit * complex(1.1 + 2.2 * column, 1.1 + 4.2 * row)
        yield from _tile(hand[place] if hand else None, first, first + 2 * unit * SOUTH)


def _tile(numbers: tuple[int, int] | None, first: complex, second: complex) -> Iterator[Shape]:
    """A tile with its halves centred on two points. Without numbers, it lies face down."""
    middle, unit = (first + second) / 2, abs(second - first) / 2
    across = (second - first) / 2j
    yield _patch([first, second], 0.95 * unit, _IVORY if numbers else _BACK, 0.28 * unit)
    if numbers is None:
        yield _patch([middle], 0.22 * unit, _GROOVE)
        return
    yield _patch([middle - 0.7 * across, middle + 0.7 * across], 0.045 * unit, _GROOVE)
    for number, centre in zip(numbers, (first, second), strict=True):
        for pip in PIPS[number]:
            yield _patch([centre + pip * across], PIP_RADII[number] * unit, PIP_COLOURS[number])


def _patch(points: list[complex], margin: float, colour: str, radius: float | None = None) -> Patch:
    return Patch(Box.around(points, margin), radius or margin, colour)
