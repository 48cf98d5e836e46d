"""Self-play for Stable-Baselines3."""

from collections import deque
from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from domino_env._util.validation import real, whole
from domino_env.bots.network import NetworkBot
from domino_env.errors import InvalidConfig
from domino_env.learn.sb3.conversion import read_model


class SelfPlay(BaseCallback):
    """Seats the model's `keep` latest snapshots as its opponents, taking one `every` so many steps.

    They sample their moves at `temperature`. `others` maps more bots to their weights in the
    pool, where the snapshots together weigh 1.
    """

    def __init__(
        self,
        every: int = 50_000,
        keep: int = 3,
        *,
        temperature: float = 1.0,
        others: Mapping[Any, float] | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(others, Mapping | None):
            raise InvalidConfig('others maps bots to their weights, as in {"heuristic": 0.5}')
        self.snapshots: deque[NetworkBot] = deque(maxlen=whole(keep, "keep", 1))
        self._every = whole(every, "every", 1)
        self._temperature = real(temperature, "temperature")
        self._others = dict(others or {})
        self._taken_at = 0

    def _on_training_start(self) -> None:
        if not self.training_env.has_attr("set_opponents"):
            raise InvalidConfig("SelfPlay needs domino_env/Dominoes-v0 or a DominoesVecEnv")
        self._take_snapshot()

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self._taken_at >= self._every:
            self._take_snapshot()

    def _on_step(self) -> bool:
        return True

    def _take_snapshot(self) -> None:
        self._taken_at = steps = self.model.num_timesteps
        name = f"the snapshot at step {steps}"
        self.snapshots.append(NetworkBot(read_model(self.model), name, self._temperature))
        pool = dict.fromkeys(self.snapshots, 1 / len(self.snapshots))
        self.training_env.env_method("set_opponents", pool | self._others)
