"""Playing a batch of deals. It depends on nothing but the seed, so any worker may play it."""

import random
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from domino_env._runner.matches import MatchRunner
from domino_env.arena.seating import Table
from domino_env.bots.base import Bot, BotFailure, is_stateless
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.rules import Rules

_FEWEST_SEATS = 4  # smaller tables draw as many seeds as this one, so a seed deals alike at all


@dataclass(frozen=True)
class Batch:
    """Some of the run's deals, by number, and the tables that play them."""

    deals: range
    tables: tuple[int, ...]


@dataclass(frozen=True)
class Games:
    """What came of a batch at one table. The first four arrays are by deal and rotation."""

    scores: NDArray[np.int32]  # and side
    winners: NDArray[np.int8]
    rounds: NDArray[np.int32]
    counts: NDArray[np.int32]  # and seat, as `MatchRunner.counts`
    answers: NDArray[np.float64]  # by bot, as `MatchRunner.answers`
    seconds: NDArray[np.float64]
    records: list[dict[str, Any]]


@dataclass(frozen=True)
class Failure:
    """A `BotFailure` in a form that can leave its process."""

    bot: int
    position: dict[str, Any]
    problem: str
    trace: str


@dataclass(frozen=True)
class Dealer:
    """Plays batches. It keeps records of the first `recorded` games at each table."""

    rules: Rules
    specs: Sequence[BotSpec]
    bots: Sequence[Bot]
    tables: Sequence[Table]
    seed: int
    recorded: int

    def play(self, batch: Batch) -> dict[int, Games] | Failure:
        """The games of each table in `batch`, unless a bot fails."""
        generator = np.random.PCG64(self.seed).advance(batch.deals.start * self._seeds)
        streams = np.asarray(generator.random_raw((len(batch.deals), self._seeds)))
        played = {}
        for index in batch.tables:
            games = self._play_at(self.tables[index], batch.deals, streams)
            if isinstance(games, Failure):
                return games
            played[index] = games
        return played

    @property
    def _seeds(self) -> int:
        """How many seeds to draw at once: one for all the table, and one for each seat."""
        return 1 + max(_FEWEST_SEATS, self.rules.players)

    def _play_at(self, table: Table, deals: range, streams: NDArray[np.uint64]) -> Games | Failure:
        present, lineups = np.unique(table, return_inverse=True)
        shape = len(deals), len(table)
        wanted = self.recorded - deals.start * len(table)
        entropy = np.random.SeedSequence([self.seed, deals.start])
        *seeds, global_seed = entropy.generate_state(self._seeds)
        stateless = all(is_stateless(self.bots[index]) for index in present)
        with nullcontext() if stateless else global_generators_seeded(int(global_seed)):
            bots = [
                self._bot(index, int(seed)) for index, seed in zip(present, seeds, strict=False)
            ]
            runner = MatchRunner(
                self.rules, shape[0] * shape[1], bots, counted=True, recorded=wanted > 0
            )
            runner.seat(runner.rows, np.tile(lineups, (len(deals), 1)))
            luck = streams[:, 1 : 1 + len(table)].ravel()
            runner.reseed(runner.rows, streams[:, 0].repeat(len(table)), luck)
            runner.restart(runner.rows)
            try:
                runner.advance()
            except BotFailure as failure:
                culprit = present[[bot is failure.bot for bot in bots].index(True)]
                cause = failure.__cause__
                trace = "".join(traceback.format_exception(cause)) if cause else ""
                return Failure(int(culprit), failure.view.to_dict(), failure.problem, trace)
        answers, seconds = np.zeros((2, len(self.bots)))
        answers[present], seconds[present] = runner.answers, runner.seconds
        return Games(
            runner.matches["table"]["scores"][:, : self.rules.sides].reshape(*shape, -1).copy(),
            runner.matches["winner"].reshape(shape).copy(),
            runner.matches["rounds"].reshape(shape).copy(),
            runner.counts[:, : self.rules.players].reshape(*shape, self.rules.players, -1),
            answers,
            seconds,
            [runner.record(row) for row in range(min(wanted, runner.size))],
        )

    def _bot(self, index: int, seed: int) -> Bot:
        """A bot with a generator of its own is made afresh, so earlier batches do not count."""
        bot = self.bots[index]
        return bot if is_stateless(bot) else load_bot(self.specs[index], seed)


@contextmanager
def global_generators_seeded(seed: int) -> Iterator[None]:
    """Users' bots often call `random.choice`, and their games should repeat too."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
