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

from domino_env._util.console import progress_bar
from domino_env._util.parsing import read_data
from domino_env._util.validation import located, one_of
from domino_env.arena import Pair, compare
from domino_env.arena.comparison import times_too_long
from domino_env.arena.statistics import critical_value
from domino_env.bots.loading import load_bot
from domino_env.bots.protocol import Bot, name_of
from domino_env.errors import DominoError
from domino_env.learn.config import TrainingConfig
from domino_env.learn.runs import Metrics, RunFolder, read_lines
from domino_env.networks.network import points_unit

MAKER = "domino-env plot"  # in each picture's metadata
FORMATS = {"png": "Software", "svg": "Creator", "pdf": "Creator"}
AXES = {"decisions": "decisions", "update": "updates", "minutes": "minutes of training"}
EVALUATED = {
    "points": "net points a round",
    "win_rate": "share won",
    "rating": "Elo rating, where the opponent has 0",
    "edge": "the reward being trained",
}

Numbers = NDArray[np.float64]


class RunFigures(NamedTuple):
    """A run's settings, and a row of figures for each evaluation or update."""

    name: str
    config: TrainingConfig
    rows: list[Metrics]

    @classmethod
    def read(cls, path: Path, x: str, y: str | None = None) -> Self:
        """The rows of a run folder that hold `y`, or else its evaluations.

        Nothing that its config names is imported.
        """
        y = y or "points"
        folder, config = RunFolder(path), _config_of(path)
        in_updates = y not in EVALUATED and folder.updates.exists()
        rows = read_lines(folder.updates if in_updates else folder.evaluations)
        rows = [{"minutes": row.get("seconds", 0) / 60} | row for row in rows]
        with located(path):
            if not rows or (y in EVALUATED and not any(y in row for row in rows)):
                raise DominoError(
                    "it has no evaluation yet" if y in EVALUATED else "it has no rows"
                )
            for name in (x, y):
                one_of(name, dict.fromkeys(key for row in rows for key in row), "figure")
        return cls(path.resolve().name, config, rows)

    @classmethod
    def of_snapshots(cls, path: Path, against: str, rounds: int) -> Self:
        """A row for each snapshot of a run, from about so many `rounds` against one anchor."""
        folder, config = RunFolder(path), _config_of(path)
        config = config.replace(evaluate_against=against, evaluate_rounds=rounds)
        if not (snapshots := folder.snapshots()):
            raise DominoError(f"{path} has no snapshots: train with --with snapshot_every=N")
        if not config.fixed_rules:
            raise DominoError(f"{path} trained only on random mixes, so it has no game to rate on")
        updates = {row.get("update"): row for row in read_lines(folder.updates)}
        anchor, rows = load_bot(against, config.seed), []
        with progress_bar(f"rating {path}", True) as report:
            for update, file in snapshots.items():
                if update in updates:
                    row = updates[update] | {"minutes": updates[update]["seconds"] / 60}
                    rows.append(row | evaluate(load_bot(file), anchor, config))
                report(len(rows) / len(snapshots), f"{len(rows)} snapshots")
        if not rows:
            raise DominoError(f"{folder.updates} has none of the snapshots' updates")
        return cls(path.resolve().name, config, rows)


def _config_of(path: Path) -> TrainingConfig:
    file = RunFolder(path).config
    if not os.path.isfile(file):  # noqa: PTH113 never raises
        raise DominoError(f"{path} has no config.json: name a folder that train --algo ppo wrote")
    settings = read_data(file)
    with located(file):
        return TrainingConfig.from_dict(settings)


class Curve(NamedTuple):
    """A line, with the 95% band around it if it has one."""

    label: str
    x: Numbers
    y: Numbers
    low: Numbers | None
    high: Numbers | None


def aim_of(runs: Sequence[RunFigures]) -> str:
    """The figure to judge runs by: the share won if all are on matches, or else their points."""
    on_matches = all(game.matches for run in runs for game in run.config.games)
    logged = all(any("win_rate" in row for row in run.rows) for run in runs)
    return "win_rate" if on_matches and logged else "points"


def curves_of(runs: Sequence[RunFigures], x: str, y: str) -> list[Curve]:
    """A curve for each group of runs that differ only in seed, named for what sets it apart."""
    groups: dict[str, list[RunFigures]] = {}
    for run in runs:
        groups.setdefault(json.dumps(run.config.replace(seed=0).to_dict()), []).append(run)
    settings = list(map(json.loads, groups))
    varied = [name for name in settings[0] if len({str(each[name]) for each in settings}) > 1]
    curves = []
    for group, own in zip(groups.values(), settings, strict=True):
        seeds = [run.config.seed for run in group]
        if twins := [run.name for run in group if seeds.count(run.config.seed) > 1]:
            raise DominoError(
                f"{' and '.join(twins[:2])} have the same settings and seed, so they are not "
                "independent and give no band: plot one of them, or train with other seeds"
            )
        shared = os.path.commonprefix([run.name for run in group])  # noqa: RUF071 they are names
        label = shared.rstrip("-_ ") or group[0].name
        notes = [f"{name} {_in_brief(own[name])}" for name in varied if name != "games"][:3]
        notes += [f"{len(group)} runs"] if len(group) > 1 else []
        curves.append(_curve(f"{label} ({', '.join(notes)})" if notes else label, group, x, y))
    return curves


