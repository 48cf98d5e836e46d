"""`Scene`: what one onlooker sees at one moment. It is made from a game's events and its layout.

A point is a complex number, with y growing downwards. Half a tile is a square of side 2.
"""

import cmath
import dataclasses
import functools
import itertools
import math
import operator
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from domino_env._engine.moves import IN_CHAIN, mover_of
from domino_env._util.validation import fields_of, short_repr, whole
from domino_env.errors import DominoError
from domino_env.game.events import events_in_round
from domino_env.game.game import Game, live_match, rewound
from domino_env.game.layout import lay_out
from domino_env.game.match import RoundResult, somebody
from domino_env.game.view import PlayerView, copy_view, decoder, known_in, laid_in, log_in
from domino_env.rules.rules import Rules, counts_rounds
from domino_env.rules.tiles import Move, Tile

Train = int | Literal["m"]  # its owner's seat, or the public one

_WAYS = {angle: cmath.rect(1, math.radians(angle)) for angle in range(45, 360, 90)}
_WAYS |= {0: 1 + 0j, 90: 1j, 180: -1 + 0j, 270: -1j}


class LaidTile(NamedTuple):
    """A tile on the table, with its matched half first."""

    numbers: tuple[int, int]
    halves: tuple[complex, complex]
    parent: int | None  # the tile that it joins, counted in the order of play
    train: Train | None
    is_apart: bool  # it had no room to touch its parent

    def point_of(self, number: int) -> complex:
        """Where another tile would join this number: at its half, or a double's middle."""
        first, second = self.halves
        if self.numbers[0] == self.numbers[1]:
            return (first + second) / 2
        return first if self.numbers[0] == number else second


class End(NamedTuple):
    """A place where the next tile may go."""

    number: int
    ahead: complex  # the centre of the square in front of it, which is kept free for its marker
    heading: complex
    is_due: bool  # it belongs to a double that must be covered first


class Duty(NamedTuple):
    """A double that must be covered before anything else is played."""

    number: int
    sides: int
    train: Train | None


class Score(NamedTuple):
    """Points made in play."""

    side: int
    points: int


@dataclass(frozen=True)
class Scene:
    """All that a picture shows. A hidden hand is not in here, so no picture can leak it."""

    rules: Rules
    names: tuple[str, ...]
    hands: Mapping[int, tuple[Tile, ...]]
    hand_sizes: tuple[int, ...]
    scores: tuple[int, ...]
    boneyard: int
    tiles: tuple[LaidTile, ...]  # any engine is the first
    ends: tuple[End, ...]  # in trains: each seat's, and then the public one's
    total: int | None  # what they add up to, where that scores
    duty: Duty | None
    marked: tuple[int, ...]
    first_turn: bool  # the seat on turn may lay a chain
    chaining: bool  # and has begun to
    moves: tuple[Move, ...]
    movers: tuple[int, ...]
    in_chain: tuple[bool, ...]  # by move. A pass there only ended the chain
    turn: int | None
    over: bool
    round: int | None  # from 1; a view knows it only where the rules depend on it
    # Only an onlooker who has followed the game knows these.
    result: RoundResult | None = None
    winner: int | None = None  # of the match
    scored: Mapping[int, Score] = field(default_factory=dict)  # by the move's place
    gains: tuple[int, ...] = ()  # what the end of the round added to each side's score
    is_capicua: bool = False

    @property
    def trains(self) -> dict[Train, End]:
        """Each train's end, from the top of the table down. Other layouts have none."""
        names: list[Train] = [*range(self.rules.players), "m"]
        pairs = zip(names, self.ends, strict=True) if self.rules.layout == "trains" else ()
        return dict(sorted(pairs, key=lambda pair: pair[1].ahead.imag))

    def score_of(self, seat: int) -> int:
        return self.scores[self.rules.side_of(seat)]

    def pips_of(self, seat: int) -> int:
        """What a hand that is face up counts."""
        return sum(tile.pips or self.rules.double_blank for tile in self.hands[seat])

    def seen_from(self, seat: int | None) -> "Scene":
        """The scene with only the hand of `seat` face up, until the round ends."""
        hands = {at: hand for at, hand in self.hands.items() if at == seat or self.result}
        return dataclasses.replace(self, hands=hands)


def scene_of(subject: Game | PlayerView) -> Scene:
    """A game with every hand face up, or a view with only its own."""
    if isinstance(subject, Game):
        return _scene_of_round(subject, len(live_match(subject).rounds) - 1)
    if not isinstance(subject, PlayerView):
        raise DominoError(f"only a Game or a PlayerView can be drawn, not {short_repr(subject)}")
    number = subject.round + 1 if counts_rounds(subject.rules) else None
    shown = _in_sight(subject, log_in(subject).tolist(), not subject.over)
    return Scene(**shown, hands={subject.seat: subject.hand}, round=number)


def scene_after(before: Scene, game: Game, move: Move | str) -> Scene:
    """Make a move in the game that `before` shows, with every hand face up.

    If that ends a round, show its table, which the game has already cleared.
    """
    number = len(live_match(game).rounds) - 1
    game.play(move)
    return dataclasses.replace(_scene_of_round(game, number), names=before.names)


