"""Proximal policy optimisation: one pass over fresh decisions, which are then thrown away.

A student learns its teacher's probabilities in the same loop, in place of the clipped objective.
"""

import functools
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from domino_env._util.processes import in_threads
from domino_env._util.validation import short_repr
from domino_env.errors import DominoError, InvalidConfig
from domino_env.export.modules import evaluating, tensors_of
from domino_env.learn.config import TrainingConfig
from domino_env.learn.experience import Experience, columns_of
from domino_env.learn.models import make_model
from domino_env.learn.process_group import ProcessGroup
from domino_env.learn.runs import Metrics

_WARM_UP = 0.01  # the share of the run over which the rates rise
_MEANS = "policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"
_STUDENTS_VALUE = 0.1  # of `value_weight`: the noise of the returns would drown a teacher's lessons


class Diverged(DominoError):
    """The loss or the weights are no longer finite."""


class _Sent(NamedTuple):
    """Decisions, with the network's `inputs` and their other `columns` on the device."""

    max_pip: int
    inputs: list[Tensor]
    columns: dict[str, Tensor]


class Learner:
    """The network, and how it improves."""

    def __init__(
        self, config: TrainingConfig, group: ProcessGroup, random: np.random.Generator, threads: int
    ) -> None:
        self._config, self._group, self._random, self._threads = config, group, random, threads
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
        shares = self.model.send(torch.tensor(self._shares(progress)))
        totals, lengths = torch.zeros(len(shares), device=self._device), []
        prepare = functools.partial(self._minibatch, played)
        for minibatch in in_threads(prepare, range(config.minibatches), self._threads):
            for batch in minibatch:
                sums = self._sums(batch)
                torch.autograd.backward(sums @ shares * (config.minibatches / count))
                totals += sums.detach()
            gradients = self._group.total(optimiser.gather()) / self._group.size
            lengths.append(torch.linalg.norm(gradients))
            gradients /= lengths[-1].clamp(min=1)
            optimiser.step(gradients, *(rate * pace for rate in config.rates))
        extremes = torch.stack(lengths).mean(), optimiser.weights.abs().max()
        return torch.cat((totals / count, torch.stack(extremes)))

    def _minibatch(self, played: list[Experience], index: int) -> list[_Sent]:
        """A share of each of `played`, which are shuffled, as one batch for each size of game."""
        by_shape, count, batches = defaultdict(list), self._config.minibatches, []
        for each in played:
            if part := each.part(len(each) * index // count, len(each) * (index + 1) // count):
                by_shape[part.shape].append(part)
        for parts in by_shape.values():
            joined, model = Experience.joined(*parts), self.model
            names = joined.columns.keys() - columns_of(joined.known).keys()
            columns = {name: model.send(model.pinned(joined.columns[name])) for name in names}
            inputs = list(map(model.send, model.inputs(joined.known)))
            batches.append(_Sent(joined.known.max_pip, inputs, columns))
        return batches

    def _shares(self, progress: float) -> list[float]:
        """The weight of each mean in the loss."""
        config = self._config
        bonus = config.entropy + (config.final_entropy - config.entropy) * progress
        value, bonus = (_STUDENTS_VALUE, 0) if config.teacher else (1, bonus)
        shares = [1, value * config.value_weight, -bonus, 0, 0, config.hidden_weight]
        return shares[: len(self._means)]

    def _sums(self, batch: _Sent) -> Tensor:
        """Each of the means, summed over the batch by its weights."""
        names = "actions", "log_probs", "advantages", "returns", "spreads", "weights"
        actions, old, advantages, returns, spreads, weights = (batch.columns[n] for n in names)
        rows, clip = len(actions), self._config.clip
        # One row has no statistics for batch normalisation.
        with evaluating(self.model.module) if rows == 1 else nullcontext():
            row, action, scores, values, hidden_logits = self.model.score(
                batch.max_pip, batch.inputs
            )
        log_probs = _log_softmax_by_row(scores, row, rows)
        log_ratio = _sum_by_row(log_probs * (action == actions[row]), row, rows) - old
        ratio, advantages = log_ratio.exp(), advantages / spreads
        if self._config.teacher:
            taught = batch.columns["taught"][row, action]
            policy = _sum_by_row(torch.xlogy(taught, taught) - taught * log_probs, row, rows)
        else:
            clipped = ratio.clamp(1 - clip, 1 + clip)
            policy = -torch.minimum(ratio * advantages, clipped * advantages)
        error = ((values - returns) / spreads).square() / 2
        entropy = -_sum_by_row(log_probs.exp() * log_probs, row, rows)
        change = (ratio - 1).detach()
        terms = [policy, error, entropy, change - log_ratio.detach(), (change.abs() > clip).float()]
        if hidden_logits is not None and self.wants_hidden:
            planes = batch.columns["hidden"].float()
            losses = binary_cross_entropy_with_logits(hidden_logits, planes, reduction="none")
            terms.append(losses.flatten(1).mean(1))
        return torch.stack(terms) @ weights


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


_MOMENTUM, _MEMORY = 0.9, 0.99
_DECAY = 0.01
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_ITERATIONS = 5


class _Matrix(NamedTuple):
    """Upright views of one weight, of its gradient with momentum, and of its next change."""

    weight: Tensor
    ahead: Tensor
    change: Tensor


class Optimiser:
    """Muon for the hidden layers' matrices and Adam for the rest, on one flat buffer.

    Muon steps equally far in every direction of a matrix, which suits a small network far better
    than Adam does. Torch's own version computes in bfloat16, which most processors only emulate.
    The buffer holds the values and the gradients, so that processes can share them in one call.
    """

    def __init__(self, model: nn.Module) -> None:
        parameters = {name: each for name, each in model.named_parameters() if each.requires_grad}
        self._shapes = {name: each.shape for name, each in parameters.items()}
        self.weights = torch.cat([each.detach().flatten() for each in parameters.values()])
        self.gradients = torch.zeros_like(self.weights)
        self._momenta = torch.zeros_like(self.weights)
        self._squares = torch.zeros_like(self.weights)
        self._steps = torch.zeros(1, dtype=torch.int64)
        weights, gradients = self._by_name(self.weights), self._by_name(self.gradients)
        self._parts = [(each, weights[name], gradients[name]) for name, each in parameters.items()]
        for parameter, weight, gradient in self._parts:
            parameter.data, parameter.grad = weight, gradient
        self._ahead, self._change = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        views = weights, self._by_name(self._ahead), self._by_name(self._change)
        # Matrices with the same short side are stacked, since each call costs more than its sums.
        by_side: dict[int, list[_Matrix]] = {}
        for name, shape in self._shapes.items():
            if name.endswith("weight") and len(shape) == 2 and min(shape) > 4:
                matrix = _Matrix(*(_upright(each[name]) for each in views))
                by_side.setdefault(min(shape), []).append(matrix)
        self._stacks = list(by_side.values())

    def gather(self) -> Tensor:
        """The gradients. It also takes back any `data` or `grad` that the network has rebound."""
        for parameter, weight, gradient in self._parts:
            if not parameter.is_set_to(weight):
                parameter.data = weight.copy_(parameter.detach().clone())
            if parameter.grad is not gradient:
                found = parameter.grad
                parameter.grad = gradient.zero_() if found is None else gradient.copy_(found)
        return self.gradients

    def step(self, gradients: Tensor, adam_rate: float, muon_rate: float) -> None:
        """Move the weights, and clear the gradients. A `muon_rate` of 0 leaves all to Adam."""
        self._steps += 1
        steps = int(self._steps)
        self._momenta.lerp_(gradients, 1 - _MOMENTUM)
        self._squares.lerp_(gradients.square(), 1 - _MEMORY)
        typical = (self._squares / (1 - _MEMORY**steps)).sqrt_().add_(1e-8)
        torch.div(self._momenta, typical, out=self._change).mul_(adam_rate / (1 - _MOMENTUM**steps))
        torch.lerp(gradients, self._momenta, _MOMENTUM, out=self._ahead)
        for matrices in self._stacks if muon_rate else ():
            directions = _orthogonalise([matrix.ahead for matrix in matrices])
            for (weight, _, change), direction in zip(matrices, directions, strict=True):
                torch.mul(weight, _DECAY * muon_rate, out=change)
                change.add_(direction[: len(weight)], alpha=0.2 * len(weight) ** 0.5 * muon_rate)
        self.weights -= self._change
        self.gradients.zero_()

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        buffers = {"momenta": self._momenta, "squares": self._squares}
        return {"steps": self._steps} | {
            f"{kind}.{name}": part
            for kind, buffer in buffers.items()
            for name, part in self._by_name(buffer).items()
        }

    def _by_name(self, buffer: Tensor) -> dict[str, Tensor]:
        parts = buffer.split_with_sizes([shape.numel() for shape in self._shapes.values()])
        pairs = zip(self._shapes.items(), parts, strict=True)
        return {name: part.view(shape) for (name, shape), part in pairs}


def _upright(matrix: Tensor) -> Tensor:
    """A view with no more columns than rows."""
    return matrix.T if matrix.shape[0] < matrix.shape[1] else matrix


def _orthogonalise(matrices: list[Tensor]) -> Iterable[Tensor]:
    """For each upright matrix, roughly the nearest one whose singular values are all 1."""
    stack = pad_sequence(matrices, batch_first=True)  # rows of zeros do not change the others
    first, third, fifth = _NEWTON_SCHULZ
    stack = stack / (torch.linalg.matrix_norm(stack, keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = stack.mT @ stack
        terms = torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth)
        stack = torch.baddbmm(stack, stack, terms, beta=first)
    return stack.unbind()
