"""Self-play PPO from a config, then a comparison with the baselines. Copy it and edit it.

python training/train_self_play.py configs/training/draw.toml runs/draw
torchrun --standalone --nproc-per-node 8 training/train_self_play.py CONFIG OUT
"""

import argparse
import os

from domino_env import DominoError
from domino_env.arena import compare
from domino_env.learn import TrainingConfig, resume, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a training config")
    parser.add_argument("out", help="the run's folder")
    parser.add_argument("--resume", action="store_true", help="go on with the run in that folder")
    arguments = parser.parse_args()
    try:
        config = TrainingConfig.from_file(arguments.config)
        bot = resume(arguments.out) if arguments.resume else train(config, arguments.out)
    except DominoError as error:
        parser.error(str(error))

    rules = config.games[0].played
    if rules and os.environ.get("RANK", "0") == "0":
        for baseline in ("random", "greedy", "heuristic"):
            (pair,) = compare([bot, baseline], rules, rounds=10_000, seed=1).pairs
            low, high = pair.points_ci
            print(f"against {baseline}: {pair.points:+.1f} a round ({low:+.1f} to {high:+.1f})")


if __name__ == "__main__":
    main()
