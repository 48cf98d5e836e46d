"""The pool of opponents that a run trains against, besides itself."""

import numpy as np
from torch import Tensor

from domino_env.bots.base import Bot
from domino_env.bots.loading import load_bot
from domino_env.bots.network import NetworkBot
from domino_env.export.modules import tensors_of
from domino_env.learn.config import PAST, TrainingConfig
from domino_env.learn.models import Model

_SNAPSHOTS = 10


class Pool:
    """The config's opponents. `past` plays as one of the snapshots spread over the run so far."""

    def __init__(self, config: TrainingConfig, model: Model, random: np.random.Generator) -> None:
        self._model, self._random = model, random
        self._past = NetworkBot(model.player(), PAST, temperature=1.0)
        seed = int(random.integers(2**63))
        self.bots: list[Bot] = [
            self._past if spec.lower() == PAST else load_bot(spec, seed)
            for spec in config.opponents
        ]
        self._snapshots = {
            name: tensor.cpu().expand(_SNAPSHOTS, *tensor.shape).clone()
            for name, tensor in tensors_of(model.module).items()
            if self._past in self.bots
        }

    def refresh(self, progress: float) -> None:
        """Keep the learner as the snapshot of this stage of the run, and make `past` any so far."""
        if not self._snapshots:
            return
        stage = min(int(progress * _SNAPSHOTS), _SNAPSHOTS - 1)
        for name, tensor in tensors_of(self._model.module).items():
            self._snapshots[name][stage] = tensor
        chosen = self._random.integers(stage + 1)
        tensors = {name: each[chosen] for name, each in self._snapshots.items()}
        self._past.network = self._model.past(tensors)

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        return {f"past.{name}": snapshots for name, snapshots in self._snapshots.items()}
