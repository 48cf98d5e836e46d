"""What a bot is, and how to ask one that we do not trust to be right.

Everything that seats bots knows them by these protocols, and never by class.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._util.validation import located, short_repr
from domino_env.errors import DominoError, IllegalMove, InvalidBot
from domino_env.features.observers import Observer, observer_for
from domino_env.game.refusals import upright
from domino_env.game.view import PlayerView, known_in
from domino_env.networks.known import Known
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]
Actions = NDArray[np.int64]

# What a user's code may raise and be blamed for. It may not end the program, but Ctrl-C may.
FAULTS = Exception, SystemExit


@runtime_checkable
class Bot(Protocol):
    """A player. Your own bot needs only this one method, or else only `choose_batch`."""

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        ...


class BatchBot(Protocol):
    """A player of many positions at once. It may name its `features` or `observation_version`."""

    def choose_batch(self, observations: Observations, masks: Masks) -> ArrayLike:
        """A legal action for each row."""
        ...


class TableBot(Protocol):
    """A bot of ours that reads many tables at once. Each game gives the luck for its own move."""

    def choose_known(self, rules: Rules, known: Known, uniforms: NDArray[np.float64]) -> Actions:
        """A legal action for each row. `uniforms` run from 0 up to 1."""
        ...


class EngineBot(Protocol):
    """A bot of ours that compiled code plays by itself."""

    engine_strategy: int


def is_batch_bot(bot: object) -> TypeGuard[BatchBot]:
    return _defines(bot, "choose_batch")


def is_table_bot(bot: object) -> TypeGuard[TableBot]:
    return _defines(bot, "choose_known")


def is_engine_bot(bot: object) -> TypeGuard[EngineBot]:
    return _defines(bot, "engine_strategy")


def plays_in_batches(bot: object) -> bool:
    """Whether the bot answers for many games at once."""
    return is_engine_bot(bot) or is_batch_bot(bot)


def is_stateless(bot: object) -> bool:
    """Whether its moves in a runner depend on the games alone. Threads can share such a bot."""
    return is_engine_bot(bot) or is_table_bot(bot)


def _defines(bot: object, name: str) -> bool:
    # A wrapper's `__getattr__` does not count, or the bot inside it would be asked instead.
    return inspect.getattr_static(bot, name, None) is not None


def name_of(bot: object) -> str:
    """What messages and results call the bot."""
    return str(getattr(bot, "name", type(bot).__name__))


def own_rules(bot: object) -> Rules | None:
    """The game that a trained bot was made for, or the first of several. Other bots have none."""
    return getattr(getattr(bot, "network", None), "own_rules", None)


def described(error: BaseException) -> str:
    """One of `FAULTS`, as a message gives it."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


class BotFailure(DominoError):
    """A bot raised, or chose an illegal move. `view` reproduces it.

    The message is `name` and then `problem`. A pickled copy has no `bot`, which may not pickle.
    """

    def __init__(self, bot: object, view: PlayerView, problem: str) -> None:
        super().__init__(problem)
        self.bot, self.name, self.view, self.problem = bot, name_of(bot), view, problem

    def __str__(self) -> str:
        return f"{self.name} {self.problem}".lstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, self.view, self.problem), vars(self) | {"bot": None}


class FromBatches:
    """Gives `choose` to a bot that has only `choose_batch`."""

    def __init__(self, bot: BatchBot) -> None:
        self._bot = bot
        self.name = name_of(bot)

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        check_on_turn(view)
        check_fit(self, view.rules)
        observer = observer_of_bot(self, view.rules)
        observation = view.observation(observer.version or None, features=observer.features or None)
        actions = ask_batch(self, observation[None], view.action_mask()[None], lambda _: view)
        return view.move(actions[0])

    def choose_batch(self, observations: Observations, masks: Masks) -> ArrayLike:
        """A legal action for each row."""
        return self._bot.choose_batch(observations, masks)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._bot, name)


def check_on_turn(view: PlayerView) -> None:
    """Refuse a view whose seat has no move to make."""
    if view.over:
        raise IllegalMove("there is no move to make: the game is over", code="game_over")
    if not view.on_turn:
        message = f"seat {view.seat} has no move to make: it is seat {view.turn}'s turn"
        raise IllegalMove(message, code="not_on_turn")


