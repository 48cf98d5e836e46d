"""From a Stable-Baselines3 model to a bot file."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import FlattenExtractor

from domino_env._io.files import PathLike
from domino_env._kernels.network.forward import INPUTS
from domino_env._networks.files import MAX_LAYERS, BotFile, known_version
from domino_env._networks.flat import Flat
from domino_env._networks.symmetric import Floats, Symmetric
from domino_env._values import located, shown, whole
from domino_env.bots.loading import BOT_FILE_NAME
from domino_env.errors import InvalidBot
from domino_env.learn.sb3.archive import read_archive
from domino_env.learn.sb3.policy import SymmetricPolicy
from domino_env.rules import Rules, RulesLike, as_rules

_MLP_MODULES = ("sb3_contrib.common.maskable.policies", "stable_baselines3.common.policies")
# A saved model names its classes as `str` does.
_ACTIVATIONS: dict[str, Literal["tanh", "relu"]] = {
    str(torch.nn.Tanh): "tanh",
    str(torch.nn.ReLU): "relu",
}
_WAS_NORMALISED = (
    "the model trained under VecNormalize, and a bot gets raw observations. If only the rewards "
    "were normalised, load it yourself, with no env, and pass it to convert()"
)


def convert(
    model: BaseAlgorithm | PathLike, path: PathLike, rules: RulesLike | None = None
) -> Path:
    """Write a live model, or the zip that it saved, as a bot file. Nothing in a zip is ever run.

    `path` is a file or an existing folder. `rules` are recorded as those that the model trained
    on; a live model's environment gives them otherwise.
    """
    if isinstance(model, BaseAlgorithm):
        bot, env = read_model(model), model.get_env()
        if rules is None and env is not None and env.has_attr("rules"):
            rules = env.get_attr("rules", 0)[0]
    elif isinstance(model, str | os.PathLike):
        bot = _read_saved(model)
    else:
        raise InvalidBot(f"give a Stable-Baselines3 model or its zip, not {shown(model)}")
    if rules is not None:
        bot = _trained_on(bot, as_rules(rules))
    target = bot_path(path)
    bot.write(target)
    return target


def bot_path(path: PathLike) -> Path:
    """The file that `convert` writes, given `path`."""
    return Path(path, BOT_FILE_NAME) if os.path.isdir(path) else Path(path)  # noqa: PTH112


def read_model(model: BaseAlgorithm) -> BotFile:
    """A copy of a live model's network."""
    module, weights = type(model.policy).__module__, model.policy.state_dict()
    bot = _read_policy(module, model.policy_kwargs, weights, model.num_timesteps)
    _check_raw(model)
    return bot


def _check_raw(model: BaseAlgorithm) -> None:
    """Refuse a model that learnt from normalised observations.

    A loaded model has lost its `VecNormalize`, but `_last_original_obs` shows that it had one. Its
    `_last_obs` shows what that did: centring makes entries negative, and no raw one is.
    """
    normaliser, seen = model.get_vec_normalize_env(), model._last_obs
    had_one = model._last_original_obs is not None
    centred = had_one and isinstance(seen, np.ndarray) and seen.min() < 0
    if centred or (normaliser is not None and normaliser.norm_obs):
        raise InvalidBot("a bot gets raw observations: train with VecNormalize(norm_obs=False)")
    if had_one and seen is None and normaliser is None:
        raise InvalidBot(_WAS_NORMALISED)


def _read_saved(path: PathLike) -> BotFile:
    zipped = f"{os.fspath(path)}.zip"  # `model.save` adds the suffix, and `load` does too
    if os.path.isfile(zipped) and not os.path.isfile(path):  # noqa: PTH113 never raises
        path = zipped
    with located(path, InvalidBot):
        settings, weights = read_archive(path)
        policy, options = settings.get("policy_class"), settings.get("policy_kwargs", {})
        if not isinstance(policy, dict) or not isinstance(options, dict):
            raise InvalidBot("its data names no policy")
        steps = whole(settings.get("num_timesteps", 0), "num_timesteps")
        bot = _read_policy(policy.get("__module__"), options, weights, steps)
        if settings.get("_last_original_obs") is not None:
            raise InvalidBot(_WAS_NORMALISED)
        return bot


def _read_policy(
    module: object, options: Mapping[str, Any], tensors: Mapping[str, torch.Tensor], steps: int
) -> BotFile:
    weights = {
        name: tensor.detach().float().cpu().numpy().copy() for name, tensor in tensors.items()
    }
    # A subclass may compute anything from the same weights, so only the known classes will do.
    if module == SymmetricPolicy.__module__:
        bot = _read_symmetric(weights)
    elif module in _MLP_MODULES:
        bot = _read_mlp(weights, options)
    else:
        raise InvalidBot(
            f"only MlpPolicy and SymmetricPolicy convert, and this policy is from {shown(module)}"
        )
    return dataclasses.replace(bot, training={"library": "stable-baselines3", "steps": steps})


def _read_symmetric(weights: dict[str, Floats]) -> BotFile:
    size = weights.pop("width_and_layers", np.zeros(0))
    if size.shape != (2,) or not np.isfinite(size).all():
        raise InvalidBot("its weights are not a SymmetricPolicy's")
    width, layers = whole(int(size[0]), "width", 1), whole(int(size[1]), "layers", 0, MAX_LAYERS)
    values = weights.get("network.read_game.weight", size).shape[-1:]
    version = next((version for version, at in INPUTS.items() if values == (at.values,)), 1)
    shape = Symmetric(width, layers, version)
    return BotFile(shape, {name.removeprefix("network."): each for name, each in weights.items()})


def _read_mlp(weights: dict[str, Floats], options: Mapping[str, Any]) -> BotFile:
    if str(options.get("features_extractor_class", FlattenExtractor)) != str(FlattenExtractor):
        raise InvalidBot("a bot file cannot hold a features extractor: train without one")
    activation = str(options.get("activation_fn", torch.nn.Tanh))
    if activation not in _ACTIVATIONS:
        raise InvalidBot(f"its activation is {shown(activation)}: train with Tanh or ReLU")
    policy = _take_head(weights, "policy", "action_net")
    value = _take_head(weights, "value", "value_net")
    inputs, actions = policy[0][1], policy[-1][0]
    version = known_version(inputs, actions)
    policy_widths, value_widths = (tuple(rows for rows, _ in head[:-1]) for head in (policy, value))
    shape = Flat(inputs, actions, policy_widths, value_widths, _ACTIVATIONS[activation], version)
    return BotFile(shape, weights)


def _take_head(weights: dict[str, Floats], head: str, last: str) -> list[tuple[int, ...]]:
    """Rename one head's layers as a bot file has them, and return their shapes."""
    # Every other module of the extractor is an activation.
    hidden = (f"mlp_extractor.{head}_net.{2 * layer}" for layer in range(MAX_LAYERS))
    shapes = []
    for layer, name in enumerate([*(name for name in hidden if f"{name}.bias" in weights), last]):
        for part, dimensions in (("weight", 2), ("bias", 1)):
            weight = weights.pop(f"{name}.{part}", None)
            if weight is None or weight.ndim != dimensions or not weight.size:
                raise InvalidBot(f"its weights are not an MlpPolicy's: see {name}.{part}")
            weights[f"{head}.{layer}.{part}"] = weight
        shapes.append(weights[f"{head}.{layer}.weight"].shape)
    return shapes


def _trained_on(bot: BotFile, rules: Rules) -> BotFile:
    if reason := bot.misfit(rules):
        raise InvalidBot(f"the model does not fit the rules: {reason}")
    return dataclasses.replace(bot, rules=(rules,))
