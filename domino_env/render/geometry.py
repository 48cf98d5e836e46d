"""The shapes of a layout, as pictures take them. `_engine.geometry` decides where they lie.

A point is a complex number, with y growing downwards. Half a tile is a square of side 2.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from domino_env.rules.rules import Rules

EAST, SOUTH = 1 + 0j, 1j

Train = int | Literal["m"]  # its owner's seat, or the public one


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


class End(NamedTuple):
    """A place where the next tile may go."""

    tile: int  # the tile that it belongs to, counted in the order of play
    side: int  # 0 and 1 lie along the arm, and 2 and 3 are a double's tips
    number: int
    at: complex  # the centre of the square that the next tile touches
    heading: complex
    train: Train | None

    @property
    def ahead(self) -> complex:
        """The centre of the square straight in front, which is kept free for its marker."""
        return self.at + 2 * self.heading


class LaidTile(NamedTuple):
    """A tile on the table, with its matched half first."""

    numbers: tuple[int, int]
    centres: tuple[complex, complex]  # of the squares that it takes
    halves: tuple[complex, complex]  # where to draw them, which differs for a tile that lies aslant
    heading: complex  # the way that its arm runs on
    covers: End | None
    bridge: tuple[complex, complex] | None  # the line back to that, if it had no room to touch it

    @property
    def is_double(self) -> bool:
        return self.numbers[0] == self.numbers[1]

    @property
    def box(self) -> Box:
        return Box.around(self.centres, 1)


class Layout(NamedTuple):
    """The tiles in the order of play, and the open ends."""

    rules: Rules
    tiles: tuple[LaidTile, ...] = ()
    ends: tuple[End, ...] = ()
    due: frozenset[End] = frozenset()  # those of a double that must be covered first

    @property
    def bridges(self) -> list[tuple[complex, complex]]:
        """The line back to its end from each tile that is set apart."""
        return [tile.bridge for tile in self.tiles if tile.bridge]

    def bounds(self, margin: float) -> Box:
        """The box that holds every tile, with `margin` to spare."""
        centres = [centre for tile in self.tiles for centre in tile.centres]
        return Box.around(centres or [0j], 1 + margin)
