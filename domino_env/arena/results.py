"""What `compare` and `crossplay` return and raise: as data, as words, and as one HTML page."""

import csv
import dataclasses
import io
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import jinja2
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from domino_env.arena.statistics import Interval
from domino_env.errors import DominoError
from domino_env.rules.rules import Rules, name_of_game

Verdict = Literal["better", "worse", "too close to call"]

FORMAT = 1
_REVERSED = {"better": "worse", "worse": "better"}


@dataclass(frozen=True)
class Pair:
    """How `bot` did against `opponent`. Each `_ci` is a 95% interval over deals."""

    bot: str
    opponent: str
    games: int
    win_rate: float
    """The bot's share of the decided games."""
    win_rate_ci: Interval
    points: float
    """Net points a round: what the bot's side scored, less what one opposing side did.

    Where the lowest score wins the sign is turned, so that more is always better.
    """
    points_ci: Interval
    rounds: int
    round_win_rate: float
    """The bot's share of the decided rounds, by going out or winning the block."""
    round_win_rate_ci: Interval
    even_win_rate: float
    """The win rate of a bot exactly as good as its opponent."""
    verdict: Verdict
    """By points in single rounds, and by wins in matches."""
    games_needed: int | None
    """If too close to call: about how many games in all would confirm the gap seen, if any."""


@dataclass(frozen=True)
class Standing:
    """A bot's rating, and how it plays. Draws and passes are counted per round."""

    bot: str
    rating: float
    """On the Elo scale, from games won. The bots' ratings average 0."""
    rating_ci: Interval
    draws: float
    passes: float
    draws_forced: float
    """Tiles that the next seat had to draw."""
    out_rate: float
    """The share of its rounds in which its side went out."""
    blocks_won: float | None
    """The share of its blocked rounds that its side won, if there were any."""
    illegal_rate: float
    """The share of its answers that were illegal or unreadable, and were replaced."""
    seconds_per_move: float = field(compare=False)
    """For a move that is not forced."""


@dataclass(frozen=True, repr=False)
class Comparison:
    """The results of `compare`. Printing it gives a table."""

    rules: Rules
    seed: int
    sequential: bool
    pairs: tuple[Pair, ...]
    standings: tuple[Standing, ...]
    lineup: tuple[Pair, ...]
    """In a lineup of three or more sides: each bot against the rest of the table."""

    def to_dict(self) -> dict[str, Any]:
        """The results, ready for JSON. Timings are left out, so that a seed always repeats them."""
        return {
            "format": FORMAT,
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "sequential": self.sequential,
            "pairs": list(map(_plain, self.pairs)),
            "standings": list(map(_plain, self.standings)),
            "lineup": list(map(_plain, self.lineup)),
        }

    def to_csv(self) -> str:
        """One row for each pair, and then for each bot of a lineup."""
        return _as_csv((*self.pairs, *self.lineup))

    def to_html(self) -> str:
        """A report in one page that needs no other file."""
        return to_html(self)

    def __repr__(self) -> str:
        return to_text(self)


@dataclass(frozen=True, repr=False)
class CrossPlay:
    """The results of `crossplay`. Printing it gives a table, by `bots` and symmetric."""

    rules: Rules
    seed: int
    sequential: bool
    bots: tuple[str, ...]
    against: str
    points: list[list[float]]
    """Net points a round, for two bots as partners against two of `against`."""
    points_ci: list[list[Interval]]
    gap: float
    """The mean of `points` for a bot with itself, less the mean for two different bots."""
    gap_ci: Interval
    pairs: tuple[Pair, ...]
    """Each partnership's results in full."""

    def to_dict(self) -> dict[str, Any]:
        """The results, ready for JSON."""
        return {
            "format": FORMAT,
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "sequential": self.sequential,
            "bots": list(self.bots),
            "against": self.against,
            "points": self.points,
            "points_ci": [list(map(list, row)) for row in self.points_ci],
            "gap": self.gap,
            "gap_ci": list(self.gap_ci),
            "pairs": list(map(_plain, self.pairs)),
        }

    def to_csv(self) -> str:
        """One row for each partnership."""
        return _as_csv(self.pairs)

    def to_html(self) -> str:
        """The table as a heat map, in one page that needs no other file."""
        return heat_map(self)

    def __repr__(self) -> str:
        return cross_text(self)


class ComparisonFailed(DominoError):
    """A bot raised or played illegally in `position`, or a worker died. Any `results` are kept."""

    def __init__(
        self,
        message: str,
        results: Comparison | CrossPlay | None = None,
        bot: str | None = None,
        position: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.results, self.bot, self.position = results, bot, position


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with any `results` from before it."""

    def __init__(self, results: Comparison | CrossPlay | None = None) -> None:
        super().__init__()
        self.results = results


def _plain(result: Pair | Standing) -> dict[str, Any]:
    names = [each.name for each in dataclasses.fields(result) if each.compare]
    values = {name: getattr(result, name) for name in names}
    return {name: list(value) if name.endswith("_ci") else value for name, value in values.items()}


def _as_csv(pairs: Sequence[Pair]) -> str:
    rows, text = list(map(_cells, pairs)), io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _cells(pair: Pair) -> dict[str, Any]:
    cells = {}
    for name, value in _plain(pair).items():
        if name.endswith("_ci"):
            cells[f"{name[:-3]}_low"], cells[f"{name[:-3]}_high"] = value
        else:
            cells[name] = as_cell(value)
    return cells


def as_cell(value: object) -> object:
    """A spreadsheet would run a name that looks like a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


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
    cells = _matrix(results)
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


def _matrix(results: Comparison) -> dict[tuple[int, int], _Cell]:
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
