"""From a Stable-Baselines3 model to a bot file."""

import base64
import dataclasses
import io
import os
import pickletools
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecCheckNan, VecMonitor

from domino_env._util.files import PathLike, read_bytes
from domino_env._util.parsing import decode, parse
from domino_env._util.validation import located, short_repr, whole
from domino_env.bots.loading import BOT_FILE_NAME
from domino_env.envs.common import FEATURES_NOTE, RULES_NOTE
from domino_env.envs.single import DominoesEnv
from domino_env.errors import InvalidBot
from domino_env.features.observers import observer_for
from domino_env.game.game import Game
from domino_env.learn.sb3.policy import SymmetricPolicy
from domino_env.learn.sb3.vec_env import DominoesVecEnv
from domino_env.networks.files import MAX_BYTES, MAX_LAYERS, BotFile, Flat, known_version
from domino_env.networks.forward import INPUTS
from domino_env.networks.network import points_unit
from domino_env.networks.symmetric import Floats, Symmetric
from domino_env.rules.rules import Rules, RulesLike, as_rules

_MLP_MODULES = ("sb3_contrib.common.maskable.policies", "stable_baselines3.common.policies")
# A saved model names its classes as `str` does.
_ACTIVATIONS: dict[str, Literal["tanh", "relu"]] = {
    str(torch.nn.Tanh): "tanh",
    str(torch.nn.ReLU): "relu",
}
_RULES_SLICES = "seated", "is_match", "target", "max_pip", "dealt", "draw_limit", "amounts", "rules"
_ONLOOKERS = Monitor, OrderEnforcing, PassiveEnvChecker, VecCheckNan, VecMonitor
_NOT_RAW = (
    "a bot gets raw observations, and the model trained on others: "
    "train with no observation wrapper, and with VecNormalize(norm_obs=False)"
)


def convert(
    model: BaseAlgorithm | PathLike, path: PathLike, rules: RulesLike | None = None
) -> Path:
    """Write a live model, or the zip that it saved, as a bot file. Nothing in a zip is ever run.

    `path` is a file or an existing folder. The file records the rules that the model trained on:
    `rules`, or else those that the model or its environment shows.
    """
    if isinstance(model, BaseAlgorithm):
        bot = read_model(model)
    elif isinstance(model, str | os.PathLike):
        bot = _read_saved(model)
    else:
        raise InvalidBot(f"give a Stable-Baselines3 model or its zip, not {short_repr(model)}")
    if rules is not None:
        bot = _trained_on(bot, as_rules(rules))
    target = bot_path(path)
    bot.write(target)
    return target


def bot_path(path: PathLike) -> Path:
    """The file that `convert` writes, given `path`."""
    return Path(path, BOT_FILE_NAME) if os.path.isdir(path) else Path(path)  # noqa: PTH112


def read_model(model: BaseAlgorithm) -> BotFile:
    """A copy of a live model's network, with the rules that it trained on if they are known."""
    _check_version_read(vars(model.observation_space))
    policy = getattr(model.policy, "_orig_mod", model.policy)  # inside any `torch.compile`
    module, weights = type(policy).__module__, policy.state_dict()
    bot = _read_policy(module, model.policy_kwargs, weights, model.num_timesteps)
    normaliser, env = model.get_vec_normalize_env(), model.get_env()
    if normaliser is not None and normaliser.norm_obs:
        raise InvalidBot(_NOT_RAW)
    seen = model._last_obs if isinstance(model._last_obs, np.ndarray) else None
    _check_raw(seen, model._last_original_obs is not None and normaliser is None)
    noted = _noted_rules(vars(model.observation_space))
    current = env.get_attr("rules", 0) if env is not None and env.has_attr("rules") else []
    bot = _with_rules_seen(bot, noted + current if seen is None else current + noted, seen)
    if current and not bot.rules:
        raise InvalidBot(_NOT_RAW)
    return _with_value(bot, model) if current and seen is not None else bot


def _with_value(bot: BotFile, model: BaseAlgorithm) -> BotFile:
    """`bot` with its objective, and its value in that unit, if the model's rewards are known.

    They are not after a discount, or through a wrapper that might change them. Nor are they in a
    zip, which keeps no environment.
    """
    env, (rules,) = model.get_env(), bot.rules
    assert env
    if getattr(model, "gamma", None) != 1 or not _keeps_rewards(env):
        return bot
    (reward,) = env.get_attr("reward", 0)
    (scale,) = env.get_attr("reward_scale", 0) if env.has_attr("reward_scale") else (1,)
    if not scale or reward != ("win" if rules.target else "points"):
        return bot
    unit = np.float32(scale * (1 if rules.target else points_unit(rules)))
    shape = bot.architecture
    last = f"value.{len(shape.value)}" if isinstance(shape, Flat) else "value"
    head = {name: bot.weights[name] / unit for name in (f"{last}.weight", f"{last}.bias")}
    return dataclasses.replace(bot, weights={**bot.weights, **head}, objectives=(reward,))


def _keeps_rewards(env: object) -> bool:
    """Whether `env` is one of ours, inside only wrappers that are known to leave rewards alone."""
    if type(env) is DummyVecEnv:
        return all(map(_keeps_rewards, env.envs))
    if type(env) in _ONLOOKERS:
        return _keeps_rewards(vars(env).get("venv") or vars(env)["env"])
    return type(env) in (DominoesVecEnv, DominoesEnv)


def _check_raw(seen: Floats | None, lost_normaliser: bool) -> None:
    """Refuse a model whose last observations were centred: no entry of a raw one is negative.

    A saved model loses its `VecNormalize`, but `_last_original_obs` shows that it had one.
    """
    if seen is not None and (seen < 0).any():
        raise InvalidBot(_NOT_RAW)
    if seen is None and lost_normaliser:
        raise InvalidBot(
            "the model trained under VecNormalize, and a bot gets raw observations. If only the "
            "rewards were normalised, convert the zip that the training saved"
        )


