"""Tiles and moves, and how they are written."""

import functools
import re
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from domino_env._util.validation import located, short_repr, whole
from domino_env.errors import DominoError, IllegalMove
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS
from domino_env.rules.rules import Rules

_HALVES = re.compile(r"\[?\s*([0-9]{1,2})(?:\s*[-_|,:\u2013]\s*|\s+)([0-9]{1,2})\s*\]?")
_TRAINS: dict[str, int | Literal["m"]] = {
    "m": "m",
    **{str(seat): seat for seat in range(MAX_PLAYERS)},
}
_NEEDS_POSITION = "a play's action depends on where the trains stand: use view.action and view.move"


class Tile(NamedTuple):
    """A domino, with its higher half first."""

    high: int
    low: int

    @classmethod
    def parse(cls, written: object) -> "Tile":
        """Read `6-4`, `4-6`, `6|4`, `[6|4]`, `6 4` or a pair of numbers."""
        if type(written) is str and written in _USUAL_TILES:
            return _USUAL_TILES[written]
        halves = _halves(written)
        if halves is None:
            raise DominoError(f"{short_repr(written)} is not a tile: write one as 6-4")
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
    `train` aims it at a seat's train, or with `"m"` at the public one, in a game of trains.
    `misplay` marks a tile that was put down where it may not go, and taken back.
    """

    DRAW: ClassVar["Move"]
    PASS: ClassVar["Move"]

    kind: Literal["play", "draw", "pass"]
    matched: int = 0
    left_open: int = 0
    on_double: bool = False
    misplay: bool = False
    train: int | Literal["m"] | None = None

    def __post_init__(self) -> None:
        if self.kind not in ("play", "draw", "pass"):
            raise IllegalMove(
                f"a move's kind is play, draw or pass, not {short_repr(self.kind)}: "
                "to read one from text, use Move.parse"
            )

    @classmethod
    def parse(cls, written: object) -> "Move":
        """Read `draw`, `pass`, or a play, matching half first, as in `4-6`, `4-6*`, `4-6@m`."""
        if isinstance(written, Move):
            return written
        if type(written) is str and written in _USUAL_MOVES:
            return _USUAL_MOVES[written]
        tile, marks, aimed, train = written, "", "", ""
        if isinstance(written, str):
            text = written.strip().lower()
            if text in ("draw", "pass"):
                return cls.DRAW if text == "draw" else cls.PASS
            text, aimed, train = text.partition("@")
            tile = text.rstrip("*! ")
            marks = text[len(tile) :].replace(" ", "")
        with located("", IllegalMove):
            halves = _halves(tile)
        if halves is None or marks not in ("", "*", "!", "*!"):
            raise IllegalMove(f"{short_repr(written)} is not a move: write 6-4, draw or pass")
        if aimed and train.strip() not in _TRAINS:
            raise IllegalMove(
                f"{short_repr(written)} names no train: write a seat or m, as in 6-4@0"
            )
        return cls("play", *halves, "*" in marks, "!" in marks, _TRAINS.get(train.strip()))

    @classmethod
    def from_action(cls, action: int, rules: Rules) -> "Move":
        """The move with this number in the action space of `rules`."""
        number = action_number(action, rules)
        if rules.layout != "trains":
            return all_moves(rules.max_pip)[number]
        if number < rules.action_count - 2:
            raise IllegalMove(_NEEDS_POSITION)
        return (cls.DRAW, cls.PASS)[number - rules.action_count]

    def to_action(self, rules: Rules) -> int:
        """This move's number in the action space of `rules`."""
        numbers = rules.max_pip + 1
        draw = rules.action_count - 2 if rules.layout == "trains" else numbers**2
        if self.kind != "play":
            return draw + (self.kind == "pass")
        check_written_for(rules, self)
        if rules.layout == "trains":
            raise IllegalMove(_NEEDS_POSITION)
        return self.matched * numbers + self.left_open + self.on_double * (draw + 2)

    @property
    def tile(self) -> Tile | None:
        """The tile put down, if any."""
        if self.kind != "play":
            return None
        return Tile(max(self.matched, self.left_open), min(self.matched, self.left_open))

    def __str__(self) -> str:
        if self.kind != "play":
            return self.kind
        marks = "*" * self.on_double + "!" * self.misplay
        train = "" if self.train is None else f"@{self.train}"
        return f"{self.matched}-{self.left_open}{marks}{train}"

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
    """Every move by action number, those of spinner games included. Trains have their own."""
    pairs = [divmod(action, max_pip + 1) for action in range((max_pip + 1) ** 2)]
    return (
        *(Move("play", *pair) for pair in pairs),
        Move.DRAW,
        Move.PASS,
        *(Move("play", *pair, on_double=True) for pair in pairs),
    )


# The usual spellings are looked up, which is ten times quicker than reading them.
_USUAL_TILES = {str(tile): tile for tile in all_tiles(MAX_PIP)}
_USUAL_MOVES = {str(move): move for move in all_moves(MAX_PIP)}


def action_number(action: object, rules: Rules) -> int:
    """`action` as a number in the action space of `rules`."""
    if type(action) is int and 0 <= action < rules.action_count:
        return action
    with located("", IllegalMove):
        return whole(action, "an action", 0, rules.action_count - 1)


def check_written_for(rules: Rules, play: Move) -> None:
    """Refuse a play that could be no move of `rules`, whatever the position."""
    numbers = range(rules.max_pip + 1)
    if play.matched not in numbers or play.left_open not in numbers:
        raise IllegalMove(f"there is no {play.tile} in a set that ends at {rules.max_pip}")
    if play.on_double and rules.layout != "spinner":
        raise IllegalMove(f"only spinner games mark a play with *: drop it from {play}")
    if rules.layout != "trains":
        if play.train is not None:
            raise IllegalMove(f"only games of trains mark a play with @: drop it from {play}")
    elif play.train != "m" and play.train not in range(rules.players):
        tile = f"{play.matched}-{play.left_open}"
        raise IllegalMove(
            f"{play} names none of the trains: write {tile}@m for the public one, "
            f"or {tile}@0 to {tile}@{rules.players - 1} for a seat's"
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
