"""Playing the learner's games, and picking the decisions that it learns from."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.jit import compiled
from domino_env._engine.state import NOBODY, Buffer, Match
from domino_env._util.processes import in_threads
from domino_env.batch.runner import MatchRunner
from domino_env.bots.equity import Equity, appraise, final_values
from domino_env.bots.matches import check_match_length, equity_of
from domino_env.bots.protocol import Masks, Rows
from domino_env.errors import InvalidBot, InvalidConfig
from domino_env.features.observers import hidden_planes
from domino_env.learn.config import TrainingConfig, TrainingGame
from domino_env.learn.experience import (
    Columns,
    Experience,
    chances_of_use,
    columns_of,
    estimate_advantages,
)
from domino_env.learn.mixes import random_max_pip, random_rules
from domino_env.learn.models import Policy
from domino_env.learn.opponents import Pool, is_slow
from domino_env.learn.runs import Metrics
from domino_env.networks.network import Known, points_unit
from domino_env.networks.symmetric import Floats
from domino_env.rules.options import MAX_PLAYERS
from domino_env.rules.rules import Rules

_TABLES_A_GROUP = 8192  # at most. Groups play in threads, where those feed a GPU
_MOST_MIXES = 1024  # of one game at a time, since each is slow to draw
_UPDATES_PER_MIX = 12  # then the tables with random rules get new ones
_SETS_AT_ONCE = 4  # sizes of set among those tables: more keeps the learner steady, but is slower
_MATCH_MIXES = 16  # few, since each needs an equity of its own
_WEANING = 0.9  # the share of a run after which matches teach by equity alone
_MIXES_TO_TRY = 2000
_SLOW_LESSONS = 256  # an update, from a teacher that answers one position at a time
_LESSONS_KEPT = 50_000  # of those, to learn from again
# What a table's scores were when it was last appraised, and what they are worth to each seat.
_APPRAISAL = np.dtype(
    [
        ("stage", np.int32),
        ("scores", np.int32, MAX_PLAYERS),
        ("worth", np.float32, MAX_PLAYERS),
        ("units", np.float32, MAX_PLAYERS),  # in which a value counts
        ("points_unit", np.float32),
    ]
)

Moments = NDArray[np.float64]  # a count, a sum and a sum of squares, by row


class NoChoice(InvalidConfig):
    """Every episode at a table ends before the learner has a decision to make."""


class RolloutGroup:
    """Some of the learner's tables, which share a set size."""

    def __init__(
        self,
        seating: list[tuple[int, Rules]],
        pool: Pool,
        config: TrainingConfig,
        random: np.random.Generator,
        wants_hidden: bool,
    ) -> None:
        self._config, self._random, self._pool = config, random, pool
        self._wants_hidden = wants_hidden
        self._is_slowly_taught = bool(pool.teacher and is_slow(pool.teacher))
        self._kinds = np.array([game for game, _ in seating])
        rules = [each for _, each in seating]
        seed = int(random.integers(2**63))
        self._runner = runner = MatchRunner(
            rules, len(rules), pool.bots, seed=seed, skip_forced=True
        )
        self._moves = config.observer(rules[0]).moves
        runner.keep_moves(self._moves)
        self._appraiser = Appraiser(rules)
        self._sides = np.array([each.sides for each in rules])
        self._teams = np.array([each.teams for each in rules])
        # By step and table, for this update and the last: an outcome may take until the next.
        self._order = np.arange(2 * config.steps)  # of the steps, in time
        shape, players = (len(self._order), len(rules)), max(each.players for each in rules)
        self._kept: Columns = {}
        self._seats = np.zeros(shape, np.int64)
        self._values, self._units = np.zeros((2, *shape), np.float32)
        self._rewards = np.zeros((*shape, players), np.float32)
        self._ends, self._pending = np.zeros((2, *shape), np.bool_)
        self._lessons: Experience | None = None
        self._redeal(runner.rows)

    def play(self, policy: Policy, for_points: float) -> tuple[Experience, Moments, int]:
        """Make `steps` decisions at each table, and pick some to learn from.

        Also give the moments of the advantages and of the returns, over every decision whose
        outcome has become known, and how many episodes ended. A decision earns what the rest of
        its round changes in its seat's points or equity. The equity stands for all later rounds.
        In a match, a share `for_points` of that comes from the points instead.
        """
        self._order, episodes = np.roll(self._order, self._config.steps), 0
        steps = self._order[self._config.steps :]
        self._pending[steps] = True
        for step in steps:
            self._decide(step, policy, for_points)
            over = np.flatnonzero(self._runner.waiting == NOBODY)
            episodes += len(over)
            self._redeal(over)
        return *self._judge(), episodes

    def _decide(self, step: int, policy: Policy, for_points: float) -> None:
        """Make one decision at each table. Threads take turns at Python, so it has few calls."""
        runner, appraiser = self._runner, self._appraiser
        sizes = runner.max_pip, runner.action_count
        known = Known.in_rows(runner.matches, runner.rows, *sizes, runner.logs, self._moves)
        logits, self._values[step] = policy(known)
        actions, log_probs = sample_actions(logits, known.masks, self._random)
        chosen: Columns = {"actions": actions, "log_probs": log_probs}
        for name, column in (columns_of(known) | self._labels() | chosen).items():
            if name not in self._kept:
                self._kept[name] = np.zeros((len(self._order), *column.shape), column.dtype)
            self._kept[name][step] = column
        appraiser.open(runner, self._seats[step], self._units[step])
        runner.play(runner.rows, actions)
        runner.advance()
        appraiser.settle(runner, for_points, self._rewards[step], self._ends[step])

    def _labels(self) -> Columns:
        """The hidden tiles if the network predicts them, and any teacher's word on some tables."""
        config, runner = self._config, self._runner
        labels: Columns = {}
        if self._wants_hidden:
            shape = runner.rules[0].players, runner.max_pip
            labels["hidden"] = (
                hidden_planes(runner.matches, runner.rows, runner.waiting, *shape) > 0
            )
        if self._pool.teacher:
            most = (
                _SLOW_LESSONS / (config.tables_played * config.steps)
                if self._is_slowly_taught
                else 1
            )
            asked = np.flatnonzero(self._random.random(runner.size) < min(config.learn_share, most))
            taught = np.zeros((runner.size, runner.action_count), np.float32)
            chances = runner.answer(len(self._pool.bots) - 1, asked, weighed=True).probabilities
            taught[asked] = chances / chances.sum(1, keepdims=True)
            labels["taught"] = taught
        return labels

    def _judge(self) -> tuple[Experience, Moments]:
        """Settle the decisions whose outcomes have become known, and pick among them."""
        config, size = self._config, self._runner.size
        steps: Buffer = (
            self._seats,
            self._values,
            self._units,
            self._rewards,
            self._ends,
            self._pending,
        )
        seats, values, units, rewards, ends, pending = (each[self._order] for each in steps)
        advantages, known = estimate_advantages(
            seats, values * units, rewards, ends, config.gae_lambda
        )
        self._pending[self._order] = pending & ~known
        known &= pending
        step, table = known.nonzero()
        places, kinds = self._order[step] * size + table, self._kinds[table]
        # A round teaches as much, however little hangs on it.
        advantages = np.asarray(advantages[known] / units[known], np.float32)
        returns = values[known] + advantages
        squares = np.bincount(kinds, np.square(advantages)) / np.bincount(kinds).clip(min=1)
        spreads = np.sqrt(squares).clip(min=0.02)[kinds].astype(np.float32)

        kept = {name: each.reshape(-1, *each.shape[2:]) for name, each in self._kept.items()}
        if self._pool.teacher:
            chances = kept["taught"][places].sum(1).round()
        else:
            log_probs = kept["log_probs"][places]
            chances = chances_of_use(advantages / spreads, log_probs, config.learn_share)
        used = self._random.permutation(np.flatnonzero(self._random.random(len(chances)) < chances))
        played = Experience(self._runner.max_pip, self._runner.matches.dtype["table"], kept)
        experience = played.take(places[used])
        judged = {"advantages": advantages, "returns": returns, "spreads": spreads}
        experience.columns |= {name: column[used] for name, column in judged.items()}
        experience.columns["weights"] = 1 / chances[used]
        if self._is_slowly_taught:
            experience = self._revise(experience, round(len(places) * config.learn_share))
        outcomes = np.array((advantages, returns), np.float64)
        return experience, np.array([(outcomes**power).sum(1) for power in range(3)])

    def _revise(self, new: Experience, count: int) -> Experience:
        """A slow teacher's answers are dear, so `count` are drawn from all of its latest."""
        lessons = self._lessons.joined(new) if self._lessons else new
        self._lessons = lessons = lessons.part(-_LESSONS_KEPT)
        return lessons.take(self._random.permutation(len(lessons))[:count])

    def _redeal(self, rows: Rows) -> None:
        """Start new episodes, again and again if one ends before the learner has a choice."""
        runner, config = self._runner, self._config
        for _ in range(10_000):
            if not len(rows):
                return
            if config.opponents or config.partners:
                tables = self._teams[rows], self._sides[rows]
                lineups = self._pool.lineups(*tables, runner.seats, self._random)
                runner.seat(rows, lineups)
            runner.restart(rows)
            runner.advance()
            rows = np.flatnonzero(runner.waiting == NOBODY)
        raise NoChoice("these rules never give a player a choice: deal larger hands")


