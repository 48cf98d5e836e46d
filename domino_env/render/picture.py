"""A scene as a list of flat shapes, which SVG and Pillow then draw alike."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from domino_env.render import lanes, words
from domino_env.render.faces import PIP_COLOURS, PIP_RADII, PIPS
from domino_env.render.geometry import EAST, SOUTH, Box, Train
from domino_env.render.scene import Scene

WIDTH, HEIGHT = 960, 720
_PAD, _RACK, _FOOT = 12, 92, 34
_LARGEST_UNIT = 19  # pixels for a quarter of a tile's length
_SMALLEST_PIP = 1.7  # pixels of radius; any less, and tiles show numerals
_SIGNS = 96  # the width kept for the trains' names

_RIM, _FELT, _PANEL, _SHADOW = "#10261f", "#1c6b4d", "#18392e", "#0f4230"
_IVORY, _GROOVE, _BACK = "#fbf6e9", "#b9ae94", "#d9cfb6"
_GOLD, _CHALK, _FAINT = "#ffc94d", "#f1f5f0", "#a5c2b5"
_MARK = "#ff7a59"


class Patch(NamedTuple):
    """A filled box with round corners, turned about its centre. Pips and lines are patches too."""

    box: Box
    radius: float
    colour: str
    turn: complex = EAST


class Label(NamedTuple):
    """Text that is centred on the height of `at`."""

    text: str
    at: complex
    size: int
    colour: str
    anchor: Literal["start", "middle", "end"] = "start"


Shape = Patch | Label


def shapes_of(scene: Scene) -> Iterator[Shape]:
    """The picture, from back to front."""
    foot = HEIGHT - _FOOT
    felt = Box(_PAD, _RACK + 2 * _PAD, WIDTH - _PAD, foot - _RACK - _PAD)
    yield Patch(Box(0, 0, WIDTH, HEIGHT), 0, _RIM)
    yield Patch(felt, 22, _FELT)
    notes = " ".join(filter(None, (words.total(scene), words.duty(scene))))
    yield Label("   ".join(words.facts(scene)), complex(felt.left + 16, felt.top + 18), 14, _FAINT)
    yield Label(notes, complex(felt.right - 16, felt.top + 18), 15, _GOLD, "end")
    signs = _SIGNS * (scene.rules.layout == "trains")
    yield from _table(
        scene, Box(felt.left + 8 + signs, felt.top + 30, felt.right - 8, felt.bottom - 6)
    )
    # Clockwise from the bottom left.
    seats, across = range(scene.rules.players), (scene.rules.players + 1) // 2
    for top, row in ((_PAD, seats[1 : across + 1]), (foot - _RACK, [0, *seats[:across:-1]])):
        width = (WIDTH - _PAD) / len(row)
        for place, seat in enumerate(row):
            rack = Box(_PAD + place * width, top, (place + 1) * width, top + _RACK)
            yield from _rack(scene, seat, rack)
    caption = words.caption(scene)
    size = min(16, 2 * (WIDTH - 6 * _PAD) // len(caption))  # a letter is half as wide as high
    yield Label(caption, complex(2 * _PAD, foot + _FOOT / 2), size, _CHALK)


def _table(scene: Scene, room: Box) -> Iterator[Shape]:
    layout = scene.layout
    halves = [half for tile in layout.tiles for half in tile.halves]
    bounds = Box.around([0j, *halves, *(end.ahead for end in layout.ends)], 1.3)
    unit = min(_LARGEST_UNIT, room.width / bounds.width, room.height / bounds.height)
    left, spread = room.centre.real - unit * bounds.width / 2, 1.0
    if on_trains := scene.rules.layout == "trains":  # lanes move apart to fill the felt
        left, spread = room.left, min(_LARGEST_UNIT, room.height / bounds.height) / unit

    def pixel(point: complex) -> complex:
        offset = complex(point.real - bounds.left, spread * (point.imag - bounds.centre.imag))
        return complex(left, room.centre.imag) + unit * offset

    for train, start in lanes.starts(scene.rules).items() if on_trains else ():
        yield from _sign(scene, train, complex(room.left - _SIGNS + 8, pixel(start).imag))
    for start, stop in lanes.tracks(layout) + layout.bridges:
        yield _bar(pixel(start), pixel(stop), 0.12 * unit, _FAINT)
    placed = [
        [pixel(middle) + unit * (half - middle) for half in tile.halves]
        for tile in layout.tiles
        for middle in [sum(tile.halves) / 2]
    ]
    for first, second in placed[:-1]:
        yield _bar(first + 0.16j * unit, second + 0.16j * unit, unit, _SHADOW, 0.3 * unit)
    for first, second in placed[-1:]:
        yield _bar(first, second, unit + max(2, 0.14 * unit), _GOLD, 0.42 * unit)
    for tile, (first, second) in zip(layout.tiles, placed, strict=True):
        yield from _tile(tile.numbers, first, second, scene.rules.max_pip)
    for end in layout.ends:
        at, due = pixel(end.ahead), scene.is_due(end)
        yield _dot(at, min(0.95 * unit, 13), _GOLD if due else _SHADOW)
        size = round(min(1.25 * unit, 16))
        yield Label(str(end.number), at, size, _RIM if due else _CHALK, "middle")


def _sign(scene: Scene, train: Train, at: complex) -> Iterator[Shape]:
    marked = train in scene.standing.marked
    yield Label(words.train_label(scene, train), at - 8j * marked, 15, _CHALK)
    if marked:
        yield _dot(at + 5 + 9j, 5, _MARK)
        yield Label("marked", at + 14 + 9j, 13, _GOLD)


def _rack(scene: Scene, seat: int, rack: Box) -> Iterator[Shape]:
    on_turn = seat == scene.turn
    if on_turn:
        yield Patch(Box(rack.left - 2, rack.top - 2, rack.right + 2, rack.bottom + 2), 16, _GOLD)
    yield Patch(rack, 14, _PANEL)
    corner = complex(rack.left + 14, rack.top)
    yield Label(scene.names[seat], corner + 28j, 16, _GOLD if on_turn else _FAINT)
    yield Label(str(scene.score_of(seat)), corner + 58j, 28, _CHALK)

    count, hand = scene.hand_sizes[seat], scene.hands.get(seat)
    if not count:
        return
    room = Box(rack.left + 74, rack.top + 8, rack.right - 8, rack.bottom - 8)
    unit, columns = max(
        (min(room.height / rows / 4.2, room.width / columns / 2.2), columns)
        for rows in (1, 2, 3)
        for columns in [math.ceil(count / rows)]
    )
    top = room.centre.imag - 2.1 * unit * math.ceil(count / columns)
    for place in range(count):
        row, column = divmod(place, columns)
        first = complex(room.left, top) + unit * complex(1.1 + 2.2 * column, 1.1 + 4.2 * row)
        numbers = hand[place] if hand else None
        yield from _tile(numbers, first, first + 2 * unit * SOUTH, scene.rules.max_pip)


def _tile(
    numbers: tuple[int, int] | None, first: complex, second: complex, max_pip: int
) -> Iterator[Shape]:
    """A tile with its halves centred on two points. Without numbers, it lies face down."""
    middle, unit = (first + second) / 2, abs(second - first) / 2
    across = (second - first) / 2j
    yield _bar(first, second, 0.95 * unit, _IVORY if numbers else _BACK, 0.28 * unit)
    if numbers is None:
        yield _dot(middle, 0.22 * unit, _GROOVE)
        return
    yield _bar(middle - 0.7 * across, middle + 0.7 * across, 0.045 * unit, _GROOVE)
    for number, centre in zip(numbers, (first, second), strict=True):
        colour = PIP_COLOURS[number]
        if PIP_RADII[max_pip] * unit < _SMALLEST_PIP:
            yield Label(str(number), centre, max(1, round(1.45 * unit)), colour, "middle")
            continue
        for pip in PIPS[number]:
            yield _dot(centre + pip * across, PIP_RADII[number] * unit, colour)


def _dot(at: complex, radius: float, colour: str) -> Patch:
    return Patch(Box.around([at], radius), radius, colour)


def _bar(start: complex, end: complex, margin: float, colour: str, radius: float = 0) -> Patch:
    """The patch that keeps `margin` clear of a line."""
    span, middle = end - start, (start + end) / 2
    if min(abs(span.real), abs(span.imag)) < 1e-6:
        return Patch(Box.around([start, end], margin), radius or margin, colour)
    level = Box.around([middle - abs(span) / 2, middle + abs(span) / 2], margin)
    return Patch(level, radius or margin, colour, span / abs(span))
