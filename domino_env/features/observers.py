"""`Observer`: a list of features made ready for games of one shape, and the loops that write it.

A version is a name for such a list. `observer_for` reads the arguments that choose one, and all
else passes the `Observer` on.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import CEILING, scratch_copy, write_bits
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import write_mask
from domino_env._engine.dealing import dealt_tile
from domino_env._engine.hands import unseen_in_suit
from domino_env._engine.state import Buffer, Hand, Match, Table
from domino_env._util.validation import whole
from domino_env.errors import DominoError
from domino_env.features import history, v1, v2
from domino_env.features.catalogue import (
    FACTS,
    HISTORY,
    Axes,
    Offsets,
    clear,
    moves_in,
    offsets_of,
    read_features,
    slices_of,
)
from domino_env.features.history import write_history
from domino_env.features.lookahead import NO_CHAIN
from domino_env.features.move_facts import write_facts
from domino_env.features.position import write_basics, write_extras
from domino_env.rules.options import MAX_PIP, OPTIONS
from domino_env.rules.rules import Rules, RulesLike, as_rules

NEWEST = 2

Features: TypeAlias = str | Sequence[str]
Shown: TypeAlias = int | tuple[str, ...]  # a version, or what `read_features` gave
Floats = NDArray[np.float32]

_NO_MASK = np.zeros(0, np.int8)


@dataclass(frozen=True, eq=False)
class Observer:
    """Writes observations. Rows and seats are trusted. `logs` are needed only for a history."""

    version: int
    """It is 0 where the `features` are named."""
    features: tuple[str, ...]
    """The names as files store them. A version has none."""
    size: int
    actions: int
    axes: Axes
    slices: dict[str, slice]
    offsets: Buffer

    @property
    def shown(self) -> Shown:
        """What it is made from, whatever the game."""
        return self.version or self.features

    @property
    def moves(self) -> int:
        """How many moves of a log it shows."""
        return self.axes.moves

    @property
    def hidden_size(self) -> int:
        """The length of what an all-seeing critic gets on top of the observation."""
        return self.axes.seats * self.axes.numbers**2

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords that ask for it, ready for JSON. One of the two is `None`."""
        return {"observation_version": self.version or None, "features": [*self.features] or None}

    def highest(self) -> Floats:
        """The most that each entry can be. The least is 0."""
        highs = np.full(self.size, CEILING, np.float32)
        if self.moves:
            columns = history.highest(self.axes.seats, self.axes.numbers - 1)
            highs[self.slices[HISTORY]] = columns * self.moves
        return highs

    def of_one(
        self, tables: Buffer, hand: Hand, seat: int, log: Buffer, mask: Buffer = _NO_MASK
    ) -> Floats:
        """What `seat` sees at the one table. If it is to move, it may have its `mask` filled."""
        observation = np.empty(self.size, np.float32)
        observe_one(tables, hand, seat, log, self.offsets, observation, mask)
        return observation

    def of_tables(self, tables: Buffer, hands: Buffer, logs: Buffer = None) -> Floats:
        """What the seat to move sees at each table."""
        observations = np.empty((len(tables), self.size), np.float32)
        observe_tables(tables, hands, self._logs(tables, logs), self.offsets, observations)
        return observations

    def of_rows(self, matches: Buffer, rows: Buffer, seats: Buffer, logs: Buffer = None) -> Floats:
        """What one seat sees in each of `rows`, on turn or off, over or not."""
        observations, logs = np.empty((len(rows), self.size), np.float32), self._logs(matches, logs)
        observe_rows(matches, logs, rows, seats, self.offsets, observations)
        return observations

    def states(self, matches: Buffer, rows: Buffer, logs: Buffer = None) -> Floats:
        """The observation of seat 0, and then all that it cannot see."""
        states = np.empty((len(rows), self.size + self.hidden_size), np.float32)
        logs = self._logs(matches, logs)
        observe_rows(matches, logs, rows, np.zeros_like(rows), self.offsets, states)
        reveal_rows(matches, rows, self.size, states)
        return states

    def _logs(self, games: Buffer, logs: Buffer) -> Buffer:
        if logs is None and self.moves:
            raise TypeError("a history needs the logs of the moves")
        return history.new_logs(len(games)) if logs is None else logs

    def __reduce__(self) -> tuple[Any, ...]:
        return observer_of, (self.shown, self.axes.numbers - 1, self.actions, self.axes.seats)


def read_version(rules: Rules, version: object = None) -> int:
    """`version`, if it can show `rules`. The default is the oldest that can."""
    unshown = v1.unshown(rules)
    if version is None:
        return 2 if unshown else 1
    version = whole(version, "observation_version", 1, NEWEST)
    if version == 1 and unshown:
        raise DominoError(f"observation version 1 cannot show {unshown}: that needs version 2")
    return version


