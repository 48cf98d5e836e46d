"""`PlayerView`: all that one seat knows, and nothing else."""

import dataclasses
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.hands import tiles_of
from domino_env._engine.moves import decode, encode
from domino_env._engine.play import action_of_one, list_one, mask_one, move_of_one
from domino_env._engine.retracing import History, history_of
from domino_env._engine.state import MAX_ACTIONS, Buffer, Hand, Match, Table, match_dtype
from domino_env._engine.turns import engine_number
from domino_env.errors import IllegalMove, InvalidPosition
from domino_env.features.history import NO_LOG, log_of
from domino_env.features.observers import Features, observer_for
from domino_env.game.match import LiveMatch, plays_among, somebody
from domino_env.game.positions import FORMAT, read_position, write_snapshot
from domino_env.rules.rules import Rules, counts_rounds
from domino_env.rules.tiles import Move, Tile, action_number, all_moves


@dataclass(frozen=True, repr=False, eq=False)
class PlayerView:
    """What `seat` knows. Get one from `Game.view`, or from a position with `from_dict`."""

    rules: Rules
    seat: int
    moves: tuple[Move, ...]
    """This round's moves, from the leader on. A snapshot has none."""
    over: bool
    """Whether the match has ended."""
    # Copies of the core's records, as bytes so that nothing can change them.
    _table_bytes: bytes
    _hand_bytes: bytes
    _copied_for: tuple[object, ...] = ()
    _laid: tuple[Move, ...] = ()  # the plays of a snapshot
    _allowed: frozenset[Move] | None = None

    def __post_init__(self) -> None:
        # Compiled code trusts that these agree with the records, which `dataclasses.replace` keeps.
        if self._copied_for != (self.rules, self.seat, self.moves):
            raise InvalidPosition(
                "a view's rules, seat and moves cannot be replaced: change view.to_dict(), "
                "and read that with PlayerView.from_dict"
            )

    @classmethod
    def from_dict(cls, position: Mapping[str, Any]) -> "PlayerView":
        """The view of a position. One that no game could reach raises `InvalidPosition`."""
        rules, seat, moves, over, table, hand, laid, allowed = read_position(position)
        records = table.tobytes(), hand.tobytes()
        return cls(rules, seat, moves, over, *records, (rules, seat, moves), laid, allowed)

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
        return {
            "format": FORMAT,
            "rules": self.rules.to_dict(),
            "seat": self.seat,
            "scores": list(self.scores),
            **({"round": self.round} if counts_rounds(self.rules) else {}),
            "hand": [str(tile) for tile in self.hand],
            **table,
            **({"allowed": list(map(str, self.legal_moves()))} if self._allowed else {}),
            **({"over": True} if self.over else {}),
        }

    @cached_property
    def hand(self) -> tuple[Tile, ...]:
        """The seat's tiles, highest first."""
        return tiles_of(self._hand)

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
        """The seat that opens this round. A snapshot does not tell who that was."""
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
        return tuple(self._history.movers.tolist())

    def legal_moves(self) -> list[Move]:
        """The seat's legal moves, less any that its position bars. There are none off turn."""
        moves = legal_moves(self.rules, self._tables, self._hand) if self.on_turn else []
        return [move for move in moves if move in self._allowed] if self._allowed else moves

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
        log = log_of(self._history) if observer.moves else NO_LOG
        return observer.of_one(self._tables, self._hand, self.seat, log)

    def action_mask(self) -> NDArray[np.int8]:
        """1 at each legal action. All zeros off turn."""
        mask = np.zeros(self.rules.action_count, np.int8)
        if self._allowed:
            mask[list(map(self.action, self._allowed))] = 1
        elif self.on_turn:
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

    @cached_property
    def _history(self) -> History:
        return history_of(self.rules, self._tables, self.moves)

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
        own = self.seat, self._hand_bytes, self._allowed
        return self.rules, own, self.scores, lead, self.moves, self.over

    def __reduce__(self) -> tuple[Any, ...]:
        # A position outlives any change to the core's records.
        return PlayerView.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        name, listed = (
            ("table", self._laid) if self._table["is_snapshot"] else ("moves", self.moves)
        )
        hand, moves = (" ".join(map(str, items)) for items in (self.hand, listed))
        return f"<PlayerView of seat {self.seat}, hand [{hand}], {name} [{moves}]>"


def view_of(live: LiveMatch, seat: int) -> PlayerView:
    """What `seat` knows of a live match."""
    with live.lock:
        moves, allowed = tuple(live.rounds[-1][1]), live.allowed
        laid = live.laid_before(len(live.rounds) - 1)
        if laid is None and not allowed:
            return copy_view(live.rules, live.match, seat, moves)
        view = copy_view(live.rules, live.match, seat, moves if laid is None else ())
        return dataclasses.replace(
            view,
            _laid=() if laid is None else laid + plays_among(moves),
            _allowed=allowed if view.on_turn else None,
        )


def laid_in(view: PlayerView) -> tuple[Move, ...]:
    """The plays whose tiles are on the table. An engine is not one."""
    return view._laid or plays_among(view.moves)


def allowed_in(view: PlayerView) -> frozenset[Move] | None:
    """The moves that the view's position allows, if it limits them."""
    return view._allowed


def known_in(view: PlayerView) -> tuple[Buffer, Hand]:
    """The table, in an array of one, and the hand of `view`, as compiled code takes them."""
    return view._tables, view._hand


def history_in(view: PlayerView) -> History:
    """The moves of `view` as compiled code takes them, and what each showed."""
    return view._history


def options_in(view: PlayerView) -> NDArray[np.int64]:
    """The legal moves of `view` as compiled code takes them, in the order of their actions."""
    actions = np.flatnonzero(view.action_mask()).tolist()
    return np.array([move_of_one(view._tables, action) for action in actions], np.int64)


def copy_view(rules: Rules, match: Match, seat: int, moves: tuple[Move, ...]) -> PlayerView:
    """Copy out what `seat` knows of the engine's record."""
    table, hand = match["table"].tobytes(), match["hands"][seat].tobytes()
    return PlayerView(rules, seat, moves, bool(match["over"]), table, hand, (rules, seat, moves))


def legal_moves(rules: Rules, tables: Buffer, hand: Hand) -> list[Move]:
    """The legal moves of the seat to move, which holds `hand`."""
    moves = np.empty(MAX_ACTIONS, np.int16)
    return [decode(rules.players, move) for move in moves[: list_one(tables, hand, moves)].tolist()]
