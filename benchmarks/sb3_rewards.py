"""MaskablePPO on matches of `dominican` against heuristic: the reward `equity` beside `win`.

python benchmarks/sb3_rewards.py [STEPS]

Only the reward differs between the two runs of a seed. Each bot then takes both seats of a team.
"""

import sys
import tempfile
import time

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import LinearSchedule

from domino_env.arena import compare
from domino_env.learn.sb3 import DominoesVecEnv, SymmetricPolicy, convert

RULES, SEEDS = "dominican", (1, 2, 3)
MATCHES, TEST_SEED = 4000, 20_261_231


def train(reward: str, steps: int, seed: int) -> MaskablePPO:
    env = DominoesVecEnv(512, RULES, reward=reward, skip_forced=True, illegal="raise")
    model = MaskablePPO(
        SymmetricPolicy,
        env,
        learning_rate=LinearSchedule(3e-3, 0, 1),
        n_steps=16,
        batch_size=1024,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.9,
        ent_coef=0.01,
        seed=seed,
        device="cpu",
    )
    return model.learn(steps)


def matches_won(model: MaskablePPO) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bots = [str(convert(model, folder)), "heuristic"]
        results = compare(bots, RULES, matches=MATCHES, seed=TEST_SEED, workers=1, progress=False)
    (pair,) = results.pairs
    low, high = pair.win_rate_ci
    return f"{pair.win_rate:.1%} ± {50 * (high - low):.1f} of {MATCHES:,} matches"


def main() -> None:
    torch.set_num_threads(1)
    steps = int(sys.argv[1]) if sys.argv[1:] else 245_760
    for seed in SEEDS:
        for reward in ("win", "equity"):
            began = time.process_time()
            model = train(reward, steps, seed)
            run = f"{model.num_timesteps:,} steps in {time.process_time() - began:.0f} s"
            print(f"seed {seed}, {reward:6}: {run}, wins {matches_won(model)}", flush=True)


if __name__ == "__main__":
    main()
