"""A comparison for people: as words and plain tables, and as one HTML page that needs no other."""

from __future__ import annotations

import io
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import jinja2
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from domino_env.arena.statistics import Interval
from domino_env.rules.rules import name_of_game

if TYPE_CHECKING:
    from domino_env.arena.results import Comparison, CrossPlay, Pair


def to_text(results: Comparison) -> str:
    """What the command prints."""
    matches = results.rules.target > 0
    wins = ["matches won", "rounds won"] if matches else ["rounds won"]
    pairs = (*results.pairs, *results.lineup)
    rows = [
        [
            pair.bot,
            pair.opponent,
            f"{pair.games:,}",
            measured(pair.points, pair.points_ci, "+z.2f"),
            measured(pair.win_rate, pair.win_rate_ci, ".1%"),
            *([measured(pair.round_win_rate, pair.round_win_rate_ci, ".1%")] if matches else []),
        ]
        for pair in pairs
    ]
    ratings = [
        [standing.bot, measured(standing.rating, standing.rating_ci, "+z.0f")]
        for standing in sorted(results.standings, key=lambda standing: -standing.rating)
    ]
    parts = [
        setting(results),
        _table(["bot", "opponent"], ["games", "points a round", *wins], rows),
        _table(["bot"], [f"rating, by {wins[0]}"], ratings),
        "\n".join([*map(verdict, results.pairs), *illegal_answers(results)]),
    ]
    return "\n\n".join(parts)


def cross_text(results: CrossPlay) -> str:
    """What the command prints for cross-play."""
    styles = ["+z.2f"] * len(results.bots)
    rows = [
        [str(row + 1), bot, *map(measured, results.points[row], results.points_ci[row], styles)]
        for row, bot in enumerate(results.bots)
    ]
    table = _table(["", "bot"], [f"with {row[0]}" for row in rows], rows)
    return "\n\n".join((f"{setting(results)}\n{cross_setting(results)}", table, gap(results)))


def cross_setting(results: CrossPlay) -> str:
    """What the table of cross-play holds."""
    games = f"{results.pairs[0].games:,} {'matches' if results.rules.target else 'rounds'}"
    return f"Net points a round for each pair as partners, in {games} against {results.against}."


def gap(results: CrossPlay) -> str:
    """The gap of cross-play as a sentence."""
    low, high = results.gap_ci
    meaning = "the bots do better with their own copies" if low > 0 else "too close to call"
    meaning = "the bots do better with each other" if high < 0 else meaning
    figure = measured(results.gap, results.gap_ci, "+z.2f")
    return f"Self-play less cross-play is {figure} points a round: {meaning}."


def setting(results: Comparison | CrossPlay) -> str:
    """What was played, in a sentence or two."""
    rules = results.rules
    length = f"of {rules.target} rounds" if rules.finish == "rounds" else f"to {rules.target}"
    games = f"Matches {length}" if rules.target else "Single rounds"
    kind = "95% sequential intervals" if results.sequential else "95% intervals"
    played = f"{games} of {name_of_game(rules)} for {rules.players} players"
    sign = " The lowest score wins, so points are those saved." * rules.lowest_wins
    return f"{played}, seed {results.seed}, with {kind}.{sign}"


def verdict(pair: Pair) -> str:
    """The pair's verdict as a sentence."""
    if pair.verdict != "too close to call":
        return f"{pair.bot} is {pair.verdict} than {pair.opponent}."
    close = f"{pair.bot} and {pair.opponent} are too close to call"
    if pair.games_needed is None:
        return f"{close}: they are exactly level."
    return f"{close}: a gap this small takes about {pair.games_needed:,} games."


def illegal_answers(results: Comparison) -> list[str]:
    """A sentence for each bot that gave any."""
    return [
        f"{each.illegal_rate:.1%} of {each.bot}'s answers were illegal, and became random moves."
        for each in results.standings
        if each.illegal_rate
    ]


def measured(value: float, interval: Interval, style: str) -> str:
    """A figure and its interval."""
    return f"{value:{style}} ({interval[0]:{style}} to {interval[1]:{style}})"


def _table(names: Sequence[str], figures: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    columns = (Column(title, justify="right") for title in figures)
    table = Table(*names, *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    text = io.StringIO()
    Console(file=text, width=1000, color_system=None, force_jupyter=False).print(table)
    return text.getvalue().rstrip()


_REVERSED = {"better": "worse", "worse": "better"}


@dataclass(frozen=True)
class _Cell:
    """One pair in the matrix, from the side of the row's bot."""

    points: float
    points_ci: Interval
    win_rate: float
    win_rate_ci: Interval
    verdict: str


def to_html(results: Comparison) -> str:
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
    )


def heat_map(results: CrossPlay) -> str:
    """The report of cross-play."""
    points = [cell for row in results.points for cell in row]
    low, high = min(points), max(points)
    return _template("crossplay").render(results=results, low=low, high=high)


def _template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("domino_env.arena"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sentences = setting, cross_setting, verdict, gap, illegal_answers
    templates.globals |= {function.__name__: function for function in sentences}
    return templates.get_template(f"{name}.html.jinja")


def _cells(results: Comparison) -> dict[tuple[int, int], _Cell]:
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