class Collector:
    """All of one worker's tables, shared among the games of the config by weight."""

    def __init__(
        self,
        config: TrainingConfig,
        pool: Pool,
        random: np.random.Generator,
        wants_hidden: bool,
        threads: int = 1,
    ) -> None:
        self._config, self._pool, self._random = config, pool, random
        self._threads = threads if all(bot.is_stateless for bot in pool.bots) else 1
        self._wants_hidden, self._updates = wants_hidden, 0
        for rules in config.fixed_rules:
            check_match_length(rules)
        self._fixed = self._seat(lambda game: game.played)
        self._mixed: list[RolloutGroup] = []

    def play(self, policy: Policy, progress: float) -> tuple[list[Experience], Metrics]:
        """One update's worth of decisions from each group of tables, and figures about them all."""
        if self._updates % _UPDATES_PER_MIX == 0:
            self._mixed = self._seat_mixes()
        self._updates += 1
        # Points teach a beginner faster than equity, which also hangs on others' luck.
        for_points = 0.0 if self._config.start_from else max(1 - progress / _WEANING, 0.0)
        groups = *self._fixed, *self._mixed
        played = [*in_threads(lambda group: group.play(policy, for_points), groups, self._threads)]
        (count, _), sums, squares = np.sum([moments for _, moments, _ in played], 0)
        errors, returns = squares - sums**2 / max(count, 1)
        explained = float(1 - errors / returns) if returns > 0 else 0.0
        figures = {"decisions": count, "explained_variance": explained}
        figures["episodes"] = sum(episodes for *_, episodes in played)
        return [experience for experience, *_ in played], figures

    def _seat_mixes(self) -> list[RolloutGroup]:
        max_pips = [random_max_pip(self._random) for _ in range(_SETS_AT_ONCE)]
        in_matches: list[Rules] = []

        def mix(game: TrainingGame) -> Rules | None:
            if game.played or not game.matches:
                return None if game.played else self._draw_mix(max_pips, matches=False)
            if len(in_matches) < _MATCH_MIXES:
                in_matches.append(self._draw_mix(max_pips, matches=True))
            return in_matches[self._random.integers(len(in_matches))]

        while True:
            with suppress(NoChoice):  # rare, as when a forced lead scores enough to win the match
                return self._seat(mix)
            in_matches.clear()

    def _draw_mix(self, max_pips: list[int], matches: bool) -> Rules:
        """Random rules that every bot of the run can play."""
        random, version, misfit = self._random, self._config.version_read, None
        for _ in range(_MIXES_TO_TRY):
            max_pip = int(random.choice(max_pips))
            rules = random_rules(random, max_pip, matches=matches, observation_version=version)
            try:
                for bot in self._pool.bots:
                    bot.check_fit(rules)
            except InvalidBot as error:
                misfit = error
            else:
                if rules.hand_size > 1:  # a single tile may never offer a choice
                    return rules
        raise InvalidConfig(f"a bot of the run cannot play random mixes: {misfit}")

    def _seat(self, rules_for: Callable[[TrainingGame], Rules | None]) -> list[RolloutGroup]:
        config = self._config
        total = sum(game.weight for game in config.games)
        by_set: dict[int, list[tuple[int, Rules]]] = defaultdict(list)
        for index, game in enumerate(config.games):
            tables = max(round(config.tables_played * game.weight / total), 1)
            for share in np.array_split(range(tables), min(tables, _MOST_MIXES)):
                if rules := rules_for(game):
                    by_set[rules.max_pip] += [(index, rules)] * len(share)
        groups = []
        for seating in by_set.values():
            count = -(-len(seating) // _TABLES_A_GROUP)
            for first, random in enumerate(self._random.spawn(count)):
                shared = self._pool, config, random, self._wants_hidden
                groups.append(RolloutGroup(seating[first::count], *shared))
        return groups


def sample_actions(
    logits: Floats, masks: Masks, random: np.random.Generator
) -> tuple[Rows, Floats]:
    """An action for each row by the softmax over its legal ones, and its log-probability."""
    actions, log_probs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    legal, odds = np.empty(masks.shape[1], np.int64), np.empty(masks.shape[1])
    _sample(logits, masks, random.random(len(masks)), legal, odds, actions, log_probs)
    return actions, log_probs


@compiled
def _sample(
    logits: Buffer,
    masks: Buffer,
    uniforms: Buffer,
    legal: Buffer,
    odds: Buffer,
    actions: Buffer,
    log_probs: Buffer,
) -> None:
    """A network that has diverged gets its first legal action, until learning finds that out."""
    for row in range(len(masks)):
        count, top, total = 0, -np.inf, 0.0
        for action in range(masks.shape[1]):
            legal[count] = action
            count += masks[row, action] != 0
        for index in range(count):
            top = max(top, logits[row, legal[index]])
        for index in range(count):
            odds[index] = np.exp(logits[row, legal[index]] - top)
            total += odds[index]
        chosen, left = 0, uniforms[row] * total
        while chosen < count - 1 and left >= odds[chosen]:
            chosen, left = chosen + 1, left - odds[chosen]
        actions[row], log_probs[row] = legal[chosen], np.log(odds[chosen] / total)


class Appraiser:
    """Pays the seats what their tables' scores gain: net points in a round, equity in a match."""

    def __init__(self, rules: Sequence[Rules]) -> None:
        self._appraisals = np.zeros(len(rules), _APPRAISAL)
        self._appraisals["stage"] = -1
        self._appraisals["points_unit"] = list(map(points_unit, rules))
        rows: dict[Rules | None, list[int]] = {}
        for row, each in enumerate(rules):
            rows.setdefault(each if each.target else None, []).append(row)
        self._kinds = [(equity_of(rules[each[0]]), np.array(each)) for each in rows.values()]

    def open(self, runner: MatchRunner, seats: Rows, units: Floats) -> None:
        """Before the decisions, note the `seats` that make them, and their values' `units`."""
        for equity, rows in self._kinds:
            _open(equity, rows, runner.matches, runner.rewards, self._appraisals, seats, units)

    def settle(self, runner: MatchRunner, for_points: float, rewards: Floats, ends: Buffer) -> None:
        """After them, fill in each seat's `rewards`, and whether the round `ends`."""
        tables = runner.matches, runner.rewards, self._appraisals
        for equity, rows in self._kinds:
            _settle(equity, rows, *tables, for_points, rewards, ends)


@compiled
def _open(
    equity: Equity,
    rows: Buffer,
    matches: Buffer,
    points: Buffer,
    appraisals: Buffer,
    seats: Buffer,
    units: Buffer,
) -> None:
    for row in rows:
        _appraise(equity, matches[row], appraisals[row])
        seats[row] = matches[row].table.turn
        units[row] = appraisals[row].units[seats[row]]
        points[row][:] = 0


@compiled
def _settle(
    equity: Equity,
    rows: Buffer,
    matches: Buffer,
    points: Buffer,
    appraisals: Buffer,
    for_points: float,
    rewards: Buffer,
    ends: Buffer,
) -> None:
    for row in rows:
        appraisal = appraisals[row]
        ends[row] = matches[row].rounds != appraisal.stage // 2
        for seat in range(rewards.shape[1]):
            gained = points[row, seat] * appraisal.units[seat] / appraisal.points_unit
            rewards[row, seat] = for_points * gained - (1 - for_points) * appraisal.worth[seat]
        _appraise(equity, matches[row], appraisal)
        for seat in range(rewards.shape[1]):
            rewards[row, seat] += (1 - for_points) * appraisal.worth[seat]


@compiled
def _appraise(equity: Equity, match: Match, appraisal: Buffer) -> None:
    """Equity is slow to work out, so that waits until a score or the round changes."""
    table, stage = match.table, 2 * match.rounds + match.over
    changed, appraisal.stage = appraisal.stage != stage, stage
    for side in range(table.rules.sides):
        changed |= appraisal.scores[side] != table.scores[side]
        appraisal.scores[side] = table.scores[side]
    if changed and match.over:
        final_values(match, equity, appraisal.worth)
    elif changed:
        for seat in range(table.rules.players):
            appraisal.worth[seat], appraisal.units[seat] = appraise(table, seat, equity, True)
