"""Proximal policy optimisation: one pass over fresh decisions, which are then thrown away."""

import os
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from domino_env._values import shown
from domino_env.errors import DominoError, InvalidConfig
from domino_env.export.modules import evaluating, tensors_of
from domino_env.learn.config import TrainingConfig
from domino_env.learn.models import make_model
from domino_env.learn.optimiser import Optimiser
from domino_env.learn.process_group import ProcessGroup
from domino_env.learn.rollouts import Batch, Experience, legal_actions
from domino_env.learn.runs import Metrics

_WARM_UP = 0.01  # the share of the run over which the rates rise
_MEANS = "policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"


class Diverged(DominoError):
    """The loss or the weights are no longer finite."""


class Learner:
    """The network, and how it improves."""

    def __init__(
        self, config: TrainingConfig, group: ProcessGroup, random: np.random.Generator
    ) -> None:
        self._config, self._group, self._random = config, group, random
        self._device = find_device(config.device)
        self.model = make_model(config, self._device)
        self._optimiser = Optimiser(self.model.module)

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        tensors = tensors_of(self.model.module).items()  # with buffers, and what is frozen
        return {f"weights.{name}": tensor for name, tensor in tensors} | self._optimiser.state()

    def learn(self, played: list[Experience], progress: float) -> Metrics:
        """Improve on what was played. Only the end waits for the device, to read the figures."""
        on_gpu = [self._device] if self._device.type == "cuda" else []
        with torch.random.fork_rng(on_gpu):
            torch.manual_seed(self._random.integers(2**63))  # for dropout
            figures = self._improve(played, progress).tolist()
        if not np.isfinite(figures).all():
            raise Diverged
        return dict(zip((*_MEANS, "grad_norm"), figures[:-1], strict=True))

    def _improve(self, played: list[Experience], progress: float) -> Tensor:
        """Step once a minibatch. Give `_MEANS`, the gradient's length and the largest weight."""
        config, optimiser = self._config, self._optimiser
        pace = min(0.2 + progress / _WARM_UP, 1 - progress)
        bonus = config.entropy + (config.final_entropy - config.entropy) * progress
        count = max(sum(each.stands_for for each in played), 1)
        shares = self._send(np.array([1, config.value_weight, -bonus], np.float32))
        orders = (self._random.permutation(len(each)) for each in played)
        splits = [np.array_split(order, config.minibatches) for order in orders]
        totals, lengths = torch.zeros(len(_MEANS), device=self._device), []
        for minibatch in zip(*splits, strict=True):  # each draws on every size of game
            for experience, rows in zip(played, minibatch, strict=True):
                if len(rows):
                    sums = self._sums(experience.take(rows))
                    torch.autograd.backward(sums[:3] @ shares * (config.minibatches / count))
                    totals += sums.detach()
            gradients = self._group.total(optimiser.gradients) / self._group.size
            lengths.append(torch.linalg.norm(gradients))
            gradients /= lengths[-1].clamp(min=1)
            optimiser.step(gradients, config.learning_rate * pace, config.muon_rate * pace)
        extremes = torch.stack(lengths).mean(), optimiser.weights.abs().max()
        return torch.cat((totals / count, torch.stack(extremes)))

    def _sums(self, batch: Batch) -> Tensor:
        """Each of `_MEANS`, summed over the batch by its weights."""
        row, action = map(self._send, legal_actions(batch.masks))  # far fewer than all actions
        sent = [self._send(column) for column in batch]
        seen, masks, actions, old, advantages, returns, spreads, weights = sent
        rows, clip = len(seen), self._config.clip
        # One row has no statistics for batch normalisation.
        with evaluating(self.model.module) if rows == 1 else nullcontext():
            scores, values = self.model.score(seen, masks, row, action)
        log_probs = _log_softmax_by_row(scores, row, rows)
        log_ratio = _sum_by_row(log_probs * (action == actions[row]), row, rows) - old
        ratio, advantages = log_ratio.exp(), advantages / spreads
        policy = -torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
        error = ((values - returns) / spreads).square() / 2
        entropy = -_sum_by_row(log_probs.exp() * log_probs, row, rows)
        change = (ratio - 1).detach()
        drift = change - log_ratio.detach(), (change.abs() > clip).float()
        return torch.stack((policy, error, entropy, *drift)) @ weights

    def _send(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._device, non_blocking=True)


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
