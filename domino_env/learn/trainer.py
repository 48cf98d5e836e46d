"""Self-play training, from the first checkpoint to the last."""

import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import torch

from domino_env._util.console import progress_bar, stop_requests
from domino_env._util.files import PathLike
from domino_env.bots.loading import BOT_FILE_NAME, ONNX_FILE_NAME, load_bot
from domino_env.bots.protocol import FAULTS, Bot, described
from domino_env.errors import DominoError, InvalidConfig
from domino_env.learn.config import PAST, TrainingConfig
from domino_env.learn.models import first_weights, sized_to_start
from domino_env.learn.opponents import Pool
from domino_env.learn.ppo import Diverged, Learner, find_device
from domino_env.learn.process_group import ProcessGroup, assemble, is_follower, learners_for
from domino_env.learn.rollouts import Collector
from domino_env.learn.runs import Checkpoint, Metrics, RunFolder, Stopped, as_stored

OnUpdate = Callable[[Metrics], object]


def train(
    config: TrainingConfig,
    out: PathLike,
    *,
    progress: bool = True,
    on_update: OnUpdate | None = None,
) -> Path:
    """Train a bot in the new folder `out`, and return the path of its file.

    `on_update` gets each row of `updates.jsonl`. If it returns `False`, the run is saved and ends.
    Ctrl-C saves the run and then raises `KeyboardInterrupt`.
    """
    folder = RunFolder(out)
    if is_follower():
        return _follow(folder, config.network)
    with folder.claim(new=True):
        return _lead(Checkpoint(sized_to_start(config.checked())), folder, progress, on_update)


def resume(
    out: PathLike, *, progress: bool = True, on_update: OnUpdate | None = None, **settings: Any
) -> Path:
    """Go on from the last checkpoint in `out`: to the run's end, or for so many more `minutes`."""
    folder = RunFolder(out)
    if is_follower():
        return _follow(folder, settings.get("network", ""))
    with folder.claim(new=False):
        checkpoint = folder.read().extend(**settings)
        checkpoint.config.refuse_code(but=settings)
        if checkpoint.progress >= 1:
            raise InvalidConfig(
                f"the run in {out} has finished: give --minutes to train it further"
            )
        return _lead(checkpoint, folder, progress, on_update)


class Trainer:
    """One process's share of a run. All hold the same weights, and play their own games."""

    def __init__(self, checkpoint: Checkpoint, group: ProcessGroup) -> None:
        self.checkpoint, self._group = checkpoint, group
        config = checkpoint.config
        random = np.random.default_rng((config.seed, group.rank, checkpoint.updates))
        threads = group.cores if config.on_gpu else 1
        self._learner = Learner(config, group, random, threads)
        self.model = self._learner.model
        if config.start_from and not checkpoint.tensors:
            first_weights(config, self.model.module)
        self._pool = Pool(config, self.model, random)
        checkpoint.fill(self._learner.state() | self._pool.state())
        self._pool.refresh(checkpoint.progress)
        self._collector = Collector(config, self._pool, random, self._learner.wants_hidden, threads)

    def run(self, should_stop: Callable[[], bool]) -> Iterator[Metrics]:
        """Play, then learn, until the run is done or any process `should_stop`."""
        checkpoint, group = self.checkpoint, self._group
        started = None
        while checkpoint.progress < 1:
            self._pool.refresh(checkpoint.progress)
            played, figures = self._collector.play(self.model.policy(), checkpoint.progress)
            if started is None:  # the clock waits until every process has started and compiled
                group.total(torch.zeros(1))
                started = time.monotonic() - checkpoint.seconds
            figures |= self._learner.learn(played, checkpoint.progress)
            # Every process must go by the leader's clock, or their weights would part.
            figures["seconds"] = time.monotonic() - started if group.rank == 0 else 0
            sums = group.total(torch.tensor([*figures.values()], dtype=torch.float64)).tolist()
            totals = dict(zip(figures, sums, strict=True))
            checkpoint.seconds = totals.pop("seconds")
            checkpoint.decisions += int(totals.pop("decisions"))
            checkpoint.episodes += int(totals.pop("episodes"))
            checkpoint.updates += 1
            yield {
                "update": checkpoint.updates,
                "decisions": checkpoint.decisions,
                "episodes": checkpoint.episodes,
                "seconds": checkpoint.seconds,
                **{name: total / group.size for name, total in totals.items()},
            }
            if group.any(should_stop()):
                return

    def snapshot(self) -> Checkpoint:
        """The run as it stands. Its tensors are live, so save it before the next update."""
        self.checkpoint.tensors = self._learner.state() | self._pool.state()
        return self.checkpoint


