"""Solve a small round with OpenSpiel's CFR+, and see how far a bot is from that. Copy and edit."""

import argparse

import pyspiel
from open_spiel.python.algorithms.exploitability import nash_conv

from domino_env.openspiel import BotPolicy


def solve(game: pyspiel.Game, iterations: int) -> pyspiel.Policy:
    # With the tree kept in C++, the engine is asked about each state once, not in each iteration.
    tree = pyspiel.load_game(f"cached_tree(game={game})")
    solver = pyspiel.CFRPlusSolver(tree)
    for done in range(1, iterations + 1):
        solver.evaluate_and_update_policy()
        if done.bit_count() == 1 or done == iterations:
            gap = pyspiel.nash_conv(tree, solver.average_policy())
            print(f"iteration {done}: NashConv {gap:.5f}", flush=True)
    return solver.tabular_average_policy()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="block")
    parser.add_argument("--max-pip", type=int, default=2)
    parser.add_argument("--hand-size", type=int, default=2)
    parser.add_argument("--iterations", type=int, default=100)
    parser.add_argument("--bot", help="one to measure in the same way, such as expert")
    arguments = parser.parse_args()
    sizes = {"players": 2, "max_pip": arguments.max_pip, "hand_size": arguments.hand_size}
    game = pyspiel.load_game("domino_env", {"rules": arguments.rules, **sizes})
    if arguments.bot:
        gap = nash_conv(game, BotPolicy(game, arguments.bot))
        print(f"{arguments.bot} has a NashConv of {gap:.5f}")
    solve(game, arguments.iterations)
