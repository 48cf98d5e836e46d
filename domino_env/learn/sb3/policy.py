"""The number-symmetric network as a policy for sb3-contrib's MaskablePPO."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from domino_env._util.validation import whole
from domino_env.envs.common import FEATURES_NOTE
from domino_env.errors import InvalidConfig
from domino_env.features.observers import version_of
from domino_env.networks.files import MAX_LAYERS
from domino_env.networks.torch import SymmetricNetwork

_IGNORED = ("net_arch", "activation_fn", "features_extractor_class")


class SymmetricPolicy(MaskableActorCriticPolicy):
    """Use it in place of `"MlpPolicy"`. `policy_kwargs` may set its `width` and `layers`."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        width: int = 32,
        layers: int = 2,
        **options: Any,
    ) -> None:
        self._action_count = int(spaces.flatdim(action_space))
        shape = observation_space.shape or ()
        self._version = version_of(shape[0], self._action_count) if len(shape) == 1 else 0
        if hasattr(observation_space, FEATURES_NOTE):
            raise InvalidConfig(
                "SymmetricPolicy reads a version of the observation: leave features out"
            )
        if not self._version:
            raise InvalidConfig(
                "SymmetricPolicy reads the environment's own flat observation, "
                f"not {observation_space}: remove the wrapper that changes it"
            )
        if unused := [name for name in _IGNORED if name in options]:
            raise InvalidConfig(f"SymmetricPolicy has no {unused[0]}: set width and layers")
        self._size = whole(width, "width", 1), whole(layers, "layers", 0, MAX_LAYERS)
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """An action for each row, the row's value, and the action's log-probability."""
        distribution, values = self._evaluate(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Each row's value, the log-probability of its action, and its entropy."""
        distribution, values = self._evaluate(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """The policy over the legal actions, or without masks over all."""
        return self._evaluate(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        """Each row's value."""
        # The value needs no move, and the network's work grows with the moves that it scores.
        one_move = torch.eye(1, self._action_count).repeat(len(obs), 1)
        return self._evaluate(obs, one_move)[1]

    def _evaluate(self, observations: Tensor, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        shape = len(observations), self._action_count
        legal = torch.ones(shape) if masks is None else torch.as_tensor(masks).reshape(shape)
        logits, values = self.network(observations.float(), legal.to(self.device, torch.bool))
        return self.action_dist.proba_distribution(logits), values[:, None]

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = SymmetricNetwork(*self._size, self._version)
        # Saved beside the weights, so that `convert` needs none of a model's pickled parts.
        self.register_buffer("width_and_layers", torch.tensor(self._size))
        settings: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        inherited = super()._get_constructor_parameters()
        kept = {name: value for name, value in inherited.items() if name not in _IGNORED}
        return kept | dict(zip(("width", "layers"), self._size, strict=True))
