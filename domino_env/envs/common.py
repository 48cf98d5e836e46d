"""What every environment shares: its attributes, spaces, starts, and illegal actions."""

import _thread
import difflib
import warnings
from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import CEILING
from domino_env._util.validation import fold, one_of, short_repr, whole
from domino_env.bots.matches import EquityLedger
from domino_env.errors import DominoError, IllegalMove, InvalidPosition, InvalidRecord
from domino_env.features.observers import Observer
from domino_env.game.game import Game
from domino_env.game.sampling import sample_games
from domino_env.game.view import PlayerView
from domino_env.render import Screen
from domino_env.rules.rules import Rules, differences, most_in_match
from domino_env.rules.tiles import Move

NO_GAME = "there is no game yet: call reset() first"
OVER = "the episode is over: call reset()"
RULES_NOTE, FEATURES_NOTE = "domino_env_rules", "domino_env_features"
RESET_OPTIONS = ("deals", "record", "position")
_CHECKERS_OPTION = "options"  # PettingZoo's `api_test` passes it, to see that it is tolerated
OnIllegal = Literal["forfeit", "raise", "replace"]
# The libraries' checkers ignore masks, and forfeit a few dozen episodes at most.
MAX_FORFEITS = 100
_MAX_IN_A_STEP = 5  # so that a large vector also survives a few unmasked steps
_WAYS_OUT = (
    "Choose among the actions of the mask, as sb3-contrib's MaskablePPO does. For a learner that "
    'cannot, pass illegal="replace", which plays a random legal action instead. To go on '
    'forfeiting, pass illegal="forfeit"'
)


class Fixed:
    """An argument that can be read back but not changed.

    The libraries' `set_attr` and `set_wrapper_attr` would otherwise assign it to no effect.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: "FixedArguments | None", owner: type) -> Any:
        return self if env is None else env._arguments[self._name]

    def __set__(self, env: object, value: object) -> None:
        raise AttributeError(f"an environment's {self._name} is fixed: make a new one to change it")


class FixedArguments:
    """The arguments that every environment takes."""

    _arguments: dict[str, Any]
    _rules: Rules

    reward = Fixed()
    illegal = Fixed()
    observation_version = Fixed()
    features = Fixed()

    @property
    def rules(self) -> Rules:
        """The rules of every match."""
        return self._rules

    @rules.setter
    def rules(self, _: object) -> None:
        # Compiled code trusts the arrays that were sized by them.
        raise AttributeError("an environment's rules are fixed: make a new one with the new rules")


class OneTable(FixedArguments):
    """An environment of one match at a time."""

    _screen: Screen
    _entropy: np.random.Generator  # what `np_random` is until the user gives a seed or a generator
    np_random: Any

    @property
    def render_mode(self) -> str | None:
        """What `render` gives."""
        return self._screen.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._screen = Screen(mode)

    def _start_unseeded(self) -> None:
        self.np_random = self._entropy = np.random.default_rng()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unless it was seeded, a copy deals its own episodes. SuperSuit's vectors are copies."""
        vars(self).update(state)
        if self.np_random is self._entropy:
            self._start_unseeded()


class CopyableLock(_thread.RLock):  # type: ignore[misc]
    """A re-entrant lock that lets its owner be copied and pickled. Each copy gets a new one."""

    def __reduce__(self) -> tuple[Any, ...]:
        return CopyableLock, ()


def observation_box(observer: Observer) -> spaces.Box:
    """The space of a flat observation."""
    return spaces.Box(0, observer.highest(), dtype=np.float32)


def state_box(observer: Observer) -> spaces.Box:
    """The space of the all-seeing view."""
    hidden = np.full(observer.hidden_size, CEILING, np.float32)
    return spaces.Box(0, np.concatenate((observer.highest(), hidden)), dtype=np.float32)


def seat_space(rules: Rules, observer: Observer) -> spaces.Box:
    """The space of a learner's observation, which notes the rules and any features.

    A saved Stable-Baselines3 model keeps its space but not its environment. The note lets
    `convert` tell which game it trained on.
    """
    space = observation_box(observer)
    setattr(space, RULES_NOTE, rules.to_dict())
    if observer.features:
        setattr(space, FEATURES_NOTE, list(observer.features))
    return space


def only_pass(rules: Rules) -> NDArray[np.int8]:
    """The mask for a seat that must answer, but has no move to make."""
    mask = np.zeros(rules.action_count, np.int8)
    mask[Move.PASS.to_action(rules)] = 1
    return mask


