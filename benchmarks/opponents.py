"""The time that search takes over a move: python benchmarks/opponents.py

Forced moves take next to none, so only those with a choice are counted.
"""

import time

import numpy as np

from domino_env import Game, Rules, load_bot

GAMES = (("draw", 2), ("cross", 2), ("cross", 4), ("all-fives", 2), ("block-partnership", 4))
ROUNDS = 60


def milliseconds(rules: Rules, rounds: int) -> list[float]:
    bot, times = load_bot("search", seed=0), []
    for seed in range(rounds):
        game = Game(rules, seed)
        while not game.over:
            view = game.view(game.turn)
            began = time.perf_counter()
            move = bot.choose(view)
            if len(view.legal_moves()) > 1:
                times.append(1000 * (time.perf_counter() - began))
            game.play(move)
    return times


def main() -> None:
    milliseconds(Rules(hand_size=14, target=0), 1)  # loads the solver
    milliseconds(Rules(target=0), 1)
    for preset, players in GAMES:
        times = milliseconds(Rules.preset(preset, players, target=0), ROUNDS)
        mean, slow = np.mean(times), np.percentile(times, 99)
        print(f"{preset}, {players}: {mean:.1f} ms a move (99th percentile {slow:.1f})")


if __name__ == "__main__":
    main()
