"""Each learner that we ship, trained on two-player `block` for the same processor time.

python benchmarks/learners.py runs/learners --seconds 60
"""

import argparse
import json
import runpy
import time
from pathlib import Path
from unittest import mock

from threadpoolctl import threadpool_limits

from domino_env import BatchGame, Rules
from domino_env.export import export_onnx
from domino_env.learn import TrainingConfig, TrainingGame, train
from domino_env.learn.sb3.self_play import train_maskable_ppo

BLOCK = Rules.preset("block", 2, target=0)
SCRIPTS = Path(__file__).parent.parent / "training"
RESPONSES = 6  # of PSRO. Their training shares the time, and rating them takes a little more


def train_learners(folder: Path, seconds: float) -> dict[str, str]:
    """Train them in `folder`, on one core. Give each one's name, and what `load_bot` takes."""
    minutes, bots = seconds / 60, {}
    config = TrainingConfig(
        games=(TrainingGame(BLOCK),), minutes=minutes, workers=1, evaluate_rounds=0, seed=1
    )
    config = config.replace(save_seconds=2 * seconds)
    # Every learner reads this clock, so other work on the machine takes nothing from any.
    with mock.patch("time.monotonic", time.process_time), threadpool_limits(1):
        bots["PPO, low entropy"] = train(config, folder / "ppo-low")
        high = config.replace(entropy=0.1, final_entropy=0.1)
        bots["PPO, high entropy"] = train(high, folder / "ppo-high")
        bots["MaskablePPO"] = train_maskable_ppo(BLOCK, folder / "sb3", minutes=minutes, seed=1)

        games = BatchGame(BLOCK, 512, 1, reward="points", skip_forced=True)
        learn = runpy.run_path(str(SCRIPTS / "train_deep_monte_carlo.py"))["learn"]
        bots["Deep Monte Carlo"] = folder / "monte-carlo.onnx"
        export_onnx(learn(games, minutes, seed=1), bots["Deep Monte Carlo"], BLOCK)

        grow = runpy.run_path(str(SCRIPTS / "train_psro.py"))["grow"]
        *_, mixture = grow(config.replace(minutes=minutes / RESPONSES), folder / "psro", RESPONSES)
    return {name: str(path) for name, path in bots.items()} | {"PSRO": json.dumps(mixture)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the runs, and for learners.json")
    parser.add_argument("--seconds", type=float, default=60, help="for each learner")
    options = parser.parse_args()
    bots = json.dumps(train_learners(options.folder.resolve(), options.seconds), indent=2)
    (options.folder / "learners.json").write_text(bots + "\n")
    print(f"\n{bots}")


if __name__ == "__main__":
    main()
