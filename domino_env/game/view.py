"""`PlayerView`: all that one seat knows, and nothing else."""

import functools
import operator
import sys
from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.hands import tiles_of
from domino_env._engine.moves import ENTRY, MOVE_BITS, decode, encode, mover_of
from domino_env._engine.play import action_of_one, list_one, mask_one, move_of_one
from domino_env._engine.state import (
    LARGE_MATCH,
    MAX_ACTIONS,
    SMALL_MATCH,
    Buffer,
    Hand,
    Match,
    Table,
    match_dtype,
)
from domino_env._engine.turns import engine_number
from domino_env._util.validation import short_repr
from domino_env.errors import IllegalMove, InvalidPosition
from domino_env.features.history import NO_LOG
from domino_env.features.observers import Features, observer_for
from domino_env.game.match import LiveMatch, plays_in, somebody
from domino_env.game.positions import FORMAT, read_position, write_snapshot
from domino_env.game.replies import find_move
from domino_env.rules.rules import Rules, counts_rounds
from domino_env.rules.tiles import Move, Tile, action_number, all_moves

# By a table's size, what reads two flags from its bytes. NumPy would take four times as long.
_FLAGS = {
    table.itemsize: operator.itemgetter(
        table.fields["is_limited"][1], table.fields["is_snapshot"][1]
    )
    for table in (SMALL_MATCH["table"], LARGE_MATCH["table"])
    if table.fields
}


