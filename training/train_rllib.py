"""Multi-agent, masked self-play with RLlib, on several env runners. Copy this and edit it.

By default Ray runs on this machine alone, on loopback. With --address it joins your cluster, whose
nodes all need domino-env installed.
"""

import argparse
import os
from typing import Any
from unittest import mock

import numpy as np
import ray
import torch
from evaluation import report
from gymnasium import spaces
from pettingzoo.utils import BaseWrapper
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.env_context import EnvContext
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune.registry import register_env

import domino_env


class ForRLlib(BaseWrapper):
    """RLlib's masking module wants the key `observations` and a float32 mask."""

    def __init__(self, env: Any, context: EnvContext) -> None:
        super().__init__(env)
        self.run_and_runner = context["seed"], context.worker_index

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            # RLlib adds up the run's seed, the runner and the game, so most games would be shared.
            seed = int(np.random.default_rng([*self.run_and_runner, seed]).integers(2**63))
        super().reset(seed, options)

    def observation_space(self, agent: str) -> spaces.Dict:
        space = self.env.observation_space(agent)
        mask = spaces.Box(0, 1, space["action_mask"].shape, np.float32)
        return spaces.Dict(observations=space["observation"], action_mask=mask)

    def observe(self, agent: str) -> dict[str, Any]:
        seen = self.env.observe(agent)
        return {"observations": seen["observation"], "action_mask": np.float32(seen["action_mask"])}

    def last(self, observe: bool = True) -> tuple[Any, ...]:
        seen, points, *rest = super().last(observe)
        return seen, points / 24, *rest  # PPO learns best from rewards of about 1


def make_env(context: EnvContext) -> PettingZooEnv:
    env = domino_env.env(target=0, reward="points", illegal="raise")
    return PettingZooEnv(ForRLlib(env, context))


def start_ray_on_loopback(cpus: int) -> None:
    """Start a Ray that contacts nothing outside this machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # With clusters enabled, Ray swaps 127.0.0.1 for an address that it finds by aiming a socket at
    # a public DNS server. Its new processes read the variable, and this one the constant.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = False
    # Even with the dashboard and usage statistics off, Ray's API server asks the clouds' metadata
    # addresses where it is running. No option stops that, and RLlib does not need the server.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init("local", num_cpus=cpus, include_dashboard=False, _node_ip_address="127.0.0.1")


def train(steps: int, seed: int, runners: int) -> Any:
    register_env("dominoes", make_env)
    config = (
        PPOConfig()
        # RLlib's own check of an environment ignores the masks.
        .environment("dominoes", env_config={"seed": seed}, disable_env_checking=True)
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=16)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(
            rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule),
            model_config={"fcnet_hiddens": [128, 128], "vf_share_layers": False},
        )
        .training(
            train_batch_size_per_learner=4096,
            minibatch_size=512,
            num_epochs=3,
            lr=1e-3,
            gamma=1.0,
            lambda_=0.7,
            use_kl_loss=False,
        )
        .debugging(seed=seed)
    )
    algorithm, done = config.build_algo(), 0
    while done < steps:
        done = algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"]
        print(f"{done:,.0f} steps on {runners} env runners", flush=True)
    module = algorithm.get_module("shared")
    algorithm.stop()
    return module


def logits_of(module: Any, observations: torch.Tensor, masks: torch.Tensor) -> Any:
    seen = {"observations": observations, "action_mask": masks.float()}
    return module.forward_inference({"obs": seen})["action_dist_inputs"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10_000, help="for the final measurement")
    parser.add_argument("--runners", type=int, default=2)
    parser.add_argument("--address", help="of a running Ray cluster")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    if arguments.address:
        ray.init(arguments.address)
    else:
        start_ray_on_loopback(arguments.runners + 1)
    try:
        module = train(arguments.steps, arguments.seed, arguments.runners)
    finally:
        ray.shutdown()
    report(lambda observations, masks: logits_of(module, observations, masks), arguments.rounds)
