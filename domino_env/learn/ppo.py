"""Proximal policy optimisation: one pass over fresh decisions, which are then thrown away.

A student learns its teacher's probabilities in the same loop, in place of the clipped objective.
"""

import os
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from domino_env._util.validation import short_repr
from domino_env.errors import DominoError, InvalidConfig
from domino_env.export.modules import evaluating, tensors_of
from domino_env.learn.config import TrainingConfig
from domino_env.learn.experience import Experience
from domino_env.learn.models import make_model
from domino_env.learn.optimiser import Optimiser
from domino_env.learn.process_group import ProcessGroup
from domino_env.learn.runs import Metrics

_WARM_UP = 0.01  # the share of the run over which the rates rise
_MEANS = "policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"
_STUDENTS_VALUE = 0.1  # of `value_weight`: the noise of the returns would drown a teacher's lessons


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
        self.wants_hidden = self.model.predicts_hidden and config.hidden_weight > 0
        self._means = *_MEANS, *["hidden_loss"] * self.wants_hidden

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
        return dict(zip((*self._means, "grad_norm"), figures[:-1], strict=True))

    def _improve(self, played: list[Experience], progress: float) -> Tensor:
        """Step once a minibatch. Give the means, the gradient's length and the largest weight."""
        config, optimiser = self._config, self._optimiser
        pace = min(0.2 + progress / _WARM_UP, 1 - progress)
        count = max(sum(float(each.columns["weights"].sum()) for each in played), 1)
        shares = self._send(np.array(self._shares(progress), np.float32))
        orders = (self._random.permutation(len(each)) for each in played)
        splits = [np.array_split(order, config.minibatches) for order in orders]
        totals, lengths = torch.zeros(len(shares), device=self._device), []
        for minibatch in zip(*splits, strict=True):  # each draws on every size of game
            for experience, rows in zip(played, minibatch, strict=True):
                if len(rows):
                    sums = self._sums(experience.take(rows))
                    torch.autograd.backward(sums @ shares * (config.minibatches / count))
                    totals += sums.detach()
            gradients = self._group.total(optimiser.gather()) / self._group.size
            lengths.append(torch.linalg.norm(gradients))
            gradients /= lengths[-1].clamp(min=1)
            optimiser.step(gradients, config.learning_rate * pace, config.muon_rate * pace)
        extremes = torch.stack(lengths).mean(), optimiser.weights.abs().max()
        return torch.cat((totals / count, torch.stack(extremes)))

    def _shares(self, progress: float) -> list[float]:
        """The weight of each mean in the loss."""
        config = self._config
        bonus = config.entropy + (config.final_entropy - config.entropy) * progress
        value, bonus = (_STUDENTS_VALUE, 0) if config.teacher else (1, bonus)
        shares = [1, value * config.value_weight, -bonus, 0, 0, config.hidden_weight]
        return shares[: len(self._means)]

    def _sums(self, batch: Experience) -> Tensor:
        """Each of the means, summed over the batch by its weights."""
        names = "actions", "log_probs", "advantages", "returns", "spreads", "weights"
        sent = [self._send(batch.columns[name]) for name in names]
        actions, old, advantages, returns, spreads, weights = sent
        rows, clip = len(batch), self._config.clip
        # One row has no statistics for batch normalisation.
        with evaluating(self.model.module) if rows == 1 else nullcontext():
            row, action, scores, values, hidden_logits = self.model.score(batch.known)
        log_probs = _log_softmax_by_row(scores, row, rows)
        log_ratio = _sum_by_row(log_probs * (action == actions[row]), row, rows) - old
        ratio, advantages = log_ratio.exp(), advantages / spreads
        if self._config.teacher:
            taught = self._send(batch.columns["taught"])[row, action]
            policy = _sum_by_row(torch.xlogy(taught, taught) - taught * log_probs, row, rows)
        else:
            clipped = ratio.clamp(1 - clip, 1 + clip)
            policy = -torch.minimum(ratio * advantages, clipped * advantages)
        error = ((values - returns) / spreads).square() / 2
        entropy = -_sum_by_row(log_probs.exp() * log_probs, row, rows)
        change = (ratio - 1).detach()
        terms = [policy, error, entropy, change - log_ratio.detach(), (change.abs() > clip).float()]
        if hidden_logits is not None and self.wants_hidden:
            planes = self._send(batch.columns["hidden"]).float()
            losses = binary_cross_entropy_with_logits(hidden_logits, planes, reduction="none")
            terms.append(losses.flatten(1).mean(1))
        return torch.stack(terms) @ weights

    def _send(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._device, non_blocking=True)


def find_device(name: str) -> torch.device:
    """The device that `name` means, if this machine has it. A GPU becomes the process's own."""
    if name.lower() == "cpu":
        return torch.device("cpu")
    if name.lower() != "cuda":
        raise InvalidConfig(f"device must be cpu or cuda, not {short_repr(name)}")
    if not torch.cuda.is_available():
        raise InvalidConfig("torch sees no CUDA device: install a CUDA build, or use --device cpu")
    index = int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count()
    torch.cuda.set_device(index)  # or whatever names no GPU would go to the first, from every rank
    return torch.device("cuda", index)


def _log_softmax_by_row(scores: Tensor, row: Tensor, rows: int) -> Tensor:
    top = scores.new_zeros(rows).scatter_reduce_(
        0, row, scores.detach(), "amax", include_self=False
    )
    scores = scores - top[row]
    return scores - _sum_by_row(scores.exp(), row, rows).log().index_select(0, row)


def _sum_by_row(values: Tensor, row: Tensor, rows: int) -> Tensor:
    return values.new_zeros(rows).index_add_(0, row, values)
