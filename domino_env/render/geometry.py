"""The shapes of a layout, and the ways in which a tile can be put against an end.

A point is a complex number, with y growing downwards, so `heading * 1j` turns clockwise.
Half a tile is a square of side 2, which keeps a crosswise double on whole coordinates. The outer
toes of a chicken foot take two squares corner to corner, and are drawn aslant across them.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from domino_env.rules import Rules
from domino_env.tiles import Move

COMPASS = EAST, SOUTH, WEST, NORTH = 1 + 0j, 1j, -1 + 0j, -1j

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

    def overlap(self, other: "Box") -> float:
        """The area that two boxes share."""
        width = min(self.right, other.right) - max(self.left, other.left)
        if width <= 0:
            return 0
        return width * max(0, min(self.bottom, other.bottom) - max(self.top, other.top))


class End(NamedTuple):
    """A place where the next tile may go."""

    tile: int  # the tile that it belongs to, counted in the order of play
    side: int  # 0 and 1 lie along the arm; 2 and 3 are a double's tips; a train's is its lane
    number: int
    of_double: bool
    at: complex  # the centre of the square that the next tile touches
    heading: complex
    drift: complex  # its arm snakes this way and never back, so it cannot wall itself in
    train: Train | None = None

    @property
    def name(self) -> int:
        """A number that no other open end has."""
        return 16 * self.tile + self.side

    @property
    def ahead(self) -> complex:
        """The centre of the square straight in front, which is kept free for its marker."""
        return self.at + 2 * self.heading

    @property
    def outward(self) -> complex:
        """Its heading, or for a toe the way that its tip of the double points."""
        return (
            self.heading / (1 - 1j if self.side == 2 else 1 + 1j)
            if _aslant(self.heading)
            else self.heading
        )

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
    def halves(self) -> tuple[complex, complex]:
        """Where to draw the middle of each half."""
        first, second = self.centres
        if _aslant(self.heading):
            first -= 0.11 * self.heading  # it then nearly touches both its neighbours
            second = first + 2 * self.heading / abs(self.heading)
        return first, second

    @property
    def bridge(self) -> tuple[complex, complex] | None:
        """The line back to its end, if there was no room to touch it."""
        near = self.box.centre if self.is_double else self.centres[0]
        return (self.covers.at, near) if self.covers and apart(near, self.covers.at) > 2 else None


class Layout(NamedTuple):
    """The tiles in the order of play, and the open ends."""

    rules: Rules
    tiles: tuple[LaidTile, ...] = ()
    ends: tuple[End, ...] = ()
    tips: tuple[End, ...] = ()  # of spinners, still to open
    duty: bool = False  # whether the last double's sides must be covered first

    @property
    def bridges(self) -> list[tuple[complex, complex]]:
        """The line back to its end from each tile that is set apart."""
        return [tile.bridge for tile in self.tiles if tile.bridge]

    def ends_for(self, move: Move) -> list[End]:
        """The ends that a legal `move` may cover. The rules do not tell them apart."""
        if move.train is not None:
            return [end for end in self.ends if end.train == move.train]
        return [
            end
            for end in self.ends
            if end.number == move.matched
            and (self.rules.layout == "spinner" and end.of_double) == move.on_double
            and (not self.duty or self.takes_duty(end))
        ]

    def takes_duty(self, end: End) -> bool:
        """Whether it is one of the sides that a double with a duty needs covered."""
        tips_only = self.rules.branching == "required" and end.tile > 0
        return end.of_double and (end.side >= 2 or not tips_only)

    def bounds(self, margin: float) -> Box:
        """The box that holds every tile, with `margin` to spare."""
        centres = [centre for tile in self.tiles for centre in tile.centres]
        return Box.around(centres or [0j], 1 + margin)


def lay(numbers: tuple[int, int], near: complex, heading: complex, end: End | None) -> LaidTile:
    """A tile that runs from the square at `near` towards `heading`, or a double across it."""
    across = heading * 1j
    is_double = numbers[0] == numbers[1]
    centres = (near - across, near + across) if is_double else (near, near + 2 * heading)
    return LaidTile(numbers, centres, Box.around(centres, 1), heading, end)


def ways_to_lay(numbers: tuple[int, int], end: End) -> Iterator[LaidTile]:
    """The tile against `end`: straight on, and then round each corner."""
    if end.heading != end.outward:
        yield lay(numbers, end.ahead, end.heading, end)
    heading = end.outward
    yield lay(numbers, end.at + 2 * heading, heading, end)
    # Ties go by the compass, so opposite arms mirror each other instead of forming a pinwheel.
    for turned in (SOUTH, NORTH) if heading.real else (EAST, WEST):
        if numbers[0] != numbers[1] and (not end.of_double or end.side >= 2):
            yield lay(numbers, end.at + 2 * heading, turned, end)
        if not end.of_double:
            yield lay(numbers, end.at + 2 * turned, turned, end)


def sides_of(tile: LaidTile, index: int, foot: bool) -> list[End]:
    """Every end that the tile could offer, in the order in which the rules open them."""
    first, second = tile.centres
    middle, heading = tile.box.centre, tile.heading
    if tile.covers and _aslant(heading):
        heading -= tile.covers.outward
    spots = {0: (middle if tile.is_double else second, heading)}
    if tile.covers is None:
        spots[1] = (middle if tile.is_double else first, -heading)
    if tile.is_double:
        spots |= {2: (second, heading * 1j), 3: (first, heading * -1j)}
    splay = heading if foot and tile.covers else 0
    return [
        End(
            tile=index,
            side=side,
            number=tile.numbers[side == 0],
            of_double=tile.is_double,
            at=at,
            heading=way + splay * (side >= 2),
            drift=_drift(tile, side, way),
        )
        for side, (at, way) in spots.items()
    ]


def apart(first: complex, second: complex) -> float:
    """How far apart two squares are. At 2 they touch."""
    return max(abs(first.real - second.real), abs(first.imag - second.imag))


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


def _aslant(heading: complex) -> bool:
    return bool(heading.real and heading.imag)
