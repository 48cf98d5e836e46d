"""A bot as one ONNX file, with a description that says how to feed it."""

import copy
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from domino_env._util.files import PathLike, write_atomically
from domino_env._util.parsing import decode, parse
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.network import NetworkBot, VersionedNetwork, points_unit
from domino_env.bots.protocol import Bot
from domino_env.errors import DominoError, InvalidBot
from domino_env.export.checking import (
    POSITIONS,
    Exported,
    check_outputs,
    earlier_output,
    outputs_of,
    sample_views,
)
from domino_env.export.source import game_for, own_games, read_source
from domino_env.export.vectors import observed, telling_views
from domino_env.features.catalogue import read_features
from domino_env.features.observers import Features, Observer, observer_for
from domino_env.game.view import PlayerView
from domino_env.networks.files import BotFile
from domino_env.networks.forward import ILLEGAL
from domino_env.networks.onnx import (
    DESCRIPTION_KEY,
    FORMAT,
    FORMAT_WITH_FEATURES,
    PRODUCER,
    OnnxNetwork,
)
from domino_env.networks.router import grown
from domino_env.networks.symmetric import Floats, Symmetric
from domino_env.rules.rules import Rules, RulesLike, as_rules
from domino_env.rules.tiles import all_moves

if TYPE_CHECKING:
    from torch import nn


def export_onnx(
    bot: "BotSpec | nn.Module",
    out: PathLike,
    rules: RulesLike | None = None,
    *,
    observation_version: int | None = None,
    features: Features | None = None,
) -> Exported:
    """Write the network of `bot` for `rules`, and its description as `out` + `.json`.

    Without `rules` it is for a trained bot's own games, or else for the draw game.

    `bot` may be a torch module, from observations and masks to logits and values. That is given
    the `features`, or else the `observation_version`, which by default is that of the rules.
    """
    path = Path(out)
    if path.suffix.lower() != ".onnx":
        raise DominoError(f"{path} does not end in .onnx: name the file so, as in bot.onnx")
    # JavaScript runtimes cannot read a model's metadata, so the description goes beside it too.
    beside = path.with_name(f"{path.name}.json")
    for output, is_ours in ((path, _is_model), (beside, _is_description)):
        if (earlier := earlier_output(output)) and not is_ours(earlier):
            raise DominoError(f"{output} is not an earlier export: move it, or choose another name")
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    if torch and isinstance(bot, torch.nn.Module):
        game = as_rules("draw" if rules is None else rules)
        draft = _from_module(bot, game, observation_version, features)
    else:
        draft = _from_bot(load_bot(bot), rules, observation_version)  # type: ignore[arg-type]
    reads = "named features" if draft.features else f"observation version {draft.version}"
    if observation_version not in (None, draft.version):
        raise InvalidBot(f"the export must read {reads}: leave observation_version out")
    if features is not None and read_features(features, draft.games[0]) != draft.features:
        raise InvalidBot(f"the export must read the bot's own {reads}: leave features out")
    exported, views = _described(draft), sample_views(draft.games[0], POSITIONS)
    wanted = draft.outputs(draft.source, views, draft.takes_wins)
    largest = check_outputs(draft.outputs(exported, views), wanted)
    write_atomically(path, exported.model.SerializeToString())
    write_atomically(beside, exported.model.metadata_props[0].value)
    return Exported((path, beside), "onnxruntime", len(views), largest)


def seal(model: Any, network: VersionedNetwork, *games: Rules) -> OnnxNetwork:
    """`model`, described as `network` for these `games`, if it passes its own test vectors."""
    return _described(_Draft(model, list(games), network, network.observation_version))


class _Draft(NamedTuple):
    """A graph that has yet to be described and checked."""

    model: Any
    games: list[Rules]
    source: VersionedNetwork
    version: int | None  # of the observation. The source may read an earlier one than the graph
    takes_wins: bool = False

    @property
    def features(self) -> tuple[str, ...]:
        """What the graph reads, if that is not a version."""
        return getattr(self.source, "features", ())

    @property
    def observer(self) -> Observer:
        return observer_for(self.games[0], self.version or None, self.features or None)

    def outputs(
        self, network: VersionedNetwork, views: list[PlayerView], takes_wins: bool = False
    ) -> tuple[Floats, Floats]:
        if self.features:
            return network.evaluate(*observed(views, self.observer))
        return outputs_of(network, views, takes_wins=takes_wins)


