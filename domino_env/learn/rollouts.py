"""Playing the learner's games, and working out how good each of its decisions was."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.state import NOBODY, Buffer
from domino_env._networks.symmetric import Evaluate, Floats
from domino_env._observations import Observer, observer_of
from domino_env._runner.matches import CALLER, MatchRunner, Rows
from domino_env.bots.base import Bot, Masks, check_fit
from domino_env.bots.network import points_unit
from domino_env.errors import InvalidBot, InvalidConfig
from domino_env.learn.config import TrainingConfig, TrainingGame
from domino_env.learn.mixes import random_max_pip, random_rules
from domino_env.learn.runs import Metrics
from domino_env.rules import Rules

_UPDATES_PER_MIX = 12  # then the tables with random rules get new ones
_SETS_AT_ONCE = 4  # sizes of set among those tables: more keeps the learner steady, but is slower
_MIXES_TO_TRY = 2000
_VALUE_GRADIENT, _LEAST_GRADIENT = 0.2, 0.03  # beside the policy's, for an advantage of 1


class NoChoice(InvalidConfig):
    """Every episode at a table ends before the learner has a decision to make."""


class Batch(NamedTuple):
    """Decisions made in games of one size, one row each."""

    observations: Floats
    masks: Masks
    actions: Rows
    log_probs: Floats
    advantages: Floats
    returns: Floats
    spreads: Floats  # of the advantages in the decision's own game, which may count in any unit
    weights: Floats  # how many decisions it stands for


@dataclass(frozen=True)
class Experience:
    """The decisions to learn from, until their tables play on.

    They are observed again when taken, since an observation can be thirty times a game's size.
    """

    observer: Observer
    games: Buffer
    places: Rows  # of each decision among `games`
    seats: Rows
    columns: tuple[NDArray[Any], ...]  # those of a `Batch` after the observations

    def __len__(self) -> int:
        return len(self.places)

    @property
    def stands_for(self) -> float:
        """How many decisions these stand for, by their weights."""
        return float(self.columns[-1].sum())

    def take(self, rows: Rows) -> Batch:
        """Some of the decisions."""
        observations = np.empty((len(rows), self.observer.size), np.float32)
        self.observer.observe_rows(self.games, self.places[rows], self.seats[rows], observations)
        return Batch._make((observations, *(column[rows] for column in self.columns)))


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
        self._kinds = np.array([game for game, _ in seating])
        rules = [each for _, each in seating]
        seed = int(random.integers(2**63))
        self._runner = runner = MatchRunner(
            rules,
            len(rules),
            opponents,
            seed=seed,
            skip_forced=True,
            observation_version=config.version_read,
        )
        runner.for_points[:] = [each.target == 0 for each in rules]
        self._units = np.where(runner.for_points, [points_unit(each) for each in rules], 1)[:, None]
        self._sides = np.array([each.sides for each in rules])
        self._observer = observer_of(config.version_read, runner.max_pip, runner.action_count)
        self._history = np.zeros((config.steps, runner.size), runner.matches.dtype)
        self._redeal(runner.rows)

    def play(self, evaluate: Evaluate) -> tuple[Experience, Floats]:
        """Make `steps` decisions at each table, and pick some to learn from.

        Also give the advantage and the return of every decision whose outcome is known.
        """
        runner, config = self._runner, self._config
        steps = []
        for games in self._history:
            games.view(np.uint8)[:] = runner.matches.view(np.uint8)  # quicker than field by field
            observations, masks = runner.observe(runner.rows)
            logits, values = evaluate(observations, masks)
            actions, log_probs = sample_actions(logits, masks, self._random)
            seats = runner.waiting.copy()
            runner.play(runner.rows, actions)
            runner.advance()
            ends = runner.waiting == NOBODY
            paid = runner.rewards / self._units
            steps.append((masks, actions, log_probs, seats, values, paid, ends))
            self._redeal(np.flatnonzero(ends))

        by_step = map(np.array, zip(*steps, strict=True))
        masks, actions, log_probs, seats, values, rewards, ends = by_step
        advantages, known = estimate_advantages(seats, values, rewards, ends, config.gae_lambda)
        squares = np.bincount(self._kinds, np.square(advantages).sum(0))
        counts = np.bincount(self._kinds, known.sum(0)).clip(min=1)
        spreads = np.sqrt(squares / counts).clip(min=0.02)[self._kinds].astype(np.float32)
        chances = np.zeros_like(advantages)
        chances[known] = chances_of_use(
            (advantages / spreads)[known], log_probs[known], config.learn_share
        )
        used = self._random.random(chances.shape) < chances
        returns = values + advantages
        judged = (
            masks,
            actions,
            log_probs,
            advantages,
            returns,
            np.broadcast_to(spreads, used.shape),
        )
        columns = *(each[used] for each in judged), 1 / chances[used]
        kept = self._history.ravel(), np.flatnonzero(used), seats[used], columns
        return Experience(self._observer, *kept), np.stack((advantages[known], returns[known]))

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

    def play(self, evaluate: Evaluate) -> tuple[list[Experience], Metrics]:
        """One update's worth of decisions for each size of game, and figures about them all."""
        if self._updates % _UPDATES_PER_MIX == 0:
            self._mixed = self._seat_mixes()
        self._updates += 1
        played = [group.play(evaluate) for group in (*self._fixed, *self._mixed)]
        errors, returns = np.hstack([outcomes for _, outcomes in played]).astype(np.float64)
        explained = 1 - errors.var() / returns.var() if len(returns) and returns.var() else 0
        figures = {"decisions": len(returns), "explained_variance": float(explained)}
        return [experience for experience, _ in played], figures

    def _seat_mixes(self) -> list[RolloutGroup]:
        max_pips = [random_max_pip(self._random) for _ in range(_SETS_AT_ONCE)]

        def mix(game: TrainingGame) -> Rules | None:
            return None if game.played else self._draw_mix(max_pips, game.matches)

        while True:
            with suppress(NoChoice):  # rare, as when a forced lead scores enough to win the match
                return self._seat(mix)

    def _draw_mix(self, max_pips: list[int], matches: bool) -> Rules:
        """Random rules that every opponent can play."""
        random, version, misfit = self._random, self._config.version_read, None
        for _ in range(_MIXES_TO_TRY):
            max_pip = int(random.choice(max_pips))
            rules = random_rules(random, max_pip, matches=matches, observation_version=version)
            try:
                for bot in self._opponents:
                    check_fit(bot, rules)
            except InvalidBot as error:
                misfit = error
            else:
                if rules.hand_size > 1:  # a single tile may never offer a choice
                    return rules
        raise InvalidConfig(f"an opponent cannot play random mixes: {misfit}")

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


