"""The vector environment behind Stable-Baselines3's own interface, as it rejects Gymnasium's."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from domino_env._util.validation import real
from domino_env.envs.vector import DominoesVectorEnv, Floats, Infos, Seeds, game_seeds
from domino_env.errors import DominoError
from domino_env.features.observers import Features
from domino_env.rules.rules import RulesLike

_SETTABLE = "opponents", "np_random", "reward_scale"


class DominoesVecEnv(VecEnv):
    """`num_envs` games in one compiled batch. `options` are those of `domino_env/Dominoes-v0`.

    Rewards are multiplied by `reward_scale`: PPO learns best from rewards of about 1.
    """

    def __init__(
        self,
        num_envs: int = 256,
        rules: RulesLike = "draw",
        *,
        reward_scale: float = 1.0,
        observation_version: int | None = None,
        features: Features | None = None,
        **options: Any,
    ) -> None:
        if "autoreset_mode" in options:
            raise DominoError(
                "Stable-Baselines3 always resets in the same step: drop autoreset_mode"
            )
        self.reward_scale = reward_scale
        self._games = games = DominoesVectorEnv(
            num_envs,
            rules,
            autoreset_mode=AutoresetMode.SAME_STEP,
            observation_version=observation_version,
            features=features,
            **options,
        )
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata["render_fps"] = games.metadata["render_fps"]

    @property
    def reward_scale(self) -> float:
        """What rewards are multiplied by."""
        return self._reward_scale

    @reward_scale.setter
    def reward_scale(self, scale: float) -> None:
        self._reward_scale = real(scale, "reward_scale")

    def seed(self, seed: Seeds = None) -> Sequence[int | None]:
        """Seed the next `reset`, with one number or a list, and return each game's seed."""
        self._seeds = game_seeds(super().seed()[0] if seed is None else seed, self.num_envs)
        return self._seeds

    def reset(self) -> Floats:
        """Start every match anew, from any seeds that `seed` set."""
        options = {name: value for each in self._options for name, value in each.items()}
        seeds = self._seeds
        self._reset_seeds()
        self._reset_options()
        observations, infos = self._games.reset(seed=seeds, options=options)
        self.reset_infos = _by_game(infos, slice(None))
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        """Take one action for each game."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Play those actions. Finished games restart at once."""
        observations, rewards, terminated, truncated, batch = self._games.step(self._actions)
        done = terminated | truncated
        infos = _by_game(batch, slice(None))
        if "final_info" in batch:
            rows = np.flatnonzero(done)
            for row, final in zip(rows.tolist(), _by_game(batch["final_info"], rows), strict=True):
                final["terminal_observation"] = batch["final_obs"][row]
                final["TimeLimit.truncated"] = not terminated[row]
                self.reset_infos[row], infos[row] = infos[row], final
        return observations, rewards * self._reward_scale, done, infos

    def action_masks(self) -> NDArray[np.int8]:
        """1 at each legal action, with one row per game."""
        return self._games.action_masks()

    def states(self) -> Floats:
        """The all-seeing view of each game, for a central critic."""
        return self._games.states()

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """Call `action_masks`, `states` or `render` for some games, or `set_opponents` for all."""
        method, rows = getattr(self._games, method_name), self._get_indices(indices)
        if method_name in ("action_masks", "states", "render"):
            results = method(*arguments, **keywords)
            return list(results) if indices is None else [results[row] for row in rows]
        self._check_all(indices, method_name)
        return [method(*arguments, **keywords)] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute, such as `rules`, once for each game."""
        value = getattr(self._owner(attr_name), attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set `opponents`, `np_random` or `reward_scale`, which all the games share."""
        if attr_name not in _SETTABLE:
            raise AttributeError(
                f"cannot set {attr_name}: the rules are fixed, and so is all but "
                f"{', '.join(_SETTABLE)}. Make a new environment"
            )
        self._check_all(indices, attr_name)
        setattr(self._owner(attr_name), attr_name, value)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """No game is: use the `Vec` wrappers, such as `VecMonitor`."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[NDArray[np.uint8]]:
        """One frame for each game."""
        return self._games.render()

    def close(self) -> None:
        """Close the games."""
        self._games.close()

    def _owner(self, attr_name: str) -> object:
        return self if attr_name == "reward_scale" else self._games

    def _check_all(self, indices: VecEnvIndices, name: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise DominoError(f"all the games share {name}: leave indices out")


def _by_game(infos: Infos, rows: slice | NDArray[np.int64]) -> list[Infos]:
    arrays = (infos[name][rows] for name in ("action_mask", "scores"))
    numbers = (infos[name][rows].tolist() for name in ("seat", "illegal_move", "round_over"))
    return [
        {
            "action_mask": mask,
            "seat": seat,
            "illegal_move": illegal,
            "scores": scores,
            "round_over": round_over,
            "TimeLimit.truncated": False,
        }
        for mask, scores, seat, illegal, round_over in zip(*arrays, *numbers, strict=True)
    ]
