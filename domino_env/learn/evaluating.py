"""How a run's bot does against a fixed opponent, on the same deals each time."""

from collections.abc import Sequence

import numpy as np

from domino_env.arena import Pair, compare
from domino_env.arena.comparison import times_too_long
from domino_env.bots.network import points_unit
from domino_env.bots.protocol import Bot, name_of
from domino_env.learn.config import TrainingConfig
from domino_env.learn.runs import Metrics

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
