"""A bot as one ONNX file, with a description that says how to feed it."""

import copy
import functools
import itertools
import json
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from domino_env._util.files import PathLike, write_atomically
from domino_env._util.parsing import decode, parse
from domino_env._util.version import __version__
from domino_env.bots.builtin import expert_router
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Player
from domino_env.errors import DominoError, IllegalMove, InvalidBot
from domino_env.export.checking import (
    POSITIONS,
    Exported,
    check_outputs,
    check_replaceable,
    inputs_of,
    outputs_of,
    sample_views,
)
from domino_env.export.lineup import TRAINED, default_name, game_for, own_games
from domino_env.features.catalogue import read_features
from domino_env.features.observers import (
    Features,
    Floats,
    Observer,
    Shown,
    observer_for,
    observer_of,
)
from domino_env.game.game import Game
from domino_env.game.view import PlayerView
from domino_env.networks.files import BotFile
from domino_env.networks.forward import ILLEGAL
from domino_env.networks.network import Arrays, Masks, Network, Outputs, ScoreCover, points_unit
from domino_env.networks.onnx import (
    DESCRIPTION_KEY,
    FORMAT,
    FORMAT_WITH_FEATURES,
    FORMAT_WITH_MEMORY,
    INPUTS,
    OUTPUTS,
    PRODUCER,
    OnnxNetwork,
    parts_of,
)
from domino_env.networks.router import grown
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.rules import Rules, RulesLike, as_rules
from domino_env.rules.tiles import Move, all_moves

if TYPE_CHECKING:
    from torch import nn

