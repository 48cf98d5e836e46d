"""Playing a batch of deals. It depends on nothing but the seed, so any worker may play it."""

import os
import random
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from domino_env._util.processes import Processes, can_fork, in_threads, usable_cores
from domino_env._util.validation import whole
from domino_env.arena.schedule import Rotations
from domino_env.batch.runner import MatchRunner
from domino_env.bots.loading import BotSpec, factory_modules, is_yet_to_run, load_bot, parts_of
from domino_env.bots.mixtures import Roster, members_of, specs_of
from domino_env.bots.protocol import BotFailure, Player
from domino_env.rules.rules import Rules

MAX_WORKERS = 256
_FEWEST_SEATS = 4  # smaller tables draw as many seeds as this one, so a seed deals alike at all


@dataclass(frozen=True)
class Batch:
    """Some of the run's deals, by number, and the tables that play them."""

    deals: range
    tables: tuple[int, ...]


@dataclass(frozen=True)
class Played:
    """What came of a batch at one table. The first four arrays are by deal and rotation."""

    scores: NDArray[np.int32]  # and side
    winners: NDArray[np.int8]
    rounds: NDArray[np.int32]
    counts: NDArray[np.int32]  # and seat, as `MatchRunner.counts`
    answers: NDArray[np.float64]  # by bot, as `MatchRunner.answers`
    replaced: NDArray[np.float64]  # of those answers, the illegal ones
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
    bots: Sequence[Player]
    tables: Sequence[Rotations]
    seed: int
    recorded: int
    forgiving: bool

    def play(self, batch: Batch) -> dict[int, Played] | Failure:
        """The games of each table in `batch`, unless a bot fails."""
        generator = np.random.PCG64(self.seed).advance(batch.deals.start * self._seeds)
        streams = np.asarray(generator.random_raw((len(batch.deals), self._seeds)))
        # A mixture has one member for a deal, in every rotation and at every table.
        drawing = np.random.PCG64([self.seed, 1]).advance(batch.deals.start * len(self.bots))
        uniforms = np.random.Generator(drawing).random((len(batch.deals), len(self.bots)))
        played = {}
        for index in batch.tables:
            table = self.tables[index]
            lineups = self._roster.draw(table.ravel(), uniforms).reshape(-1, *table.shape)
            games = self._play_at(lineups, batch.deals, streams)
            if isinstance(games, Failure):
                return games
            played[index] = games
        return played

    @property
    def _seeds(self) -> int:
        """How many seeds to draw at once: one for all the table, and one for each seat."""
        return 1 + max(_FEWEST_SEATS, self.rules.players)

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.bots)

    @cached_property
    def _member_specs(self) -> list[BotSpec]:
        return [
            each for pair in zip(self.bots, self.specs, strict=True) for each in specs_of(*pair)
        ]

    def _play_at(
        self, members: NDArray[np.int64], deals: range, streams: NDArray[np.uint64]
    ) -> Played | Failure:
        """`members` are by deal, rotation and seat."""
        present, lineups = np.unique(members, return_inverse=True)
        owners, shape = self._roster.owners[present], members.shape[:2]
        rotations = shape[1]
        wanted = self.recorded - deals.start * rotations
        entropy = np.random.SeedSequence([self.seed, deals.start])
        *seeds, global_seed = entropy.generate_state(max(self._seeds, len(present) + 1))
        stateless = all(self._roster.members[index].is_stateless for index in present)
        with nullcontext() if stateless else global_generators_seeded(int(global_seed)):
            bots = [
                self._member(index, int(seed)) for index, seed in zip(present, seeds, strict=False)
            ]
            runner = MatchRunner(
                self.rules,
                shape[0] * shape[1],
                bots,
                counted=True,
                recorded=wanted > 0,
                forgiving=self.forgiving,
            )
            runner.seat(runner.rows, lineups.reshape(runner.size, -1))
            bot_streams = streams[:, 1 : 1 + rotations].ravel()
            runner.reseed(runner.rows, streams[:, 0].repeat(rotations), bot_streams)
            runner.restart(runner.rows)
            try:
                runner.advance()
            except BotFailure as failure:
                culprit = owners[[bot is failure.bot for bot in bots].index(True)]
                cause = failure.__cause__
                trace = "".join(traceback.format_exception(cause)) if cause else ""
                return Failure(int(culprit), failure.view.to_dict(), failure.problem, trace)

        def by_bot(amounts: ArrayLike) -> NDArray[np.float64]:
            return np.bincount(owners, amounts, len(self.bots)).astype(np.float64)

        return Played(
            runner.matches["table"]["scores"][:, : self.rules.sides].reshape(*shape, -1).copy(),
            runner.matches["winner"].reshape(shape).copy(),
            runner.matches["rounds"].reshape(shape).copy(),
            runner.counts[:, : self.rules.players].reshape(*shape, self.rules.players, -1),
            by_bot(runner.answers),
            by_bot([each.replaced for each in runner.seated]),
            by_bot(runner.seconds),
            [runner.record(row) for row in range(min(wanted, runner.size))],
        )

    def _member(self, index: int, seed: int) -> Player:
        """A bot with a generator of its own is made afresh, so earlier batches do not count."""
        bot = self._roster.members[index]
        return bot if bot.is_stateless else load_bot(self._member_specs[index], seed)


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


class Worker(Protocol):
    """What plays some `bots`, a task at a time."""

    @property
    def bots(self) -> Sequence[Player]: ...

    def play(self, task: Any) -> Any: ...


AnyWorker = TypeVar("AnyWorker", bound=Worker)
Play = Callable[[Iterator[Any]], Generator[Any, None, None]]


@contextmanager
def spread(
    make: Callable[[], AnyWorker], specs: Sequence[BotSpec], workers: int | None
) -> Iterator[tuple[AnyWorker, Play]]:
    """Yield this process's worker, and a function that plays tasks on up to `workers` cores.

    A fork copies neither a bot's threads nor the far end of its pipes, so no user's bot is forked.
    Each process makes its own from a `module:factory`, and one that exists plays where it is.
    """
    workers = usable_cores() if workers is None else whole(workers, "workers", 1, MAX_WORKERS)
    modules = [module for spec in specs for module in factory_modules(spec)]
    alone = workers == 1 or not all(_is_ours(part) for spec in specs for part in parts_of(spec))
    play: Any
    with ExitStack() as stack:
        if modules and not alone and is_yet_to_run(modules):
            processes = stack.enter_context(closing(Processes(lambda: make().play, workers)))
            processes.fork_all()
            worker, play = make(), processes.map
        else:
            worker, alone = make(), alone or bool(modules)
            members = members_of(*worker.bots)
            if not alone and can_fork() and any(bot.strategy is None for bot in members):
                play = stack.enter_context(closing(Processes(lambda: worker.play, workers))).map
            elif not alone and all(bot.is_stateless for bot in members):
                play = partial(in_threads, worker.play, workers=workers)
            else:
                play = partial(map, worker.play)
        stack.enter_context(threadpool_limits(1))
        yield worker, partial(_first_here, worker, play)


def _first_here(worker: Worker, play: Any, tasks: Iterator[Any]) -> Generator[Any, None, None]:
    """The first task is played in this process, so that forks start with everything compiled."""
    yield worker.play(next(tasks))
    yield from play(tasks)


def _is_ours(spec: object) -> bool:
    return isinstance(spec, str | os.PathLike) or (isinstance(spec, Player) and spec.is_ours)
