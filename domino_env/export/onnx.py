"""A bot as one ONNX file, with a description that says how to feed it."""

import copy
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from domino_env._io.files import PathLike, decode, parse, write_atomically
from domino_env._kernels.network.forward import ILLEGAL
from domino_env._networks.files import BotFile
from domino_env._networks.onnx import DESCRIPTION_KEY, FORMAT, OnnxNetwork
from domino_env._networks.symmetric import Symmetric
from domino_env._observations import observation_slices
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.network import NetworkBot, VersionedNetwork, points_unit
from domino_env.errors import DominoError, InvalidBot
from domino_env.export.checking import (
    POSITIONS,
    Exported,
    check_network,
    earlier_output,
    inputs_of,
    sample_views,
)
from domino_env.export.source import read_source
from domino_env.export.vectors import telling_views
from domino_env.rules import Rules, RulesLike, as_rules
from domino_env.tiles import all_moves
from domino_env.view import PlayerView

if TYPE_CHECKING:
    from torch import nn


def export_onnx(
    bot: "BotSpec | nn.Module",
    out: PathLike,
    rules: RulesLike = "draw",
    *,
    observation_version: int | None = None,
) -> Exported:
    """Write the network of `bot` for `rules`, and its description as `out` + `.json`.

    `bot` may be a torch module, from observations and masks to logits and values. That is given
    the `observation_version`, which by default is that of the rules.
    """
    path, rules = Path(out), as_rules(rules)
    if path.suffix.lower() != ".onnx":
        raise DominoError(f"{path} does not end in .onnx: name the file so, as in bot.onnx")
    # JavaScript runtimes cannot read a model's metadata, so the description goes beside it too.
    beside = path.with_name(f"{path.name}.json")
    for output, is_ours in ((path, _is_model), (beside, _is_description)):
        if (earlier := earlier_output(output)) and not is_ours(earlier):
            raise DominoError(f"{output} is not an earlier export: move it, or choose another name")
    views = sample_views(rules, POSITIONS)
    network, model = _convert(bot, rules, observation_version, views)
    if observation_version not in (None, network.observation_version):
        raise InvalidBot(
            f"the bot reads observation version {network.observation_version}: "
            "leave observation_version out"
        )
    exported = seal(model, network, rules)
    largest = check_network(exported, network, views)
    write_atomically(path, exported.model.SerializeToString())
    write_atomically(beside, exported.model.metadata_props[0].value)
    return Exported((path, beside), "onnxruntime", len(views), largest)


def seal(model: Any, network: VersionedNetwork, rules: Rules) -> OnnxNetwork:
    """`model` with the description of `network`, if it passes that description's test vectors."""
    views = telling_views(rules, network.observation_version)
    model.ClearField("metadata_props")
    model.metadata_props.add(
        key=DESCRIPTION_KEY, value=json.dumps(_describe(network, rules, views))
    )
    return OnnxNetwork(model)


def _convert(
    bot: Any, rules: Rules, version: int | None, views: list[PlayerView]
) -> tuple[VersionedNetwork, Any]:
    """The network to export, and its graph."""
    from domino_env.export.graphs import build_model  # only this format needs the onnx package

    torch = sys.modules.get("torch")  # whoever has a module has imported it
    if torch and isinstance(bot, torch.nn.Module):
        from domino_env.export.modules import TorchNetwork

        if isinstance(shape := getattr(bot, "architecture", None), Symmetric):  # ours, in torch
            traced = TorchNetwork(bot, rules, shape.observation_version)
            return traced, build_model(BotFile(shape, bot.weights()), rules)
        traced = TorchNetwork(bot, rules, version)
        return traced, traced.to_onnx(*inputs_of(views, traced.observation_version))
    source = load_bot(bot)
    if isinstance(source, NetworkBot) and source.temperature:
        raise InvalidBot("an ONNX file holds no temperature: drop it, and divide the logits by it")
    if isinstance(source, NetworkBot) and isinstance(source.network, OnnxNetwork):
        source.check_fit(rules)
        return source.network, copy.deepcopy(source.network.model)
    network = read_source(source, rules)[1].general
    return network, build_model(network, rules)


def _is_model(data: bytes) -> bool:
    import onnx

    try:
        model = onnx.load_model_from_string(data)
    except Exception:  # protobuf is not ours to import
        return False
    return any(entry.key == DESCRIPTION_KEY for entry in model.metadata_props)


def _is_description(data: bytes) -> bool:
    try:
        fields = parse(decode(data))
    except DominoError:
        return False
    return isinstance(fields, dict) and {"observation_version", "test_vectors"} <= fields.keys()


def _describe(network: VersionedNetwork, rules: Rules, views: list[PlayerView]) -> dict[str, Any]:
    observations, masks = inputs_of(views, network.observation_version)
    logits, values = network.evaluate(observations, masks)
    size, actions = observations.shape[1], rules.action_count
    slices = observation_slices(rules, network.observation_version)
    return {
        "format": FORMAT,
        "observation_version": network.observation_version,
        "rules": rules.to_dict(),
        "inputs": {
            "observation": {"type": "float32", "shape": ["batch", size]},
            "mask": {"type": "int8", "shape": ["batch", actions]},
        },
        "outputs": {
            "logits": {"type": "float32", "shape": ["batch", actions], "illegal": ILLEGAL},
            "value": {"type": "float32", "shape": ["batch"], "points_unit": points_unit(rules)},
        },
        "objectives": network.objectives,
        "actions": _action_names(rules),
        "observation": {name: [part.start, part.stop] for name, part in slices.items()},
        "test_vectors": [
            {
                "position": view.to_dict(),
                "observation": observations[row].tolist(),
                "mask": masks[row].tolist(),
                "logits": logits[row].tolist(),
                "value": float(values[row]),
            }
            for row, view in enumerate(views)
        ],
    }


def _action_names(rules: Rules) -> list[str]:
    """In trains, `?-4@+1` leaves a 4 open on the next seat's train, whatever its end is now."""
    if rules.layout != "trains":
        return list(map(str, all_moves(rules.max_pip)[: rules.action_count]))
    trains = [*(f"+{step}" for step in range(rules.players)), "m"]
    plays = [f"?-{number}@{train}" for train in trains for number in range(rules.max_pip + 1)]
    return [*plays, "draw", "pass"]
