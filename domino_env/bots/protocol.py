"""`Player`: the one protocol through which the package asks any bot about any position.

`load_bot` makes a player of every kind of bot, and nothing else tells the kinds apart.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.state import MAX_MOVES, Buffer, Match
from domino_env.errors import DominoError, IllegalMove, InvalidBot
from domino_env.game.view import PlayerView, copy_view, known_in, log_in
from domino_env.networks.network import Known
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]
Actions = NDArray[np.int64]
Rows = NDArray[np.int64]
Chances = NDArray[np.float64]

# What a user's code may raise and be blamed for. It may not end the program, but Ctrl-C may.
FAULTS = Exception, SystemExit
NO_ACTION = -1
MANY = 256  # positions at once: so many repay the cost of a call
_PROBES, _TRIES = 32, 256


@runtime_checkable
class Bot(Protocol):
    """A player. Your own bot needs only this method, or `choose_batch`, or `start`."""

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        ...


@dataclass(slots=True)
class Turns:
    """Positions under the same `rules`, each as its seat to move knows it."""

    rules: Rules
    known: Known
    view: Callable[[int], PlayerView]
    """The view of one of them. It is slow."""
    luck: Buffer = None
    """A generator for each, which the player moves on. Without them it uses its own."""
    memories: Buffer = None
    """What the player remembers at each, which it brings up to date."""
    forgiving: bool = False
    """Whether an illegal answer is given as `NO_ACTION`, and not raised."""

    def __len__(self) -> int:
        return len(self.known.masks)

    def take(self, places: Rows) -> Self:
        """Copies of some of them."""
        max_pip, *columns = self.known
        known = Known(max_pip, *(_taken(column, places) for column in columns))
        return dataclasses.replace(
            self,
            known=known,
            view=lambda place: self.view(int(places[place])),
            luck=_taken(self.luck, places),
            memories=_taken(self.memories, places),
        )


class Answers(NamedTuple):
    """An action for each turn and, if they were asked for, the probabilities by turn and action."""

    actions: Actions
    probabilities: Buffer = None


class Player:
    """Any bot. A kind of bot gives `answer`, and changes the defaults that are untrue of it."""

    name: str
    strategy: int | None = None
    """The number by which the engine plays it without Python, if it can."""
    at_once = 1
    """How many positions it would gain by being asked about together."""
    is_stateless = False
    """Whether its moves depend on the games and their luck alone. Threads can share such a bot."""
    is_ours = True
    """Whether none of a user's code is inside it. Such a bot survives a fork."""
    blank_memory: Buffer = None
    """What it remembers as an episode starts, if it has a memory."""

    @property
    def own_rules(self) -> Rules | None:
        """The game that it was trained for, or the first of several."""
        return None

    def check_fit(self, rules: Rules) -> None:
        """Raise `InvalidBot` if it cannot play `rules`."""

    def moves_read(self, rules: Rules) -> int:
        """How many of a round's latest moves it needs in `Known.logs`."""
        return 0

    def moves_kept(self, rules: Rules) -> int:
        """How many its caller must keep. A view has all, if only to show where the bot failed."""
        return self.moves_read(rules) if self.is_stateless else MAX_MOVES

    def answer(self, turns: Turns, weighed: bool = False) -> Answers:
        """Its moves. If it has no `probabilities`, those `weighed` are how often it makes each."""
        raise NotImplementedError

    def policy(self, turns: Turns, tries: int | None = None) -> Chances:
        """The chance that it makes each move, by turn and action.

        Where that is not known it is asked so many `tries`: by default 32, and 256 if they differ.
        """
        counts = np.zeros(turns.known.masks.shape)
        for _ in range(tries or _PROBES):
            counts[np.arange(len(turns)), self.answer(turns).actions] += 1
        if not tries and len(varied := np.flatnonzero(counts.max(1) < _PROBES)):
            more = _TRIES - _PROBES
            counts[varied] += more * self.policy(turns.take(varied), more)
        return np.asarray(counts / counts.sum(1, keepdims=True))

    def stated_policy(self, turns: Turns) -> Chances:
        """Its probabilities, made to add up to 1."""
        odds = self.answer(turns, weighed=True).probabilities
        return np.asarray(odds / odds.sum(1, keepdims=True))

    def values(self, turns: Turns) -> NDArray[np.float64]:
        """What each seat expects: the net points to come in a round, or a match's win reward."""
        raise InvalidBot(f"{self.name} has no value: use a trained bot, or one with value(view)")

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        return view.move(self.answer(self.turn_of(view)).actions.item())

    def opinion(self, view: PlayerView) -> tuple[Move, dict[Move, float]]:
        """Its move, and its probability for each legal move. Without any, its move gets 1."""
        if not hasattr(self, "probabilities"):
            move = self.choose(view)
            return move, dict.fromkeys(view.legal_moves(), 0.0) | {move: 1.0}
        turn = self.turn_of(view)
        actions, chances = self.answer(turn, weighed=True)
        return view.move(actions.item()), by_move(turn, chances)

    def start(self, rules: Rules, seat: int) -> Bot:
        """A player for that seat and one episode. It is to be asked on every turn of the seat."""
        self.check_fit(rules)
        return self if self.blank_memory is None else _Episode(self)

    def turn_of(self, view: PlayerView) -> Turns:
        """The one position of `view`."""
        check_on_turn(view)
        self.check_fit(view.rules)
        tables, hand = known_in(view)
        logs = log_in(view)[None] if self.moves_read(view.rules) else None
        known = Known(view.rules.max_pip, tables, hand[None], view.action_mask()[None], logs)
        return Turns(view.rules, known, lambda _: view)

    def check_lone(self) -> None:
        """Raise `InvalidBot` if it cannot answer positions that come one by one, from any game."""
        if self.blank_memory is not None:
            raise InvalidBot(
                f"{self.name} has a memory, and a position alone does not say what it has seen: "
                "seat it where whole games are kept, as in compare, play or an environment, "
                "or give each seat its own bot.start(rules, seat)"
            )

    def memories_in(self, turns: Turns) -> Buffer:
        """Those of `turns`, for a player that cannot answer without them."""
        if turns.memories is None:
            self.check_lone()
        return turns.memories

    def __repr__(self) -> str:
        return f"<bot {self.name}>"


