"""Learning curves. Runs that differ only in their seed become a mean and a band."""

import io
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from domino_env._io.files import read_data
from domino_env._values import located, one_of
from domino_env.arena.intervals import critical_value
from domino_env.errors import DominoError
from domino_env.learn.config import TrainingConfig
from domino_env.learn.runs import Metrics, RunFolder, read_lines

MAKER = "domino-env plot"  # in each picture's metadata
FORMATS = {"png": "Software", "svg": "Creator", "pdf": "Creator"}
AXES = {"decisions": "decisions", "update": "updates", "minutes": "minutes of training"}
_EVALUATED = {"points": "net points a round", "edge": "the reward being trained"}

Numbers = NDArray[np.float64]


class Run(NamedTuple):
    """A run's settings, and a row of figures for each evaluation or update."""

    name: str
    config: TrainingConfig
    rows: list[Metrics]

    @classmethod
    def read(cls, path: Path, x: str, y: str) -> Self:
        """The rows of a run folder that hold `y`. Nothing that its config names is imported."""
        folder = RunFolder(path)
        if not os.path.isfile(folder.config):  # noqa: PTH113 never raises
            raise DominoError(
                f"{path} has no config.json: name a folder that train --algo ppo wrote"
            )
        settings = read_data(folder.config)
        with located(folder.config):
            config = TrainingConfig.from_dict(settings)
        in_updates = y not in _EVALUATED and folder.updates.exists()
        rows = read_lines(folder.updates if in_updates else folder.evaluations)
        rows = [{"minutes": row.get("seconds", 0) / 60} | row for row in rows]
        with located(path):
            if not rows or (y in _EVALUATED and not any(y in row for row in rows)):
                raise DominoError(
                    "it has no evaluation yet" if y in _EVALUATED else "it has no rows"
                )
            for name in (x, y):
                one_of(name, dict.fromkeys(key for row in rows for key in row), "figure")
        return cls(path.resolve().name, config, rows)


class Curve(NamedTuple):
    """A line, with the 95% band around it if it has one."""

    label: str
    x: Numbers
    y: Numbers
    margin: Numbers | None


def curves_of(runs: Sequence[Run], x: str, y: str) -> list[Curve]:
    """A curve for each group of runs that differ only in seed, named for what sets it apart."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(json.dumps(run.config.replace(seed=0).to_dict()), []).append(run)
    settings = list(map(json.loads, groups))
    varied = [name for name in settings[0] if len({str(each[name]) for each in settings}) > 1]
    curves = []
    for group, own in zip(groups.values(), settings, strict=True):
        shared = os.path.commonprefix([run.name for run in group])  # noqa: RUF071 they are names
        label = shared.rstrip("-_ ") or group[0].name
        notes = [
            f"{name} {own[name] if own[name] != '' else 'default'}"
            for name in varied
            if name != "games"
        ][:3]
        notes += [f"{len(group)} runs"] if len(group) > 1 else []
        curves.append(_curve(f"{label} ({', '.join(notes)})" if notes else label, group, x, y))
    return curves


def draw_curves(runs: Sequence[Run], x: str, y: str = "points", kind: str = "png") -> bytes:
    """The picture, in one of `FORMATS`."""
    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    curves, lines = curves_of(runs, x, y), []
    for curve in curves:
        lines += axes.plot(curve.x, curve.y, marker="." if len(curve.x) < 50 else "")
        if curve.margin is not None:
            low, high = curve.y - curve.margin, curve.y + curve.margin
            axes.fill_between(curve.x, low, high, color=lines[-1].get_color(), alpha=0.2, lw=0)
    for text in axes.legend(lines, [curve.label for curve in curves], frameon=False).get_texts():
        text.set_parse_math(False)
    axes.set_xlabel(AXES[x])
    axes.set_ylabel(_EVALUATED.get(y, y.replace("_", " ")), parse_math=False)
    if y in _EVALUATED:
        opponents = dict.fromkeys(run.config.evaluate_against for run in runs)
        axes.set_title(f"Against {' or '.join(opponents)}", parse_math=False)
    axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, metadata={FORMATS[kind]: MAKER})
    return picture.getvalue()


def _curve(label: str, group: list[Run], x: str, y: str) -> Curve:
    """One run has its evaluations' intervals. Several have Student's, for the mean over seeds."""
    lines = [
        np.array([(row[x], row[y], row.get(f"{y}_high", np.nan)) for row in rows]).reshape(-1, 3).T
        for rows in ([row for row in run.rows if x in row and y in row] for run in group)
    ]
    if len(lines) == 1:
        at, values, highs = lines[0]
        return Curve(label, at, values, None if np.isnan(highs).all() else highs - values)
    # The runs' points need not line up, so each is read off at the same places, where all have run.
    start, end = max(line[0, 0] for line in lines), min(line[0, -1] for line in lines)
    at = np.unique(min((line[0] for line in lines), key=len).clip(min(start, end), end))
    values = np.array([np.interp(at, line[0], line[1]) for line in lines])
    margin = critical_value(len(lines), False) * values.std(0, ddof=1) / np.sqrt(len(lines))
    return Curve(label, at, values.mean(0), margin)
