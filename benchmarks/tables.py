"""Markdown tables, as every script here prints them for docs/results.md."""

from domino_env import Rules
from domino_env.arena import compare
from domino_env.bots.loading import BotSpec

SEED = 20_261_231  # no training, and no choice between checkpoints, uses this one


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def game(name: str, players: int | None = None) -> str:
    return f"`{name}`, {Rules.preset(name, players).players}"


def points(bot: BotSpec, opponent: str, rules: Rules | str, rounds: int, seed: int = SEED) -> str:
    """The bot's net points a round, with half the width of their 95% interval."""
    (pair,) = compare([bot, opponent], rules, rounds=rounds, seed=seed, progress=False).pairs
    return f"{pair.points:+.2f} ± {pair.points_ci[1] - pair.points:.2f}"


def wins(bot: BotSpec, opponent: str, rules: Rules | str, matches: int, seed: int = SEED) -> str:
    """The same for its share of the matches."""
    (pair,) = compare([bot, opponent], rules, matches=matches, seed=seed, progress=False).pairs
    low, high = pair.win_rate_ci
    return f"{pair.win_rate:.1%} ± {50 * (high - low):.1f}"
