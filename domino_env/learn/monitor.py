"""Watching a run: its figures, its evaluations and its saves."""

import io
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from domino_env._util.files import write_atomically
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Bot
from domino_env.errors import DominoError
from domino_env.learn.models import Model
from domino_env.learn.plots import RunFigures, aim_of, draw_curves, evaluate
from domino_env.learn.runs import Checkpoint, Metrics, RunFolder, as_lines, read_lines


class Monitor:
    """Keeps a run's folder, with how its bot does against `opponent` on the same deals each time.

    `snapshot` gives the run as it stands.
    """

    def __init__(
        self, folder: RunFolder, opponent: Bot, model: Model, snapshot: Callable[[], Checkpoint]
    ) -> None:
        self._folder, self._opponent, self._model = folder, opponent, model
        self._snapshot, checkpoint = snapshot, snapshot()
        self._config, self._saved_at = checkpoint.config, checkpoint.seconds
        self._events = folder.path / "tensorboard" / f"events.out.tfevents.{time.time_ns()}"
        self._unevaluated: Metrics = {}
        folder.write(checkpoint)
        # A resumed run does again whatever came after its checkpoint, so both logs forget that.
        rows = read_lines(folder.updates)[: checkpoint.updates] if folder.updates.exists() else []
        kept = [row for row in rows if row["decisions"] <= checkpoint.decisions]
        write_atomically(folder.updates, as_lines(kept))
        start = SessionLog(status=SessionLog.START)
        self._log(Event(file_version="brain.Event:2"))
        self._log(Event(step=checkpoint.decisions + 1, session_log=start))

    def record(self, update: Metrics) -> None:
        """Log an update. Then evaluate and save, if either is due."""
        _append(self._folder.updates, as_lines([update]).encode())
        self._log_figures(update["decisions"], update)
        every = self._config.evaluate_every
        is_time = update["seconds"] - self._saved_at >= self._config.save_seconds
        self._unevaluated = update
        if update["update"] % every == 0 if every else is_time:
            self.evaluate_and_save()
        elif is_time or self._is_kept(int(update["update"])):
            self._save(self._snapshot())

    def rescue(self) -> None:
        """Save a failed run. The checkpoint comes first, since the network may be the cause."""
        checkpoint = self._snapshot()
        if checkpoint.seconds > self._saved_at:
            self._folder.write(checkpoint)
            self._save(checkpoint)

    def evaluate_and_save(self) -> None:
        """Do so for the latest update, unless that is done."""
        update, self._unevaluated = self._unevaluated, {}
        if not update:
            return
        checkpoint, learner = self._snapshot(), NetworkBot(self._model.player(), "learner")
        results = evaluate(learner, self._opponent, self._config)
        best = max((past.get("edge", -np.inf) for past in checkpoint.history), default=-np.inf)
        checkpoint.history.append({"minutes": checkpoint.seconds / 60, **update, **results})
        self._save(checkpoint, is_best=results.get("edge", best) >= best)
        self._log_figures(update["decisions"], results | {"minutes": checkpoint.seconds / 60})
        run = RunFigures(self._folder.path.name, self._config, checkpoint.history)
        write_atomically(
            self._folder.path / "curve.png", draw_curves([run], "minutes", aim_of([run]))
        )

    def _save(self, checkpoint: Checkpoint, *, is_best: bool = False) -> None:
        config, folder = self._config, self._folder
        training: dict[str, object] = {"algo": "ppo", "config": checkpoint.account()}
        training |= {"minutes": checkpoint.seconds / 60}
        training |= {"updates": checkpoint.updates, "decisions": checkpoint.decisions}
        paths = [folder.latest(config), *[folder.best(config)] * is_best]
        if self._is_kept(checkpoint.updates):
            paths.append(folder.snapshot(config, checkpoint.updates))
        self._model.write(paths, training)
        folder.write(checkpoint)
        self._saved_at = checkpoint.seconds

    def _is_kept(self, update: int) -> bool:
        """Whether a snapshot is due. A checkpoint goes with it, so resuming never strands one."""
        every = self._config.snapshot_every
        return every > 0 and update % every == 0

    def _log_figures(self, decisions: float, figures: Metrics) -> None:
        event = Event(step=int(decisions))
        for name, value in figures.items():
            event.summary.value.add(tag=name, simple_value=value)
        self._log(event)

    def _log(self, event: Event) -> None:
        # TensorBoard's own writer works on a thread, where a full disk gives only a traceback.
        event.wall_time, record = time.time(), io.BytesIO()
        RecordWriter(record).write(event.SerializeToString())
        _append(self._events, record.getvalue())


def _append(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        raise DominoError(f"cannot write {path}: {error.strerror}") from None
