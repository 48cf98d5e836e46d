"""Playing the learner's games, and working out how good each of its decisions was."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from domino_env._engine.state import NOBODY
from domino_env._networks.symmetric import Floats
from domino_env._runner.matches import CALLER, MatchRunner, Rows
from domino_env.bots.base import Bot
from domino_env.bots.network import points_unit
from domino_env.errors import InvalidConfig
from domino_env.learn.config import TrainingConfig, TrainingGame
from domino_env.learn.mixes import random_max_pip, random_rules
from domino_env.rules import Rules

_UPDATES_PER_MIX = 12  # then the tables with random rules get new ones
_SETS_AT_ONCE = 4  # sizes of set among those tables: more keeps the learner steady, but is slower


class NoChoice(InvalidConfig):
    """Every episode at a table ends before the learner has a decision to make."""


class Decisions(NamedTuple):
    """What the learner saw, chose and expected at each table, on the learner's device."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    values: Tensor


Actor = Callable[[Floats, NDArray[np.int8]], Decisions]


class Experience(NamedTuple):
    """Decisions made with sets of one size, one row each."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    spreads: Tensor  # of the advantages in the decision's own game, which may count in any unit

    def take(self, rows: Tensor) -> "Experience":
        """Some of the decisions."""
        return Experience(*(column.index_select(0, rows) for column in self))


class RolloutGroup:
    """The learner's tables that share a set size, and so an observation size."""

    def __init__(
        self,
        seating: list[tuple[int, Rules]],
        opponents: Sequence[Bot],
        config: TrainingConfig,
        random: np.random.Generator,
    ) -> None:
        self._config, self._random, self._opponents = config, random, len(opponents)
        self._games = np.array([game for game, _ in seating])
        rules = [each for _, each in seating]
        seed = int(random.integers(2**63))
        self._runner = runner = MatchRunner(
            rules, len(rules), opponents, seed=seed, skip_forced=True
        )
        runner.for_points[:] = [each.target == 0 for each in rules]
        self._units = np.where(runner.for_points, [points_unit(each) for each in rules], 1)[:, None]
        self._sides = np.array([each.sides for each in rules])
        self._redeal(runner.rows)

    def play(self, actor: Actor) -> tuple[Experience, Rows]:
        """Make `steps` decisions at each table. Also say which of them have a known outcome."""
        runner = self._runner
        steps, seats, rewards, ends = [], [], [], []
        for _ in range(self._config.steps):
            steps.append(actor(*runner.observe(runner.rows)))
            seats.append(runner.waiting.copy())
            runner.play(runner.rows, steps[-1].actions.numpy(force=True))
            runner.advance()
            rewards.append(runner.rewards / self._units)
            ends.append(runner.waiting == NOBODY)
            self._redeal(np.flatnonzero(ends[-1]))

        *columns, values = map(torch.cat, zip(*steps, strict=True))
        expected = values.numpy(force=True).reshape(len(steps), -1)
        advantages, known = estimate_advantages(
            np.array(seats), expected, np.array(rewards), np.array(ends), self._config.gae_lambda
        )
        squares = np.bincount(self._games, np.square(advantages).sum(0))
        counts = np.bincount(self._games, known.sum(0)).clip(min=1)
        spreads = np.sqrt(squares / counts).clip(min=0.02)[self._games]
        judged = advantages, expected + advantages, np.tile(spreads, len(steps))
        columns += [values.new_tensor(each).flatten() for each in judged]
        return Experience(*columns), np.flatnonzero(known)

    def _redeal(self, rows: Rows) -> None:
        """Start new episodes, again and again if one ends before the learner has a choice."""
        runner = self._runner
        for _ in range(10_000):
            if not len(rows):
                runner.rewards[:] = 0
                return
            if self._opponents:
                runner.seat(rows, self._lineups(rows))
            runner.restart(rows)
            runner.advance()
            rows = np.flatnonzero(runner.waiting == NOBODY)
        raise NoChoice("these rules never give a player a choice: deal larger hands")

    def _lineups(self, rows: Rows) -> NDArray[np.int64]:
        """Mostly the learner everywhere. Otherwise it takes one side, and an opponent the rest."""
        random, sides = self._random, self._sides[rows, None]
        opponent = random.integers(self._opponents, size=sides.shape)
        against = random.random(sides.shape) < self._config.opponent_share
        theirs = np.arange(self._runner.seats) % sides != random.integers(sides)
        return np.where(against & theirs, opponent, CALLER)


class Collector:
    """All of one worker's tables, shared among the games of the config by weight."""

    def __init__(
        self, config: TrainingConfig, opponents: Sequence[Bot], random: np.random.Generator
    ) -> None:
        self._config, self._opponents, self._random = config, opponents, random
        self._updates = 0
        self._fixed = self._seat(lambda game: game.played)
        self._mixed: list[RolloutGroup] = []

    def play(self, actor: Actor) -> list[tuple[Experience, Rows]]:
        """One update's worth of decisions, for each size of set."""
        if self._updates % _UPDATES_PER_MIX == 0:
            self._mixed = self._seat_mixes()
        self._updates += 1
        return [group.play(actor) for group in (*self._fixed, *self._mixed)]

    def _seat_mixes(self) -> list[RolloutGroup]:
        max_pips = [random_max_pip(self._random) for _ in range(_SETS_AT_ONCE)]

        def mix(game: TrainingGame) -> Rules | None:
            while not isinstance(game.rules, Rules):
                max_pip = int(self._random.choice(max_pips))
                rules = random_rules(self._random, max_pip, matches=game.matches)
                if rules.hand_size > 1:  # a single tile may never offer a choice
                    return rules
            return None

        while True:
            with suppress(NoChoice):  # rare, as when a forced lead scores enough to win the match
                return self._seat(mix)

    def _seat(self, rules_for: Callable[[TrainingGame], Rules | None]) -> list[RolloutGroup]:
        config = self._config
        total = sum(game.weight for game in config.games)
        by_set: dict[int, list[tuple[int, Rules]]] = defaultdict(list)
        for index, game in enumerate(config.games):
            for _ in range(max(round(config.tables * game.weight / total), 1)):
                if rules := rules_for(game):
                    by_set[rules.max_pip].append((index, rules))
        return [
            RolloutGroup(each, self._opponents, config, self._random) for each in by_set.values()
        ]


def estimate_advantages(
    seats: Rows, values: Floats, rewards: Floats, ends: NDArray[np.bool_], gae_lambda: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Generalised advantages along each seat's own decisions. Arrays are (step, table).

    `rewards` also has a column for each seat: a decision earns all that its seat is paid until that
    seat next decides. A seat's last decision in an unfinished episode has no known outcome yet.
    """
    steps, size = seats.shape
    advantages, known = np.zeros((steps, size), np.float32), np.zeros((steps, size), np.bool_)
    to_come, seen = np.zeros(rewards.shape[1:]), np.zeros(rewards.shape[1:], np.bool_)
    for step in reversed(range(steps)):
        to_come[ends[step]], seen[ends[step]] = 0, True
        to_come += rewards[step]
        mover = np.arange(size), seats[step]
        known[step] = seen[mover]
        advantages[step] = (to_come[mover] - values[step]) * known[step]
        to_come[mover], seen[mover] = values[step] + gae_lambda * advantages[step], True
    return advantages, known