@dataclass(frozen=True, repr=False, eq=False)
class PlayerView:
    """What `seat` knows. Get one from `Game.view`, or from a position with `from_dict`."""

    rules: Rules
    seat: int
    over: bool
    """Whether the match has ended."""
    # Copies of the engine's records, as bytes so that nothing can change them.
    _table_bytes: bytes
    _hand_bytes: bytes
    _log_bytes: bytes
    _laid_bytes: bytes  # a snapshot has this in its place: the log of the plays on its table
    _copied_for: tuple[object, ...] = ()

    def __post_init__(self) -> None:
        # Compiled code trusts that these agree with the records, which `dataclasses.replace` keeps.
        if self._copied_for != (self.rules, self.seat):
            raise InvalidPosition(
                "a view's rules and seat cannot be replaced: change view.to_dict(), "
                "and read that with PlayerView.from_dict"
            )

    @classmethod
    def from_dict(cls, position: Mapping[str, Any]) -> "PlayerView":
        """The view of a position. One that no game could reach raises `InvalidPosition`."""
        read = read_position(position)
        return cls(*read, read[:2])

    def to_dict(self) -> dict[str, Any]:
        """The view as a position, ready for JSON."""
        if self._table["is_snapshot"]:
            return self.snapshot()
        searched = int(self._table["searched"])
        return self._position(
            leader=self.leader,
            lead=self.lead,
            **({"due": self.due} if self.due != self.leader else {}),
            **({"searched": searched} if searched else {}),
            moves=[str(move) for move in self.moves],
        )

    def snapshot(self) -> dict[str, Any]:
        """The view as a position that lists the tiles on the table, in place of the moves."""
        fields = write_snapshot(self.rules, self._table, laid_in(self))
        if self.turn == self.seat:
            del fields["turn"]
        return self._position(**fields)

    def _position(self, **table: object) -> dict[str, Any]:
        is_limited = self._table["is_limited"]
        return {
            "format": FORMAT,
            "rules": self.rules.to_dict(),
            "seat": self.seat,
            "scores": list(self.scores),
            **({"round": self.round} if counts_rounds(self.rules) else {}),
            "hand": [str(tile) for tile in self.hand],
            **table,
            **({"allowed": list(map(str, self.legal_moves()))} if is_limited else {}),
            **({"over": True} if self.over else {}),
        }

    @cached_property
    def hand(self) -> tuple[Tile, ...]:
        """The seat's tiles, highest first."""
        return tiles_of(self._hand)

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        """This round's moves, from the leader on. A snapshot has none."""
        return tuple(map(decoder(self.rules.players), array("i", self._log_bytes)))

    @property
    def turn(self) -> int:
        """The seat to move."""
        # It is the record's first field, and NumPy would take three times as long to read it.
        return int.from_bytes(self._table_bytes[:8], sys.byteorder)

    @property
    def on_turn(self) -> bool:
        """Whether this seat has a move to make."""
        return not self.over and self.turn == self.seat

    @property
    def scores(self) -> tuple[int, ...]:
        """Points by side."""
        return tuple(self._table["scores"][: self.rules.sides].tolist())

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """How many tiles each seat holds."""
        return tuple(self._table["hand_sizes"][: self.rules.players].tolist())

    @property
    def boneyard(self) -> int:
        """How many tiles are left face down."""
        return int(self._table["boneyard"])

    @property
    def ends(self) -> tuple[int, ...]:
        """The number on each open end, free sides and tips of doubles included."""
        counts = (self._table["ends"] + self._table["double_ends"]).tolist()
        return tuple(number for number, count in enumerate(counts) for _ in range(count))

    @property
    def trains(self) -> tuple[int, ...]:
        """The number on the end of each seat's train, then the public one's. Else it is empty."""
        count = (self.rules.players + 1) * (self.rules.layout == "trains")
        return tuple(self._table["trains"][:count].tolist())

    @property
    def marked(self) -> tuple[int, ...]:
        """The seats whose trains are marked, so that anyone may play on them."""
        marked = int(self._table["marked"])
        return tuple(seat for seat in range(self.rules.players) if marked >> seat & 1)

    @property
    def round(self) -> int:
        """How many rounds came before this one. It is 0 unless the rules make that matter."""
        return int(self._table["round"])

    @property
    def engine(self) -> Tile | None:
        """The double that started this round, if the rules have one."""
        return Tile(*[engine_number(self._table)] * 2) if self.rules.engine else None

    @property
    def leader(self) -> int | None:
        """The seat that opens this round. A snapshot tells it only by `laid_by`."""
        return somebody(self._table["leader"])

    @property
    def lead(self) -> Literal["highest", "free"]:
        """`highest` if that rule chose the leader."""
        return "highest" if self._table["led_by_highest"] else "free"

    @property
    def due(self) -> int | None:
        """The seat first due to lead. In a cross game, seats skipped from there held no double."""
        return self.leader if self._table["is_snapshot"] else int(self._table["due"])

    @property
    def movers(self) -> tuple[int, ...]:
        """The seat that made each of `moves`."""
        return tuple(map(mover_of, array("i", self._log_bytes)))

    def legal_moves(self) -> list[Move]:
        """The seat's legal moves, less any that its position bars. There are none off turn."""
        return legal_moves(self.rules, self._tables, self._hand) if self.on_turn else []

    def read_move(self, text: str) -> Move:
        """The last legal move that a free-form reply names. If it names none, `IllegalMove`."""
        return find_move(text, self.legal_moves(), self.seat)

    def action(self, move: Move | str) -> int:
        """The number of `move` in the action space, as the seat to move would give it."""
        move = Move.parse(move)
        if move.train is None:
            return move.to_action(self.rules)
        action = action_of_one(self._tables, encode(self.rules, move))
        if (there := self.move(action)).matched != move.matched:
            raise IllegalMove(f"{move} has no action now: that train ends in {there.matched}")
        return action

    def move(self, action: int) -> Move:
        """The move that `action` stands for, for the seat to move."""
        rules, action = self.rules, action_number(action, self.rules)
        if rules.layout != "trains":
            return all_moves(rules.max_pip)[action]
        return decode(rules.players, move_of_one(self._tables, action))

    def observation(
        self, version: int | None = None, *, features: Features | None = None
    ) -> NDArray[np.float32]:
        """The flat observation that the environments give this seat."""
        observer = observer_for(self.rules, version, features)
        log = log_in(self) if observer.moves else NO_LOG
        return observer.of_one(self._tables, self._hand, self.seat, log)

    def action_mask(self) -> NDArray[np.int8]:
        """1 at each legal action. All zeros off turn."""
        mask = np.zeros(self.rules.action_count, np.int8)
        if self.on_turn:
            mask_one(self._tables, self._hand, mask)
        return mask

    @cached_property
    def _tables(self) -> Buffer:
        return np.frombuffer(bytearray(self._table_bytes), match_dtype(self.rules.players)["table"])

    @cached_property
    def _table(self) -> Table:
        return self._tables[0]

    @cached_property
    def _hand(self) -> Hand:
        return np.frombuffer(bytearray(self._hand_bytes), np.int16)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlayerView) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        """All that a position says. The table follows from it, but for its padding bytes."""
        if self._table["is_snapshot"]:
            return (repr(self.snapshot()),)
        lead = self.round, self.leader, self.lead, self.due, int(self._table["searched"])
        allowed = tuple(self.legal_moves()) if self._table["is_limited"] else None
        own = self.seat, self._hand_bytes, allowed
        return self.rules, own, self.scores, lead, self._log_bytes, self.over

    def __reduce__(self) -> tuple[Any, ...]:
        # A position outlives any change to the engine's records.
        return PlayerView.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        position = self.to_dict()
        name = "table" if "table" in position else "moves"
        hand, moves = " ".join(position["hand"]), " ".join(position[name])
        return f"<PlayerView of seat {self.seat}, hand [{hand}], {name} [{moves}]>"


