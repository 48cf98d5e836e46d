"""Whether `analyse` gives true chances in matches, as Markdown and a reliability plot.

python benchmarks/calibration.py [PLOT.png] [GAME...]

`expert` plays itself, and one decision is drawn from each match. The match is then played on from
there several times, with other deals for its later rounds, to measure how often the mover wins.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from tables import head, row

from domino_env import BatchGame, Game, Rules, load_bot
from domino_env.batch.runner import MatchRunner
from domino_env.bots import analyse
from domino_env.game.game import live_match

SEED = 20_261_231
DECISIONS, ENDINGS, BINS = 1000, 4, 10
# No network trained on these.
HOUSE_RULES = {
    "draw, penalty": Rules.preset("draw", 3, count="penalty", target=150),
    "cross, 5 rounds": Rules.preset("cross", finish="rounds", target=5, reserve=2),
    "block, 4 wins": Rules.preset("block", 3, count="wins", target=4),
    "trains, to 200": Rules.preset("mexican-train-short", 3, finish="round_end", target=200),
}
GAMES = {name: Rules.preset(name) for name in Rules.presets()} | HOUSE_RULES
USUAL = ["draw", "cross", "dominican", "chicken-foot", "mexican-train"]

Numbers = NDArray[np.float64]


def draw_decisions(rules: Rules) -> list[Game]:
    """A game at one decision of each match, with every decision of a match equally likely."""
    batch, random = BatchGame(rules, DECISIONS, SEED, skip_forced=True), np.random.default_rng(SEED)
    lengths = np.zeros(DECISIONS, np.int64)
    playing = np.ones(DECISIONS, np.bool_)
    taken = []
    while playing.any():
        taken.append(batch.bot_actions("expert"))
        lengths += playing
        playing &= ~batch.step(taken[-1])[1]
    chosen = random.integers(lengths)
    games: list[Game] = []
    batch.reset(SEED)
    for step in range(chosen.max() + 1):
        games += map(batch.game, np.flatnonzero(chosen == step).tolist())
        batch.step(taken[step])
    return games


def play_on(rules: Rules, games: list[Game]) -> Numbers:
    """By game and ending: 1 if the seat to move wins."""
    runner = MatchRunner(rules, len(games) * ENDINGS, [load_bot("expert")], seed=SEED + 1)
    runner.seat(runner.rows, [0] * rules.players)
    for slot in range(runner.size):
        runner.load(slot, live_match(games[slot // ENDINGS].copy()))
    runner.advance()
    sides = np.array([[rules.side_of(game.turn)] for game in games])
    return np.asarray(runner.matches["winner"].reshape(-1, ENDINGS) == sides, np.float64)


def measure(name: str, rules: Rules) -> tuple[Numbers, Numbers]:
    games = draw_decisions(rules)
    best = (next(iter(analyse(game.view(game.turn), 0).values())) for game in games)
    chances, won = np.array([verdict.value for verdict in best]), play_on(rules, games)
    shares = won.mean(1)
    gaps = 100 * (chances - shares)
    gap = f"{gaps.mean():+.1f} ± {1.96 * gaps.std(ddof=1) / len(gaps) ** 0.5:.1f}"
    brier = f"{np.square(chances[:, None] - won).mean():.3f} | {won.var():.3f}"
    row(f"`{name}`", f"{chances.mean():.1%}", f"{won.mean():.1%}", gap, brier)
    return chances, shares


def plot(results: list[tuple[Numbers, Numbers]], path: str) -> None:
    figure = Figure(figsize=(4.5, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.plot((0, 1), (0, 1), "k--", lw=1, label="perfect")
    pooled = np.hstack(results)
    for index, (chances, shares) in enumerate([*results, (pooled[0], pooled[1])]):
        bins = np.minimum(chances * BINS, BINS - 1).astype(np.int64)
        filled = [bins == each for each in range(BINS) if np.sum(bins == each) >= 30]
        x, y = ([column[rows].mean() for rows in filled] for column in (chances, shares))
        if index < len(results):
            axes.plot(x, y, color="0.8", lw=0.8, label=None if index else "each game", zorder=1)
        else:
            axes.plot(x, y, "o-", label="all games")
    axes.set(xlabel="chance that analyse gives", ylabel="share of matches won")
    axes.legend(frameon=False)
    figure.savefig(path)


if __name__ == "__main__":
    names = [name for name in sys.argv[1:] if not name.endswith(".png")] or USUAL
    head("game", "mean chance", "share won", "difference", "Brier score", "a constant's")
    measured = [measure(name, GAMES[name]) for name in names]
    for path in set(sys.argv[1:]) - set(names):
        plot(measured, path)
