"""A user's own object as a `Player`. Nothing that it answers is trusted."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from domino_env._util.validation import located, short_repr
from domino_env.bots.protocol import (
    FAULTS,
    MANY,
    NO_ACTION,
    Actions,
    Answers,
    BotFailure,
    Chances,
    Player,
    Turns,
    certainties,
    check_on_turn,
    described,
    name_of,
)
from domino_env.errors import DominoError, IllegalMove, InvalidBot
from domino_env.features.observers import Observer, observer_for
from domino_env.game.refusals import upright
from domino_env.game.view import PlayerView, known_in
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

METHODS = "choose, choose_batch, choose_many or start"
_SLOW_CALLS = 16  # deals that a bot with `choose_many` is given from the first


def adapt(bot: object) -> Player | None:
    """`bot` as a player, in the quickest form that it offers, if it offers any."""
    if isinstance(bot, Player):
        return bot
    if isinstance(bot, type):
        return None
    if _takes(bot, "start", 2):
        return _FromStart(bot)
    if _defines(bot, "choose_batch"):
        return _FromBatches(bot)
    return _FromViews(bot) if hasattr(bot, "choose") or _defines(bot, "choose_many") else None


class _Adapter(Player):
    """What the forms share. The object's other attributes can be read through it."""

    is_ours = False

    def __init__(self, bot: Any) -> None:
        self._bot, self.name = bot, name_of(bot)

    @property
    def own_rules(self) -> Rules | None:
        """A wrapper that passes a trained bot's attributes on keeps its game."""
        rules = getattr(self._bot, "own_rules", None)
        return rules if isinstance(rules, Rules) else None

    def check_fit(self, rules: Rules) -> None:
        try:
            if check := getattr(self._bot, "check_fit", None):
                check(rules)
        except DominoError as error:
            error.code = "other_game"
            raise
        except FAULTS as error:
            raise InvalidBot(f"{self.name} raised {described(error)} in check_fit") from error

    def answer(self, turns: Turns, weighed: bool = False) -> Answers:
        actions = self._actions(turns)
        if not weighed:
            return Answers(actions)
        chances = certainties(actions, turns.rules.action_count)
        for place in range(len(turns)) if hasattr(self, "probabilities") else ():
            view = turns.view(place)
            if any((given := self._read_probabilities(view)).values()):
                chances[place, list(map(view.action, given))] = list(given.values())
        return Answers(actions, chances)

    def policy(self, turns: Turns, tries: int | None = None) -> Chances:
        # Without a temperature, probabilities may be only an opinion about the best move.
        if not (getattr(self, "temperature", 0) and hasattr(self, "probabilities")):
            return super().policy(turns, tries)
        return self.stated_policy(turns)

    def values(self, turns: Turns) -> NDArray[np.float64]:
        if not callable(value := getattr(self._bot, "value", None)):
            return super().values(turns)
        views = map(turns.view, range(len(turns)))
        return np.array([self._call(view, "value", lambda at: float(value(at))) for view in views])

    def choose(self, view: PlayerView) -> Move:
        if self.blank_memory is not None or not hasattr(self._bot, "choose"):
            return super().choose(view)
        check_on_turn(view)
        return view.move(self._ask(self._bot, view, forgiving=False))

    def _actions(self, turns: Turns) -> Actions:
        raise NotImplementedError

    def _ask(self, bot: Any, view: PlayerView, forgiving: bool) -> int:
        try:
            reply = bot.choose(view)
        except FAULTS as error:
            if forgiving and isinstance(error, IllegalMove):  # as `read_move` raises
                return NO_ACTION
            raise BotFailure(self, view, f"raised {described(error)}") from error
        return self._read_reply(reply, view, forgiving)

    def _read_reply(self, reply: object, view: PlayerView, forgiving: bool) -> int:
        try:
            move, legal = Move.parse(reply), view.legal_moves()
        except DominoError as error:
            problem = f"gave no move: {error}"
        else:
            if move in legal or (move := upright(move, known_in(view)[0][0])) in legal:
                return view.action(move)
            problem = f"chose {move}, which is not legal"
        if forgiving:
            return NO_ACTION
        raise BotFailure(self, view, problem)

    def _read_probabilities(self, view: PlayerView) -> dict[Move, float]:
        answer = self._call(view, "probabilities", self._bot.probabilities)
        if not isinstance(answer, Mapping):
            problem = f"must give a dict from probabilities, not {short_repr(answer)}"
            raise BotFailure(self, view, problem)
        chances = dict.fromkeys(view.legal_moves(), 0.0)
        for key, value in answer.items():
            try:
                move, chance = upright(Move.parse(key), known_in(view)[0][0]), float(value)
            except FAULTS:
                entry = f"{short_repr(key)}: {short_repr(value)}"
                problem = f"must give a number for each move from probabilities, not {entry}"
                raise BotFailure(self, view, problem) from None
            if move in chances:
                chances[move] += chance
                if not 0 <= chances[move] <= 1:
                    raise BotFailure(self, view, "gave a probability that is not from 0 to 1")
        return chances

    def _call(self, view: PlayerView, name: str, method: Callable[[PlayerView], Any]) -> Any:
        try:
            return method(view)
        except FAULTS as error:
            raise BotFailure(self, view, f"raised {described(error)} in {name}") from error

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._bot, name)


