"""Self-play for Stable-Baselines3."""

import dataclasses
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from threadpoolctl import threadpool_limits

from domino_env._util.console import Report, progress_bar
from domino_env._util.validation import listed, located, real, whole
from domino_env._util.version import __version__
from domino_env.bots.network import NetworkBot
from domino_env.errors import InvalidConfig
from domino_env.learn.runs import RunFolder, Stopped
from domino_env.learn.sb3.conversion import read_model
from domino_env.learn.sb3.policy import SymmetricPolicy
from domino_env.learn.sb3.vec_env import DominoesVecEnv
from domino_env.networks.files import BotFile
from domino_env.networks.network import points_unit
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.rules import Rules


class _Snapshot(NetworkBot):
    """The model as it was, as an opponent."""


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
        model, (before,) = self.model, self.training_env.get_attr("opponents", 0)
        self._take_snapshot()
        # `learn` has dealt already, and an episode keeps the opponents that it began with.
        if not (isinstance(before, Mapping) and any(isinstance(b, _Snapshot) for b in before)):
            model._last_obs = self.training_env.reset()  # type: ignore[assignment]
            model._last_episode_starts = np.ones(model.n_envs, np.bool_)
            if normaliser := model.get_vec_normalize_env():
                model._last_original_obs = normaliser.get_original_obs()

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self._taken_at >= self._every:
            self._take_snapshot()

    def _on_step(self) -> bool:
        return True

    def _take_snapshot(self) -> None:
        self._taken_at = steps = self.model.num_timesteps
        name = f"the snapshot at step {steps}"
        self.snapshots.append(_Snapshot(read_model(self.model), name, self._temperature))
        pool = dict.fromkeys(self.snapshots, 1 / len(self.snapshots))
        self.training_env.env_method("set_opponents", pool | self._others)


ALGORITHM = "maskable-ppo"

_SIZE = "width", "layers"
_GAMES = 1024
_STEPS = 8  # of each game between updates
_LEARNING_RATE = 3e-3  # this and the entropy bonus fall to 0 as the time runs out
_ENTROPY_BONUS = 0.03
_SECONDS_BETWEEN_SAVES = 15


def train_maskable_ppo(
    rules: Rules,
    out: Path,
    *,
    minutes: float,
    seed: int,
    resume: bool = False,
    device: str = "cpu",
    observation_version: int | None = None,
    progress: bool = True,
) -> Path:
    """Train for `minutes`, and return the bot file in `out`. Ctrl-C saves it too.

    A `target` of 0 trains for points, and any other for match equity. `resume` goes on from that
    file's weights, for `minutes` more.
    """
    folder, minutes, seed = RunFolder(out), real(minutes, "minutes"), whole(seed, "seed")
    with folder.claim(new=not resume):
        earlier = _read_earlier(folder.bot, rules) if resume else None
        version = earlier.observation_version if earlier else observation_version
        if version and observation_version and observation_version > version:
            raise InvalidConfig(
                f"{folder.bot} reads observation version {version}: start a new run"
            )
        model = _new_model(rules, version, seed, device, earlier)
        stage = {"version": __version__, "seed": seed, "minutes": minutes}
        stages = [*(earlier.training["stages"] if earlier else []), stage]
        run = _Clock(folder.bot, rules, stages, model.num_timesteps)
        model.lr_schedule = lambda _: _LEARNING_RATE * run.share_left()
        # The network is so small that a second thread costs more than it gives.
        with threadpool_limits(1), progress_bar("Training", progress) as run.report:
            try:
                model.learn(2**62, [SelfPlay(), run], reset_num_timesteps=False)
            except KeyboardInterrupt:
                run.save(model)
                raise Stopped from None
        run.save(model)
    return run.path


def _new_model(
    rules: Rules, version: int | None, seed: int, device: str, earlier: BotFile | None
) -> MaskablePPO:
    steps = earlier.training["steps"] if earlier else 0
    env = DominoesVecEnv(
        _GAMES,
        rules,
        observation_version=version,
        skip_forced=True,
        illegal="raise",
        reward="equity" if rules.target else "points",
        reward_scale=1 if rules.target else 1 / points_unit(rules),
    )
    model = MaskablePPO(
        SymmetricPolicy,
        env,
        policy_kwargs={name: vars(earlier.architecture)[name] for name in _SIZE}
        if earlier
        else None,
        n_steps=_STEPS,
        batch_size=1024,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.9 if rules.target else 0.7,
        # A resumed run must not repeat the deals that it began with.
        seed=int(np.random.SeedSequence(seed, spawn_key=[steps]).generate_state(1)[0]),
        device=device,
    )
    model.set_logger(Logger(None, []))
    if earlier:
        weights = {name: torch.tensor(weight) for name, weight in earlier.weights.items()}
        model.policy.get_submodule("network").load_state_dict(weights)
        model.num_timesteps = steps
    return model


def _read_earlier(path: Path, rules: Rules) -> BotFile:
    bot = BotFile.read(path)
    with located(path, InvalidConfig):
        if bot.training.get("algo") != ALGORITHM or not isinstance(bot.architecture, Symmetric):
            raise InvalidConfig(f"{ALGORITHM} did not train it: resume with its own --algo")
        if bot.rules != (rules,):
            raise InvalidConfig("it trained on other rules: give those, or start a new run")
        steps = whole(bot.training.get("steps"), "steps")
        stages = listed(bot.training.get("stages", [{"steps": steps}]), "stages", 10**6)
    return dataclasses.replace(bot, training={"steps": steps, "stages": stages})


class _Clock(BaseCallback):
    """Keeps the time: it shows progress, saves now and then, and stops the training."""

    model: MaskablePPO
    report: Report

    def __init__(self, path: Path, rules: Rules, stages: list[dict[str, Any]], steps: int) -> None:
        """The last of the run's `stages` is this one, which begins after so many `steps`."""
        super().__init__()
        self.path, self._rules, self._stages, self._steps = path, rules, stages, steps
        self._seconds: float = 60 * stages[-1]["minutes"]
        self._started = self._saved = time.monotonic()

    def share_left(self) -> float:
        elapsed = time.monotonic() - self._started
        return 1 - elapsed / self._seconds if elapsed < self._seconds else 0.0

    def save(self, model: MaskablePPO) -> None:
        bot, self._stages[-1]["steps"] = read_model(model), model.num_timesteps - self._steps
        training = bot.training | {"algo": ALGORITHM, "stages": self._stages}
        dataclasses.replace(bot, rules=(self._rules,), training=training).write(self.path)
        self._saved = time.monotonic()

    def _on_rollout_start(self) -> None:
        self.model.ent_coef = _ENTROPY_BONUS * self.share_left()
        if time.monotonic() - self._saved >= _SECONDS_BETWEEN_SAVES:
            self.save(self.model)

    def _on_step(self) -> bool:
        left = self.share_left()
        self.report(1 - left, f"{self.num_timesteps:,} decisions")
        return left > 0
