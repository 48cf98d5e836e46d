"""What `compare` and `crossplay` return and raise."""

import csv
import dataclasses
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from domino_env.arena import report
from domino_env.arena.statistics import Interval
from domino_env.errors import DominoError
from domino_env.rules.rules import Rules

Verdict = Literal["better", "worse", "too close to call"]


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
        return report.to_html(self)

    def __repr__(self) -> str:
        return report.to_text(self)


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
        return report.heat_map(self)

    def __repr__(self) -> str:
        return report.cross_text(self)


FORMAT = 1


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
