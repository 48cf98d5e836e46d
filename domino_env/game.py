"""`Game`: one match, played move by move, and its record."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._core.chance import streams
from domino_env._core.dealing import deal_round, due_to_lead, reset_match, start_round
from domino_env._core.hands import pack_deal, tiles_of, unpack_deal
from domino_env._core.play import REFUSED
from domino_env._core.single import judge_one, play_one
from domino_env._core.state import (
    MATCH,
    MAX_MOVES,
    MAX_TILES,
    MISPLAY,
    NOBODY,
    SEATS,
    Buffer,
    Hand,
    Match,
    new_matches,
)
from domino_env._positions import upright
from domino_env._refusals import explain
from domino_env._values import check_format, fields_of, listed, located, whole
from domino_env.errors import IllegalMove, InvalidRecord
from domino_env.rules import Rules, RulesLike, as_rules
from domino_env.tiles import Move, Tile, read_tiles
from domino_env.view import PlayerView, legal_moves, view_of

RECORD_FORMAT = 1
MAX_ROUNDS = 50_000

Ending = Literal["out", "blocked", "target"]
_ENDINGS: tuple[Ending, ...] = ("out", "blocked", "target")


@dataclass(frozen=True)
class RoundResult:
    """How a round ended. `winner` is a seat, and `hands` are what each seat was left holding."""

    ending: Ending
    winner: int | None
    award: int
    hands: tuple[tuple[Tile, ...], ...]


class Game:
    """A match. It uses any `deals` first, and then shuffles from `seed`."""

    def __init__(
        self,
        rules: RulesLike = "draw",
        seed: int | None = None,
        deals: Sequence[Sequence[object]] | None = None,
    ) -> None:
        self._rules = as_rules(rules)
        self._hold(new_matches(self._rules, 1))
        self._match["shuffler"] = streams(seed, 1)
        self._deals_to_come = _read_deals(deals or [], self._rules)[::-1]
        self._rounds: list[tuple[Buffer, list[Move]]] = []
        self._results: list[RoundResult] = []
        reset_match(self._match)
        self._deal()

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
            for deal, moves in self._rounds
        ]
        return {"format": RECORD_FORMAT, "rules": self._rules.to_dict(), "rounds": rounds}

    @property
    def rules(self) -> Rules:
        """The rules being played."""
        return self._rules

    @property
    def turn(self) -> int:
        """The seat to move."""
        return self._turn.item()

    @property
    def over(self) -> bool:
        """Whether the match has ended."""
        return self._over.item()

    @property
    def winner(self) -> int | None:
        """The side that won the match, if one has."""
        return _somebody(self._match["winner"])

    @property
    def scores(self) -> list[int]:
        """Points by side."""
        return list(self._match["table"]["scores"][: self._rules.sides].tolist())

    @property
    def results(self) -> list[RoundResult]:
        """One for each finished round."""
        return list(self._results)

    @property
    def hands(self) -> tuple[tuple[Tile, ...], ...]:
        """Every seat's tiles. Bots get a `view` instead."""
        return tuple(map(tiles_of, self._hands[: self._rules.players]))

    def view(self, seat: int) -> PlayerView:
        """What `seat` knows now."""
        seat = whole(seat, "seat", 0, self._rules.players - 1)
        return view_of(self._rules, self._match, seat, tuple(self._rounds[-1][1]))

    def legal_moves(self) -> list[Move]:
        """The legal moves of the seat to move."""
        if self.over:
            return []
        return legal_moves(self._rules, *self._known_to(self.turn))

    def play(self, move: Move | str) -> Move:
        """Make a move, and return it as recorded. An `IllegalMove` changes nothing."""
        return self._play(upright(Move.parse(move), self._match["table"]), np.zeros(SEATS, "f4"))

    def copy(self) -> Self:
        """An independent game in the same state, with the same deals to come."""
        return copy.copy(self)

    def _hold(self, matches: NDArray[np.void]) -> None:
        """Keep the core's record, and windows on the parts that every move reads."""
        self._matches, self._tables = matches, matches["table"]
        self._match: Match = matches[0]
        self._hands: Buffer = self._match["hands"]
        self._turn: NDArray[np.int64] = self._tables["turn"]
        self._over: NDArray[np.bool_] = matches["over"]

    def _known_to(self, seat: int) -> tuple[Buffer, Hand]:
        """The table and the hand of `seat`, as `_core.single` takes them."""
        return self._tables, self._hands[seat]

    def _play(self, move: Move, rewards: Buffer, for_points: bool = False) -> Move:
        """Make exactly `move`, and add what it pays each seat to `rewards`."""
        match = self._match
        action = judge_one(self._matches, move.to_action(self._rules))
        if action == REFUSED:
            raise IllegalMove(refusal(self._rules, match, move))
        if action >= MISPLAY:
            move = dataclasses.replace(move, misplay=True)
        elif move.misplay:
            raise IllegalMove(f"{move} is marked as a misplay, but is legal: drop the !")
        self._rounds[-1][1].append(move)
        if ending := play_one(self._matches, action, for_points, rewards):
            winner, award = _somebody(match["round_winner"]), int(match["award"])
            self._results.append(RoundResult(_ENDINGS[ending - 1], winner, award, self.hands))
            if not self.over:
                self._deal()
        return move

    def _deal(self) -> None:
        match, size = self._match, self._rules.tile_count
        due = due_to_lead(match)
        while self._deals_to_come:
            match["deal"][:size] = self._deals_to_come.pop()
            if start_round(match, due):
                break
        else:
            deal_round(match)
        self._rounds.append((match["deal"][:size].copy(), []))

    def _replay(self, number: int, deal: list[object], moves: object) -> None:
        """Play round `number` of a record, which must be the round just dealt."""
        with located(f"round {number}"):
            if len(self._rounds) < number:
                ended = "the match is over" if self.over else "the round before is unfinished"
                raise InvalidRecord(f"{ended}, so there can be no such round")
            if unpack_deal(self._rounds[-1][0]) != list(map(Tile.parse, deal)):
                raise InvalidRecord("the deal is void, because no hand holds a double")
            written = listed(moves, "moves", MAX_MOVES)
        for count, move in enumerate(written, 1):
            with located(f"round {number}, move {count}"):
                if len(self._results) == number:
                    raise InvalidRecord("the round is already over")
                move = Move.parse(move)
                if self.play(move).misplay and not move.misplay:
                    raise InvalidRecord(f"{move} is a misplay: write it as {move}!")

    def __getstate__(self) -> tuple[Any, ...]:
        rounds = [(deal, list(moves)) for deal, moves in self._rounds]
        return self._rules, self._matches.tobytes(), list(self._deals_to_come), rounds, self.results

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._rules, match, self._deals_to_come, self._rounds, self._results = state
        self._hold(np.frombuffer(bytearray(match), MATCH))

    def __repr__(self) -> str:
        stage = "over" if self.over else f"seat {self.turn} to move"
        return f"<Game in round {len(self._rounds)}, scores {self.scores}, {stage}>"

    def _repr_svg_(self) -> str:
        from domino_env.render import to_svg

        return to_svg(self)


def refusal(rules: Rules, match: Match, move: Move) -> str:
    """Why the core refused `move`."""
    if match["over"]:
        return "the game is over"
    table = match["table"]
    return f"{move} is illegal: {explain(rules, table, match['hands'][table['turn']], move)}"


def _somebody(seat: int) -> int | None:
    return None if seat == NOBODY else int(seat)


def _read_deals(deals: object, rules: Rules) -> list[Buffer]:
    packed = []
    with located("", InvalidRecord):
        for number, deal in enumerate(listed(deals, "deals", MAX_ROUNDS), 1):
            with located(f"the deal of round {number}"):
                tiles = read_tiles(listed(deal, "it", MAX_TILES), rules)
                if len(tiles) != rules.tile_count:
                    raise InvalidRecord(f"it has {len(tiles)} tiles, not all {rules.tile_count}")
                packed.append(pack_deal(tiles))
    return packed