def _scene_of_round(game: Game, number: int) -> Scene:
    live = live_match(game)
    with live.lock:
        rules, played, events = live.rules, live.rounds[number], events_in_round(live, number)
        match, result = live.match_after(number)[0], played.result
        view = copy_view(rules, match, 0, played.laid + played.log.tobytes())
        shown = _in_sight(view, played.log, not result)
        hands = result.hands if result else live.tiles()
        winner, count = somebody(match["winner"]), int(match["rounds"]) + (not result)
    scored, gains, reason, place = {}, [0] * rules.sides, None, -1
    for event in events:
        place += event["type"] in ("play", "misplay", "draw", "pass")
        if event["type"] == "score" and event["points"] and place >= 0:
            if (reason := event["reason"]) in ("ends", "pass_bonus"):
                scored[place] = Score(event["side"], event["points"])
            else:
                gains[event["side"]] += event["points"]
    return Scene(
        **shown,
        hands=dict(enumerate(hands)),
        round=count,
        result=result,
        winner=winner,
        scored=scored,
        gains=tuple(gains) if result else (),
        is_capicua=reason == "capicua",
    )


def _in_sight(view: PlayerView, log: "list[int] | array[int]", in_play: bool) -> dict[str, Any]:
    """The fields of a scene that every seat's view has alike."""
    rules, (tables, _), laid = view.rules, known_in(view), laid_in(view)
    table, layout = tables[0], lay_out(rules, tables, laid, in_play, {})
    plays = [Move("play", *view.engine)] if view.engine else []
    plays += map(decoder(rules.players), laid)
    tiles = (
        _laid_tile(play.matched, play.left_open, play.train, *_PLACE(tile))
        for play, tile in zip(plays, layout["tiles"], strict=True)
    )
    ends = (
        End(end["number"], 2 * complex(end["x"], end["y"]), _WAYS[end["angle"]], end["due"])
        for end in layout["ends"]
    )
    duty = None
    if table["duty_sides"] and in_play:
        index = int(table["duty_train"])
        train: Train = "m" if index == rules.players else index
        duty = Duty(int(table["duty"]), int(table["duty_sides"]), train if view.trains else None)
    return {
        "rules": rules,
        "names": tuple(f"Seat {seat}" for seat in range(rules.players)),
        "hand_sizes": view.hand_sizes,
        "scores": view.scores,
        "boneyard": view.boneyard,
        "tiles": tuple(tiles),
        "ends": tuple(ends),
        "total": sum(end["counts"] for end in layout["ends"]) if rules.fives and plays else None,
        "duty": duty,
        "marked": view.marked,
        "first_turn": bool(table["first_turns"]),
        "chaining": bool(table["chaining"]),
        "moves": tuple(map(decoder(rules.players), log)),
        "movers": tuple(map(mover_of, log)),
        "in_chain": tuple(entry >= IN_CHAIN for entry in log),
        "turn": view.turn if in_play else None,
        "over": view.over,
    }


_PLACE = operator.itemgetter("x", "y", "angle", "parent", "apart")


@functools.lru_cache(maxsize=1024)
def _laid_tile(matched: int, left_open: int, train: Train | None, *place: Any) -> LaidTile:
    x, y, angle, parent, is_apart = place
    middle, step = 2 * complex(x, y), _WAYS[angle] * (1 if matched >= left_open else -1)
    return LaidTile((matched, left_open), (middle - step, middle + step), parent, train, is_apart)


class Replay:
    """A checked record. Rounds count from 1, and step 0 of each is its deal."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self._game = game = Game.from_record(record)
        tidy = game.record()
        self.rules = game.rules
        # After a finished round the game has dealt another, which is no part of the record.
        self._rounds = tidy["rounds"][: len(fields_of(record, tidy)["rounds"])]
        self.lengths = [len(item["moves"]) for item in self._rounds]

    def scenes(self, first: int, last: int) -> Iterator[Scene]:
        """Every step of these rounds, the last included."""
        game = self._dealt(first)
        for number in range(first, last + 1):
            yield from self._walk(game, number)

    def scene_at(self, number: int, step: int) -> Scene:
        """The table after `step` moves of a round."""
        step = whole(step, "step", 0, len(self.moves(number)))
        return next(itertools.islice(self._walk(self._dealt(number), number), step, None))

    def moves(self, number: int) -> list[Move]:
        """The moves of a round."""
        item = self._rounds[whole(number, "round", 1, len(self._rounds)) - 1]
        return list(map(Move.parse, item["moves"]))

    def _dealt(self, number: int) -> Game:
        """The game at the start of a round."""
        game = rewound(self._game)
        for move in itertools.chain(*map(self.moves, range(1, number))):
            game.play(move)
        return game

    def _walk(self, game: Game, number: int) -> Iterator[Scene]:
        yield (scene := scene_of(game))
        for move in self.moves(number):
            yield (scene := scene_after(scene, game, move))
