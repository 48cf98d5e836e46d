"""A bot as one ONNX file, with a description that says how to feed it."""

import json
from pathlib import Path
from typing import Any

from domino_env._io.files import PathLike, decode, parse, write_atomically
from domino_env._kernels.network.forward import ILLEGAL
from domino_env._networks.files import BotFile
from domino_env._networks.onnx import DESCRIPTION_KEY, FORMAT, open_onnx
from domino_env._observations import observation_slices
from domino_env.bots.loading import BotSpec
from domino_env.bots.network import points_unit
from domino_env.errors import DominoError, InvalidBot
from domino_env.export.checking import (
    Exported,
    check_network,
    earlier_output,
    inputs_of,
    sample_views,
)
from domino_env.export.source import read_source
from domino_env.rules import Rules, RulesLike, as_rules
from domino_env.tiles import all_moves
from domino_env.view import PlayerView

_POSITIONS = 400
_TEST_VECTORS = 8


def export_onnx(bot: BotSpec, out: PathLike, rules: RulesLike = "draw") -> Exported:
    """Write the network of `bot` for `rules`, and its description as `out` + `.json`."""
    from domino_env.export.graphs import build_model  # only this format needs the onnx package

    path, rules = Path(out), as_rules(rules)
    if path.suffix.lower() != ".onnx":
        raise DominoError(f"{path} does not end in .onnx: name the file so, as in bot.onnx")
    # JavaScript runtimes cannot read a model's metadata, so the description goes beside it too.
    beside = path.with_name(f"{path.name}.json")
    for output, is_ours in ((path, _is_model), (beside, _is_description)):
        if (earlier := earlier_output(output)) and not is_ours(earlier):
            raise DominoError(f"{output} is not an earlier export: move it, or choose another name")
    source, router = read_source(bot, rules)
    network = router.general
    if source.temperature:
        raise InvalidBot("an ONNX file holds no temperature: drop it, and divide the logits by it")
    views = sample_views(rules, _POSITIONS)
    description = json.dumps(_describe(network, rules, views[:: _POSITIONS // _TEST_VECTORS]))
    model = build_model(network, rules)
    model.metadata_props.add(key=DESCRIPTION_KEY, value=description)
    data = model.SerializeToString()
    largest = check_network(open_onnx(data), network, views)
    write_atomically(path, data)
    write_atomically(beside, description)
    return Exported((path, beside), "onnxruntime", len(views), largest)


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


def _describe(network: BotFile, rules: Rules, views: list[PlayerView]) -> dict[str, Any]:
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