def _check_version_read(space: object) -> None:
    if isinstance(space, Mapping) and FEATURES_NOTE in space:
        raise InvalidBot(
            "a bot file reads a version of the observation, and the model trained on features: "
            "play it through an object with features and choose_batch"
        )


def _noted_rules(space: object) -> list[Rules]:
    """The rules that an environment noted on its observation space, if it did."""
    noted = space.get(RULES_NOTE) if isinstance(space, Mapping) else None
    return [] if noted is None else [Rules.from_dict(noted)]


def _with_rules_seen(bot: BotFile, candidates: list[Rules], seen: Floats | None) -> BotFile:
    """`bot` with the first of `candidates` that its last observations, if any, show.

    The note on a model's space is not enough, since it outlasts a change of environment.
    """
    for rules in candidates:
        if not bot.misfit(rules) and (seen is None or _shows(seen, rules, bot.shown)):
            return dataclasses.replace(bot, rules=(rules,))
    return bot


def _shows(seen: Floats, rules: Rules, version: int) -> bool:
    expected, slices = (
        Game(rules, 0).view(0).observation(version),
        observer_for(rules, version).slices,
    )
    parts = [slices[name] for name in _RULES_SLICES if name in slices]
    return all(np.array_equal(seen.ravel()[part], expected[part]) for part in parts)


def _read_saved(path: PathLike) -> BotFile:
    zipped = f"{os.fspath(path)}.zip"  # `model.save` adds the suffix, and `load` does too
    if os.path.isfile(zipped) and not os.path.isfile(path):  # noqa: PTH113 never raises
        path = zipped
    with located(path, InvalidBot):
        settings, weights = read_archive(path)
        policy, options = settings.get("policy_class"), settings.get("policy_kwargs", {})
        if not isinstance(policy, dict) or not isinstance(options, dict):
            raise InvalidBot("its data names no policy")
        _check_version_read(settings.get("observation_space"))
        steps = whole(settings.get("num_timesteps", 0), "num_timesteps")
        bot = _read_policy(policy.get("__module__"), options, weights, steps)
        seen = read_floats(settings.get("_last_obs"))
        _check_raw(seen, settings.get("_last_original_obs") is not None)
        return _with_rules_seen(bot, _noted_rules(settings.get("observation_space")), seen)


def _read_policy(
    module: object, options: Mapping[str, Any], tensors: Mapping[str, torch.Tensor], steps: int
) -> BotFile:
    weights = {
        # `torch.compile` puts this in the names of a module's weights.
        name.replace("_orig_mod.", ""): tensor.detach().float().cpu().numpy().copy()
        for name, tensor in tensors.items()
    }
    # A subclass may compute anything from the same weights, so only the known classes will do.
    if module == SymmetricPolicy.__module__:
        bot = _read_symmetric(weights)
    elif module in _MLP_MODULES:
        bot = _read_mlp(weights, options)
    else:
        raise InvalidBot(
            f"only MlpPolicy and SymmetricPolicy convert, "
            f"and this policy is from {short_repr(module)}"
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
        raise InvalidBot(f"its activation is {short_repr(activation)}: train with Tanh or ReLU")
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


_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_TOO_LARGE = f"it unpacks to more than the limit of {MAX_BYTES // 2**20} MB"


def read_archive(path: PathLike) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    """The settings of a saved model, with its pickled parts left as text, and its weights."""
    members = _unzip(read_bytes(path, MAX_BYTES), ("data", "policy.pth"))
    settings = parse(decode(members["data"]))
    if not isinstance(settings, dict):
        raise InvalidBot("its data is not a Stable-Baselines3 model's")
    _unzip(members["policy.pth"], ())  # it is a zip too, and torch sets no limit on its size
    try:
        weights = torch.load(io.BytesIO(members["policy.pth"]), "cpu", weights_only=True)
    except Exception:  # torch has no one error for a bad file
        weights = None
    if not isinstance(weights, dict) or not all(map(_is_plain, weights, weights.values())):
        raise InvalidBot("its policy.pth is damaged, or holds more than plain tensors")
    if 4 * sum(weight.numel() for weight in weights.values()) > MAX_BYTES:
        raise InvalidBot(_TOO_LARGE)
    return settings, weights


def read_floats(pickled: Any) -> NDArray[np.float32] | None:
    """The entries of a float32 array in the settings, found in its pickle without running it."""
    try:
        opcodes = pickletools.genops(base64.b64decode(pickled[":serialized:"]))
        arguments = [argument for _, argument, _ in opcodes]
        data = max((each for each in arguments if isinstance(each, bytes | bytearray)), key=len)
        return np.frombuffer(data, np.float32) if "f4" in arguments else None
    except (KeyError, TypeError, ValueError):
        return None


def _unzip(data: bytes, names: tuple[str, ...]) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InvalidBot(_TOO_LARGE)
            if missing := [name for name in names if name not in sizes]:
                raise InvalidBot(f"it has no {missing[0]}: give the zip that model.save() wrote")
            # A bounded read, since a zip can understate its sizes.
            return {name: archive.open(name).read(sizes[name]) for name in names}
    except InvalidBot:
        raise
    except _ZIP_ERRORS as error:
        raise InvalidBot(f"it is damaged, or not a zip that model.save() wrote ({error})") from None


def _is_plain(name: object, weight: object) -> bool:
    return (
        isinstance(name, str)
        and isinstance(weight, torch.Tensor)
        and (weight.is_floating_point() or weight.dtype == torch.int64)
        and weight.layout == torch.strided
        and weight.is_cpu
    )
