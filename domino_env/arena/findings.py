"""What a comparison found, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

from domino_env.arena.statistics import Interval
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
class Findings:
    """Every figure of a comparison."""

    rules: Rules
    seed: int
    sequential: bool
    pairs: tuple[Pair, ...]
    standings: tuple[Standing, ...]
    lineup: tuple[Pair, ...]
    """In a lineup of three or more sides: each bot against the rest of the table."""


@dataclass(frozen=True, repr=False)
class CrossFindings:
    """Every figure of cross-play. The tables are by `bots`, and symmetric."""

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
