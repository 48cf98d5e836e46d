"""Self-play with Stable-Baselines3's MaskablePPO, to a bot file. Copy this and edit it."""

import argparse
from pathlib import Path

import torch
from evaluation import report
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import LinearSchedule

from domino_env.learn.sb3 import DominoesVecEnv, SelfPlay, SymmetricPolicy, convert

GAMES = 1024


def train(steps: int, seed: int) -> MaskablePPO:
    env = DominoesVecEnv(
        GAMES,
        rules="draw",
        target=0,
        reward="points",
        reward_scale=1 / 24,
        skip_forced=True,
        illegal="raise",
    )
    model = MaskablePPO(
        SymmetricPolicy,
        env,
        learning_rate=LinearSchedule(3e-3, 0, 1),
        n_steps=8,
        batch_size=1024,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.7,
        ent_coef=0.01,
        seed=seed,
        device="cpu",
        verbose=1,
    )
    try:
        model.learn(steps, SelfPlay(), log_interval=10)
    except KeyboardInterrupt:
        print("Stopped early.")
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10_000, help="for the final measurement")
    parser.add_argument("--out", type=Path, default=Path("runs/sb3.safetensors"))
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} already exists: choose another --out")
    torch.set_num_threads(1)
    model = train(arguments.steps, arguments.seed)
    print(f"Wrote {convert(model, arguments.out)}")
    report(lambda *seen: model.policy.get_submodule("network")(*seen)[0], arguments.rounds)
