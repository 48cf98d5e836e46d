"""Plain PPO, which ignores masks, learns rounds of `draw` against greedy with illegal="replace".

python benchmarks/plain_ppo.py [STEPS]
"""

import sys
import tempfile
import time

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule

from domino_env.arena import compare
from domino_env.learn.sb3 import DominoesVecEnv, convert

ROUNDS, TEST_SEED = 20_000, 20_261_231


def make_env(games: int, scale: float) -> DominoesVecEnv:
    return DominoesVecEnv(
        games,
        "draw",
        target=0,
        opponents="greedy",
        reward="points",
        reward_scale=scale,
        skip_forced=True,
        illegal="replace",
    )


def train(steps: int) -> PPO:
    model = PPO(
        "MlpPolicy",
        make_env(1024, 1 / 24),
        learning_rate=LinearSchedule(3e-3, 0, 1),
        n_steps=8,
        batch_size=2048,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.7,
        seed=1,
        device="cpu",
    )
    return model.learn(steps)


def points_without_masks(model: PPO) -> str:
    """Net points in the first round of each game. The first to finish would be the short ones."""
    env, points, playing = make_env(ROUNDS, 1), np.zeros(ROUNDS), np.ones(ROUNDS, bool)
    env.seed(TEST_SEED)
    observations = env.reset()
    while playing.any():
        seen, rewards, done, _ = env.step(model.predict(observations, deterministic=True)[0])
        observations = np.asarray(seen)
        points += rewards * playing
        playing &= ~done
    return f"{points.mean():+.2f} ± {1.96 * points.std(ddof=1) / np.sqrt(ROUNDS):.2f}"


def points_as_a_bot(bot: str) -> str:
    bots = [bot, "greedy"]
    (pair,) = compare(bots, "draw", rounds=ROUNDS, seed=TEST_SEED, workers=1, progress=False).pairs
    return f"{pair.points:+.2f} ± {pair.points_ci[1] - pair.points:.2f}"


def main() -> None:
    torch.set_num_threads(1)
    began = time.process_time()
    model = train(int(sys.argv[1]) if sys.argv[1:] else 3_000_000)
    print(f"{model.num_timesteps:,} steps in {time.process_time() - began:.0f} s")
    print(f"Points a round from greedy, over {ROUNDS:,} rounds:")
    print(f"random, for comparison     {points_as_a_bot('random')}")
    print(f"the model, without masks   {points_without_masks(model)}")
    with tempfile.TemporaryDirectory() as folder:
        print(f"its bot, which has masks   {points_as_a_bot(str(convert(model, folder)))}")


if __name__ == "__main__":
    main()
