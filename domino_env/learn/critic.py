"""The all-seeing critic. It is used only in training, and is no part of any bot file."""

import torch
from torch import Tensor, nn

from domino_env._core.features import HIDDEN_PLANES
from domino_env.learn.symmetric import per_number


class Critic(nn.Module):
    """Corrects the network's value, given the other hands and the order of the boneyard."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Linear(4 * width + 2 * HIDDEN_PLANES, width)
        self.tell_numbers = nn.Linear(2 * width, width)
        self.conclude = nn.Linear(3 * width, 2 * width)
        self.value = nn.Linear(2 * width, 1)

    def forward(self, game: Tensor, each: Tensor, hidden: Tensor) -> Tensor:
        """What to add to the value, from the vectors that the network has read."""
        size, numbers, _ = each.shape
        planes = hidden.view(size, HIDDEN_PLANES, numbers, numbers)
        first, second, third, boneyard = planes.unbind(1)
        itself = torch.eye(numbers, device=each.device).expand_as(first)
        links = torch.stack((itself, first / 2, second / 2, third / 2 + boneyard), 2).flatten(1, 2)
        counts = torch.cat((planes.sum(3) / 2, planes.diagonal(dim1=2, dim2=3)), 1).transpose(1, 2)
        heard = torch.cat((torch.bmm(links, each).view(size, numbers, -1), counts), 2)
        each = per_number(self.mix, heard.flatten(0, 1), self.tell_numbers(game))
        value: Tensor = self.value(self.conclude(torch.cat((game, each.mean(1)), 1)).relu())
        return value[:, 0]
