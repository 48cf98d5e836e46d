"""`LiveMatch`: the engine's record of one match, and the log of each round."""

import threading
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.hands import pack_deal, tiles_of
from domino_env._engine.moves import DRAW, ENTRY, MISPLAY, MOVE_BITS, decode, encode
from domino_env._engine.play import (
    REFUSED,
    deal_one,
    deal_snapshot_one,
    due_one,
    judge_one,
    mask_one,
    move_of_one,
    play_one,
    reset_one,
    start_one,
    step_one,
)
from domino_env._engine.refusals import NO_MISPLAY, NOTHING_TO_UNDO
from domino_env._engine.state import NOBODY, PLAYING, Buffer, Match, match_dtype, new_matches
from domino_env.errors import IllegalMove, InvalidRecord
from domino_env.features.history import NO_LOG
from domino_env.features.observers import Observer
from domino_env.game.positions import read_snapshot
from domino_env.game.refusals import illegal, refusal, upright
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


class Tale(NamedTuple):
    """The events of a round's first so many `moves`, and the engine's record after those."""

    events: list[dict[str, Any]]
    moves: int
    match: bytes


@dataclass(slots=True)
class Round:
    """A round's past. Its moves, events, layout and any undoing all follow from the deal and log.

    One that has ended is never played on, so copies of a match share it.
    """

    deal: Buffer
    log: "array[int]"
    laid: bytes = b""  # the log of the plays of a snapshot that it was taken up from
    final: bytes = b""  # the engine's record as it ended
    result: RoundResult | None = None
    # Worked out only when events are asked for, so that no move pays for them.
    tale: Tale | None = None
    first_event: int | None = None

    def cut(self, moves: int) -> "Round":
        """A copy with only the first so many moves."""
        return Round(self.deal, self.log[:moves], self.laid, first_event=self.first_event)


class LiveMatch:
    """What a `Game` is the public face of. The environments step it by action number.

    Seats and action numbers are trusted to be in range. `rounds` begin at `origin`, if the match
    was taken up part of the way through. `deals_to_come` are those that were given and are yet to
    be used, the next one last.
    """

    def __init__(self, rules: Rules, matches: NDArray[np.void], origin: Start | None) -> None:
        self.rules, self.origin = rules, origin
        self.rounds: list[Round] = []
        self.deals_to_come: list[Buffer] = []
        self._joined: tuple[bytes, bytes] | None = None  # the log and record, if those had a limit
        self._hold(matches)

    @classmethod
    def start(
        cls, rules: Rules, shuffler: Buffer, deals: list[Buffer], origin: Start | None = None
    ) -> Self:
        """A new match. It uses any `deals` first, and then shuffles on from `shuffler`."""
        live = cls(rules, new_matches(rules, 1), origin)
        live.match["shuffler"], live.deals_to_come = shuffler, deals[::-1]
        laid = _begin(rules, live.matches, live.deals_to_come, origin)
        live._add_round(b"", laid)
        return live

    @classmethod
    def join(cls, rules: Rules, match: Match, log: bytes, origin: Start | None) -> Self:
        """A copy of a match with this `log` of its round's moves, or of its snapshot's plays."""
        live = cls(rules, thawed(rules, match.tobytes()), origin)
        live._add_round(*((b"", log) if match["table"]["is_snapshot"] else (log, b"")))
        if match["table"]["is_limited"]:
            live._joined = live.rounds[0].log.tobytes(), match.tobytes()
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
        return observer.of_one(self.tables, self._hands[seat], seat, log, mask), mask

    def log(self) -> Buffer:
        """A copy of this round's log."""
        return np.frombuffer(self.rounds[-1].log[:], ENTRY)

    def mask(self, seat: int) -> NDArray[np.int8]:
        """1 at each legal action of `seat`, which is to move."""
        mask = np.empty(self._actions, np.int8)
        mask_one(self.tables, self._hands[seat], mask)
        return mask

    def opening(self, number: int) -> NDArray[np.void]:
        """A new record of the match as a round began."""
        deals = [self.rounds[number].deal]
        if number:
            deal_next(matches := self.match_after(number - 1), deals)
        else:
            _begin(self.rules, matches := new_matches(self.rules, 1), deals, self.origin)
        return matches

    def match_after(self, number: int) -> NDArray[np.void]:
        """The record as a round ended, or as it stands if that is in play."""
        final = self.rounds[number].final
        return thawed(self.rules, final) if final else self.matches

    def rewound(self) -> Self:
        """The match as it began, with the deals that it has had still to come."""
        with self.lock:
            deals = [each.deal for each in self.rounds] + self.deals_to_come[::-1]
            return self.start(self.rules, self.match["shuffler"], deals, self.origin)

    def step(self, action: int, rewards: Buffer, for_points: bool) -> bool:
        """Take an action, add what it pays each seat to `rewards`, and say if the match is over."""
        with self.lock:
            entry, ending = step_one(self.matches, action, for_points, rewards)
            if entry == REFUSED:
                raise self._refuse(move_of_one(self.tables, action))
            self._note(entry, ending)
            return ending != PLAYING and self.over

    def play(self, move: Move, rewards: Buffer, for_points: bool = False) -> Move:
        """Make `move`, and return it as recorded. An opening tile may be either way round."""
        with self.lock:
            move = upright(move, self.match["table"])
            code = encode(self.rules, move)
            if move.misplay and judge_one(self.matches, code) == code:
                raise illegal(NO_MISPLAY, self.rules, move)
            entry, ending = play_one(self.matches, code, for_points, rewards)
            if entry == REFUSED:
                raise self._refuse(code)
            self._note(entry, ending)
            return decode(self.rules.players, entry)

    def note_moves(self, entries: bytes, ending: int) -> None:
        """Write down the log of one or more moves that compiled code has made by itself."""
        log = self.rounds[-1].log
        log.frombytes(entries)
        if ending:
            self._note(log.pop(), ending)

    def undo(self) -> Move:
        """Take back the last move, by playing the rest of its round again."""
        with self.lock:
            if not self.rounds[-1].log:
                if len(self.rounds) == 1:
                    raise illegal(NOTHING_TO_UNDO, self.rules)
                self.deals_to_come.append(self.rounds.pop().deal)
            last = self.rounds[-1].log[-1]
            self.rounds[-1] = shorter = self.rounds[-1].cut(-1)
            if self._joined and len(self.rounds) == 1 and self._joined[0] == shorter.log.tobytes():
                matches = thawed(self.rules, self._joined[1])
            else:
                play_log(matches := self.opening(len(self.rounds) - 1), shorter.log)
            matches["shuffler"] = self.matches["shuffler"]
            self.matches.view(np.uint8)[:] = matches.view(np.uint8)  # quicker than by field
            return decode(self.rules.players, last)

    def restack(self, deal: list[Tile]) -> None:
        """Replace this round's deal with one that differs only in the order of the boneyard."""
        with self.lock:
            self.match["deal"][: len(deal)] = self.rounds[-1].deal = pack_deal(deal)
            self.rounds[-1].tale = None

    def _refuse(self, code: int) -> IllegalMove:
        return refusal(self.rules, self.match, decode(self.rules.players, code))

    def _note(self, entry: int, ending: int) -> None:
        """Write down a move that the engine has made, and deal on if it ended a round."""
        latest = self.rounds[-1]
        latest.log.append(entry)
        if ending:
            winner, award = somebody(self.match["round_winner"]), int(self.match["award"])
            latest.result = RoundResult(ENDINGS[ending - 1], winner, award, self.tiles())
            latest.final = self.matches.tobytes()
            if not self.over:
                deal_next(self.matches, self.deals_to_come)
                self._add_round(b"", b"")

    def _add_round(self, log: bytes, laid: bytes) -> None:
        deal = self.match["deal"][: self.rules.tile_count].copy()
        self.rounds.append(Round(deal, array("i", log), laid))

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
            *earlier, last = self.rounds
            rounds = [*earlier, last if last.result else last.cut(len(last.log))]
            lists = rounds, list(self.deals_to_come)
            return self.rules, self.origin, self._joined, *lists, self.matches.tobytes()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.rules, self.origin, self._joined, self.rounds, self.deals_to_come, match = state
        self._hold(thawed(self.rules, match))


