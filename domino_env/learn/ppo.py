"""Proximal policy optimisation: one pass over fresh decisions, which are then thrown away."""

import os
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from domino_env._networks.symmetric import Evaluate, Floats
from domino_env._runner.matches import Rows
from domino_env._values import shown
from domino_env.errors import DominoError, InvalidConfig
from domino_env.learn.config import TrainingConfig
from domino_env.learn.optimiser import Optimiser
from domino_env.learn.process_group import ProcessGroup
from domino_env.learn.rollouts import Actor, Decisions, Experience
from domino_env.learn.runs import Metrics
from domino_env.learn.symmetric import SymmetricNetwork

_WARM_UP = 0.01  # the share of the run over which the rates rise


class Diverged(DominoError):
    """The loss or the weights are no longer finite."""


class Learner:
    """The network, and how it acts and improves."""

    def __init__(
        self, config: TrainingConfig, group: ProcessGroup, random: np.random.Generator
    ) -> None:
        self._config, self._group, self._random = config, group, random
        self._device = find_device(config.device)
        self._rng = torch.Generator(self._device).manual_seed(int(random.integers(2**63)))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            self.network = SymmetricNetwork(config.width, config.layers)
        self._optimiser = Optimiser(self.network.to(self._device))

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        return self._optimiser.state()

    def actor(self) -> Actor:
        """The policy as it stands. On a processor, the compiled network is quicker than torch."""
        network, on_cpu = self.network, self._device.type == "cpu"
        return partial(
            self._act, network.architecture.prepare(network.weights()) if on_cpu else None
        )

    @torch.no_grad()
    def _act(self, compiled: Evaluate | None, seen: Floats, legal: NDArray[np.int8]) -> Decisions:
        observations, masks = (torch.from_numpy(each).to(self._device) for each in (seen, legal))
        if compiled:
            logits, values = map(torch.from_numpy, compiled(seen, legal))
        else:
            logits, values = self.network(observations, masks)
        row, action = masks.nonzero(as_tuple=True)
        scores = logits[row, action].nan_to_num()  # until `learn` finds that it has diverged
        # The largest logit plus Gumbel noise is a fair sample.
        noise = -torch.empty_like(scores).exponential_(generator=self._rng).log()
        noisy = torch.full_like(logits, -torch.inf).index_put_((row, action), scores + noise)
        actions = noisy.argmax(1)
        log_probs = logits.log_softmax(1).gather(1, actions[:, None])[:, 0]
        return Decisions(observations, masks, actions, log_probs, values)

    def learn(self, played: list[tuple[Experience, Rows]], progress: float) -> Metrics:
        """Improve on the known rows of each experience. Every minibatch draws on them all."""
        config, optimiser = self._config, self._optimiser
        pace = min(0.2 + progress / _WARM_UP, 1 - progress)
        bonus = config.entropy + (config.final_entropy - config.entropy) * progress
        weights = torch.tensor([1, config.value_weight, -bonus], device=self._device)
        count = max(sum(len(known) for _, known in played), 1)
        orders = (torch.from_numpy(self._random.permutation(known)) for _, known in played)
        splits = [order.to(self._device).tensor_split(config.minibatches) for order in orders]
        totals = torch.zeros(3, device=self._device)
        for minibatch in zip(*splits, strict=True):
            for (experience, _), rows in zip(played, minibatch, strict=True):
                if len(rows):
                    losses = self._losses(experience.take(rows))
                    torch.autograd.backward(losses @ weights * (config.minibatches / count))
                    totals += losses.detach()
            gradients = self._group.total(optimiser.gradients) / self._group.size
            length = float(torch.linalg.norm(gradients))
            if not np.isfinite(length):
                raise Diverged
            gradients /= max(length, 1)
            optimiser.step(gradients, config.learning_rate * pace, config.muon_rate * pace)
        if not optimiser.weights.isfinite().all():
            raise Diverged
        names = "policy_loss", "value_loss", "entropy"
        return dict(zip(names, (totals / count).tolist(), strict=True))

    def _losses(self, batch: Experience) -> Tensor:
        """The policy's loss, the value's loss and the entropy, each summed over the batch."""
        game, each = self.network.read(batch.observations, batch.masks.shape[1])
        row, action = batch.masks.nonzero(as_tuple=True)  # far fewer than the action space
        scores = self.network.score(batch.observations, game, each, row, action)
        log_probs = _log_softmax_by_row(scores, row, len(game))
        taken = _sum_by_row(log_probs * (action == batch.actions[row]), row, len(game))
        ratio = (taken - batch.log_probs).exp()
        clipped = ratio.clamp(1 - self._config.clip, 1 + self._config.clip)
        advantages = batch.advantages / batch.spreads
        policy = -torch.minimum(ratio * advantages, clipped * advantages).sum()
        error = (
            (self.network.value(game)[:, 0] - batch.returns) / batch.spreads
        ).square().sum() / 2
        entropy = -(log_probs.exp() * log_probs).sum()
        return torch.stack((policy, error, entropy))


def find_device(name: str) -> torch.device:
    """The device that `name` means, if this machine has it."""
    if name.lower() == "cpu":
        return torch.device("cpu")
    if name.lower() != "cuda":
        raise InvalidConfig(f"device must be cpu or cuda, not {shown(name)}")
    if not torch.cuda.is_available():
        raise InvalidConfig("torch sees no CUDA device: install a CUDA build, or use --device cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())


def _log_softmax_by_row(scores: Tensor, row: Tensor, rows: int) -> Tensor:
    top = scores.new_zeros(rows).scatter_reduce_(
        0, row, scores.detach(), "amax", include_self=False
    )
    scores = scores - top[row]
    return scores - _sum_by_row(scores.exp(), row, rows).log().index_select(0, row)


def _sum_by_row(values: Tensor, row: Tensor, rows: int) -> Tensor:
    return values.new_zeros(rows).index_add_(0, row, values)
