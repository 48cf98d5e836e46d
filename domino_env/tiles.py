"""Tiles and moves, and how they are written."""

import functools
import re
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from domino_env._values import located, shown, whole
from domino_env.errors import DominoError, IllegalMove
from domino_env.rules import MAX_PIP, Rules

_HALVES = re.compile(r"\[?\s*([0-9]{1,2})(?:\s*[-_|,:\u2013]\s*|\s+)([0-9]{1,2})\s*\]?")


class Tile(NamedTuple):
    """A domino, with its higher half first."""

    high: int
    low: int

    @classmethod
    def parse(cls, written: object) -> "Tile":
        """Read `6-4`, `4-6`, `6|4`, `[6|4]`, `6 4` or a pair of numbers."""
        halves = _halves(written)
        if halves is None:
            raise DominoError(f"{shown(written)} is not a tile: write one as 6-4")
        return cls(max(halves), min(halves))

    @property
    def pips(self) -> int:
        """The weight of the tile."""
        return self.high + self.low

    @property
    def is_double(self) -> bool:
        """Whether both halves show the same number."""
        return self.high == self.low

    def __str__(self) -> str:
        return f"{self.high}-{self.low}"


@dataclass(frozen=True, slots=True, repr=False)
class Move:
    """A play, a draw or a pass.

    A play puts the half `matched` against an open end and leaves `left_open` showing.
    `on_double` aims it at a free side or tip of a double, in a spinner game.
    `misplay` marks a tile that was put down where it may not go, and taken back.
    """

    DRAW: ClassVar["Move"]
    PASS: ClassVar["Move"]

    kind: Literal["play", "draw", "pass"]
    matched: int = 0
    left_open: int = 0
    on_double: bool = False
    misplay: bool = False

    @classmethod
    def parse(cls, written: object) -> "Move":
        """Read `draw`, `pass`, or a play with its matching half first, such as `4-6` or `4-6*`."""
        if isinstance(written, Move):
            return written
        tile, marks = written, ""
        if isinstance(written, str):
            text = written.strip().lower()
            if text in ("draw", "pass"):
                return cls.DRAW if text == "draw" else cls.PASS
            tile = text.rstrip("*! ")
            marks = text[len(tile) :].replace(" ", "")
        with located("", IllegalMove):
            halves = _halves(tile)
        if halves is None or marks not in ("", "*", "!", "*!"):
            raise IllegalMove(f"{shown(written)} is not a move: write 6-4, draw or pass")
        return cls("play", *halves, on_double="*" in marks, misplay="!" in marks)

    @classmethod
    def from_action(cls, action: int, rules: Rules) -> "Move":
        """The move with this number in the action space of `rules`."""
        with located("", IllegalMove):
            return all_moves(rules.max_pip)[whole(action, "an action", 0, rules.action_count - 1)]

    def to_action(self, rules: Rules) -> int:
        """This move's number in the action space of `rules`."""
        numbers = rules.max_pip + 1
        if self.kind != "play":
            return numbers**2 + (self.kind == "pass")
        if not (0 <= self.matched < numbers and 0 <= self.left_open < numbers):
            raise IllegalMove(f"there is no {self.tile} in a set that ends at {rules.max_pip}")
        if self.on_double and rules.layout != "spinner":
            raise IllegalMove(f"only spinner games mark a play with *: drop it from {self}")
        return self.matched * numbers + self.left_open + self.on_double * (numbers**2 + 2)

    @property
    def tile(self) -> Tile | None:
        """The tile put down, if any."""
        if self.kind != "play":
            return None
        return Tile(max(self.matched, self.left_open), min(self.matched, self.left_open))

    def __str__(self) -> str:
        if self.kind != "play":
            return self.kind
        return f"{self.matched}-{self.left_open}{'*' * self.on_double}{'!' * self.misplay}"

    def __repr__(self) -> str:
        return f"Move.parse('{self}')"


Move.DRAW = Move("draw")
Move.PASS = Move("pass")


@functools.cache
def all_tiles(max_pip: int) -> tuple[Tile, ...]:
    """The whole set, from the blank up."""
    return tuple(Tile(high, low) for high in range(max_pip + 1) for low in range(high + 1))


@functools.cache
def all_moves(max_pip: int) -> tuple[Move, ...]:
    """Every move by action number, those of spinner games included."""
    pairs = [divmod(action, max_pip + 1) for action in range((max_pip + 1) ** 2)]
    return (
        *(Move("play", *pair) for pair in pairs),
        Move.DRAW,
        Move.PASS,
        *(Move("play", *pair, on_double=True) for pair in pairs),
    )


def read_tiles(written: list[object], rules: Rules) -> list[Tile]:
    """Tiles that are all different, and all of the set that `rules` plays with."""
    tiles: list[Tile] = []
    for tile in map(Tile.parse, written):
        if tile.high > rules.max_pip:
            raise DominoError(f"there is no {tile} in a set that ends at {rules.max_pip}")
        if tile in tiles:
            raise DominoError(f"{tile} appears twice")
        tiles.append(tile)
    return tiles


def _halves(written: object) -> tuple[int, int] | None:
    if isinstance(written, str) and (match := _HALVES.fullmatch(written.strip())):
        written = match.groups()
    if not isinstance(written, list | tuple) or len(written) != 2:
        return None
    first, second = (whole(half, "each half of a tile", 0, MAX_PIP) for half in written)
    return first, second
