"""The pool of opponents that a run trains against, besides itself."""

import numpy as np
import torch
from torch import Tensor

from domino_env._networks.files import BotFile
from domino_env.bots.base import Bot
from domino_env.bots.loading import load_bot
from domino_env.bots.network import NetworkBot
from domino_env.learn.config import PAST, TrainingConfig

_SNAPSHOTS = 10


class Pool:
    """The config's opponents. `past` plays as one of the snapshots spread over the run so far."""

    def __init__(self, config: TrainingConfig, start: BotFile, random: np.random.Generator) -> None:
        self._random = random
        self._past = NetworkBot(start, PAST, temperature=1.0)
        seed = int(random.integers(2**63))
        self.bots: list[Bot] = [
            self._past if spec.lower() == PAST else load_bot(spec, seed)
            for spec in config.opponents
        ]
        self._snapshots = {
            name: torch.tensor(weight).expand(_SNAPSHOTS, *weight.shape).clone()
            for name, weight in start.weights.items()
            if self._past in self.bots
        }

    def refresh(self, learner: BotFile, progress: float) -> None:
        """Keep `learner` as the snapshot of this stage of the run, and let `past` be any so far."""
        if not self._snapshots:
            return
        stage = min(int(progress * _SNAPSHOTS), _SNAPSHOTS - 1)
        for name, snapshots in self._snapshots.items():
            snapshots[stage] = torch.from_numpy(learner.weights[name])
        chosen = self._random.integers(stage + 1)
        weights = {name: each[chosen].numpy() for name, each in self._snapshots.items()}
        self._past.network = BotFile(learner.architecture, weights)

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        return {f"past.{name}": snapshots for name, snapshots in self._snapshots.items()}
