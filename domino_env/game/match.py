"""`LiveMatch`: the engine's record of one match, and the history that the engine does not keep."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.dealing import due_to_lead, start_round
from domino_env._engine.hands import pack_deal, tiles_of
from domino_env._engine.moves import decode, encode
from domino_env._engine.play import (
    REFUSED,
    action_of_one,
    deal_one,
    deal_snapshot_one,
    judge_one,
    mask_one,
    move_of_one,
    play_one,
    reset_one,
    step_one,
)
from domino_env._engine.refusals import NO_MISPLAY, NOTHING_TO_UNDO
from domino_env._engine.retracing import history_of
from domino_env._engine.state import NOBODY, PLAYING, Buffer, Match, match_dtype, new_matches
from domino_env.errors import IllegalMove, InvalidRecord
from domino_env.features.history import NO_LOG, log_of
from domino_env.features.observers import Observer
from domino_env.game.positions import read_snapshot
from domino_env.game.refusals import illegal, refusal
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, Tile

Ending = Literal["out", "blocked", "target"]
ENDINGS: tuple[Ending, ...] = ("out", "blocked", "target")
VOID_DEAL = "the deal is void, because no hand holds a double"


@dataclass(frozen=True)
class RoundResult:
    """How a round ended. `winner` is a seat, and `hands` are what each seat was left holding."""

    ending: Ending
    winner: int | None
    award: int
    hands: tuple[tuple[Tile, ...], ...]


class Start(NamedTuple):
    """Where a match was taken up: the scores, the rounds finished, and the seat due to lead."""

    scores: tuple[int, ...]
    round: int
    due: int | None  # nobody is, if the highest tile decides
    snapshot: Mapping[str, Any] | None = None  # the table's fields, if the round was under way


class LiveMatch:
    """What a `Game` is the public face of. The environments step it by action number.

    Seats and action numbers are trusted to be in range. `rounds` has each round's deal and moves,
    and `deals_to_come` those that were given and are yet to be used, the next one last.
    `results` and `final_tables` have an entry for each round that has ended. All begin at
    `origin`, if the match was taken up part of the way through. `allowed` narrows the mask and
    the view of the seat to move, until it has moved.
    """

    def __init__(self, rules: Rules, matches: NDArray[np.void], deals: list[Buffer]) -> None:
        self.rules = rules
        self.origin: Start | None = None
        self.allowed: frozenset[Move] | None = None
        self.rounds: list[tuple[Buffer, list[Move]]] = []
        self.results: list[RoundResult] = []
        self.final_tables: list[bytes] = []
        self.deals_to_come = deals[::-1]
        self._hold(matches)

    @classmethod
    def start(
        cls, rules: Rules, shuffler: Buffer, deals: list[Buffer], origin: Start | None = None
    ) -> Self:
        """A new match. It uses any `deals` first, and then shuffles on from `shuffler`."""
        live = cls(rules, new_matches(rules, 1), deals)
        live.match["shuffler"], live.origin = shuffler, origin
        reset_one(live.matches)
        if origin:
            live.match["table"]["scores"][: rules.sides] = origin.scores
            live.match["rounds"] = origin.round
            live.match["deal"][: rules.tile_count] = deal = live.deals_to_come.pop()
            if origin.snapshot:
                read_snapshot(rules, live.tables, origin.round, origin.snapshot)
                if not live.match["table"]["bare"]:
                    live.tables["due"] = origin.due
                deal_snapshot_one(live.matches)
            elif not start_round(live.match, NOBODY if origin.due is None else origin.due):
                raise InvalidRecord(VOID_DEAL)
            live.rounds.append((deal, []))
        else:
            live.deal()
        return live

    @classmethod
    def join(cls, rules: Rules, match: Match, moves: list[Move], origin: Start | None) -> Self:
        """A copy of a match in which `moves` were made this round. It knows no earlier round."""
        live = cls(rules, np.frombuffer(bytearray(match.tobytes()), match.dtype), [])
        live.rounds.append((match["deal"][: rules.tile_count].copy(), moves))
        live.origin = origin
        return live

    @property
    def turn(self) -> int:
        return self._turn.item()

    @property
    def over(self) -> bool:
        return self._over.item()

    def tiles(self) -> tuple[tuple[Tile, ...], ...]:
        """Every seat's hand."""
        return tuple(map(tiles_of, self.hands[: self.rules.players]))

    def observation(self, seat: int, observer: Observer) -> NDArray[np.float32]:
        """What `seat` knows, in a new array."""
        log = self.log() if observer.axes.moves else NO_LOG
        return observer.of_one(self.tables, self._hands[seat], seat, log)

    def observation_and_mask(self, seat: int, observer: Observer) -> tuple[Buffer, Buffer]:
        """Both for `seat`, which is to move. A call to the engine costs more than either's work."""
        log, mask = self.log() if observer.axes.moves else NO_LOG, np.empty(self._actions, np.int8)
        observation = observer.of_one(self.tables, self._hands[seat], seat, log, mask)
        return observation, self._narrowed(mask) if self.allowed else mask

    def log(self) -> Buffer:
        """This round's moves, as an observer takes them. A snapshot's round shows none."""
        with self.lock:
            if self.match["table"]["is_snapshot"]:
                return NO_LOG
            return log_of(history_of(self.rules, self.tables, tuple(self.rounds[-1][1])))

    def mask(self, seat: int) -> NDArray[np.int8]:
        """1 at each legal action of `seat`, which is to move."""
        mask = np.empty(self._actions, np.int8)
        mask_one(self.tables, self._hands[seat], mask)
        return self._narrowed(mask) if self.allowed else mask

    def laid_before(self, number: int) -> tuple[Move, ...] | None:
        """The plays of the snapshot that a round was taken up from, if it was."""
        if number or not (self.origin and self.origin.snapshot):
            return None
        return tuple(map(Move.parse, self.origin.snapshot["table"]))

    def rewound(self) -> Self:
        """The match as it began, with the deals that it has had still to come."""
        with self.lock:
            deals = [deal for deal, _ in self.rounds] + self.deals_to_come[::-1]
            return self.start(self.rules, self.match["shuffler"], deals, self.origin)

    def step(self, action: int, rewards: Buffer, for_points: bool) -> bool:
        """Take an action, add what it pays each seat to `rewards`, and say if the match is over."""
        with self.lock:
            made, ending = step_one(self.matches, action, for_points, rewards)
            if made == REFUSED:
                raise self._refuse(move_of_one(self.tables, action))
            self._note(made, ending)
            return ending != PLAYING and self.over

    def play(self, move: Move, rewards: Buffer, for_points: bool = False) -> Move:
        """Make exactly `move`, and return it as recorded."""
        code = encode(self.rules, move)
        with self.lock:
            if move.misplay and judge_one(self.matches, code) == code:
                raise illegal(NO_MISPLAY, self.rules, move)
            made, ending = play_one(self.matches, code, for_points, rewards)
            if made == REFUSED:
                raise self._refuse(code)
            return self._note(made, ending)

    def undo(self) -> Move:
        """Take back the last move, by playing all the others again."""
        with self.lock:
            moves = [move for _, made in self.rounds for move in made]
            if not moves:
                raise illegal(NOTHING_TO_UNDO, self.rules)
            again, rewards = self.rewound(), np.zeros(self.rules.players, np.float32)
            for move in moves[:-1]:
                again.play(move, rewards)
            self.matches[:], self.deals_to_come = again.matches, again.deals_to_come
            self.rounds, self.results = again.rounds, again.results
            self.final_tables = again.final_tables
            return moves[-1]

    def deal(self) -> None:
        """Start the next round."""
        deal_next(self.matches, self.deals_to_come)
        self.rounds.append((self.match["deal"][: self.rules.tile_count].copy(), []))

    def restack(self, deal: list[Tile]) -> None:
        """Replace this round's deal with one that differs only in the order of the boneyard."""
        with self.lock:
            self.match["deal"][: len(deal)] = packed = pack_deal(deal)
            self.rounds[-1] = packed, self.rounds[-1][1]

    def _refuse(self, code: int) -> IllegalMove:
        return refusal(self.rules, self.match, decode(self.rules.players, code))

    def _narrowed(self, mask: NDArray[np.int8]) -> NDArray[np.int8]:
        """`mask`, with only the actions that are `allowed`."""
        mask[:] = 0
        for move in self.allowed or ():
            mask[action_of_one(self.tables, encode(self.rules, move))] = 1
        return mask

    def _note(self, made: int, ending: int) -> Move:
        """Write down a move that the engine has made, and deal on if it ended a round."""
        move, self.allowed = decode(self.rules.players, made), None
        self.rounds[-1][1].append(move)
        if ending:
            winner, award = somebody(self.match["round_winner"]), int(self.match["award"])
            self.results.append(RoundResult(ENDINGS[ending - 1], winner, award, self.tiles()))
            self.final_tables.append(self.tables.tobytes())
            if not self.over:
                self.deal()
        return move

    def _hold(self, matches: NDArray[np.void]) -> None:
        """Keep the engine's record, and windows on the parts that every move reads."""
        self.lock = threading.RLock()  # the engine trusts that a move it has judged is still legal
        self.matches, self.tables = matches, matches["table"]
        self.match: Match = matches[0]
        self.hands: Buffer = self.match["hands"]
        self._hands = tuple(self.hands)
        self._turn: NDArray[np.int64] = self.tables["turn"]
        self._over: NDArray[np.bool_] = matches["over"]
        self._actions = self.rules.action_count

    def __getstate__(self) -> tuple[Any, ...]:
        with self.lock:
            rounds = [(deal, list(moves)) for deal, moves in self.rounds]
            lists = list(self.deals_to_come), rounds, list(self.results), list(self.final_tables)
            return self.rules, self.origin, self.allowed, self.matches.tobytes(), *lists

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.rules, self.origin, self.allowed, match, *lists = state
        self.deals_to_come, self.rounds, self.results, self.final_tables = lists
        self._hold(np.frombuffer(bytearray(match), match_dtype(self.rules.players)))


def shuffler_after(rules: Rules, shuffler: Buffer, rounds: int) -> Buffer:
    """What `shuffler` comes to, once it has dealt so many rounds."""
    matches = new_matches(rules, 1)
    matches["shuffler"] = shuffler
    for _ in range(rounds):
        deal_one(matches)
    return matches["shuffler"][0]


def deal_next(matches: NDArray[np.void], deals: list[Buffer]) -> None:
    """Start a round of the one match, with the last of `deals` that is not void, or a shuffle."""
    while deals:
        match, deal = matches[0], deals.pop()
        match["deal"][: len(deal)] = deal
        if start_round(match, due_to_lead(match)):
            return
    deal_one(matches)


def plays_among(moves: Iterable[Move]) -> tuple[Move, ...]:
    """The moves that left a tile on the table."""
    return tuple(move for move in moves if move.kind == "play" and not move.misplay)


def somebody(seat: int) -> int | None:
    """A seat or a side, as the engine gives one that may be missing."""
    return None if seat == NOBODY else int(seat)
