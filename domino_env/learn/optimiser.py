"""Muon for the hidden layers' matrices and Adam for the rest, on one flat buffer.

Muon steps equally far in every direction of a matrix, which suits a small network far better than
Adam does. Torch's own version computes in bfloat16, which most processors only emulate.
"""

import torch
from torch import Tensor, nn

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
        self._matrices = [
            name
            for name, each in weights.items()
            if name.endswith(".weight") and min(each.shape) > 4
        ]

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
            for name in self._matrices:
                direction = _orthogonalise(ahead[name]) * (0.2 * max(ahead[name].shape) ** 0.5)
                changes[name].copy_(direction.add_(weights[name], alpha=_DECAY) * muon_rate)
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


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Roughly the nearest matrix whose singular values are all 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    first, third, fifth = _NEWTON_SCHULZ
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        terms = torch.addmm(gram, gram, gram, beta=third, alpha=fifth)
        matrix = torch.addmm(matrix, terms, matrix, beta=first)
    return matrix