class _Episode:
    """A player with its memory of one seat."""

    def __init__(self, player: Player) -> None:
        self.name, self._player = player.name, player
        self._memories = player.blank_memory[None].copy()

    def choose(self, view: PlayerView) -> Move:
        turn = self._player.turn_of(view)
        turn.memories = self._memories
        return view.move(self._player.answer(turn).actions.item())


class BotFailure(DominoError):
    """A bot raised, or chose an illegal move. `view` reproduces it.

    The message is the bot's name and then `problem`. A pickled copy has no `bot`, which may not
    pickle.
    """

    code = "bot_failed"

    def __init__(self, bot: object, view: PlayerView, problem: str) -> None:
        super().__init__(problem)
        self.bot, self.name, self.view, self.problem = bot, name_of(bot), view, problem

    def __str__(self) -> str:
        return f"{self.name} {self.problem}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, self.view, self.problem), vars(self) | {"bot": None}


def turns_at(
    rules: Rules, matches: Buffer, rows: Rows, logs: Buffer, moves: int, laid: bytes = b""
) -> Turns:
    """Those in some `rows` of `matches`, with so many `moves` of their `logs`.

    `laid` is the log of the plays of any snapshot that they all began from.
    """

    def view(place: int) -> PlayerView:
        row = rows[place]
        return view_at(rules, matches[row], logs[row], int(matches[row]["table"]["turn"]), laid)

    known = Known.in_rows(matches, rows, rules.max_pip, rules.action_count, logs, moves)
    return Turns(rules, known, view)


def view_at(rules: Rules, match: Match, log: Buffer, seat: int, laid: bytes = b"") -> PlayerView:
    """What `seat` knows of a match whose `log` has all the moves of its round."""
    return copy_view(rules, match, seat, laid + log[: match["table"]["moves"]].tobytes())


def name_of(bot: object) -> str:
    """What messages and results call the bot."""
    return str(getattr(bot, "name", type(bot).__name__))


def described(error: BaseException) -> str:
    """One of `FAULTS`, as a message gives it."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def check_on_turn(view: PlayerView) -> None:
    """Refuse a view whose seat has no move to make."""
    if view.over:
        raise IllegalMove("there is no move to make: the game is over", code="game_over")
    if not view.on_turn:
        message = f"seat {view.seat} has no move to make: it is seat {view.turn}'s turn"
        raise IllegalMove(message, code="not_on_turn")


def by_move(turn: Turns, chances: Chances) -> dict[Move, float]:
    """The probability of each legal move of a lone turn."""
    view, legal = turn.view(0), turn.known.masks[0].nonzero()[0].tolist()
    return {view.move(action): chances.item(action) for action in legal}


def certainties(actions: Actions, count: int) -> Chances:
    """The probabilities of a bot that is sure of its `actions`, each one of `count`."""
    chances = np.zeros((len(actions), count))
    chances[np.arange(len(actions)), actions] = 1
    return chances


def draw_actions(odds: Buffer, uniforms: NDArray[np.float64]) -> Actions:
    """An action for each row, in proportion to its `odds`. `uniforms` run from 0 up to 1."""
    totals = odds.cumsum(1)
    return np.asarray((totals > uniforms[:, None] * totals[:, -1:]).argmax(1))


def _taken(column: Buffer, places: Rows) -> Buffer:
    return None if column is None else column.take(places, 0)
