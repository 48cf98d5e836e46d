"""Networks as users write them."""

import torch
from torch import nn


class Plain(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(spec.observation_size, 16), nn.ReLU())
        self.policy, self.value = nn.Linear(16, spec.actions), nn.Linear(16, 1)

    def forward(self, observations, masks):
        hidden = self.body(observations)
        return self.policy(hidden), self.value(hidden)[:, 0]


class Everything(nn.Module):
    """Each kind of part that an optimiser, a checkpoint or an export could mishandle."""

    def __init__(self, spec):
        super().__init__()
        self.numbers, self.hand = spec.rules.max_pip + 1, spec.slices["hand"]
        first, tied = nn.Linear(8, 8), nn.Linear(8, 8)
        tied.weight = first.weight
        frozen = nn.Linear(8, 8).requires_grad_(False)
        norms = nn.BatchNorm1d(8), nn.LayerNorm(8)
        self.body = nn.Sequential(nn.LazyLinear(8), *norms, nn.Dropout(0.1), first, tied, frozen)
        self.tiles, self.legal = nn.Conv2d(1, 8, 3), nn.Embedding(2, 8)
        self.scale, self.unused = nn.Parameter(torch.tensor(1.0)), nn.Linear(8, 8)
        self.policy, self.value = nn.Linear(8, spec.actions), nn.Linear(8, 1)

    def forward(self, observations, masks):
        hand = observations[:, self.hand].view(len(masks), 1, self.numbers, self.numbers)
        hidden = self.body(observations) + self.tiles(hand).mean((2, 3))
        hidden = hidden + self.legal(masks.long()).mean(1)
        logits = (self.policy(hidden) * self.scale).masked_fill(masks == 0, -torch.inf)
        return logits, self.value(hidden).squeeze()


class NoValue(Plain):
    def forward(self, observations, masks):
        return super().forward(observations, masks)[0]


class Raises(Plain):
    def forward(self, observations, masks):
        return self.policy(observations)


class Branches(Plain):
    def forward(self, observations, masks):
        return super().forward(observations * 2 if masks.sum() > 3 else observations, masks)


class Remembers(Plain):
    initial_state = torch.zeros(2)

    def forward(self, observations, masks, states):
        return *super().forward(observations, masks), states


class Clamped(Plain):
    def forward(self, observations, masks):
        if self.training:
            self.policy.weight.data = self.policy.weight.data.clamp(-1, 1)
        return super().forward(observations, masks)