def _lead(
    checkpoint: Checkpoint, folder: RunFolder, progress: bool, on_update: OnUpdate | None
) -> Path:
    config = checkpoint.config
    find_device(config.device)
    examiner, size = _load_bots(config), learners_for(config.workers, config.on_gpu)
    with assemble(size, partial(_work_for_parent, _packed(config.network, size))) as group:
        from domino_env.learn.monitor import Monitor  # slow, so the workers start meanwhile

        checkpoint.begin_stage(group.size)
        trainer = Trainer(checkpoint, group)
        trainer.model.write([], {})  # to fail now, and not after training, if it cannot be saved
        group.from_leader(trainer.snapshot().to_bytes())
        monitor = Monitor(folder, examiner, trainer.model, trainer.snapshot)
        enough = threading.Event()
        with stop_requests() as stop, progress_bar("training", progress) as report:
            try:
                for update in trainer.run(lambda: stop.is_set() or enough.is_set()):
                    monitor.record(update)
                    report(checkpoint.progress, _note(checkpoint))
                    if on_update and _is_false(on_update(as_stored(update))):
                        enough.set()
                monitor.evaluate_and_save()
                stopped = group.any(stop.is_set())
            except Diverged:
                raise Diverged(
                    f"training diverged after {checkpoint.updates:,} updates. {folder.path} keeps "
                    "what was last saved: lower learning_rate and muon_rate, and resume"
                ) from None
            except Exception:
                with suppress(DominoError):  # the network, or the disk, may fail again
                    monitor.rescue()
                raise
    if stopped:
        raise Stopped
    return folder.latest(config)


def _follow(folder: RunFolder, network: object) -> Path:
    """Train as a rank that `torchrun` started."""
    with assemble() as group:
        if _work_for(group, network):
            raise Stopped
    return folder.path / (ONNX_FILE_NAME if network else BOT_FILE_NAME)


def _work_for_parent(network: bytes, group: ProcessGroup) -> None:
    with suppress(Diverged):  # the leader meets the same error, and reports it
        _work_for(group, pickle.loads(network))  # from the process that started this one


def _work_for(group: ProcessGroup, network: object) -> bool:
    """Do a follower's share of the leader's run. A checkpoint only names its `network`.

    It returns once the leader has written the bot, and says whether the run was stopped early.
    """
    with stop_requests() as stop:
        checkpoint = Checkpoint.from_bytes(group.from_leader())
        checkpoint.config = checkpoint.config.replace(network=network or checkpoint.config.network)
        for _ in Trainer(checkpoint, group).run(stop.is_set):
            pass
        return group.any(stop.is_set())


def _is_false(answer: object) -> bool:
    """A logger may return `None`, or a count of 0, and means nothing by it."""
    return isinstance(answer, bool | np.bool_) and not answer


def _packed(network: object, learners: int) -> bytes:
    """The network's maker for our own followers, even if a script or a notebook defines it."""
    try:
        return bytes(cloudpickle.dumps(network)) if learners > 1 else b""
    except FAULTS as error:
        raise InvalidConfig(
            f"the network cannot be sent to the other learner processes ({described(error)}): "
            "put it in a module of its own, or set workers=1"
        ) from error


def _load_bots(config: TrainingConfig) -> Bot:
    """Check every bot that the config names, up front. Return the one to evaluate against."""
    named = *config.opponents, *config.partners, config.teacher
    specs = [spec for spec in named if spec and spec.lower() != PAST]
    bots = [load_bot(spec, config.seed) for spec in (*specs, config.evaluate_against)]
    for bot in bots:
        for rules in config.fixed_rules:
            bot.check_fit(rules)
    return bots[-1]


def _note(checkpoint: Checkpoint) -> str:
    note = f"{checkpoint.decisions / checkpoint.seconds:,.0f} decisions/s"
    latest, config = checkpoint.history[-1] if checkpoint.history else {}, checkpoint.config
    if "win_rate" in latest and any(game.matches and game.played for game in config.games):
        return f"{note}, {latest['win_rate']:.0%} of matches against {config.evaluate_against}"
    if "points" in latest:
        return f"{note}, {latest['points']:+.1f} against {config.evaluate_against}"
    return note
