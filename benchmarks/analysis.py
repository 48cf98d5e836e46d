"""How true `analyse` is, as Markdown: python benchmarks/analysis.py"""

import sys
from pathlib import Path

import numpy as np
from tables import head, row

from domino_env import Game, Rules, load_bot
from domino_env.bots import analyse

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from best_response import exact_values

FIRST_SEED = 1000  # the tests and the tuning use lower ones
SMALL = (("block", 3, 4), ("draw", 3, 4), ("all-fives", 3, 4))
EXPERT = load_bot("expert")


def accuracy(rules: Rules, rounds: int) -> str:
    """The mean error in value, the share within half a point, and that of intervals that cover."""
    errors, covered = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + rounds):
        game, player = Game(rules, seed), load_bot("casual", seed)
        while not game.over:
            view = game.view(game.turn)
            if len(view.legal_moves()) > 1:
                exact = exact_values(game, EXPERT)
                for move, verdict in analyse(view, seed).items():
                    cost, (low, high) = max(exact.values()) - exact[move], verdict.cost_ci
                    errors.append(abs(verdict.value - exact[move]))
                    covered.append(low - 1e-9 <= cost <= high + 1e-9)
            game.play(player.choose(view))
    close = np.mean(np.array(errors) <= 0.5)
    return f"{len(errors)} | {np.mean(errors):.2f} | {close:.0%} | {np.mean(covered):.0%}"


if __name__ == "__main__":
    head("game", "moves", "mean error in `value`", "within 0.5 points", "`cost_ci` covers the cost")
    for name, max_pip, hand_size in SMALL:
        rules = Rules.preset(name, max_pip=max_pip, hand_size=hand_size, target=0, rounding="exact")
        row(f"`{name}`", accuracy(rules, 40))