def version_misfit(rules: Rules, version: int) -> str | None:
    """Why a network that reads `version` cannot play `rules`, if it cannot."""
    if version == 1 and (unshown := v1.unshown(rules)):
        return f"it reads observation version 1, which cannot show {unshown}: train a new one"
    return None


def size_misfit(rules: Rules, shown: Shown, inputs: int, actions: int, fix: str) -> str | None:
    """Why a network of these sizes, for a version or for features, cannot play `rules`."""
    if isinstance(shown, int) and (reason := version_misfit(rules, shown)):
        return reason
    observer = observer_of(shown, rules.max_pip, rules.action_count, rules.players)
    if (observer.size, rules.action_count) == (inputs, actions):
        return None
    return (
        f"it has {inputs} inputs and {actions} actions, and these rules have "
        f"{observer.size} and {rules.action_count}: {fix}"
    )


def observer_for(rules: Rules, version: object = None, features: object = None) -> Observer:
    """The observer of `rules` with these `features`, or in `version`, or else in their default."""
    if features is None:
        return observer_of(read_version(rules, version), rules.max_pip, rules.action_count)
    if version is not None:
        raise DominoError("features stands in place of the observation's version: give only one")
    names = read_features(features, rules)
    return observer_of(names, rules.max_pip, rules.action_count, rules.players)


def shared_observer(
    games: Sequence[Rules], version: object = None, features: object = None
) -> Observer:
    """`observer_for` several games with one set. It shows them all, and fits the largest."""
    if features is None:
        shown: Shown = max(read_version(rules, version) for rules in games)
    else:
        observer_for(games[0], version, features)  # which refuses both at once
        shown = read_features(features, *games)
    actions, players = max(each.action_count for each in games), max(each.players for each in games)
    return observer_of(shown, games[0].max_pip, actions, players)


@functools.lru_cache(maxsize=1024)
def observer_of(shown: Shown, max_pip: int, actions: int, players: int = 0) -> Observer:
    """The observer of games with this set, and at most so many actions and players.

    A version has its own number of seats.
    """
    if isinstance(shown, tuple):
        version, features, names = 0, shown, shown
        by_action = 0 if FACTS.keys().isdisjoint(names) else actions
        axes = Axes(players, max_pip + 1, len(v2.RULE_FLAGS), moves_in(names), by_action)
    elif shown == 1:
        version, features, names, axes = 1, (), v1.NAMES, v1.axes(max_pip)
    else:
        version, features, names, axes = 2, (), v2.NAMES, v2.axes(max_pip, actions)
    slices = slices_of(names, axes)
    size = max(part.stop for part in slices.values())
    offsets = None if version == 1 else offsets_of(names, axes, version)
    return Observer(version, features, size, actions, axes, slices, offsets)


@functools.lru_cache(maxsize=1024)
def numbers_in(version: int, size: int, actions: int) -> int:
    """How many numbers the set has, if a game has such observations and masks, or else 0."""
    for numbers in range(3, MAX_PIP + 2):
        if version == 1 and actions not in (numbers**2 + 2, 2 * numbers**2 + 2):
            continue
        if size == observer_of(version, numbers - 1, actions).size:
            return numbers
    return 0


@functools.lru_cache(maxsize=1024)
def version_of(size: int, actions: int) -> int:
    """The version in which some game has such observations and masks, or else 0."""
    return next((version for version in (1, 2) if numbers_in(version, size, actions)), 0)


def observation_slices(
    max_pip: int | RulesLike | None = None,
    version: int | None = None,
    *,
    rules: RulesLike | None = None,
    features: Features | None = None,
) -> dict[str, slice]:
    """Where each named feature lies in the observation of some rules.

    In version 1 that depends on `max_pip` alone, so that number may stand for the rules.
    """
    given = max_pip if rules is None else rules
    if given is None:
        raise DominoError("observation_slices needs rules, as in observation_slices('draw')")
    if not isinstance(given, int | Integral):
        return dict(observer_for(as_rules(given), version, features).slices)
    if version not in (None, 1) or features is not None:
        raise DominoError("these slices depend on more than max_pip: pass the rules")
    return v1.slices(OPTIONS["max_pip"].read("max_pip", given))


def as_rounds(tables: Buffer) -> Buffer:
    """Copies of `tables` for a network that has never met a match: see `hide_score`."""
    copies = np.frombuffer(bytearray(tables.nbytes), tables.dtype)  # ten times as quick as `empty`
    copy_as_rounds(tables, copies)
    return copies


@compiled
def copy_as_rounds(tables: Buffer, copies: Buffer) -> None:
    for row in range(len(tables)):
        copies[row] = tables[row]
        hide_score(copies[row])


