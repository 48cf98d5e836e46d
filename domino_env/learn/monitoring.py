"""Watching a run: its figures, its evaluations and its saves."""

import io
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from domino_env._io.files import write_atomically
from domino_env.arena import compare
from domino_env.bots.base import Bot, name_of
from domino_env.bots.network import NetworkBot, points_unit
from domino_env.errors import DominoError
from domino_env.learn.curves import Run, draw_curves
from domino_env.learn.models import Model
from domino_env.learn.runs import Checkpoint, Metrics, RunFolder, as_lines, read_lines

_ROUNDS_PER_MATCH = 8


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
        folder.write(checkpoint)
        # A resumed run does again whatever came after its checkpoint, so both logs forget that.
        rows = read_lines(folder.updates)[: checkpoint.updates] if folder.updates.exists() else []
        kept = [row for row in rows if row["decisions"] <= checkpoint.decisions]
        write_atomically(folder.updates, as_lines(kept))
        start = SessionLog(status=SessionLog.START)
        self._log(Event(file_version="brain.Event:2"))
        self._log(Event(step=checkpoint.decisions + 1, session_log=start))

    def record(self, update: Metrics, *, last: bool) -> None:
        """Log an update. Then evaluate and save, if either is due."""
        _append(self._folder.updates, as_lines([update]).encode())
        self._log_figures(update["decisions"], update)
        every = self._config.evaluate_every
        is_time = update["seconds"] - self._saved_at >= self._config.save_seconds
        if last or (update["update"] % every == 0 if every else is_time):
            self._evaluate_and_save(update)
        elif is_time:
            self._save(self._snapshot())

    def rescue(self) -> None:
        """Save a failed run. The checkpoint comes first, since the network may be the cause."""
        checkpoint = self._snapshot()
        if checkpoint.seconds > self._saved_at:
            self._folder.write(checkpoint)
            self._save(checkpoint)

    def _evaluate_and_save(self, update: Metrics) -> None:
        checkpoint, results = self._snapshot(), self._evaluate()
        best = max((past.get("edge", -np.inf) for past in checkpoint.history), default=-np.inf)
        checkpoint.history.append({"minutes": checkpoint.seconds / 60, **update, **results})
        self._save(checkpoint, is_best=results.get("edge", best) >= best)
        self._log_figures(update["decisions"], results | {"minutes": checkpoint.seconds / 60})
        run = Run(self._folder.path.name, self._config, checkpoint.history)
        write_atomically(self._folder.path / "curve.png", draw_curves([run], "minutes"))

    def _save(self, checkpoint: Checkpoint, *, is_best: bool = False) -> None:
        config, folder = self._config, self._folder
        training = {"algo": "ppo", "config": config.to_dict(), "minutes": checkpoint.seconds / 60}
        training |= {"updates": checkpoint.updates, "decisions": checkpoint.decisions}
        self._model.write([folder.latest(config), *[folder.best(config)] * is_best], training)
        folder.write(checkpoint)
        self._saved_at = checkpoint.seconds

    def _evaluate(self) -> Metrics:
        """Net points a round, and the `edge`: the reward that training seeks, in its own unit."""
        config = self._config
        games = [game for game in config.games if game.played] if config.evaluate_rounds else []
        learner = NetworkBot(self._model.player(), "learner")
        players = {"learner": learner, f"the opponent {name_of(self._opponent)}": self._opponent}
        results = []
        for index, game in enumerate(games):
            assert game.played
            rounds = max(
                config.evaluate_rounds // len(games), 2 * _ROUNDS_PER_MATCH * game.played.sides
            )
            pair = compare(
                players,
                game.played,
                rounds=None if game.matches else rounds,
                matches=rounds // _ROUNDS_PER_MATCH if game.matches else None,
                seed=config.seed + 2**63 - index,  # far from the seeds that people compare with
                workers=1,
                progress=False,
            ).pairs[0]
            sides, wins = game.played.sides, pair.win_rate or 0.0
            for_win, for_points = (
                (wins * sides - 1) / (sides - 1),
                pair.points / points_unit(game.played),
            )
            margin = (pair.points_ci[1] - pair.points_ci[0]) / 2
            results.append((pair.points, for_win if game.matches else for_points, margin))
        if not results:
            return {}
        shares = np.array([game.weight for game in games]) / sum(game.weight for game in games)
        points, edges, margins = np.array(results).T * shares
        mean, margin = float(points.sum()), float(np.linalg.norm(margins))  # independent deals
        interval = {"points_low": mean - margin, "points_high": mean + margin}
        return {"points": mean, **interval, "edge": float(edges.sum())}

    def _log_figures(self, decisions: float, figures: Metrics) -> None:
        event = Event(step=int(decisions))
        for name, value in figures.items():
            event.summary.value.add(tag=name, simple_value=value)
        self._log(event)

    def _log(self, event: Event) -> None:
        # TensorBoard's own writer works on a thread, which a full disk would kill unseen.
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
