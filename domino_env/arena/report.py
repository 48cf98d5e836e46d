"""A comparison as one HTML page, with no script and nothing to fetch."""

import itertools
import math
from dataclasses import dataclass

import jinja2

from domino_env.arena import text
from domino_env.arena.findings import CrossFindings, Findings, Pair
from domino_env.arena.statistics import Interval

_REVERSED = {"better": "worse", "worse": "better"}


@dataclass(frozen=True)
class _Cell:
    """One pair in the matrix, from the side of the row's bot."""

    points: float
    points_ci: Interval
    win_rate: float
    win_rate_ci: Interval
    verdict: str


def to_html(results: Findings) -> str:
    """The report."""
    standings = results.standings
    order = sorted(range(len(standings)), key=lambda bot: -standings[bot].rating)
    cells = _cells(results)
    return _template("report").render(
        results=results,
        standings=[standings[bot] for bot in order],
        matrix=[[cells.get((row, column)) for column in order] for row in order],
        edge=_round_up(max(abs(end) for standing in standings for end in standing.rating_ci)),
        games="matches" if results.rules.target else "rounds",
        text=text,
    )


def heat_map(results: CrossFindings) -> str:
    """The report of cross-play."""
    points = [cell for row in results.points for cell in row]
    low, high = min(points), max(points)
    return _template("crossplay").render(results=results, low=low, high=high, text=text)


def _template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("domino_env.arena"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(f"{name}.html.jinja")


def _cells(results: Findings) -> dict[tuple[int, int], _Cell]:
    """By the bots' places in the list, since two may share a name."""
    places = itertools.combinations(range(len(results.standings)), 2)
    cells = {}
    for (bot, opponent), pair in zip(places, results.pairs, strict=True):
        cells[bot, opponent] = _Cell(
            pair.points, pair.points_ci, pair.win_rate, pair.win_rate_ci, pair.verdict
        )
        cells[opponent, bot] = _reversed(pair)
    return cells


def _reversed(pair: Pair) -> _Cell:
    """The opponent's side of a pair. If it had several seats, this is what one of them got."""
    rivals = 1 / pair.even_win_rate - 1
    rate, high, low = ((1 - each) / rivals for each in (pair.win_rate, *pair.win_rate_ci))
    points_ci = -pair.points_ci[1], -pair.points_ci[0]
    verdict = _REVERSED.get(pair.verdict, pair.verdict)
    return _Cell(-pair.points, points_ci, rate, (low, high), verdict)


def _round_up(reach: float) -> int:
    """The end of the chart's axis: an even number of units, or of tens or hundreds."""
    step: int = 2 * 10 ** max(math.floor(math.log10(max(reach, 2) / 2)), 0)
    return step * (math.floor(reach / step) + 1)
