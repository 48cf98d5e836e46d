"""What `compare` and `crossplay` return and raise."""

import csv
import dataclasses
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from domino_env.arena.findings import CrossFindings, Findings, Pair, Standing
from domino_env.arena.report import heat_map, to_html
from domino_env.arena.text import cross_text, to_text
from domino_env.errors import DominoError

FORMAT = 1


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
    """The results of `compare`. Printing it gives a table."""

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
class CrossPlay(CrossFindings):
    """The results of `crossplay`. Printing it gives a table."""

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
