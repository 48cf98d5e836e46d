"""How long default self-play takes to reach a mark against `greedy`, beside another checkout.

python benchmarks/training.py --beside PATH_TO_A_CHECKOUT

The rates fall to 0 over a run, so each length is a run of its own. Lengths grow by a factor of
1.41 until the bot reaches the mark. Time is the processor's, for one learner, after compiling.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from domino_env.arena import compare

MARKS = {"draw": 10.3, "cross": 24.0}
ROUNDS = 100_000
# It runs in either checkout, so it keeps to what every release has.
TRAIN = """
import sys, time
from domino_env.learn import TrainingConfig, train

game, seed, updates, out = sys.argv[1:]
config = TrainingConfig(games=[game], seed=seed, workers=1, evaluate_rounds=0, save_seconds=1e6)
train(config.replace(updates=1), f"{out}/warm-up", progress=False)
began = time.process_time()
train(config.replace(updates=updates), f"{out}/run", progress=False)
print(time.process_time() - began)
"""


def seconds_to_reach(checkout: Path, game: str, seed: int, updates: int) -> float:
    for step in range(12):
        length = round(updates * 2 ** (step / 2))
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-c", TRAIN, game, str(seed), str(length), out]
            seconds = float(subprocess.check_output(command, cwd=checkout))
            bots = [f"{out}/run", "greedy"]
            (pair,) = compare(bots, game, rounds=ROUNDS, seed=1000 + seed, progress=False).pairs
        margin = pair.points_ci[1] - pair.points
        print(
            f"  {checkout.name}, {game}, seed {seed}: {length} updates, {seconds:.0f} s, "
            f"{pair.points:+.2f} ± {margin:.2f}",
            flush=True,
        )
        if pair.points >= MARKS[game]:
            return seconds
    return float("inf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, help="a checkout of another release")
    parser.add_argument("--games", nargs="+", choices=MARKS, default=list(MARKS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--updates", type=int, default=18, help="the shortest run")
    options = parser.parse_args()
    checkouts = [Path(__file__).parent.parent, *filter(None, [options.beside])]
    for game in options.games:
        ours, *others = (
            statistics.median(
                seconds_to_reach(checkout.resolve(), game, seed, options.updates)
                for seed in options.seeds
            )
            for checkout in checkouts
        )
        beside = "".join(f", {ours / other:.2f} of the other's {other:.0f} s" for other in others)
        print(f"{game} reaches {MARKS[game]:+} in {ours:.0f} s{beside}")


if __name__ == "__main__":
    main()
