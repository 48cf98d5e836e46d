"""A scene as flat shapes, which SVG and Pillow draw alike."""

import cmath
import math
from collections.abc import Iterable, Iterator
from html import escape
from typing import Literal, NamedTuple

from domino_env._engine.geometry.plans import SIDING
from domino_env.render import words
from domino_env.render.scene import Scene, Train

EAST, SOUTH = 1 + 0j, 1j
WIDTH, HEIGHT = 960, 720
_PAD, _RACK, _FOOT = 12, 92, 34
_LARGEST_UNIT = 19  # pixels for a quarter of a tile's length
_SMALLEST_PIP = 1.7  # pixels of radius; any less, and tiles show numerals
_SIGNS = 96  # the width kept for the trains' names

_RIM, _FELT, _PANEL, _SHADOW = "#10261f", "#1c6b4d", "#18392e", "#0f4230"
_IVORY, _GROOVE, _BACK = "#fbf6e9", "#b9ae94", "#d9cfb6"
_GOLD, _CHALK, _FAINT = "#ffc94d", "#f1f5f0", "#a5c2b5"
_MARK = "#ff7a59"
# Each number has its own colour, as in real double-nine and double-twelve sets.
PIP_COLOURS = (
    "#22252b", "#1287b8", "#2b8a3e", "#d6303a", "#8a5a2b", "#1f4fc4", "#c77700",
    "#8e3bb8", "#0b7f78", "#30343c", "#e0560f", "#a3204f", "#5f6b1c",
)  # fmt: skip


def _grid(*rows: str) -> tuple[complex, ...]:
    reach = 0.52 if len(rows) == 3 else 0.6
    return tuple(
        complex(0.52 * (column - 1), reach * (2 * row / (len(rows) - 1) - 1))
        for row, marks in enumerate(rows)
        for column, mark in enumerate(marks)
        if mark == "o"
    )


# By number: the pips on an upright tile, from the centre of a square of side 2.
PIPS = (
    _grid("...", "...", "..."),
    _grid("...", ".o.", "..."),
    _grid("..o", "...", "o.."),
    _grid("..o", ".o.", "o.."),
    _grid("o.o", "...", "o.o"),
    _grid("o.o", ".o.", "o.o"),
    _grid("o.o", "o.o", "o.o"),
    _grid("o.o", "ooo", "o.o"),
    _grid("ooo", "o.o", "ooo"),
    _grid("ooo", "ooo", "ooo"),
    _grid("ooo", "o.o", "o.o", "ooo"),
    (*_grid("ooo", "o.o", "o.o", "ooo"), 0j),
    _grid("ooo", "ooo", "ooo", "ooo"),
)
PIP_RADII = tuple(0.2 if len(pips) <= 9 else 0.165 for pips in PIPS)


class Box(NamedTuple):
    """An upright rectangle."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Iterable[complex], margin: float) -> "Box":
        """The smallest box that keeps `margin` clear of every point."""
        xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
        return cls(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2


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


class Domino(NamedTuple):
    """A tile with its halves `step` before and after `at`. Without numbers, it lies face down."""

    numbers: tuple[int, int] | None
    at: complex
    step: complex
    max_pip: int

    def parts(self) -> Iterator[Patch | Label]:
        """Its body, its groove and its pips."""
        numbers, middle, step, max_pip = self
        first, second, unit, across = middle - step, middle + step, abs(step), step / 1j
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


Shape = Patch | Label | Domino
BACKDROP = (
    Patch(Box(0, 0, WIDTH, HEIGHT), 0, _RIM),
    Patch(Box(_PAD, _RACK + 2 * _PAD, WIDTH - _PAD, HEIGHT - _FOOT - _RACK - _PAD), 22, _FELT),
)


def shapes_of(scene: Scene) -> Iterator[Shape]:
    """What lies on the `BACKDROP`, from back to front."""
    foot, felt = HEIGHT - _FOOT, BACKDROP[-1].box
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


def svg_of(scene: Scene) -> str:
    """A whole SVG document, which shrinks to fit a notebook's cell."""
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="720" '
        'style="max-width:100%;height:auto" font-family="system-ui,sans-serif" role="img">'
    )
    title = f"<title>{escape(words.caption(scene))}</title>"
    return "\n".join([opening, title, *map(_element, [*BACKDROP, *shapes_of(scene)]), "</svg>"])


