"""The networks of `networks.symmetric` and `networks.flat` as ONNX graphs.

Every action is scored and then masked, so no shape depends on the data and any runtime can load it.
"""

import numpy as np
from numpy.typing import ArrayLike
from onnx import ModelProto, NodeProto, TensorProto, helper

from domino_env._compiler.intrinsics import CEILING
from domino_env._util.version import __version__
from domino_env.export.builder import Graph
from domino_env.features import move_facts, v1, v2
from domino_env.features.as_round import MATCH_ENTRIES
from domino_env.features.observers import observer_for
from domino_env.features.position import SUM_UNIT
from domino_env.networks.files import BotFile, Flat
from domino_env.networks.forward import ILLEGAL, INPUTS, MAX_SUM, UNITS, Inputs, plain_facts
from domino_env.networks.onnx import PRODUCER, parts_of
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.rules import Rules

# Versions that the runtimes for Python, the web and Node all load.
_OPSET, _IR_VERSION = 17, 8
_ACTIVATIONS = {"tanh": "Tanh", "relu": "Relu"}


def build_model(network: BotFile, rules: Rules, *, takes_wins: bool = False) -> ModelProto:
    """From `observation` and `mask` to `logits` and `value`, for a batch of any size.

    A graph holds no rule of play. So a network that `takes_wins`, and a symmetric one where fives
    score, must read version 2 of the observation, which has the facts about each move.
    """
    graph, architecture, actions = Graph(network.weights), network.architecture, rules.action_count
    size = observer_for(rules, network.observation_version).size
    if isinstance(architecture, Flat):
        scores, value = _flat(graph, architecture)
    else:
        game, each = _read(graph, architecture, rules.max_pip + 1)
        scores, value = _score(graph, architecture, rules, game, each), graph.linear("value", game)
    if not network.reads_score:
        graph.nodes[:0] = _hiding(graph.nodes, network.observation_version, size)
    legal = graph.add("Cast", "mask", to=TensorProto.BOOL)
    wanted = _winning(graph, rules, legal) if takes_wins else legal
    graph.add("Where", wanted, graph.add("Reshape", scores, [0, actions]), ILLEGAL, name="logits")
    graph.add("Reshape", value, [0], name="value")

    port, floats = helper.make_tensor_value_info, TensorProto.FLOAT
    inputs = [
        port("observation", floats, ["batch", size]),
        port("mask", TensorProto.INT8, ["batch", actions]),
    ]
    outputs = [port("logits", floats, ["batch", actions]), port("value", floats, ["batch"])]
    return helper.make_model(
        helper.make_graph(graph.nodes, "dominoes", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name=PRODUCER,
        producer_version=__version__,
    )


def hide_score(model: ModelProto, version: int, size: int) -> None:
    """Make any graph see each round of a match as a single round, as `as_rounds` shows it."""
    nodes = [part for part in parts_of(model) if isinstance(part, NodeProto)]
    for node in reversed(_hiding(nodes, version, size)):
        model.graph.node.insert(0, node)


def _hiding(nodes: list[NodeProto], version: int, size: int) -> list[NodeProto]:
    """Point `nodes` at an observation with no score, and return the nodes that make it."""
    graph, entries = Graph({}, prefix="hide_score_"), MATCH_ENTRIES[version]
    is_match = graph.add("Gather", "observation", entries[:1], axis=1)
    hidden = graph.add("Mul", is_match, np.isin(np.arange(size), entries) * 1.0)
    seen = graph.add("Mul", "observation", graph.add("Sub", 1.0, hidden))
    for node in nodes:
        node.input[:] = [seen if name == "observation" else name for name in node.input]
    constants = [
        helper.make_node("Constant", [], [each.name], value=each) for each in graph.constants
    ]
    return [*constants, *graph.nodes]


def _winning(graph: Graph, rules: Rules, legal: str) -> str:
    """The `legal` moves, less the others of each row in which some win the match at once."""
    add = graph.add
    facts = graph.features(observer_for(rules, 2).slices["move_wins"].start, rules.action_count)
    wins = add("Where", legal, add("Mul", facts, graph.features(v2.IS_MATCH, 1)), 0.0)
    return add("And", legal, add("GreaterOrEqual", wins, add("ReduceMax", wins, axes=[1])))


def _flat(graph: Graph, architecture: Flat) -> tuple[str, str]:
    def head(name: str, hidden_layers: int) -> str:
        outputs = graph.linear(f"{name}.0", "observation")
        for layer in range(1, hidden_layers + 1):
            inputs = graph.add(_ACTIVATIONS[architecture.activation], outputs)
            outputs = graph.linear(f"{name}.{layer}", inputs)
        return outputs

    return head("policy", len(architecture.policy)), head("value", len(architecture.value))


def _read(graph: Graph, architecture: Symmetric, numbers: int) -> tuple[str, str]:
    """A vector for the game, as (batch, 1, 2 * width), and one for each number."""
    add, linear, relu = graph.add, graph.linear, graph.relu
    at = INPUTS[architecture.observation_version]

    def with_mean(game: str, each: str) -> str:
        return add("Concat", game, add("ReduceMean", each, axes=[1]), axis=2)

    planes = at.values + at.rows * numbers
    hand, table = (graph.features(planes + skip, numbers, numbers) for skip in (0, numbers**2))
    links = add("Mul", hand, 0.5), add("Mul", add("Sub", add("Sub", 1.0, hand), table), 0.25)
    rows = add("Transpose", graph.features(at.values, at.rows, numbers), perm=[0, 2, 1])

    game = relu(linear("read_game", graph.features(0, 1, at.values)))
    inputs = add("Concat", rows, _remainders(graph, at, rows, numbers), axis=2)
    each = relu(linear("read_numbers", inputs), linear("tell_numbers", game))
    for layer in range(architecture.layers):
        name = f"layers.{layer}"
        game = add("Add", game, relu(linear(f"{name}.summarise", with_mean(game, each))))
        heard = add("Concat", each, *(add("MatMul", link, each) for link in links), axis=2)
        news = linear(f"{name}.tell_numbers", game)
        each = add("Add", each, relu(linear(f"{name}.mix", heard), news))
    return relu(linear("conclude", with_mean(game, each))), each


def _remainders(graph: Graph, at: Inputs, rows: str, numbers: int) -> str:
    """The flags that follow each number's `rows` when fives score."""
    add = graph.add
    sums = add("Gather", rows, [v1.SUM_WITHOUT_END, v1.SUM_WITHOUT_DOUBLE], axis=2)
    # Three columns: the number itself, and the two sums.
    spread = add("MatMul", sums, np.eye(2, 3, 1) * SUM_UNIT)
    totals = add("Add", spread, np.eye(1, 3) * np.arange(numbers)[:, None])
    by_total = np.eye(5)[np.arange(int(CEILING * SUM_UNIT) + 1) % 5]
    flags = add("Gather", by_total, add("Cast", totals, to=TensorProto.INT64))
    return add("Mul", add("Reshape", flags, [0, numbers, 3 * 5]), graph.features(at.fives, 1, 1))


def _score(graph: Graph, architecture: Symmetric, rules: Rules, game: str, each: str) -> str:
    """The logit of every action. `weigh_move` is split, so that each number is weighed once."""
    add, weights, width = graph.add, graph.weights, architecture.width
    first, second, whole = np.split(weights["weigh_move.weight"].T, [width, 2 * width])
    by_number = add("MatMul", each, first), add("MatMul", each, second)
    own = (_weigh_v1 if architecture.observation_version == 1 else _weigh_v2)(
        graph, rules, by_number
    )
    moves = graph.relu(own, add("MatMul", game, whole), weights["weigh_move.bias"])
    return graph.linear("score_move", moves)


def _weigh_v1(graph: Graph, rules: Rules, by_number: tuple[str, str]) -> str:
    """What is each action's own in its vector. `by_number` is for the matched and the open half."""
    add, weights, numbers = graph.add, graph.weights, rules.max_pip + 1
    matched, left_open, kind = plain_facts(numbers)[: rules.action_count].T
    halves = zip(by_number, (matched, left_open), strict=True)
    tiles = add("Add", *(add("Gather", *half, axis=1) for half in halves))
    tiles = add("Mul", tiles, (kind < move_facts.DRAW_KIND)[:, None] * 1.0)
    return add("Add", tiles, weights["kinds"][kind])


def _weigh_v2(graph: Graph, rules: Rules, by_number: tuple[str, str]) -> str:
    """The same, where the observation holds the facts about each move."""
    add, weights, actions = graph.add, graph.weights, rules.action_count
    start = observer_for(rules, 2).slices["move_matched"].start

    def fact(index: int) -> str:
        return add("Mul", graph.features(start + index * actions, actions), UNITS[index])

    def look_up(index: int, table: ArrayLike) -> str:
        return add("Gather", table, add("Cast", fact(index), to=TensorProto.INT64))

    flags = (
        look_up(half, np.eye(rules.max_pip + 1))
        for half in (move_facts.MOVE_MATCHED, move_facts.MOVE_LEFT_OPEN)
    )
    tiles = add("Add", *(add("MatMul", *half) for half in zip(flags, by_number, strict=True)))
    total = add("Cast", add("Min", fact(move_facts.MOVE_SUM), float(MAX_SUM)), to=TensorProto.INT64)
    sums = add("Mul", add("Gather", weights["sums"], total), graph.features(INPUTS[2].fives, 1, 1))
    is_play = look_up(
        move_facts.MOVE_KIND, (np.arange(move_facts.KINDS) < move_facts.DRAW_KIND)[:, None] * 1.0
    )
    plays = add("Mul", add("Add", tiles, sums), is_play)
    rest = graph.features(
        start + move_facts.MOVE_HINTS * actions, move_facts.FACTS - move_facts.MOVE_HINTS, actions
    )
    by_fact = weights["replies"] * UNITS[move_facts.MOVE_HINTS :, None]
    facts = add("MatMul", add("Transpose", rest, perm=[0, 2, 1]), by_fact)
    return add("Add", add("Add", plays, facts), look_up(move_facts.MOVE_KIND, weights["kinds"]))
