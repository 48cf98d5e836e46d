"""The shapes of a layout, and the ways in which a tile can be put against an end.

A point is a complex number, with y growing downwards, so `heading * 1j` turns clockwise.
Half a tile is a square of side 2, which keeps a crosswise double on whole coordinates.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

EAST, SOUTH, WEST, NORTH = 1 + 0j, 1j, -1 + 0j, -1j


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

    def overlap(self, other: "Box") -> float:
        """The area that two boxes share."""
        width = min(self.right, other.right) - max(self.left, other.left)
        if width <= 0:
            return 0
        return width * max(0, min(self.bottom, other.bottom) - max(self.top, other.top))


class End(NamedTuple):
    """A place where the next tile may go."""

    tile: int  # the tile that it belongs to, counted in the order of play
    side: int  # 0 and 1 lie along the arm; 2 and 3 are the tips of a double
    number: int
    of_double: bool
    at: complex  # the centre of the square that the next tile touches
    heading: complex
    drift: complex  # its arm snakes this way and never back, so it cannot wall itself in

    @property
    def name(self) -> int:
        """A number that stays the same while the end is open, wherever its tile is moved."""
        return 4 * self.tile + self.side

    @property
    def ahead(self) -> complex:
        """The centre of the square straight in front."""
        return self.at + 2 * self.heading

    def runway(self, length: int, margin: int) -> Box:
        """The strip that an arm would cover by running straight on."""
        start = self.at + (1 + margin) * self.heading
        return Box.around((start, start + length * self.heading), margin)


class LaidTile(NamedTuple):
    """A tile on the table, with its matched half first."""

    numbers: tuple[int, int]
    centres: tuple[complex, complex]
    box: Box
    heading: complex  # the way that its arm runs on
    covers: End | None

    @property
    def is_double(self) -> bool:
        return self.numbers[0] == self.numbers[1]

    @property
    def bridge(self) -> tuple[complex, complex] | None:
        """The line back to its end, if there was no room to touch it."""
        near = self.box.centre if self.is_double else self.centres[0]
        return (self.covers.at, near) if self.covers and abs(near - self.covers.at) > 2 else None


def lay(numbers: tuple[int, int], near: complex, heading: complex, end: End | None) -> LaidTile:
    """A tile that runs from the square at `near` towards `heading`, or a double across it."""
    across = heading * 1j
    is_double = numbers[0] == numbers[1]
    centres = (near - across, near + across) if is_double else (near, near + 2 * heading)
    return LaidTile(numbers, centres, Box.around(centres, 1), heading, end)


def ways_to_lay(numbers: tuple[int, int], end: End) -> Iterator[LaidTile]:
    """The tile against `end`: straight on, and then round each corner."""
    yield lay(numbers, end.ahead, end.heading, end)
    # Ties go by the compass, so opposite arms mirror each other instead of forming a pinwheel.
    for turned in (SOUTH, NORTH) if end.heading.real else (EAST, WEST):
        if numbers[0] != numbers[1] and (not end.of_double or end.side >= 2):
            yield lay(numbers, end.ahead, turned, end)
        if not end.of_double:
            yield lay(numbers, end.at + 2 * turned, turned, end)


def sides_of(tile: LaidTile, index: int) -> list[End]:
    """Every end that the tile could offer, in the order in which the rules open them."""
    first, second = tile.centres
    middle, heading = tile.box.centre, tile.heading
    spots = {0: (middle if tile.is_double else second, heading)}
    if tile.covers is None:
        spots[1] = (middle if tile.is_double else first, -heading)
    if tile.is_double:
        spots |= {2: (second, heading * 1j), 3: (first, heading * -1j)}
    return [
        End(index, side, tile.numbers[side == 0], tile.is_double, at, way, _drift(tile, side, way))
        for side, (at, way) in spots.items()
    ]


def along(point: complex, direction: complex) -> float:
    """How far `point` lies in `direction`."""
    return (point / direction).real


def _drift(tile: LaidTile, side: int, heading: complex) -> complex:
    """A line folds into rows. A branch keeps to its arm's way, or else leaves the middle."""
    if tile.covers is None:
        return heading if side >= 2 else heading * 1j
    if side == 0 or heading != -tile.covers.drift:
        return tile.covers.drift
    return tile.heading if along(tile.box.centre, tile.heading) > 0 else -tile.heading
