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
from pettingzoo.utils import BaseWrapper
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.env_context import EnvContext
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

import domino_env
from domino_env.learn import SymmetricNetwork


class ForRLlib(BaseWrapper):
    """Plays the forced moves itself: they are most of the steps, and teach nothing."""

    def __init__(self, env: Any, context: EnvContext) -> None:
        super().__init__(env)
        self.run_and_runner = context["seed"], context.worker_index

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            # RLlib adds up the run's seed, the runner and the game, so most games would be shared.
            seed = int(np.random.default_rng([*self.run_and_runner, seed]).integers(2**63))
        super().reset(seed, options)
        self.play_forced_moves()
        if self.env.game.over:  # RLlib needs a first decision
            self.reset()

    def step(self, action: Any) -> None:
        super().step(action)
        self.play_forced_moves()

    def play_forced_moves(self) -> None:
        game = self.env.game
        while len(moves := game.legal_moves()) == 1:
            super().step(game.view(game.turn).action(moves[0]))

    def last(self, observe: bool = True) -> tuple[Any, ...]:
        seen, points, *rest = super().last(observe)
        return seen, points / 24, *rest  # PPO learns best from rewards of about 1


class Network(TorchRLModule, ValueFunctionAPI):
    """The number-symmetric network, which applies the mask itself."""

    def setup(self) -> None:
        self.network = SymmetricNetwork()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        logits, values = self.network(seen["observation"], seen["action_mask"])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return self._forward(batch)[Columns.EMBEDDINGS] if embeddings is None else embeddings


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


def train(steps: int, seed: int, runners: int) -> torch.nn.Module:
    register_env("dominoes", make_env)
    config = (
        PPOConfig()
        # RLlib's own check of an environment ignores the masks.
        .environment("dominoes", env_config={"seed": seed}, disable_env_checking=True)
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=16)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(Network))
        .training(
            train_batch_size_per_learner=2048,
            minibatch_size=256,
            num_epochs=2,
            lr=2e-3,
            entropy_coeff=0.01,
            vf_loss_coeff=0.5,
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
    network = algorithm.get_module("shared").network
    algorithm.stop()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60_000)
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
        network = train(arguments.steps, arguments.seed, arguments.runners)
    finally:
        ray.shutdown()
    report(lambda *seen: network(*seen)[0], arguments.rounds)