def legal_actions(masks: Masks) -> tuple[Rows, Rows]:
    """The row and the action of every 1, row by row."""
    return np.divmod(np.flatnonzero(masks.view(np.bool_)), masks.shape[1])


def sample_actions(
    logits: Floats, masks: Masks, random: np.random.Generator
) -> tuple[Rows, Floats]:
    """An action for each row by the softmax over its legal ones, and its log-probability."""
    row, action = legal_actions(masks)
    starts = np.searchsorted(row, np.arange(len(masks) + 1))
    # A network that has diverged plays on, until learning finds that out.
    scores = np.nan_to_num(logits[row, action]).astype(np.float64)
    scores -= np.maximum.reduceat(scores, starts[:-1])[row]
    bounds = np.append(0, np.exp(scores).cumsum())
    totals = np.diff(bounds[starts])
    luck = bounds[starts[:-1]] + random.random(len(masks)) * totals
    chosen = np.minimum(np.searchsorted(bounds, luck, "right"), starts[1:]) - 1
    return action[chosen], (scores[chosen] - np.log(totals)).astype(np.float32)


def chances_of_use(advantages: Floats, log_probs: Floats, share: float) -> Floats:
    """How likely each decision is to be learnt from, so that about `share` of them are.

    Learning costs three times what playing does, and a move that was sure to be chosen, or that
    turned out as expected, teaches little. So the chance follows the size of the gradient.
    Weighting each by 1 over its chance keeps the gradient unbiased.
    """
    if share == 1 or not len(advantages):
        return np.ones_like(advantages)
    sizes = np.nan_to_num(np.abs(advantages), nan=1, posinf=1)
    sizes = sizes * np.hypot(np.expm1(log_probs), _VALUE_GRADIENT) + _LEAST_GRADIENT
    return np.asarray(np.minimum(sizes * (share / sizes.mean()), 1), np.float32)


def estimate_advantages(
    seats: Rows, values: Floats, rewards: Floats, ends: NDArray[np.bool_], gae_lambda: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Generalised advantages along each seat's own decisions. Arrays are (step, table).

    `rewards` also has a column for each seat: a decision earns all that its seat is paid until that
    seat next decides. A seat's last decision in an unfinished episode has no known outcome yet.
    """
    steps, size, players = rewards.shape
    advantages, known = np.zeros((steps, size), np.float32), np.zeros((steps, size), np.bool_)
    to_come, seen = np.zeros((size, players)), np.zeros((size, players), np.bool_)
    for step in reversed(range(steps)):
        to_come[ends[step]], seen[ends[step]] = 0, True
        to_come += rewards[step]
        mover = np.arange(size), seats[step]
        known[step] = seen[mover]
        advantages[step] = (to_come[mover] - values[step]) * known[step]
        to_come[mover], seen[mover] = values[step] + gae_lambda * advantages[step], True
    return advantages, known
