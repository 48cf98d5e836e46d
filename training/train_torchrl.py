"""Masked PPO with TorchRL, on the native vector environment. Copy this and edit it."""

import argparse
from typing import Any

import gymnasium
import torch
from evaluation import report
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from domino_env.learn import SymmetricNetwork

GAMES, STEPS, MINIBATCH = 512, 8, 512


class Dominoes(EnvBase):
    """`size` rounds of `draw` against `heuristic`, as one batched TorchRL environment."""

    def __init__(self, size: int) -> None:
        super().__init__(batch_size=[size])
        self.games = gymnasium.make_vec(
            "domino_env/Dominoes-v0",
            num_envs=size,
            target=0,
            reward="points",
            skip_forced=True,
            illegal="raise",
            autoreset_mode=gymnasium.vector.AutoresetMode.SAME_STEP,
        )
        observations, infos = self.games.reset()
        masks = infos["action_mask"]
        self.observation_spec = Composite(
            observation=Unbounded(observations.shape),
            mask=Binary(shape=masks.shape, dtype=torch.bool),
            shape=[size],
        )
        self.action_spec = Categorical(masks.shape[1], shape=[size])
        self.reward_spec = Unbounded((size, 1))
        self._show(observations, infos)

    def _set_seed(self, seed: int | None) -> None:
        self._show(*self.games.reset(seed=seed))

    def _reset(self, tensordict: TensorDict | None) -> TensorDict:
        return self.latest.clone()  # finished games have already restarted

    def _step(self, tensordict: TensorDict) -> TensorDict:
        observations, points, ended, _, infos = self.games.step(tensordict["action"].numpy())
        self._show(observations, infos)
        outcome = {"reward": points[:, None] / 24, "terminated": ended[:, None]}
        return self.latest.clone().update(TensorDict(outcome, self.batch_size))

    def _show(self, observations: Any, infos: dict[str, Any]) -> None:
        shown = {"observation": observations, "mask": infos["action_mask"].astype(bool)}
        self.latest = TensorDict(shown, self.batch_size)


def train(steps: int, seed: int) -> torch.nn.Module:
    torch.manual_seed(seed)
    env = Dominoes(GAMES)
    env.set_seed(seed)
    network = SymmetricNetwork()
    actor = ProbabilisticActor(
        TensorDictModule(network, ["observation", "mask"], ["logits", "_"]),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(env.latest["observation"].shape[1], 1, num_cells=[128, 128]))
    add_advantages = GAE(gamma=1.0, lmbda=0.7, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
    optimizer = torch.optim.Adam(loss.parameters(), 2e-3)

    collector = Collector(
        env, actor, frames_per_batch=GAMES * STEPS, auto_register_policy_transforms=False
    )
    for done, batch in zip(range(0, steps, GAMES * STEPS), collector, strict=False):
        with torch.no_grad():
            rows = add_advantages(batch).reshape(-1)
        for chosen in torch.randperm(len(rows)).split(MINIBATCH):
            losses = loss(rows[chosen])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        print(f"{done + len(rows):,} steps", flush=True)
    collector.shutdown()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=400_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10_000, help="for the final measurement")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    network = train(arguments.steps, arguments.seed)
    report(lambda *seen: network(*seen)[0], arguments.rounds)
