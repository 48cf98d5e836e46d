"""PSRO: grow a population by best responses to its own equilibrium mixture. Copy and edit.

python training/train_psro.py runs/psro --iterations 5

The set is small, so that OpenSpiel can work out exactly how exploitable each mixture is.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from domino_env import Rules
from domino_env.arena import compare
from domino_env.learn import TrainingConfig, TrainingGame, train


def equilibrium(payoffs: np.ndarray, steps: int = 5000) -> np.ndarray:
    """A mixture that no member beats in a symmetric zero-sum game, by regret matching+."""
    regrets, total = np.full(len(payoffs), 1e-9), np.zeros(len(payoffs))
    for step in range(steps):
        shares = regrets / regrets.sum()
        regrets = np.maximum(regrets + payoffs @ shares, 1e-12)
        total += step * shares
    return np.asarray(total / total.sum())


def grow(config: TrainingConfig, out: Path, iterations: int) -> Iterator[dict[str, float]]:
    """The population's equilibrium mixture, at first and after each response joins it."""
    bots, payoffs, rules = ["random"], np.zeros((1, 1)), config.games[0].played
    for iteration in range(iterations):
        yield (mixture := dict(zip(bots, equilibrium(payoffs).tolist(), strict=True)))
        against = config.replace(opponents=mixture, opponent_share=1, seed=config.seed + iteration)
        response = str(train(against, out / f"response-{iteration + 1}", progress=False))
        results = (
            compare([response, bot], rules, rounds=20_000, seed=1, progress=False) for bot in bots
        )
        payoffs = np.pad(payoffs, (0, 1))
        payoffs[-1, :-1] = [each.pairs[0].points for each in results]
        payoffs[:, -1] = -payoffs[-1]
        bots.append(response)
    yield dict(zip(bots, equilibrium(payoffs).tolist(), strict=True))


def main() -> None:
    import pyspiel
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.algorithms.policy_aggregator import PolicyAggregator

    from domino_env.openspiel import BotPolicy

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the responses' runs")
    parser.add_argument("--rules", default="block")
    parser.add_argument("--max-pip", type=int, default=2)
    parser.add_argument("--hand-size", type=int, default=2)
    parser.add_argument("--iterations", type=int, default=5)
    parser.add_argument("--updates", type=int, default=30, help="for each response")
    arguments = parser.parse_args()
    sizes = {"players": 2, "max_pip": arguments.max_pip, "hand_size": arguments.hand_size}
    rules = Rules.preset(arguments.rules, **sizes)
    game = pyspiel.load_game("domino_env", {"rules": arguments.rules, **sizes})
    config = TrainingConfig(
        games=(TrainingGame(rules),), updates=arguments.updates, workers=1, tables=256, width=16
    )

    policies = []
    for iteration, mixture in enumerate(grow(config, arguments.out, arguments.iterations)):
        policies.append(BotPolicy(game, [*mixture][-1]))
        exact = PolicyAggregator(game).aggregate([0, 1], [policies] * 2, [[*mixture.values()]] * 2)
        print(
            f"iteration {iteration}: exploitability {exploitability(game, exact):.4f}", flush=True
        )


if __name__ == "__main__":
    main()