def view_of(live: LiveMatch, seat: int) -> PlayerView:
    """What `seat` knows of a live match."""
    with live.lock:
        latest = live.rounds[-1]
        return copy_view(live.rules, live.match, seat, latest.laid + latest.log.tobytes())


def copy_view(rules: Rules, match: Match, seat: int, log: bytes) -> PlayerView:
    """Copy out what `seat` knows of the engine's record, and of its round's log."""
    table, hand = match["table"].tobytes(), match["hands"][seat].tobytes()
    is_limited, is_snapshot = _FLAGS[len(table)](table)
    if is_limited and match["table"]["turn"] != seat:  # the limit would show the mover's tiles
        public = match["table"].copy()
        public["is_limited"], public["allowed"] = False, 0
        table = public.tobytes()
    log, laid = (b"", log) if is_snapshot else (log, b"")
    return PlayerView(rules, seat, bool(match["over"]), table, hand, log, laid, (rules, seat))


def as_view(view: object) -> PlayerView:
    """`view`, which must be one."""
    if not isinstance(view, PlayerView):
        raise InvalidPosition(
            f"expected a PlayerView, such as game.view(0), not {short_repr(view)}"
        )
    return view


def laid_in(view: PlayerView) -> list[int]:
    """The log's entries for the plays whose tiles are on the table. An engine is not one."""
    return plays_in(view._laid_bytes or view._log_bytes)


def known_in(view: PlayerView) -> tuple[Buffer, Hand]:
    """The table, in an array of one, and the hand of `view`, as compiled code takes them."""
    return view._tables, view._hand


def log_in(view: PlayerView) -> Buffer:
    """The log of the moves of `view`, as observers take it."""
    return np.frombuffer(bytearray(view._log_bytes), ENTRY)


def past_in(view: PlayerView) -> Buffer:
    """The moves of `view`, as search takes them."""
    return log_in(view).astype(np.int64) & MOVE_BITS


def options_in(view: PlayerView) -> NDArray[np.int64]:
    """The legal moves of `view` as compiled code takes them, in the order of their actions."""
    actions = np.flatnonzero(view.action_mask()).tolist()
    return np.array([move_of_one(view._tables, action) for action in actions], np.int64)


@functools.cache
def decoder(players: int) -> Callable[[int], Move]:
    """`decode` for one size of table. A cache of one number takes half the time."""
    return functools.cache(functools.partial(decode, players))


def legal_moves(rules: Rules, tables: Buffer, hand: Hand) -> list[Move]:
    """The legal moves of the seat to move, which holds `hand`."""
    moves = np.empty(MAX_ACTIONS, np.int16)
    return list(map(decoder(rules.players), moves[: list_one(tables, hand, moves)].tolist()))