def thawed(rules: Rules, match: bytes) -> NDArray[np.void]:
    """A new array of one match, from its bytes."""
    return np.frombuffer(bytearray(match), match_dtype(rules.players))


def play_log(matches: NDArray[np.void], log: Iterable[int]) -> None:
    """Make a log's moves again, in the one match."""
    rewards = np.zeros(matches["gains"].size, np.float32)
    for entry in log:
        play_one(matches, entry % MISPLAY, False, rewards)


def plays_in(log: bytes) -> list[int]:
    """The entries of a log that left a tile on the table."""
    return [entry for entry in array("i", log) if entry & MOVE_BITS < DRAW]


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
        deal = deals.pop()
        matches["deal"][0, : len(deal)] = deal
        if start_one(matches, due_one(matches)):
            return
    deal_one(matches)


def somebody(seat: int) -> int | None:
    """A seat or a side, as the engine gives one that may be missing."""
    return None if seat == NOBODY else int(seat)


def _begin(
    rules: Rules, matches: NDArray[np.void], deals: list[Buffer], origin: Start | None
) -> bytes:
    """Start a blank match's first round. Return the log of any plays that it starts with."""
    reset_one(matches)
    if origin is None:
        deal_next(matches, deals)
        return b""
    match, tables = matches[0], matches["table"]
    match["table"]["scores"][: rules.sides], match["rounds"] = origin.scores, origin.round
    match["deal"][: rules.tile_count] = deals.pop()
    if origin.snapshot:
        laid = read_snapshot(rules, tables, origin.round, origin.snapshot)
        if match["table"]["leader"] == NOBODY:
            tables["due"] = origin.due
        deal_snapshot_one(matches)
        return laid
    if not start_one(matches, NOBODY if origin.due is None else origin.due):
        raise InvalidRecord(VOID_DEAL)
    return b""