def draw_curves(runs: Sequence[RunFigures], x: str, y: str = "points", kind: str = "png") -> bytes:
    """The picture, in one of `FORMATS`."""
    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    curves, lines = curves_of(runs, x, y), []
    for curve in curves:
        lines += axes.plot(curve.x, curve.y, marker="." if len(curve.x) < 50 else "")
        if curve.low is not None and curve.high is not None:
            colour = lines[-1].get_color()
            axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.2, lw=0)
    for text in axes.legend(lines, [curve.label for curve in curves], frameon=False).get_texts():
        text.set_parse_math(False)
    axes.set_xlabel(AXES[x])
    axes.set_ylabel(EVALUATED.get(y, y.replace("_", " ")), parse_math=False)
    if y in EVALUATED:
        opponents = dict.fromkeys(run.config.evaluate_against for run in runs)
        axes.set_title(f"Against {' or '.join(opponents)}", parse_math=False)
    axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, metadata={FORMATS[kind]: MAKER})
    return picture.getvalue()


def _in_brief(setting: object) -> str:
    """A setting as a legend gives it."""
    if isinstance(setting, list | dict):
        shown = " ".join(setting)
        return f"{len(setting)} in all" if len(shown) > 30 else shown or "none"
    return str(setting) or "default"


def _curve(label: str, group: list[RunFigures], x: str, y: str) -> Curve:
    """One run has its evaluations' intervals. Several have Student's, for the mean over seeds."""
    names = x, y, f"{y}_low", f"{y}_high"
    lines = [
        np.array([[row.get(name, np.nan) for name in names] for row in rows]).reshape(-1, 4).T
        for rows in ([row for row in run.rows if x in row and y in row] for run in group)
    ]
    if len(lines) == 1:
        at, values, lows, highs = lines[0]
        return Curve(label, at, values, *((None, None) if np.isnan(highs).all() else (lows, highs)))
    # The runs' points need not line up, so each is read off at the same places, where all have run.
    start, end = max(line[0, 0] for line in lines), min(line[0, -1] for line in lines)
    at = np.unique(min((line[0] for line in lines), key=len).clip(min(start, end), end))
    values = np.array([np.interp(at, line[0], line[1]) for line in lines])
    margin = critical_value(len(lines), False) * values.std(0, ddof=1) / np.sqrt(len(lines))
    mean = values.mean(0)
    return Curve(label, at, mean, mean - margin, mean + margin)


_ROUNDS_PER_MATCH = 8


def evaluate(learner: Bot, opponent: Bot, config: TrainingConfig) -> Metrics:
    """Net points a round, the share won, and the `edge`: the reward that training seeks.

    The share is that of the matches, if the run has any, and otherwise of the rounds. The `rating`
    is that share on the Elo scale, where the opponent has 0.
    """
    games = [game for game in config.games if game.played] if config.evaluate_rounds else []
    players = {"learner": learner, f"the opponent {name_of(opponent)}": opponent}
    points, wins, ratings, edges = [], [], [], []
    for index, game in enumerate(games):
        assert game.played
        rounds = max(
            config.evaluate_rounds // len(games), 2 * _ROUNDS_PER_MATCH * game.played.sides
        )
        matches = max(rounds // _ROUNDS_PER_MATCH // times_too_long(game.played), 1)
        pair = compare(
            players,
            game.played,
            rounds=None if game.matches else rounds,
            matches=matches if game.matches else None,
            seed=config.seed + 2**63 - index,  # far from the seeds that people compare with
            workers=1,
            progress=False,
        ).pairs[0]
        points.append((game.weight, pair.points, *pair.points_ci))
        if game.matches or "equity" not in config.objectives:
            wins.append((game.weight, pair.win_rate, *pair.win_rate_ci))
            ratings.append((game.weight, *_elo(pair)))
        if game.matches:
            sides = game.played.sides
            edges.append((pair.win_rate * sides - 1) / (sides - 1))
        else:
            edges.append(pair.points / points_unit(game.played))
    if not games:
        return {}
    edge = float(np.average(edges, weights=[game.weight for game in games]))
    return (
        _mean("points", points)
        | _mean("win_rate", wins)
        | _mean("rating", ratings)
        | {"edge": edge}
    )


def _elo(pair: Pair) -> list[float]:
    """The rating and its interval. Half a game each way keeps an unbeaten bot's finite."""
    least = 0.5 / (pair.games + 1)
    shares = np.clip([pair.win_rate, *pair.win_rate_ci], least, 1 - least)
    return list(400 * np.log10(shares / (1 - shares) * (1 / pair.even_win_rate - 1)))


def _mean(name: str, rows: Sequence[Sequence[float]]) -> Metrics:
    """One figure and its interval, from each game's weight, figure, low and high."""
    if not rows:
        return {}
    weights, *columns = np.array(rows).T
    values, lows, highs = np.array(columns) * weights / weights.sum()
    mean = float(values.sum())
    below, above = np.linalg.norm((values - lows, highs - values), axis=1).tolist()  # independent
    return {name: mean, f"{name}_low": mean - below, f"{name}_high": mean + above}