# For the test vectors
_LOOKED_AT = 4000
_SPREAD = 4  # so many more are taken at even steps, for the later stages of a match
_MISPLAYS = 0.05
_COVER = (
    ("MatMul", "observation", "cover.marks", "cover.marked"),
    ("Greater", "cover.marked", "cover.least", "cover.is_match"),
    ("And", "cover.is_match", "cover.hidden", "cover.cleared"),
    ("Where", "cover.cleared", "cover.0", "observation", "cover.seen"),
)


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
    the `features`, or else the `observation_version`, which by default is that of the rules. One
    with an `initial_state` also takes states, and returns the next ones.
    """
    path = Path(out)
    if path.suffix.lower() != ".onnx":
        raise DominoError(f"{path} does not end in .onnx: name the file so, as in bot.onnx")
    # JavaScript runtimes cannot read a model's metadata, so the description goes beside it too.
    beside = path.with_name(f"{path.name}.json")
    check_replaceable(path, _is_model)
    check_replaceable(beside, _is_description)
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    if torch and isinstance(bot, torch.nn.Module):
        game = as_rules("draw" if rules is None else rules)
        name, draft = TRAINED, _from_module(bot, game, observation_version, features)
    else:
        player = load_bot(bot)  # type: ignore[arg-type]
        name, draft = default_name(player), _from_bot(player, rules, observation_version)
    game, shown = draft.games[0], draft.shown
    reads = f"observation version {shown}" if isinstance(shown, int) else "named features"
    if observation_version not in (None, shown):
        raise InvalidBot(f"the export must read {reads}: leave observation_version out")
    if features is not None and read_features(features, game) != shown:
        raise InvalidBot(f"the export must read the bot's own {reads}: leave features out")
    exported, views = _described(draft), sample_views(game, POSITIONS)
    states, wanted = draft.answers(views)
    largest = check_outputs(outputs_of(exported, views, *states), wanted)
    write_atomically(path, exported.model.SerializeToString())
    write_atomically(beside, exported.model.metadata_props[0].value)
    return Exported((path, beside), "onnxruntime", len(views), largest, {name: exported.rules})


def seal(model: Any, network: Network, *games: Rules) -> OnnxNetwork:
    """`model`, described as `network` for these `games`, if it passes its own test vectors."""
    return _described(_Draft(model, list(games), network, network.shown))


class _Draft(NamedTuple):
    """A graph that has yet to be described and checked."""

    model: Any
    games: list[Rules]
    source: Network
    shown: Shown  # to the graph. The source may read an earlier version
    takes_wins: bool = False

    def answers(self, views: list[PlayerView]) -> tuple[Outputs, Outputs]:
        """Any states to give with `views`, and what the graph should then answer."""
        states = self.source.first_states(len(views))
        if states:  # the first row keeps the initial state, and each other follows the row before
            states[0][1:] = outputs_of(self.source, views, *states)[2][:-1]
        return states, outputs_of(self.source, views, *states, takes_wins=self.takes_wins)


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
        file = BotFile(shape, module.weights(), (rules,))  # type: ignore[operator]
        source = TorchNetwork(module, rules, file.observer(rules))
        return _from_weights(file, [rules], version)._replace(source=source)
    network = TorchNetwork(module, rules, observer_for(rules, version, features))
    return _Draft(network.to_onnx(*_examples(network, rules)), [rules], network, network.shown)


def _from_bot(bot: Player, rules: RulesLike | None, version: int | None) -> _Draft:
    if not isinstance(bot, NetworkBot):
        raise InvalidBot(
            f"{bot.name} is not a plain network, which is all that ONNX holds: export expert, a "
            "trained bot or a torch module, or use --format js or wasm for any built-in bot"
        )
    if bot.temperature:
        raise InvalidBot("an ONNX file holds no temperature: drop it, and divide the logits by it")
    first = game_for(bot, rules)
    games = [first, *(own_games(bot) if rules is None else ())]
    if isinstance(network := bot.network.player_of(first), OnnxNetwork):
        return _from_file(bot.name, network, games)
    if not isinstance(network, BotFile):
        raise InvalidBot(f"{bot.name} has no file behind it: export its torch module")
    bot.check_fit(first)
    shape = first.max_pip, first.action_count
    games = [game for game in games if (game.max_pip, game.action_count) == shape]
    return _from_weights(network, games, version, takes_wins=bot.takes_wins)


def _from_weights(
    source: BotFile, games: list[Rules], version: int | None, *, takes_wins: bool = False
) -> _Draft:
    """A bot file goes through torch, as a user's module does."""
    from domino_env.export.modules import TorchNetwork
    from domino_env.networks.torch import module_of

    # A graph holds no rule of play, and only version 2 has the facts about each move.
    file, needs_facts = source, takes_wins or any(game.fives for game in games)
    if source.shown == 1 and isinstance(source.architecture, Symmetric):
        file = grown(source) if needs_facts or version == 2 else source
    if takes_wins and file.shown == 1:
        raise InvalidBot("a flat network of observation version 1 cannot take wins in ONNX")
    network = TorchNetwork(module_of(file), games[0], file.observer(games[0]))
    network.reads_score = source.reads_score
    model = network.to_onnx(*_examples(network, games[0]), takes_wins=takes_wins, final=True)
    model.producer_name, model.producer_version = PRODUCER, __version__
    return _Draft(model, games, source, file.shown, takes_wins)


def _from_file(name: str, network: OnnxNetwork, games: list[Rules]) -> _Draft:
    # A graph of our own network holds only what its own games need. A user's is whole.
    if (network.misfit if network.is_built_in else network.size_misfit)(games[0]):
        raise InvalidBot(
            f"{name} is a finished graph, which cannot be changed to fit these rules: "
            "export the bot that it came from, or train one on them"
        )
    model = copy.deepcopy(network.model)
    if not network.reads_score and "reads_score" not in network.description:
        _cover_score(model, ScoreCover.of(network.observer(games[0]), games[0].fives))
    return _Draft(model, games, network, network.shown, network.takes_wins)


def _cover_score(model: Any, cover: ScoreCover) -> None:
    """Put `cover.over` in front of a stored graph, which may not have it."""
    from onnx import NodeProto, helper, numpy_helper

    for node in (part for part in parts_of(model) if isinstance(part, NodeProto)):
        node.input[:] = ["cover.seen" if name == "observation" else name for name in node.input]
    least, zero = np.array([[-cover.always], [0]], np.float32)
    arrays = {"marks": cover.marks[:, None], "least": least, "hidden": cover.hidden > 0, "0": zero}
    for name, array in arrays.items():
        model.graph.initializer.append(numpy_helper.from_array(array, f"cover.{name}"))
    for place, (operator, *inputs, output) in enumerate(_COVER):
        model.graph.node.insert(place, helper.make_node(operator, inputs, [output]))