def check_fit(bot: Bot, rules: Rules) -> None:
    """Raise `InvalidBot` if `bot` says that it cannot play `rules`."""
    try:
        if check := getattr(bot, "check_fit", None):
            check(rules)
    except DominoError:
        raise
    except FAULTS as error:
        raise InvalidBot(f"{name_of(bot)} raised {described(error)} in check_fit") from error
    if is_batch_bot(bot):
        observer_of_bot(bot, rules)


def observer_of_bot(bot: object, rules: Rules) -> Observer:
    """What writes a batch bot's observations under `rules`."""
    features = getattr(bot, "features", None)
    if callable(features):  # a method or a torch layer of that name, which is common
        features = None
    with located(name_of(bot), InvalidBot):
        return observer_for(rules, getattr(bot, "observation_version", None), features)


def ask(bot: Bot, view: PlayerView) -> Move:
    """The bot's move, if it is legal."""
    try:
        move = Move.parse(bot.choose(view))
    except FAULTS as error:
        if isinstance(error, BotFailure) and error.bot is bot:
            raise
        raise BotFailure(bot, view, f"raised {described(error)}") from error
    legal = view.legal_moves()
    if move not in legal and (move := upright(move, known_in(view)[0][0])) not in legal:
        raise BotFailure(bot, view, f"chose {move}, which is not legal")
    return move


def ask_batch(
    bot: BatchBot, observations: Observations, masks: Masks, view_of: Callable[[int], PlayerView]
) -> Actions:
    """The bot's actions, if all are legal. `view_of` gives a row's view, to report a failure."""
    try:
        answer = bot.choose_batch(observations, masks.copy())
        actions = np.asarray(answer)
    except FAULTS as error:
        raise BotFailure(bot, view_of(0), f"raised {described(error)}") from error
    rows, count = masks.shape
    if actions.dtype.kind not in "iu":
        kind = actions.dtype if actions.dtype.kind in "fb" else short_repr(answer)
        raise BotFailure(bot, view_of(0), f"must give integers from choose_batch, not {kind}")
    if actions.shape != (rows,):
        wanted = f"one action a row from choose_batch, so shape ({rows},)"
        raise BotFailure(bot, view_of(0), f"must give {wanted}, not {actions.shape}")
    actions = actions.astype(np.int64)
    legal = (actions >= 0) & (actions < count) & (masks[np.arange(rows), actions % count] > 0)
    if not legal.all():
        row = int(legal.argmin())
        allowed = np.flatnonzero(masks[row]).tolist()
        problem = f"chose action {actions[row]}, which is not legal: the mask allows {allowed}"
        raise BotFailure(bot, view_of(row), problem)
    return actions


def opinion(bot: Bot, view: PlayerView) -> tuple[Move, dict[Move, float]]:
    """The bot's move, and its probability for each legal move. Without any, its move gets 1."""
    check_on_turn(view)
    with _unnamed():
        # A subclass may have changed either half. Any fault shows again below, and is named there.
        if both := vars(type(bot)).get("choose_and_weigh"):
            with suppress(*FAULTS):
                move, chances = both(bot, view)
                if all(0 <= chance <= 1 for chance in chances.values()):
                    return move, chances
        move = ask(bot, view)
        try:
            weigh = getattr(bot, "probabilities", None)
            answer = weigh(view) if weigh else {move: 1.0}
        except FAULTS as error:
            raise BotFailure(bot, view, f"raised {described(error)} in probabilities") from error
        return move, _read_chances(bot, view, answer)


@contextmanager
def _unnamed() -> Iterator[None]:
    """Opinions go to other programs, and a bot's name may be a path on this machine."""
    try:
        yield
    except BotFailure as failure:
        failure.name = ""
        raise


def _read_chances(bot: Bot, view: PlayerView, answer: object) -> dict[Move, float]:
    if not isinstance(answer, Mapping):
        raise BotFailure(
            bot, view, f"must give a dict from probabilities, not {short_repr(answer)}"
        )
    chances = dict.fromkeys(view.legal_moves(), 0.0)
    for key, value in answer.items():
        try:
            move, chance = upright(Move.parse(key), known_in(view)[0][0]), float(value)
        except FAULTS:
            entry = f"{short_repr(key)}: {short_repr(value)}"
            problem = f"must give a number for each move from probabilities, not {entry}"
            raise BotFailure(bot, view, problem) from None
        if move in chances:
            chances[move] += chance
            if not 0 <= chances[move] <= 1:
                raise BotFailure(bot, view, "gave a probability that is not from 0 to 1")
    return chances