class _FromViews(_Adapter):
    """A bot with `choose` or `choose_many`."""

    def __init__(self, bot: Any) -> None:
        super().__init__(bot)
        self.at_once = _SLOW_CALLS if _defines(bot, "choose_many") else 1

    def _actions(self, turns: Turns) -> Actions:
        views = map(turns.view, range(len(turns)))
        if self.at_once > 1:
            return np.array(self._ask_many(list(views), turns.forgiving), np.int64)
        return np.array([self._ask(self._bot, view, turns.forgiving) for view in views], np.int64)

    def _ask_many(self, views: list[PlayerView], forgiving: bool) -> list[int]:
        try:
            replies = self._bot.choose_many(list(views))
        except FAULTS as error:
            if not (forgiving and isinstance(error, IllegalMove)):
                raise BotFailure(self, views[0], f"raised {described(error)}") from error
            if len(views) == 1:
                return [NO_ACTION]
            # Nothing says which of its replies it could not read.
            return [action for view in views for action in self._ask_many([view], forgiving)]
        is_list = isinstance(replies, Sequence | np.ndarray) and not isinstance(replies, str)
        if not is_list or len(replies) != len(views):
            given = len(replies) if is_list else short_repr(replies)
            problem = f"must give a list of {len(views)} from choose_many, one a view, not {given}"
            raise BotFailure(self, views[0], problem)
        return [self._read_reply(*pair, forgiving) for pair in zip(replies, views, strict=True)]


class _FromStart(_Adapter):
    """A bot whose `start` gives a player for each seat of each episode. That is its memory."""

    blank_memory = np.array(None, object)

    def _actions(self, turns: Turns) -> Actions:
        players, actions = self.memories_in(turns), np.empty(len(turns), np.int64)
        for place in range(len(turns)):
            view = turns.view(place)
            if players[place] is None:
                players[place] = self._start(view)
            actions[place] = self._ask(players[place], view, turns.forgiving)
        return actions

    def _start(self, view: PlayerView) -> object:
        player = self._call(view, "start", lambda at: self._bot.start(at.rules, at.seat))
        if isinstance(player, type) or not hasattr(player, "choose"):
            problem = f"must give an object with choose from start, not {short_repr(player)}"
            raise BotFailure(self, view, problem)
        if player is self._bot:
            problem = "must give a new player from start, and not itself: games are interleaved"
            raise BotFailure(self, view, problem)
        return player


