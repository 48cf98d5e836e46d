"""How well `beliefs` foretell the hands in games of `expert`: python benchmarks/beliefs.py"""

import numpy as np
from tables import head, row

from domino_env import Game, Rules, load_bot
from domino_env.bots import beliefs

SEED, ROUNDS = 20_261_229, 200
GAMES = ("draw", "cross", "all-fives", "block-partnership", "mexican-train")


def log_losses(rules: Rules, seed: int) -> list[float]:
    """For each tile in another seat's hand at one decision: with no model, and with `expert`."""
    game, expert, games = Game(rules, seed), load_bot("expert"), []
    while not game.over:
        games.append(game.copy())
        game.play(expert.choose(game.view(game.turn)))
    game = games[np.random.default_rng(seed).integers(len(games))]
    places = [
        (step - 1, tile.high, tile.low)
        for step in range(1, rules.players)
        for tile in game.hands[(game.turn + step) % rules.players]
    ]
    found = (beliefs(game.view(game.turn), 1000, seed, model) for model in (None, expert))
    return [-np.log([max(each[place], 1e-4) for place in places]).mean() for each in found]


if __name__ == "__main__":
    head("game", "no model", '`model="expert"`', "gain")
    for name in GAMES:
        preset = Rules.preset(name, target=0)
        losses = np.array([log_losses(preset, SEED + index) for index in range(ROUNDS)])
        (even, weighted), gains = losses.mean(0), losses @ (1, -1)
        gain = f"{gains.mean():.3f} ± {1.96 * gains.std(ddof=1) / ROUNDS**0.5:.3f}"
        row(f"`{name}`", f"{even:.3f}", f"{weighted:.3f}", gain)