def _element(shape: Shape) -> str:
    if isinstance(shape, Domino):
        return "\n".join(map(_element, shape.parts()))
    if isinstance(shape, Patch):
        box, angle = shape.box, math.degrees(cmath.phase(shape.turn))
        turn = f' transform="rotate({angle:.1f} {box.centre.real:.1f} {box.centre.imag:.1f})"'
        return (
            f'<rect x="{box.left:.1f}" y="{box.top:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" rx="{shape.radius:.1f}" fill="{shape.colour}"'
            f"{turn if angle else ''}/>"
        )
    return (
        f'<text x="{shape.at.real:.1f}" y="{shape.at.imag:.1f}" font-size="{shape.size}" '
        f'fill="{shape.colour}" text-anchor="{shape.anchor}" '
        f'dominant-baseline="central" xml:space="preserve">{escape(shape.text)}</text>'
    )


def _table(scene: Scene, room: Box) -> Iterator[Shape]:
    halves = [half for tile in scene.tiles for half in tile.halves]
    bounds = Box.around([0j, *halves, *(end.ahead for end in scene.ends)], 1.3)
    unit = _stepped(min(_LARGEST_UNIT, room.width / bounds.width, room.height / bounds.height))
    left, tall = room.centre.real - unit * bounds.width / 2, unit
    if trains := scene.trains:  # lanes move apart to fill the felt
        left, tall = room.left, min(_LARGEST_UNIT, room.height / bounds.height)
    origin = complex(left - unit * bounds.left, room.centre.imag - tall * bounds.centre.imag)

    def pixel(point: complex) -> complex:
        return origin + complex(unit * point.real, tall * point.imag)

    for train, end in trains.items():
        yield from _sign(scene, train, complex(room.left - _SIGNS + 8, pixel(end.ahead).imag))
    for start, stop in _tracks(scene):
        yield _bar(pixel(start), pixel(stop), 0.12 * unit, _FAINT)
    dominoes = [
        Domino(
            numbers, pixel((first + second) / 2), unit * (second - first) / 2, scene.rules.max_pip
        )
        for numbers, (first, second), *_ in scene.tiles
    ]
    for _, at, step, _ in dominoes[:-1]:
        below = at + 0.16j * unit
        yield _bar(below - step, below + step, unit, _SHADOW, 0.3 * unit)
    for _, at, step, _ in dominoes[-1:]:
        yield _bar(at - step, at + step, unit + max(2, 0.14 * unit), _GOLD, 0.42 * unit)
    yield from dominoes
    for end in scene.ends:
        at, size = pixel(end.ahead), round(min(1.25 * unit, 16))
        yield _dot(at, min(0.95 * unit, 13), _GOLD if end.is_due else _SHADOW)
        yield Label(str(end.number), at, size, _RIM if end.is_due else _CHALK, "middle")


def _tracks(scene: Scene) -> Iterator[tuple[complex, complex]]:
    """The lines that join each train to the engine, and each tile set apart to its parent."""
    if starts := [complex(SIDING, end.ahead.imag) for end in scene.trains.values()]:
        yield from [(0j, SIDING + 0j), (starts[0], starts[-1]), *((at, at + 2) for at in starts)]
    for tile in scene.tiles:
        if tile.is_apart and tile.parent is not None:
            yield scene.tiles[tile.parent].point_of(tile.numbers[0]), tile.point_of(tile.numbers[0])


def _sign(scene: Scene, train: Train, at: complex) -> Iterator[Shape]:
    marked = train in scene.marked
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
    unit = _stepped(unit)
    top = room.centre.imag - 2.1 * unit * math.ceil(count / columns)
    for place in range(count):
        row, column = divmod(place, columns)
        first = complex(room.left, top) + unit * complex(1.1 + 2.2 * column, 1.1 + 4.2 * row)
        numbers = hand[place] if hand else None
        yield Domino(numbers, first + unit * SOUTH, unit * SOUTH, scene.rules.max_pip)


def _stepped(unit: float) -> float:
    """Tiles come in few sizes, so that a drawing of one can be used again."""
    return math.floor(2 * unit) / 2 or unit


def _dot(at: complex, radius: float, colour: str) -> Patch:
    return Patch(
        Box(at.real - radius, at.imag - radius, at.real + radius, at.imag + radius), radius, colour
    )


def _bar(start: complex, end: complex, margin: float, colour: str, radius: float = 0) -> Patch:
    """The patch that keeps `margin` clear of a line."""
    span, middle = end - start, (start + end) / 2
    if min(abs(span.real), abs(span.imag)) < 1e-6:
        return Patch(Box.around([start, end], margin), radius or margin, colour)
    level = Box.around([middle - abs(span) / 2, middle + abs(span) / 2], margin)
    return Patch(level, radius or margin, colour, span / abs(span))
