"""Watching a run: evaluations as it goes, TensorBoard logs, and the learning curve."""

import io
import time

import numpy as np
from matplotlib.figure import Figure
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from domino_env._io.files import write_atomically
from domino_env._networks.files import BotFile
from domino_env.arena import compare
from domino_env.bots.base import Bot, name_of
from domino_env.bots.network import NetworkBot, points_unit
from domino_env.errors import DominoError
from domino_env.learn.runs import Checkpoint, Metrics, RunFolder

_ROUNDS_PER_MATCH = 8


class Monitor:
    """Saves a run, with how its bot does against `opponent` on the same deals each time."""

    def __init__(self, folder: RunFolder, opponent: Bot) -> None:
        self._folder, self._opponent = folder, opponent
        self._name = f"the opponent {name_of(opponent)}"
        self._log = folder.path / "tensorboard" / f"events.out.tfevents.{time.time_ns()}"

    def save(self, checkpoint: Checkpoint, bot: BotFile, learning: Metrics) -> None:
        """Write the checkpoint, the latest bot, the best so far, and the metrics."""
        row = {"minutes": checkpoint.seconds / 60, "decisions": checkpoint.decisions, **learning}
        row |= self._evaluate(checkpoint, bot)
        best = max((past.get("edge", -np.inf) for past in checkpoint.history), default=-np.inf)
        bot.write(self._folder.latest)
        if row.get("edge", best) >= best:
            bot.write(self._folder.best)
        checkpoint.history.append(row)
        self._folder.write(checkpoint)
        self._append_events(row)
        write_atomically(self._folder.path / "curve.png", _draw_curve(checkpoint))

    def rescue(self, checkpoint: Checkpoint, bot: BotFile) -> None:
        """Write what a failed run needs to go on, unevaluated: the opponent may be the cause."""
        bot.write(self._folder.latest)
        self._folder.write(checkpoint)

    def _evaluate(self, checkpoint: Checkpoint, bot: BotFile) -> Metrics:
        """Net points a round, and the `edge`: the reward that training seeks, in its own unit."""
        config = checkpoint.config
        games = [game for game in config.games if game.played] if config.evaluate_rounds else []
        players = {"learner": NetworkBot(bot, "learner"), self._name: self._opponent}
        results = []
        for game in games:
            assert game.played
            rounds = max(config.evaluate_rounds // len(games), _ROUNDS_PER_MATCH)
            pair = compare(
                players,
                game.played,
                rounds=None if game.matches else rounds,
                matches=rounds // _ROUNDS_PER_MATCH if game.matches else None,
                seed=config.seed + 2**63,  # far from the seeds that people compare with
                workers=1,
                progress=False,
            ).pairs[0]
            sides, wins = game.played.sides, pair.win_rate or 0.0
            for_win, for_points = (
                (wins * sides - 1) / (sides - 1),
                pair.points / points_unit(game.played),
            )
            results.append((pair.points, for_win if game.matches else for_points))
        if not results:
            return {}
        points, edge = np.average(results, 0, [game.weight for game in games]).tolist()
        return {"points": points, "edge": edge}

    def _append_events(self, row: Metrics) -> None:
        # TensorBoard's own writer works on a thread, which a full disk would kill unseen.
        event = Event(wall_time=time.time(), step=int(row["decisions"]))
        for name, value in row.items():
            event.summary.value.add(tag=name, simple_value=value)
        try:
            self._log.parent.mkdir(exist_ok=True)
            with self._log.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise DominoError(f"cannot write {self._log}: {error.strerror}") from None


def _draw_curve(checkpoint: Checkpoint) -> bytes:
    figure = Figure(figsize=(7, 4))
    axes = figure.subplots()
    rows = [row for row in checkpoint.history if "points" in row]
    axes.plot([row["minutes"] for row in rows], [row["points"] for row in rows], marker=".")
    axes.set(xlabel="minutes of training", ylabel="net points a round")
    axes.set_title(f"Against {checkpoint.config.evaluate_against}", parse_math=False)
    axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
