"""The user's network behind the sample `run-1-own-network`."""

from torch import nn


class Small(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(spec.observation_size, 5), nn.BatchNorm1d(5), nn.ReLU())
        self.policy, self.value = nn.Linear(5, spec.actions), nn.Linear(5, 1)

    def forward(self, observations, masks):
        hidden = self.body(observations)
        return self.policy(hidden), self.value(hidden)[:, 0]