def _described(draft: _Draft) -> OnnxNetwork:
    draft.model.ClearField("metadata_props")
    draft.model.metadata_props.add(key=DESCRIPTION_KEY, value=json.dumps(_describe(draft)))
    return OnnxNetwork(draft.model)


def _from_module(
    module: "nn.Module", rules: Rules, version: int | None, features: Features | None
) -> _Draft:
    from domino_env.export.modules import TorchNetwork, on_cpu, uncompiled

    module = on_cpu(uncompiled(module))
    if isinstance(shape := getattr(module, "architecture", None), Symmetric):  # ours, in torch
        draft = _from_weights(BotFile(shape, module.weights()), [rules], version)  # type: ignore[operator]
        return draft._replace(source=TorchNetwork(module, rules, shape.observation_version))
    network = TorchNetwork(module, rules, version, features=features)
    model = network.to_onnx(*observed(sample_views(rules, 64), network.observer))
    return _Draft(model, [rules], network, network.observation_version)


def _from_bot(bot: Bot, rules: RulesLike | None, version: int | None) -> _Draft:
    first = game_for(bot, rules)
    games = [first, *(own_games(bot) if rules is None else ())]
    if isinstance(bot, NetworkBot) and bot.temperature:
        raise InvalidBot("an ONNX file holds no temperature: drop it, and divide the logits by it")
    if isinstance(bot, NetworkBot) and isinstance(bot.network, OnnxNetwork):
        return _from_file(bot.name, bot.network, games)
    bot, router = read_source(bot, first)
    shape = first.max_pip, first.action_count
    games = [game for game in games if (game.max_pip, game.action_count) == shape]
    return _from_weights(router.general, games, version, takes_wins=bot.takes_wins)


def _from_file(name: str, network: OnnxNetwork, games: list[Rules]) -> _Draft:
    from domino_env.export.graphs import hide_score

    # A graph that we built holds only what its own games need. One that torch traced is whole.
    misfit = network.misfit if network.model.producer_name == PRODUCER else network.size_misfit
    if misfit(games[0]):
        raise InvalidBot(
            f"{name} is a finished graph, which cannot be changed to fit these rules: "
            "export the bot that it came from, or train one on them"
        )
    model = copy.deepcopy(network.model)
    if network.is_shown_rounds:
        hide_score(model, network.observation_version, network.inputs)
    return _Draft(model, games, network, network.observation_version)


def _from_weights(
    source: BotFile, games: list[Rules], version: int | None, *, takes_wins: bool = False
) -> _Draft:
    from domino_env.export.graphs import build_model  # only this format needs the onnx package

    network, needs_facts = source, takes_wins or any(game.fives for game in games)
    if source.observation_version == 1 and isinstance(source.architecture, Symmetric):
        network = grown(source) if needs_facts or version == 2 else source
    if takes_wins and network.observation_version == 1:
        raise InvalidBot("a flat network of observation version 1 cannot take wins in ONNX")
    model = build_model(network, games[0], takes_wins=takes_wins)
    return _Draft(model, games, source, network.observation_version, takes_wins)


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


def _describe(draft: _Draft) -> dict[str, Any]:
    rules, observer = draft.games[0], draft.observer
    views = telling_views(rules, observer)
    observations, masks = observed(views, observer)
    logits, values = draft.outputs(draft.source, views, draft.takes_wins)
    size, actions, slices = observer.size, rules.action_count, observer.slices
    outputs = {
        "logits": {"type": "float32", "shape": ["batch", actions], "illegal": ILLEGAL},
        "value": {"type": "float32", "shape": ["batch"], "points_unit": points_unit(rules)},
    }
    if any(output.name == "hidden_logits" for output in draft.model.graph.output):
        planes = rules.players, rules.max_pip + 1, rules.max_pip + 1
        outputs["hidden_logits"] = {"type": "float32", "shape": ["batch", *planes]}
    return {
        "format": FORMAT_WITH_FEATURES if observer.features else FORMAT,
        "observation_version": observer.version or None,
        **({"features": observer.features} if observer.features else {}),
        "rules": rules.to_dict(),
        "games": [game.to_dict() for game in dict.fromkeys(draft.games)],
        "inputs": {
            "observation": {"type": "float32", "shape": ["batch", size]},
            "mask": {"type": "int8", "shape": ["batch", actions]},
        },
        "outputs": outputs,
        "objectives": draft.source.objectives,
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
