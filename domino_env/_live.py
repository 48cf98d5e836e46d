"""`LiveMatch`: the engine's record of one match, and the history that the engine does not keep."""

import threading
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.causes import NO_MISPLAY
from domino_env._engine.dealing import due_to_lead, start_round
from domino_env._engine.hands import pack_deal, tiles_of
from domino_env._engine.moves import decode, encode
from domino_env._engine.packing import new_matches
from domino_env._engine.play import REFUSED
from domino_env._engine.single import (
    deal_one,
    judge_one,
    mask_one,
    move_of_one,
    play_one,
    reset_one,
    step_one,
)
from domino_env._engine.state import NOBODY, PLAYING, Buffer, Match, match_dtype
from domino_env._observations import Observer
from domino_env._refusals import refusal, worded
from domino_env.errors import IllegalMove
from domino_env.rules import Rules
from domino_env.tiles import Move, Tile

Ending = Literal["out", "blocked", "target"]
ENDINGS: tuple[Ending, ...] = ("out", "blocked", "target")


@dataclass(frozen=True)
class RoundResult:
    """How a round ended. `winner` is a seat, and `hands` are what each seat was left holding."""

    ending: Ending
    winner: int | None
    award: int
    hands: tuple[tuple[Tile, ...], ...]


class LiveMatch:
    """What a `Game` is the public face of. The environments step it by action number.

    Seats and action numbers are trusted to be in range. `rounds` has each round's deal and moves,
    and `deals_to_come` those that were given and are yet to be used, the next one last.
    `results` and `final_tables` have an entry for each round that has ended.
    """

    def __init__(self, rules: Rules, matches: NDArray[np.void], deals: list[Buffer]) -> None:
        self.rules = rules
        self.rounds: list[tuple[Buffer, list[Move]]] = []
        self.results: list[RoundResult] = []
        self.final_tables: list[bytes] = []
        self.deals_to_come = deals[::-1]
        self._hold(matches)

    @classmethod
    def start(cls, rules: Rules, shuffler: Buffer, deals: list[Buffer]) -> Self:
        """A new match. It uses any `deals` first, and then shuffles on from `shuffler`."""
        live = cls(rules, new_matches(rules, 1), deals)
        live.match["shuffler"] = shuffler
        reset_one(live._matches)
        live._deal()
        return live

    @classmethod
    def join(cls, rules: Rules, match: Match, moves: list[Move]) -> Self:
        """A copy of a match in which `moves` were made this round. It knows no earlier round."""
        live = cls(rules, np.frombuffer(bytearray(match.tobytes()), match.dtype), [])
        live.rounds.append((match["deal"][: rules.tile_count].copy(), moves))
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
        observation = np.empty(observer.size, np.float32)
        observer.observe_one(self.tables, self._hands[seat], seat, observation)
        return observation

    def observation_and_mask(self, seat: int, observer: Observer) -> tuple[Buffer, Buffer]:
        """Both for `seat`, which is to move. A call to the engine costs more than either's work."""
        observation, mask = np.empty(observer.size, np.float32), np.empty(self._actions, np.int8)
        observer.observe_mover(self.tables, self._hands[seat], seat, observation, mask)
        return observation, mask

    def hidden(self, seat: int, observer: Observer) -> NDArray[np.float32]:
        """What `seat` cannot see, for a critic."""
        hidden = np.empty(observer.hidden_size, np.float32)
        observer.reveal(self.match, seat, hidden)
        return hidden

    def mask(self, seat: int) -> NDArray[np.int8]:
        """1 at each legal action of `seat`, which is to move."""
        mask = np.empty(self._actions, np.int8)
        mask_one(self.tables, self._hands[seat], mask)
        return mask

    def step(self, action: int, rewards: Buffer, for_points: bool) -> bool:
        """Take an action, add what it pays each seat to `rewards`, and say if the match is over."""
        with self.lock:
            made, ending = step_one(self._matches, action, for_points, rewards)
            if made == REFUSED:
                raise self._refuse(move_of_one(self.tables, action))
            self._note(made, ending)
            return ending != PLAYING and self.over

    def play(self, move: Move, rewards: Buffer, for_points: bool = False) -> Move:
        """Make exactly `move`, and return it as recorded."""
        code = encode(self.rules, move)
        with self.lock:
            if move.misplay and judge_one(self._matches, code) == code:
                raise IllegalMove(worded(NO_MISPLAY, self.rules, move))
            made, ending = play_one(self._matches, code, for_points, rewards)
            if made == REFUSED:
                raise self._refuse(code)
            return self._note(made, ending)

    def restack(self, deal: list[Tile]) -> None:
        """Replace this round's deal with one that differs only in the order of the boneyard."""
        with self.lock:
            self.match["deal"][: len(deal)] = packed = pack_deal(deal)
            self.rounds[-1] = packed, self.rounds[-1][1]

    def _refuse(self, code: int) -> IllegalMove:
        return IllegalMove(refusal(self.rules, self.match, decode(self.rules.players, code)))

    def _note(self, made: int, ending: int) -> Move:
        """Write down a move that the engine has made, and deal on if it ended a round."""
        move = decode(self.rules.players, made)
        self.rounds[-1][1].append(move)
        if ending:
            winner, award = somebody(self.match["round_winner"]), int(self.match["award"])
            self.results.append(RoundResult(ENDINGS[ending - 1], winner, award, self.tiles()))
            self.final_tables.append(self.tables.tobytes())
            if not self.over:
                self._deal()
        return move

    def _hold(self, matches: NDArray[np.void]) -> None:
        """Keep the engine's record, and windows on the parts that every move reads."""
        self.lock = threading.RLock()  # the engine trusts that a move it has judged is still legal
        self._matches, self.tables = matches, matches["table"]
        self.match: Match = matches[0]
        self.hands: Buffer = self.match["hands"]
        self._hands = tuple(self.hands)
        self._turn: NDArray[np.int64] = self.tables["turn"]
        self._over: NDArray[np.bool_] = matches["over"]
        self._actions = self.rules.action_count

    def _deal(self) -> None:
        deal_next(self._matches, self.deals_to_come)
        self.rounds.append((self.match["deal"][: self.rules.tile_count].copy(), []))

    def __getstate__(self) -> tuple[Any, ...]:
        with self.lock:
            rounds = [(deal, list(moves)) for deal, moves in self.rounds]
            lists = list(self.deals_to_come), rounds, list(self.results), list(self.final_tables)
            return self.rules, self._matches.tobytes(), *lists

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.rules, match, self.deals_to_come, self.rounds, self.results, self.final_tables = state
        self._hold(np.frombuffer(bytearray(match), match_dtype(self.rules.players)))


def deal_next(matches: NDArray[np.void], deals: list[Buffer]) -> None:
    """Start a round of the one match, with the last of `deals` that is not void, or a shuffle."""
    while deals:
        match, deal = matches[0], deals.pop()
        match["deal"][: len(deal)] = deal
        if start_round(match, due_to_lead(match)):
            return
    deal_one(matches)


def somebody(seat: int) -> int | None:
    """A seat or a side, as the engine gives one that may be missing."""
    return None if seat == NOBODY else int(seat)