def read_options(options: object, known: tuple[str, ...] = RESET_OPTIONS) -> dict[str, Any]:
    """The `known` options of a `reset`. Others may be meant for a wrapper, so they only warn."""
    if not isinstance(options, Mapping | None):
        raise DominoError(f"options must be a dict, not {short_repr(options)}")
    found = {}
    for name, value in (options or {}).items():
        if (spelling := fold(str(name))) in known:
            found[spelling] = value
        elif meant := difflib.get_close_matches(spelling, known, 1, cutoff=0.8):
            raise DominoError(f"unknown option {short_repr(name)}: did you mean {meant[0]!r}?")
        elif name != _CHECKERS_OPTION:
            problem = f"reset() ignores an unknown option {short_repr(name)}"
            warnings.warn(f"{problem}: it takes {', '.join(known)}", stacklevel=3)
    return {name: value for name, value in found.items() if value is not None}


def read_limit(limit: object, what: str) -> int | None:
    """A limit on an episode's length. Both libraries write -1, as well as None, for no limit."""
    return None if limit in (None, -1) else whole(limit, what, 1)


def read_action(action: Any, count: int) -> int:
    """A Python int, a NumPy int or a 0-d array, as one of `count` actions."""
    try:
        number: int = action.__index__()
    except (AttributeError, TypeError):
        number = -1
    if isinstance(action, bool) or not 0 <= number < count:
        raise IllegalMove(
            f"an action must be a whole number from 0 to {count - 1}, not {short_repr(action)}"
        )
    return number


def start_game(rules: Rules, seed: int, options: Mapping[str, Any]) -> tuple[Game, int | None]:
    """The game that `options` ask for, and the seat of their position, if they give one."""
    if len(options) > 1:
        raise DominoError(f"the options {' and '.join(options)} each set the start: give only one")
    if "record" in options:
        game = Game.from_record(options["record"], seed)
        _check(rules, game, "record", InvalidRecord)
        return game, None
    if "position" in options:
        position = options["position"]
        view = position if isinstance(position, PlayerView) else PlayerView.from_dict(position)
        _check(rules, view, "position", InvalidPosition)
        (game,) = sample_games(view, 1, seed)
        return game, view.seat
    return Game(rules, seed, options.get("deals")), None


def _check(rules: Rules, start: Game | PlayerView, what: str, kind: type[DominoError]) -> None:
    if changes := differences(start.rules, rules):
        raise kind(f"the {what} has other rules than the environment: make one with {changes}")
    if start.over:
        raise kind(f"the {what} is of a finished game, so there is nothing left to play")


class Referee:
    """Applies the option `illegal`. Without one, it allows forfeits until they become the rule."""

    def __init__(self, rules: Rules, for_points: bool, illegal: OnIllegal | None) -> None:
        modes = get_args(OnIllegal)
        self.mode = None if illegal is None else one_of(illegal, modes, "value for illegal")
        self.replaces = self.mode == "replace"
        self._rules = rules
        # More than any honest loss, so that no learner gains by forfeiting a lost game.
        self._penalty = most_in_match(rules) if for_points else 1
        self._excess = 0  # forfeits, less the episodes that were played out
        self._warned = False

    def allow_forfeits(self, error: IllegalMove, count: int = 1) -> None:
        """Raise unless `count` games may forfeit in this step. `error` is the first one's."""
        if self.mode == "raise":
            raise error
        if self.mode is None:
            self._excess += min(count, _MAX_IN_A_STEP)
            if self._excess >= MAX_FORFEITS:
                problem = "Most episodes end in a forfeit like this one, so nothing can be learnt"
                raise IllegalMove(f"{error}. {problem}. {_WAYS_OUT}") from None
            if not self._warned:
                self._warned = True
                warnings.warn(f"{error}. The episode is forfeited. {_WAYS_OUT}.", stacklevel=3)

    def note_finished(self, count: int = 1) -> None:
        """Count episodes that ended without a forfeit."""
        self._excess = max(self._excess - count, 0)

    def forfeit_rewards(
        self, seat: int, ledger: EquityLedger | None, row: int = 0
    ) -> NDArray[np.float32]:
        """Each seat's reward when `seat` forfeits. It takes back any equity paid in advance."""
        rules = self._rules
        guilty = [rules.side_of(each) == rules.side_of(seat) for each in range(rules.players)]
        rewards = np.where(guilty, -self._penalty, self._penalty / (rules.sides - 1))
        return (rewards - ledger.paid[row] if ledger else rewards).astype(np.float32)
