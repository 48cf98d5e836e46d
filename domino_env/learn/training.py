"""Self-play training, from the first checkpoint to the last."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from domino_env._io.files import PathLike
from domino_env._io.progress import progress_bar
from domino_env._io.signals import stop_requests
from domino_env._networks.files import BotFile
from domino_env._networks.router import router_of
from domino_env._networks.symmetric import Symmetric
from domino_env._values import located
from domino_env.arena import ComparisonFailed
from domino_env.bots.base import Bot, BotFailure, check_fit
from domino_env.bots.loading import load_bot
from domino_env.errors import InvalidConfig
from domino_env.learn.config import PAST, TrainingConfig
from domino_env.learn.opponents import Pool
from domino_env.learn.ppo import Diverged, Learner, find_device
from domino_env.learn.process_group import Deserted, ProcessGroup, assemble, is_follower
from domino_env.learn.rollouts import Collector
from domino_env.learn.runs import Checkpoint, Metrics, RunFolder, Stopped


def train(config: TrainingConfig, out: PathLike, *, progress: bool = True) -> Path:
    """Train a bot in the new folder `out`, and return the path of its file.

    Ctrl-C saves the run and then raises `KeyboardInterrupt`.
    """
    folder = RunFolder(out)
    if is_follower():
        return _follow(folder)
    with folder.claim(new=True):
        if config.start_from:
            shape = _starting_bot(config).architecture
            config = config.replace(**vars(shape))
        return _lead(Checkpoint(config), folder, progress)


def resume(out: PathLike, *, progress: bool = True, **settings: Any) -> Path:
    """Go on from the last checkpoint in `out`: to the run's end, or for so many more `minutes`."""
    folder = RunFolder(out)
    if is_follower():
        return _follow(folder)
    with folder.claim(new=False):
        checkpoint = folder.read().extend(**settings)
        checkpoint.config.refuse_code(but=settings)
        if checkpoint.progress >= 1:
            raise InvalidConfig(
                f"the run in {out} has finished: give --minutes to train it further"
            )
        return _lead(checkpoint, folder, progress)


class Trainer:
    """One process's share of a run. All hold the same weights, and play their own games."""

    def __init__(self, checkpoint: Checkpoint, group: ProcessGroup) -> None:
        self.checkpoint, self._group = checkpoint, group
        self.stopped = False
        config = checkpoint.config
        random = np.random.default_rng((config.seed, group.rank, checkpoint.updates))
        self._learner = Learner(config, group, random)
        if config.start_from and not checkpoint.tensors:
            self._learner.network.load_weights(_starting_bot(config).weights)
        self._pool = Pool(config, self.bot(), random)
        checkpoint.fill(self._learner.state() | self._pool.state())
        self._collector = Collector(config, self._pool.bots, random)

    def run(self, stop: threading.Event) -> Iterator[Metrics]:
        """Play, then learn, until the run is done or any process's `stop` is set."""
        checkpoint, group = self.checkpoint, self._group
        started = None
        while checkpoint.progress < 1 and not self.stopped:
            if checkpoint.config.opponents:
                self._pool.refresh(self.bot(), checkpoint.progress)
            played = self._collector.play(self._learner.actor())
            if started is None:  # the clock waits until every process has started and compiled
                group.total(torch.zeros(1))
                started = time.monotonic() - checkpoint.seconds
            metrics = self._learner.learn(played, checkpoint.progress)
            # Every process must go by the leader's clock, or their weights would part.
            seconds = time.monotonic() - started if group.rank == 0 else 0
            news = seconds, stop.is_set(), sum(len(known) for _, known in played)
            seconds, stops, decisions = group.total(
                torch.tensor(news, dtype=torch.float64)
            ).tolist()
            checkpoint.seconds, self.stopped = seconds, stops > 0
            checkpoint.decisions += int(decisions)
            checkpoint.updates += 1
            yield metrics

    def bot(self) -> BotFile:
        """The network as it stands."""
        checkpoint, network = self.checkpoint, self._learner.network
        config = checkpoint.config
        rules = tuple(game.played for game in config.games if game.played)
        objectives = {"win" if game.matches else "points" for game in config.games}
        done = {name: getattr(checkpoint, name) for name in ("seconds", "updates", "decisions")}
        training = {"algo": "ppo", "config": config.to_dict(), **done}
        weights = network.weights()
        return BotFile(network.architecture, weights, rules, tuple(sorted(objectives)), training)


def work_for(group: ProcessGroup) -> None:
    """Do a follower's share of the leader's run."""
    with stop_requests() as stop:
        for _ in Trainer(Checkpoint.from_bytes(group.from_leader()), group).run(stop):
            pass


def _follow(folder: RunFolder) -> Path:
    with assemble(1) as group:
        work_for(group)
    return folder.latest


def _lead(checkpoint: Checkpoint, folder: RunFolder, progress: bool) -> Path:
    config = checkpoint.config
    find_device(config.device)
    examiner = _load_opponents(config)
    with assemble(config.workers) as group:
        from domino_env.learn.monitoring import Monitor  # slow, so the workers start meanwhile

        monitor = Monitor(folder, examiner)
        trainer = Trainer(checkpoint, group)
        group.from_leader(checkpoint.to_bytes())
        folder.write(checkpoint)
        saved_at = checkpoint.seconds
        with stop_requests() as stop, progress_bar("training", progress) as report:
            try:
                for metrics in trainer.run(stop):
                    due = checkpoint.seconds - saved_at >= config.save_seconds
                    if due or checkpoint.progress >= 1 or trainer.stopped:
                        monitor.save(checkpoint, trainer.bot(), metrics)
                        saved_at = checkpoint.seconds
                    report(checkpoint.progress, _note(checkpoint))
            except Diverged:
                raise Diverged(
                    f"training diverged after {checkpoint.updates:,} updates. {folder.path} keeps "
                    "what was last saved: lower learning_rate and muon_rate, and resume"
                ) from None
            except (BotFailure, ComparisonFailed, Deserted):
                if checkpoint.seconds > saved_at:
                    monitor.rescue(checkpoint, trainer.bot())
                raise
    if trainer.stopped or stop.is_set():
        raise Stopped
    return folder.latest


def _starting_bot(config: TrainingConfig) -> BotFile:
    with located("start_from"):
        router = router_of(load_bot(config.start_from))
    if router and isinstance(router.general.architecture, Symmetric):
        return router.network_for(game.played for game in config.games)
    raise InvalidConfig(f"start_from: {config.start_from} is not a symmetric network")


def _load_opponents(config: TrainingConfig) -> Bot:
    """Check every bot that the config names, up front. Return the one to evaluate against."""
    specs = [spec for spec in config.opponents if spec.lower() != PAST]
    bots = [load_bot(spec, config.seed) for spec in (*specs, config.evaluate_against)]
    for bot in bots:
        for game in config.games:
            if game.played:
                check_fit(bot, game.played)
    return bots[-1]


def _note(checkpoint: Checkpoint) -> str:
    note = f"{checkpoint.decisions / checkpoint.seconds:,.0f} decisions/s"
    if checkpoint.history and "points" in (latest := checkpoint.history[-1]):
        note += f", {latest['points']:+.1f} against {checkpoint.config.evaluate_against}"
    return note