@compiled
def hide_score(table: Table) -> None:
    """Make a round of a match a single round, so that no feature can tell of the match."""
    if table.rules.target:
        table.rules.target = 0
        for side in range(len(table.scores)):
            table.scores[side] = 0


@compiled
def observe(table: Table, hand: Hand, seat: int, log: Buffer, offsets: Buffer, out: Buffer) -> None:
    """Write every entry of the observation of `seat`, which holds `hand`.

    `offsets` is an array of one `OFFSETS` record. `None` stands for version 1, whose offsets are
    constants: Numba then compiles nothing that only other lists need.
    """
    if offsets is None:
        v1.observe(table, hand, seat, out)
    else:
        numbers, players = table.rules.numbers & 15, table.rules.players & 15
        clear(out)
        write_basics(table, hand, seat, offsets[0], numbers, players, out)
        write_rest(table, hand, seat, log, offsets[0], out)


@compiled
def write_rest(table: Table, hand: Hand, seat: int, log: Buffer, at: Offsets, out: Buffer) -> None:
    """Write all that `write_basics` does not."""
    chain = scratch_copy(NO_CHAIN[0])
    write_extras(table, hand, seat, at, chain, out)
    write_history(table, seat, log, at, out)
    if at.actions and seat == table.turn:
        write_facts(table, hand, at, chain, out)


@compiled
def observe_one(
    tables: Buffer, hand: Hand, seat: int, log: Buffer, offsets: Buffer, out: Buffer, mask: Buffer
) -> None:
    """Unless `mask` is empty, `seat` is to move and gets that too."""
    observe(tables[0], hand, seat, log, offsets, out)
    if len(mask):
        write_mask(tables[0], hand, mask)


@compiled
def observe_tables(
    tables: Buffer, hands: Buffer, logs: Buffer, offsets: Buffer, out: Buffer
) -> None:
    for row in range(len(tables)):
        observe(tables[row], hands[row], tables[row].turn, logs[row], offsets, out[row])


@compiled
def observe_rows(
    matches: Buffer, logs: Buffer, rows: Buffer, seats: Buffer, offsets: Buffer, out: Buffer
) -> None:
    for index, row in enumerate(rows):
        match, seat = matches[row], seats[index]
        observe(match.table, match.hands[seat], seat, logs[row], offsets, out[index])


def hidden_planes(
    matches: Buffer, rows: Buffer, seats: Buffer, players: int, max_pip: int
) -> NDArray[np.float32]:
    """For one seat in each of `rows`: the other hands clockwise, and last the tiles in no hand.

    The seat cannot see these. They are labels for its beliefs, or the input of a critic.
    """
    planes = np.empty((len(rows), players * (max_pip + 1) ** 2), np.float32)
    _write_planes(matches, rows, seats, planes)
    return planes.reshape(len(rows), players, max_pip + 1, max_pip + 1)


@compiled
def reveal_rows(matches: Buffer, rows: Buffer, start: int, states: Buffer) -> None:
    """Fill each row from `start` on with the hands that seat 0 cannot see, and the boneyard.

    A tile that is drawn after n others has 1 / (1 + n).
    """
    for index, row in enumerate(rows):
        match, out = matches[row], states[index][start:]
        rules, waiting = match.table.rules, match.table.boneyard
        last = _write_hands(match, 0, out)
        for wait in range(waiting):
            tile = dealt_tile(match, rules.tiles - rules.engine - waiting + wait)
            out[last + (tile >> 4) * rules.numbers + (tile & 15)] = 1 / (1 + wait)
            out[last + (tile & 15) * rules.numbers + (tile >> 4)] = 1 / (1 + wait)


@compiled
def _write_planes(matches: Buffer, rows: Buffer, seats: Buffer, planes: Buffer) -> None:
    for index, row in enumerate(rows):
        match, out = matches[row], planes[index]
        rules, last = match.table.rules, _write_hands(match, seats[index], out)
        for number in range(rules.numbers):
            rest = -1
            for seat in range(rules.players):
                rest &= unseen_in_suit(match.table, match.hands[seat], number)
            write_bits(out, last + number * rules.numbers, rules.numbers, rest)


@compiled
def _write_hands(match: Match, observer: int, out: Buffer) -> int:
    """Clear `out`, and give each other hand a plane. Return where the last plane starts."""
    players, numbers = match.table.rules.players, match.table.rules.numbers
    for index in range(len(out)):
        out[index] = 0
    for plane in range(players - 1):
        hand = match.hands[(observer + 1 + plane) % players]
        for number in range(numbers):
            write_bits(out, (plane * numbers + number) * numbers, numbers, hand[number])
    return int(len(out) - numbers * numbers)
