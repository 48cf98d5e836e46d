"""`Network`: what every trained network offers, whichever kind of file or module it is."""

import functools
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import write_mask
from domino_env._engine.legal import NO_MOVES, list_possible
from domino_env._engine.play import copy_known
from domino_env._engine.state import Buffer, pack_rules
from domino_env._util.validation import listed, one_of, short_repr
from domino_env.errors import DominoError, InvalidBot
from domino_env.features.history import resized
from domino_env.features.observers import (
    NEWEST,
    Floats,
    Observer,
    Shown,
    as_rounds,
    numbers_in,
    observer_of,
)
from domino_env.networks.forward import unit_of
from domino_env.rules.rules import Rules


class Known(NamedTuple):
    """A table, a hand and a mask for each row. All rows have a set that ends at `max_pip`."""

    max_pip: int
    tables: Buffer
    hands: Buffer
    masks: NDArray[np.int8]
    logs: Buffer = None  # of each row's latest moves, where a history is wanted

    @classmethod
    def in_rows(
        cls,
        matches: Buffer,
        rows: Buffer,
        max_pip: int,
        actions: int,
        logs: Buffer = None,
        moves: int = 0,
    ) -> Self:
        """Copies from some `rows` of `matches`, with at most so many `actions` and `moves`."""
        tables = np.empty(len(rows), matches.dtype["table"])
        hands = np.empty((len(rows), matches.dtype["hands"].shape[1]), np.int16)
        masks = np.zeros((len(rows), actions), np.int8)
        _copy_with_masks(matches, rows, tables, hands, masks)
        return cls(
            max_pip, tables, hands, masks, resized(matches, logs, rows, moves) if moves else None
        )

    def count_legal(self) -> int:
        """How many legal moves the rows have in all. Their `masks` may allow fewer."""
        return _count_legal(self.tables, self.hands)

    def observations(self, observer: Observer) -> NDArray[np.float32]:
        """What each seat sees."""
        return observer.of_tables(self.tables, self.hands, self.logs)


@compiled
def _count_legal(tables: Buffer, hands: Buffer) -> int:
    legal, count = scratch_copy(NO_MOVES[0]).moves, 0
    for row in range(len(tables)):
        count += list_possible(tables[row], hands[row], legal)
    return count


@compiled
def _copy_with_masks(
    matches: Buffer, rows: Buffer, tables: Buffer, hands: Buffer, masks: Buffer
) -> None:
    copy_known(matches, rows, tables, hands)
    for row in range(len(rows)):
        write_mask(tables[row], hands[row], masks[row])


Masks = NDArray[np.int8]
Arrays = tuple[NDArray[Any], ...]
# The logit of every action and the value, for each row. A network with memory adds its next states.
Outputs = tuple[Floats, ...]


