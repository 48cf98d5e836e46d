"""`Game`: one match, played move by move, and its record."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from domino_env._engine.hands import pack_deal, unpack_deal
from domino_env._engine.rng import streams
from domino_env._engine.state import (
    MAX_MOVES,
    MAX_TILES,
    Buffer,
)
from domino_env._live import LiveMatch, RoundResult, somebody
from domino_env._recall import information_state
from domino_env._refusals import upright
from domino_env._values import check_format, fields_of, listed, located, whole
from domino_env.errors import InvalidRecord
from domino_env.rules import Rules, RulesLike, as_rules
from domino_env.tiles import Move, Tile, read_tiles
from domino_env.view import PlayerView, legal_moves, view_of

RECORD_FORMAT = 1
MAX_ROUNDS = 50_000


class Game:
    """A match. It uses any `deals` first, and then shuffles from `seed`."""

    def __init__(
        self,
        rules: RulesLike = "draw",
        seed: int | None = None,
        deals: Sequence[Sequence[object]] | None = None,
    ) -> None:
        rules = as_rules(rules)
        given = [] if deals is None else read_deals(deals, rules)
        self._live = LiveMatch.start(rules, streams(seed, 1), given)

    @classmethod
    def from_record(cls, record: Mapping[str, Any], seed: int | None = None) -> Self:
        """Replay a record. If play goes on past its last deal, `seed` shuffles."""
        with located("", InvalidRecord):
            fields = fields_of(record, ("format", "rules", "rounds"), ("rules", "rounds"))
            check_format(fields.get("format", RECORD_FORMAT), RECORD_FORMAT)
            with located("rules"):
                rules = Rules.from_dict(fields["rules"])
            rounds = []
            for number, item in enumerate(listed(fields["rounds"], "rounds", MAX_ROUNDS), 1):
                with located(f"round {number}"):
                    rounds.append(fields_of(item, ("deal", "moves"), ("deal",)))
            if not rounds:
                raise InvalidRecord("rounds is empty: a record needs at least one deal")
            game = cls(rules, seed, [item["deal"] for item in rounds])
            for number, item in enumerate(rounds, 1):
                game._replay(number, item["deal"], item.get("moves", []))
            return game

    def record(self) -> dict[str, Any]:
        """The match so far, ready for JSON. It shows every hand, this round's too."""
        rounds = [
            {"deal": list(map(str, unpack_deal(deal))), "moves": list(map(str, moves))}
            for deal, moves in self._live.rounds
        ]
        return {"format": RECORD_FORMAT, "rules": self._live.rules.to_dict(), "rounds": rounds}

    @property
    def rules(self) -> Rules:
        """The rules being played."""
        return self._live.rules

    @property
    def turn(self) -> int:
        """The seat to move."""
        return self._live.turn

    @property
    def over(self) -> bool:
        """Whether the match has ended."""
        return self._live.over

    @property
    def winner(self) -> int | None:
        """The side that won the match, if one has."""
        return somebody(self._live.match["winner"])

    @property
    def scores(self) -> list[int]:
        """Points by side."""
        return list(self._live.match["table"]["scores"][: self._live.rules.sides].tolist())

    @property
    def results(self) -> list[RoundResult]:
        """One for each finished round."""
        return list(self._live.results)

    @property
    def hands(self) -> tuple[tuple[Tile, ...], ...]:
        """Every seat's tiles. Bots get a `view` instead."""
        return self._live.tiles()

    def view(self, seat: int) -> PlayerView:
        """What `seat` knows now."""
        seat = whole(seat, "seat", 0, self._live.rules.players - 1)
        return view_of(self._live, seat)

    def information_state(self, seat: int) -> str:
        """All that `seat` has seen: equal in two games just when it cannot tell them apart.

        Unlike a view, it recalls earlier rounds, and which tiles the seat drew and when.
        """
        return information_state(self._live, whole(seat, "seat", 0, self._live.rules.players - 1))

    def legal_moves(self) -> list[Move]:
        """The legal moves of the seat to move."""
        live = self._live
        with live.lock:
            return [] if live.over else legal_moves(live.rules, live.tables, live.hands[live.turn])

    def play(self, move: Move | str) -> Move:
        """Make a move, and return it as recorded. An `IllegalMove` changes nothing."""
        live = self._live
        rewards = np.zeros(live.rules.players, np.float32)
        with live.lock:
            return live.play(upright(Move.parse(move), live.match["table"]), rewards)

    def copy(self) -> Self:
        """An independent game in the same state, with the same deals to come."""
        return copy.copy(self)

    def _replay(self, number: int, deal: list[object], moves: object) -> None:
        """Play round `number` of a record, which must be the round just dealt."""
        with located(f"round {number}"):
            if len(self._live.rounds) < number:
                ended = "the match is over" if self.over else "the round before is unfinished"
                raise InvalidRecord(f"{ended}, so there can be no such round")
            if unpack_deal(self._live.rounds[-1][0]) != list(map(Tile.parse, deal)):
                raise InvalidRecord("the deal is void, because no hand holds a double")
            written = listed(moves, "moves", MAX_MOVES)
        for count, move in enumerate(written, 1):
            with located(f"round {number}, move {count}"):
                if len(self._live.results) == number:
                    raise InvalidRecord("the round is already over")
                move = Move.parse(move)
                if self.play(move).misplay and not move.misplay:
                    raise InvalidRecord(f"{move} is a misplay: write it as {move}!")

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), _live=copy.copy(self._live))
        return twin

    def __repr__(self) -> str:
        stage = "over" if self.over else f"seat {self.turn} to move"
        return f"<Game in round {len(self._live.rounds)}, scores {self.scores}, {stage}>"

    def _repr_svg_(self) -> str:
        from domino_env.render import to_svg

        return to_svg(self)


def live_match(game: Game) -> LiveMatch:
    """The match behind `game`, for the rest of the package."""
    return game._live


def game_of(live: LiveMatch) -> Game:
    """The public face of `live`."""
    game = Game.__new__(Game)
    game._live = live
    return game


def read_deals(deals: object, rules: Rules) -> list[Buffer]:
    """A user's deals, as the engine stores them."""
    packed = []
    with located("", InvalidRecord):
        for number, deal in enumerate(listed(deals, "deals", MAX_ROUNDS), 1):
            with located(f"the deal of round {number}"):
                tiles = read_tiles(listed(deal, "it", MAX_TILES), rules)
                if len(tiles) != rules.tile_count:
                    raise InvalidRecord(f"it has {len(tiles)} tiles, not all {rules.tile_count}")
                packed.append(pack_deal(tiles))
    return packed
