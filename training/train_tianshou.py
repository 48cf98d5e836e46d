"""Masked PPO with Tianshou, on the single-seat environment. Copy this and edit it.

Tianshou's multi-agent mode trains each seat on its own rows, so a loser rarely sees its final
reward. With one seat against bots, every reward reaches the learner.
"""

import argparse
from typing import Any

import gymnasium
import torch
from evaluation import report
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation, TransformReward
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP

from domino_env.learn import SymmetricNetwork

GAMES, STEPS = 64, 64


def make_env() -> gymnasium.Env[Any, Any]:
    """Rounds of `draw` against `heuristic`, with a boolean mask where Tianshou looks for it."""
    env = gymnasium.make(
        "domino_env/Dominoes-v0", target=0, reward="points", skip_forced=True, illegal="raise"
    )
    masks = env.get_wrapper_attr("action_masks")
    mask_space = spaces.MultiBinary(spaces.flatdim(env.action_space))
    space = spaces.Dict(obs=env.observation_space, mask=mask_space)
    env = TransformObservation(env, lambda seen: {"obs": seen, "mask": masks() > 0}, space)
    return TransformReward(env, lambda points: float(points) / 24)


def make_envs(seed: int) -> DummyVectorEnv:
    """`GAMES` of them, which share no deals with each other or with those of another seed."""
    envs = DummyVectorEnv([make_env] * GAMES)
    envs.seed(seed * GAMES)  # game i takes this + i, where `reset(seed=)` would give all the same
    return envs


class Actor(SymmetricNetwork):
    def forward(self, obs: Any, state: Any = None, info: Any = None) -> tuple[torch.Tensor, None]:
        logits, _ = super().forward(torch.as_tensor(obs.obs), torch.as_tensor(obs.mask))
        return logits, None


class Critic(MLP):
    def forward(self, obs: Any) -> Any:
        return super().forward(obs.obs)


def train(steps: int, seed: int) -> Actor:
    torch.manual_seed(seed)
    envs = make_envs(seed)
    space = make_env().observation_space
    inputs, actions = spaces.flatdim(space["obs"]), spaces.flatdim(space["mask"])
    actor = Actor()
    ppo = PPO(
        policy=DiscreteActorPolicy(
            actor=actor,
            dist_fn=lambda logits: torch.distributions.Categorical(logits=logits),
            action_space=spaces.Discrete(actions),
        ),
        critic=Critic(input_dim=inputs, output_dim=1, hidden_sizes=[128, 128]),
        optim=AdamOptimizerFactory(lr=2e-3),
        gamma=1.0,
        gae_lambda=0.7,
    )
    ppo.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(ppo, envs, VectorReplayBuffer(GAMES * STEPS, GAMES)),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=GAMES * STEPS,
            batch_size=512,
            update_step_num_repetitions=2,
        )
    )
    return actor


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10_000, help="for the final measurement")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    actor = train(arguments.steps, arguments.seed)
    report(lambda seen, mask: actor(Batch(obs=seen, mask=mask))[0], arguments.rounds)