class Network:
    """A kind of network says what it is `shown`, and gives `misfit` and `_forward`.

    One with an `initial_state` has memory: it is also given `states`, one for each row.
    """

    shown: Shown
    objectives: tuple[str, ...] = ()
    """What it trained for, and so what its value predicts: `points` in a round, and a match's
    `equity` or its `win`. With none, the value is in the units of whatever trained it."""
    rules: tuple[Rules, ...] = ()
    """The games that it trained on, or was exported for."""
    own_rules: Rules | None = None
    """The game that it plays unless another is named."""
    reads_score: bool = True
    """Whether it has met a match. If not, it is shown each round of one as a single round."""
    initial_state: Floats | None = None

    @property
    def observation_version(self) -> int | None:
        """The version that it reads, if it reads one in every game."""
        return None if isinstance(self.shown, tuple) else self.shown or None

    @property
    def features(self) -> tuple[str, ...]:
        """The features that it names in place of a version."""
        return self.shown if isinstance(self.shown, tuple) else ()

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`, if it cannot."""
        raise NotImplementedError

    def player_of(self, rules: Rules) -> "Network":
        """The one network that plays `rules`. Only a router has others than itself."""
        return self

    def observer(self, rules: Rules) -> Observer:
        """What writes its observations under `rules`."""
        return observer_of(self.shown, rules.max_pip, rules.action_count, rules.players)

    def first_states(self, rows: int) -> Outputs:
        """The `states` for so many rows that have yet to move: none, unless it has memory."""
        return () if self.initial_state is None else (np.tile(self.initial_state, (rows, 1)),)

    def evaluate_known(self, rules: Rules, known: Known, *states: Floats) -> Outputs:
        """Its answers for tables and hands. An illegal action has a huge negative logit.

        The rows may be of several games, if `rules` are those of the one with the most players.
        """
        self._check_states(states, len(known.tables))
        tables = known.tables if self.reads_score else as_rounds(known.tables)
        return self._read_tables(rules, tables, known, *states)

    def evaluate(self, observations: Floats, masks: Masks, *states: Floats) -> Outputs:
        """The same, for a caller that has only observations."""
        self._check_states(states, len(observations))
        if not self.reads_score:
            observations = self._score_cover(observations, masks).over(np.asarray(observations))
        return self._forward(observations, masks, *states)

    def _read_tables(self, rules: Rules, tables: Any, known: Known, *states: Floats) -> Outputs:
        observer = observer_of(self.shown, known.max_pip, known.masks.shape[1], rules.players)
        observations = observer.of_tables(tables, known.hands, known.logs)
        return self._forward(observations, known.masks, *states)

    def _forward(self, observations: Floats, masks: Masks, *states: Floats) -> Outputs:
        raise NotImplementedError

    def _check_states(self, states: Outputs, rows: int) -> None:
        if self.initial_state is None:
            return
        wanted = rows, len(self.initial_state)
        if [np.shape(each) for each in states] != [wanted]:
            given = f"not {np.shape(states[0])}" if states else "and none were given"
            raise InvalidBot(f"the network has memory, so it needs states {wanted}, {given}")

    def _score_cover(self, observations: Floats, masks: Masks) -> "ScoreCover":
        if isinstance(self.shown, int):
            return _cover_of(observer_in(self.shown, observations, masks), False)
        assert self.own_rules
        return _cover_of(self.observer(self.own_rules), self.own_rules.fives)


class ScoreCover(NamedTuple):
    """Clears what shows a match in finished observations, where there is no table for `as_rounds`.

    The arrays have an entry for each of an observation's. They may be NumPy's or torch's.
    """

    marks: Any  # 1 where only a match is ever above 0
    hidden: Any
    always: bool  # nothing marks a match

    @classmethod
    def of(cls, observer: Observer, fives: bool) -> Self:
        """The cover for one game's observations."""

        def entries(*names: str) -> Floats:
            ones = np.zeros(observer.size, np.float32)
            for name in observer.slices.keys() & names:
                ones[observer.slices[name]] = 1
            return ones

        marks = entries("is_match", "target", "points_to_go", "rounds_left")
        if amounts := observer.slices.get("amounts"):
            marks[amounts.start + 2] = 1  # the target's
        if marks.any():
            return cls(marks, marks + entries("scores", "move_wins"), False)
        return cls(marks, entries("scores") * (not fives), True)  # fives score in a round too

    def over(self, observations: Any) -> Any:
        """A copy of `observations`, with no score in the rows that show a match."""
        is_match = (observations * self.marks).sum(1)[:, None] + self.always > 0
        return observations * (1 - is_match * self.hidden)


_cover_of = functools.lru_cache(maxsize=64)(ScoreCover.of)


def observer_in(version: int, observations: Floats, masks: Masks) -> Observer:
    """What wrote these rows. Sizes that no game has in `version` are refused."""
    seen, legal = np.shape(observations), np.shape(masks)
    in_rows = len(seen) == len(legal) == 2 and seen[0] == legal[0]
    if not (numbers := in_rows and numbers_in(version, seen[1], legal[1])):
        raise DominoError(f"no game has observations {seen} and masks {legal} in version {version}")
    return observer_of(version, numbers - 1, legal[1])


@functools.lru_cache(maxsize=1024)
def points_unit(rules: Rules) -> float:
    """How many net points a value of 1 stands for."""
    return unit_of(pack_rules(rules)[()])


def check_observation_version(version: object) -> int:
    """Refuse a network that reads an observation which this release cannot write."""
    if type(version) is not int or not 1 <= version <= NEWEST:
        raise InvalidBot(
            f"it reads observation version {short_repr(version)}, and this release has versions "
            f"1 to {NEWEST}: upgrade domino-env"
        )
    return version


def read_objectives(names: object) -> tuple[str, ...]:
    """What a network's value predicts, as a file lists it."""
    objectives = listed(names, "objectives", 2)
    return tuple(one_of(name, ("points", "equity", "win"), "objective") for name in objectives)


def met_a_match(objectives: tuple[str, ...], rules: tuple[Rules, ...] = ()) -> bool:
    """Whether a network that trained so may have met a match."""
    if objectives:
        return objectives != ("points",)
    return not rules or any(each.target for each in rules)
