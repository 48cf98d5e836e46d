"""Muon for the hidden layers' matrices and Adam for the rest, on one flat buffer.

Muon steps equally far in every direction of a matrix, which suits a small network far better than
Adam does. Torch's own version computes in bfloat16, which most processors only emulate.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

_MOMENTUM, _MEMORY = 0.9, 0.99
_DECAY = 0.01
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315


class Optimiser:
    """Owns the parameters' values and gradients, so that processes can share them in one call."""

    def __init__(self, model: nn.Module) -> None:
        self._parameters = parameters = dict(model.named_parameters())
        self.weights = nn.utils.parameters_to_vector(parameters.values()).detach()
        self.gradients = torch.zeros_like(self.weights)
        self._momenta = torch.zeros_like(self.weights)
        self._squares = torch.zeros_like(self.weights)
        self._steps = torch.zeros(1, dtype=torch.int64)
        weights, gradients = self._by_name(self.weights), self._by_name(self.gradients)
        for name, parameter in parameters.items():
            parameter.data, parameter.grad = weights[name], gradients[name]
        # Matrices with the same short side are stacked, since each call costs more than its sums.
        self._stacks: dict[int, list[str]] = {}
        for name, each in weights.items():
            if name.endswith(".weight") and min(each.shape) > 4:
                self._stacks.setdefault(min(each.shape), []).append(name)

    def step(self, gradients: Tensor, adam_rate: float, muon_rate: float) -> None:
        """Move the weights, and clear the gradients. A `muon_rate` of 0 leaves all to Adam."""
        self._steps += 1
        steps = int(self._steps)
        self._momenta.lerp_(gradients, 1 - _MOMENTUM)
        self._squares.lerp_(gradients.square(), 1 - _MEMORY)
        typical = (self._squares / (1 - _MEMORY**steps)).sqrt_().add_(1e-8)
        change = self._momenta / typical * (adam_rate / (1 - _MOMENTUM**steps))
        if muon_rate:
            ahead = self._by_name(gradients.lerp(self._momenta, _MOMENTUM))
            changes, weights = self._by_name(change), self._by_name(self.weights)
            for names in self._stacks.values():
                stack = pad_sequence([_upright(ahead[name]) for name in names], batch_first=True)
                for name, direction in zip(names, _orthogonalise(stack), strict=True):
                    weight, length = _upright(weights[name]), max(weights[name].shape)
                    move = torch.add(weight * _DECAY, direction[:length], alpha=0.2 * length**0.5)
                    _upright(changes[name]).copy_(move * muon_rate)
        self.weights -= change
        self.gradients.zero_()

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        buffers = {"weights": self.weights, "momenta": self._momenta, "squares": self._squares}
        return {"steps": self._steps} | {
            f"{kind}.{name}": part
            for kind, buffer in buffers.items()
            for name, part in self._by_name(buffer).items()
        }

    def _by_name(self, buffer: Tensor) -> dict[str, Tensor]:
        parts = buffer.split_with_sizes([each.numel() for each in self._parameters.values()])
        pairs = zip(self._parameters.items(), parts, strict=True)
        return {name: part.view_as(parameter) for (name, parameter), part in pairs}


def _upright(matrix: Tensor) -> Tensor:
    """A view with no more columns than rows."""
    return matrix.T if matrix.shape[0] < matrix.shape[1] else matrix


def _orthogonalise(stack: Tensor) -> Tensor:
    """For each upright matrix, roughly the nearest one whose singular values are all 1.

    Rows of zeros stay zeros, and do not change the others.
    """
    first, third, fifth = _NEWTON_SCHULZ
    stack = stack / (torch.linalg.matrix_norm(stack, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = stack.mT @ stack
        terms = torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth)
        stack = torch.baddbmm(stack, stack, terms, beta=first)
    return stack
