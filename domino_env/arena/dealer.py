"""Playing a batch of deals. It depends on nothing but the seed, so any worker may play it."""

import os
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from domino_env._util.processes import Processes, can_fork, in_threads
from domino_env.arena.schedule import Table
from domino_env.batch.runner import MatchRunner
from domino_env.bots.loading import BotSpec, factory_modules, load_bot, parts_of
from domino_env.bots.mixtures import Roster, members_of, specs_of
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Bot, BotFailure, FromBatches, is_engine_bot, is_stateless
from domino_env.rules.rules import Rules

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
    ) -> Games | Failure:
        """`members` are by deal, rotation and seat."""
        present, lineups = np.unique(members, return_inverse=True)
        owners, shape = self._roster.owners[present], members.shape[:2]
        rotations = shape[1]
        wanted = self.recorded - deals.start * rotations
        entropy = np.random.SeedSequence([self.seed, deals.start])
        *seeds, global_seed = entropy.generate_state(max(self._seeds, len(present) + 1))
        stateless = all(is_stateless(self._roster.members[index]) for index in present)
        with nullcontext() if stateless else global_generators_seeded(int(global_seed)):
            bots = [
                self._member(index, int(seed)) for index, seed in zip(present, seeds, strict=False)
            ]
            runner = MatchRunner(
                self.rules, shape[0] * shape[1], bots, counted=True, recorded=wanted > 0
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
        return Games(
            runner.matches["table"]["scores"][:, : self.rules.sides].reshape(*shape, -1).copy(),
            runner.matches["winner"].reshape(shape).copy(),
            runner.matches["rounds"].reshape(shape).copy(),
            runner.counts[:, : self.rules.players].reshape(*shape, self.rules.players, -1),
            np.bincount(owners, runner.answers, len(self.bots)).astype(np.float64),
            np.bincount(owners, runner.seconds, len(self.bots)).astype(np.float64),
            [runner.record(row) for row in range(min(wanted, runner.size))],
        )

    def _member(self, index: int, seed: int) -> Bot:
        """A bot with a generator of its own is made afresh, so earlier batches do not count."""
        bot = self._roster.members[index]
        return bot if is_stateless(bot) else load_bot(self._member_specs[index], seed)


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


# Which cores may play a comparison's bots.
#
# A fork copies neither a bot's threads nor the far end of its pipes, so no user's bot is forked.
# Each worker makes its own from a `module:factory`, and one that exists already plays where it is.


Outcome = dict[int, Games] | Failure
Play = Callable[[Iterator[Batch]], Iterator[Outcome]]


@contextmanager
def spread(
    make_dealer: Callable[[], Dealer], specs: Sequence[BotSpec], workers: int
) -> Iterator[tuple[Dealer, Play]]:
    """Yield this process's dealer, and a function that plays batches on up to `workers` cores."""
    modules = [module for spec in specs for module in factory_modules(spec)]
    alone = workers == 1 or not all(_is_ours(part) for spec in specs for part in parts_of(spec))
    if modules and not alone and can_fork() and _none_has_run(modules):
        with closing(Processes(lambda: make_dealer().play, workers)) as processes:
            processes.fork_all()
            yield make_dealer(), processes.map
        return
    dealer, alone = make_dealer(), alone or bool(modules)
    members = members_of(*dealer.bots)
    if not alone and can_fork() and not all(map(is_engine_bot, members)):
        with closing(Processes(lambda: dealer.play, workers)) as processes:
            yield dealer, processes.map
    elif not alone and all(map(is_stateless, members)):
        yield dealer, partial(in_threads, dealer.play, workers=workers)
    else:
        yield dealer, partial(map, dealer.play)


def _is_ours(spec: object) -> bool:
    """Whether `spec` is a name, or an object with none of a user's code inside."""
    if isinstance(spec, str | os.PathLike):
        return True
    parts = [spec, spec.network] if isinstance(spec, NetworkBot) else [spec]
    packaged = all(type(part).__module__.startswith("domino_env.") for part in parts)
    return packaged and not isinstance(spec, FromBatches)


def _none_has_run(modules: Sequence[str]) -> bool:
    """Whether they are yet to be imported. A thread could belong to a module that they share."""
    imported = any(module.partition(".")[0] in sys.modules for module in modules)
    return not imported and threading.active_count() == 1