def _examples(network: Network, rules: Rules) -> tuple[Floats, Masks]:
    return inputs_of(sample_views(rules, 64), network.shown)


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
    rules, source, named = draft.games[0], draft.source, isinstance(draft.shown, tuple)
    observer = observer_of(draft.shown, rules.max_pip, rules.action_count, rules.players)
    views = telling_views(rules, observer)
    states, answers = draft.answers(views)
    given: Arrays = *inputs_of(views, draft.shown), *states
    inputs = dict(zip(INPUTS, given, strict=False))
    outputs = dict(zip(OUTPUTS, answers, strict=False))
    ports: dict[str, dict[str, Any]] = {
        name: {"type": array.dtype.name, "shape": ["batch", *array.shape[1:]]}
        for name, array in (inputs | outputs).items()
    }
    ports["logits"]["illegal"], ports["value"]["points_unit"] = ILLEGAL, points_unit(rules)
    planes = rules.players, rules.max_pip + 1, rules.max_pip + 1
    ports["hidden_logits"] = {"type": "float32", "shape": ["batch", *planes]}
    made = {port.name for port in draft.model.graph.output}
    return {
        "format": FORMAT_WITH_MEMORY if states else FORMAT_WITH_FEATURES if named else FORMAT,
        "observation_version": observer.version or None,
        **({"features": observer.features} if named else {}),
        **({"initial_state": states[0][0].tolist()} if states else {}),
        "rules": rules.to_dict(),
        "games": [game.to_dict() for game in dict.fromkeys(draft.games)],
        "house_rules": sorted(expert_router().house_rules),
        "inputs": {name: ports[name] for name in inputs},
        "outputs": {name: port for name, port in ports.items() if name in made},
        "objectives": source.objectives,
        "reads_score": source.reads_score,
        "takes_wins": draft.takes_wins,
        "actions": _action_names(rules),
        "observation": {name: [part.start, part.stop] for name, part in observer.slices.items()},
        "test_vectors": [
            {"position": view.to_dict()}
            | {name: array[row].tolist() for name, array in (inputs | outputs).items()}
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


@functools.lru_cache(maxsize=16)
def telling_views(rules: Rules, observer: Observer) -> list[PlayerView]:
    """Test vectors: a few positions, always the same, that set every feature that play can."""
    starts = [part.start for part in observer.slices.values()]
    unset, views = np.ones(len(starts), np.bool_), []
    for index, view in enumerate(itertools.islice(_random_views(rules), _LOOKED_AT)):
        is_set = np.logical_or.reduceat(inputs_of([view], observer.shown)[0][0], starts)
        if (unset & is_set).any() or (index + 1) % (_LOOKED_AT // _SPREAD) == 0:
            unset &= ~is_set
            views.append(view)
    return views


def _random_views(rules: Rules) -> Iterator[PlayerView]:
    rng = random.Random(0)
    while True:
        game = Game(rules, rng.getrandbits(32))
        while not game.over:
            yield (view := game.view(game.turn))
            if len(view.hand) == 1 and rules.target:
                yield _about_to_win(view)
            move = rng.choice(view.legal_moves())
            if rules.misplay == "forced_pass" and rng.random() < _MISPLAYS:
                move = Move("play", *rng.choice(view.hand))
            with suppress(IllegalMove):
                game.play(move)


def _about_to_win(view: PlayerView) -> PlayerView:
    """The position as it would be at the end of a match. Random play seldom gets so far."""
    rules = view.rules
    own, others = (0, max(rules.target, 500)) if rules.lowest_wins else (rules.target - 1, 0)
    scores = [own if side == rules.side_of(view.seat) else others for side in range(rules.sides)]
    rounds = view.round + (rules.max_pip + 1) * rules.target  # which keeps the engine
    return PlayerView.from_dict(view.to_dict() | {"scores": scores, "round": rounds})
