"""The native VecEnv beside a DummyVecEnv of the single environment: 256 games against greedy.

Each step fetches the masks as MaskablePPO does. Choosing the actions is not timed.
"""

import statistics
import time

import gymnasium
import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from domino_env.learn.sb3 import DominoesVecEnv

GAMES, STEPS, REPEATS = 256, 60, 5


def steps_a_second(env: VecEnv) -> float:
    seconds = 0.0
    for _ in range(STEPS):
        began = time.process_time()
        masks = get_action_masks(env)
        seconds += time.process_time() - began
        actions = masks.argmax(1)
        began = time.process_time()
        env.step(actions)
        seconds += time.process_time() - began
    return GAMES * STEPS / seconds


def measure(native: bool) -> float:
    def single() -> gymnasium.Env[np.ndarray, int]:
        return gymnasium.make("domino_env/Dominoes-v0", opponents="greedy")

    env = DominoesVecEnv(GAMES, opponents="greedy") if native else DummyVecEnv([single] * GAMES)
    env.seed(0)
    env.reset()
    steps_a_second(env)  # to compile, and to spread the games over a match
    return statistics.median(steps_a_second(env) for _ in range(REPEATS))


def main() -> None:
    native, dummy = measure(native=True), measure(native=False)
    print(f"DominoesVecEnv {native:12,.0f} steps a second")
    print(f"DummyVecEnv    {dummy:12,.0f} steps a second")
    print(f"ratio          {native / dummy:12.1f}")


if __name__ == "__main__":
    main()