class _FromBatches(_Adapter):
    """A bot with `choose_batch`, and perhaps an `initial_state`."""

    at_once = MANY

    def __init__(self, bot: Any) -> None:
        super().__init__(bot)
        self._latest: tuple[Rules, Observer] | None = None
        state = getattr(bot, "initial_state", None)
        if state is not None and _takes(bot, "choose_batch", 3):
            self.blank_memory = _floats(state)
            if self.blank_memory is None or self.blank_memory.ndim != 1:
                raise InvalidBot(
                    f"{self.name}: initial_state must be one vector of numbers, "
                    f"not {short_repr(state)}"
                )

    def check_fit(self, rules: Rules) -> None:
        super().check_fit(rules)
        self._observer(rules)

    def moves_read(self, rules: Rules) -> int:
        return self._observer(rules).moves

    def _actions(self, turns: Turns) -> Actions:
        masks = turns.known.masks
        inputs = [turns.known.observations(self._observer(turns.rules)), masks.copy()]
        if self.blank_memory is not None:
            inputs.append(self.memories_in(turns))
        try:
            reply = self._bot.choose_batch(*inputs)
            if self.blank_memory is not None:
                reply = self._keep_states(reply, turns)
            actions = np.asarray(reply)
        except BotFailure:
            raise
        except FAULTS as error:
            raise BotFailure(self, turns.view(0), f"raised {described(error)}") from error
        rows, count = masks.shape
        if actions.dtype.kind not in "iu":
            kind = actions.dtype if actions.dtype.kind in "fb" else short_repr(reply)
            problem = f"must give integers from choose_batch, not {kind}"
            raise BotFailure(self, turns.view(0), problem)
        if actions.shape != (rows,):
            wanted = f"one action a row from choose_batch, so shape ({rows},)"
            raise BotFailure(self, turns.view(0), f"must give {wanted}, not {actions.shape}")
        actions = actions.astype(np.int64)
        legal = (actions >= 0) & (actions < count) & (masks[np.arange(rows), actions % count] > 0)
        if not (turns.forgiving or legal.all()):
            row = int(legal.argmin())
            allowed = np.flatnonzero(masks[row]).tolist()
            problem = f"chose action {actions[row]}, which is not legal: the mask allows {allowed}"
            raise BotFailure(self, turns.view(row), problem)
        return np.where(legal, actions, NO_ACTION)

    def _keep_states(self, reply: object, turns: Turns) -> object:
        """Return the actions."""
        if not (isinstance(reply, tuple) and len(reply) == 2):
            problem = f"must give (actions, states) from choose_batch, not {short_repr(reply)}"
            raise BotFailure(self, turns.view(0), problem)
        states, shape = _floats(reply[1]), turns.memories.shape
        if states is None or states.shape != shape:
            given = short_repr(reply[1]) if states is None else states.shape
            problem = f"must give states of shape {shape} from choose_batch, not {given}"
            raise BotFailure(self, turns.view(0), problem)
        turns.memories[:] = states
        return reply[0]

    def _observer(self, rules: Rules) -> Observer:
        if self._latest is None or self._latest[0] is not rules:
            version = getattr(self._bot, "observation_version", None)
            features = getattr(self._bot, "features", None)
            if callable(features):  # a method or a torch layer of that name, which is common
                features = None
            with located(self.name, InvalidBot):
                self._latest = rules, observer_for(rules, version, features)
        return self._latest[1]


def _floats(value: Any) -> NDArray[np.float32] | None:
    """An array, a list or a torch tensor as an array, if it holds numbers."""
    try:
        return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value, np.float32)
    except (TypeError, ValueError):
        return None


def _defines(bot: object, name: str) -> bool:
    # A wrapper's `__getattr__` does not count, or the bot inside it would be asked instead.
    return inspect.getattr_static(bot, name, None) is not None


def _takes(bot: object, name: str, count: int) -> bool:
    """Whether the bot has such a method of so many arguments. A thread has a `start` too."""
    try:
        return _defines(bot, name) and bool(
            inspect.signature(getattr(bot, name)).bind(*range(count))
        )
    except (TypeError, ValueError):
        return False
