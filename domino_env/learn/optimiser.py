"""Muon for the hidden layers' matrices and Adam for the rest, on one flat buffer.

Muon steps equally far in every direction of a matrix, which suits a small network far better than
Adam does. Torch's own version computes in bfloat16, which most processors only emulate.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env.networks.forward import multiply, padded

_MOMENTUM, _MEMORY = 0.9, 0.99
_DECAY = 0.01
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_ITERATIONS = 5
_SMALL = 64  # up to this many columns, our own matrix product is quicker than torch's


class _Matrix(NamedTuple):
    """Upright views of one weight, of its gradient with momentum, and of its next change."""

    weight: Tensor
    ahead: Tensor
    change: Tensor


class Optimiser:
    """Owns the parameters' values and gradients, so that processes can share them in one call."""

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
    if matrices[0].is_cpu and matrices[0].shape[1] <= _SMALL:
        return map(_orthogonalise_small, matrices)
    stack = pad_sequence(matrices, batch_first=True)  # rows of zeros do not change the others
    first, third, fifth = _NEWTON_SCHULZ
    stack = stack / (torch.linalg.matrix_norm(stack, keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = stack.mT @ stack
        terms = torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth)
        stack = torch.baddbmm(stack, stack, terms, beta=first)
    return stack.unbind()


def _orthogonalise_small(matrix: Tensor) -> Tensor:
    rows, columns = matrix.shape
    work = np.zeros((5, rows, padded(columns)), np.float32)
    work[0, :, :columns] = (matrix / (torch.linalg.matrix_norm(matrix) + 1e-12)).numpy()
    _iterate(work, columns)
    return torch.from_numpy(work[_ITERATIONS % 2, :, :columns])


@compiled
def _iterate(work: Buffer, size: int) -> None:
    """The same iterations, from each of the first two matrices of `work` into the other."""
    first, third, fifth = _NEWTON_SCHULZ
    gram, terms, zeros = work[2, :size], work[3, :size], work[4, 0]
    for step in range(_ITERATIONS):
        matrix = work[step % 2]
        multiply(matrix, zeros, size, matrix.T[:size], gram, 0)
        multiply(gram, zeros, size, gram, terms, 0)
        for row in range(size):
            once, twice = gram[row], terms[row]
            for column in range(size):
                twice[column] = np.float32(third) * once[column] + np.float32(fifth) * twice[column]
            twice[row] += first
        multiply(terms, zeros, size, matrix, work[1 - step % 2], 0)
