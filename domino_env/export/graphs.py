"""The networks of `_networks.symmetric` and `_networks.flat` as ONNX graphs.

Every action is scored and then masked, so no shape depends on the data and any runtime can load it.
"""

import numpy as np
from onnx import ModelProto, TensorProto, helper

from domino_env._engine import features as at
from domino_env._engine.intrinsics import CEILING
from domino_env._kernels.network.forward import DRAW, FIVES, ILLEGAL, MAX_SUM
from domino_env._networks.files import BotFile
from domino_env._networks.flat import Flat
from domino_env._networks.symmetric import Symmetric, action_table
from domino_env._version import __version__
from domino_env.export.builder import Graph
from domino_env.export.replies import count_replies
from domino_env.rules import Rules

# Versions that the runtimes for Python, the web and Node all load.
_OPSET, _IR_VERSION = 17, 8
_ACTIVATIONS = {"tanh": "Tanh", "relu": "Relu"}


def build_model(network: BotFile, rules: Rules) -> ModelProto:
    """From `observation` and `mask` to `logits` and `value`, for a batch of any size."""
    graph, architecture, actions = Graph(network.weights), network.architecture, rules.action_count
    if isinstance(architecture, Flat):
        scores, value = _flat(graph, architecture)
    else:
        game, each = _read(graph, architecture, rules.max_pip + 1)
        scores, value = _score(graph, architecture, rules, game, each), graph.linear("value", game)
    legal = graph.add("Cast", "mask", to=TensorProto.BOOL)
    graph.add("Where", legal, graph.add("Reshape", scores, [0, actions]), ILLEGAL, name="logits")
    graph.add("Reshape", value, [0], name="value")

    port, floats = helper.make_tensor_value_info, TensorProto.FLOAT
    inputs = [
        port("observation", floats, ["batch", at.observation_size(rules.max_pip)]),
        port("mask", TensorProto.INT8, ["batch", actions]),
    ]
    outputs = [port("logits", floats, ["batch", actions]), port("value", floats, ["batch"])]
    return helper.make_model(
        helper.make_graph(graph.nodes, "dominoes", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="domino-env",
        producer_version=__version__,
    )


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

    def with_mean(game: str, each: str) -> str:
        return add("Concat", game, add("ReduceMean", each, axes=[1]), axis=2)

    planes = at.VALUES + at.ROWS * numbers
    hand, table = (graph.features(planes + skip, numbers, numbers) for skip in (0, numbers**2))
    links = add("Mul", hand, 0.5), add("Mul", add("Sub", add("Sub", 1.0, hand), table), 0.25)
    rows = add("Transpose", graph.features(at.VALUES, at.ROWS, numbers), perm=[0, 2, 1])

    game = relu(linear("read_game", graph.features(0, 1, at.VALUES)))
    inputs = add("Concat", rows, _remainders(graph, rows, numbers), axis=2)
    each = relu(linear("read_numbers", inputs), linear("tell_numbers", game))
    for layer in range(architecture.layers):
        name = f"layers.{layer}"
        game = add("Add", game, relu(linear(f"{name}.summarise", with_mean(game, each))))
        heard = add("Concat", each, *(add("MatMul", link, each) for link in links), axis=2)
        news = linear(f"{name}.tell_numbers", game)
        each = add("Add", each, relu(linear(f"{name}.mix", heard), news))
    return relu(linear("conclude", with_mean(game, each))), each


def _remainders(graph: Graph, rows: str, numbers: int) -> str:
    """The flags that follow each number's `rows` when fives score."""
    add = graph.add
    sums = add("Gather", rows, [at.SUM_WITHOUT_END, at.SUM_WITHOUT_DOUBLE], axis=2)
    # Three columns: the number itself, and the two sums.
    spread = add("MatMul", sums, np.eye(2, 3, 1) * at.SUM_UNIT)
    totals = add("Add", spread, np.eye(1, 3) * np.arange(numbers)[:, None])
    by_total = np.eye(5)[np.arange(int(CEILING * at.SUM_UNIT) + 1) % 5]
    flags = add("Gather", by_total, add("Cast", totals, to=TensorProto.INT64))
    return add("Mul", add("Reshape", flags, [0, numbers, 3 * 5]), graph.features(FIVES, 1, 1))


def _score(graph: Graph, architecture: Symmetric, rules: Rules, game: str, each: str) -> str:
    """The logit of every action. `weigh_move` is split, so that each number is weighed once."""
    add, weights, width = graph.add, graph.weights, architecture.width
    numbers = rules.max_pip + 1
    matched, left_open, kind, sum_row, adds = action_table(numbers)[: rules.action_count].T
    is_play = (kind < DRAW)[:, None] * 1.0
    first, second, whole = np.split(weights["weigh_move.weight"].T, [width, 2 * width])
    halves = [
        add("Gather", add("MatMul", each, part), half, axis=1)
        for part, half in ((first, matched), (second, left_open))
    ]
    tiles = add("Add", *halves)
    if rules.layout == "spinner":
        rest = add("Gather", "observation", at.VALUES + sum_row * numbers + matched, axis=1)
        later = add("Add", add("Mul", rest, float(at.SUM_UNIT)), adds * 1.0)
        opening = add("Cast", graph.features(at.OPENING_MOVE, 1), to=TensorProto.BOOL)
        sums = add("Min", add("Where", opening, (matched + left_open) * 1.0, later), float(MAX_SUM))
        embedded = add("Gather", weights["sums"], add("Cast", sums, to=TensorProto.INT64))
        replies = add("MatMul", count_replies(graph, rules), weights["replies"])
        embedded = add("Add", embedded, replies)
        tiles = add("Add", tiles, add("Mul", embedded, graph.features(FIVES, 1, 1)))
    kinds = weights["kinds"][kind] + weights["weigh_move.bias"]
    moves = graph.relu(add("Mul", tiles, is_play), add("MatMul", game, whole), kinds)
    return graph.linear("score_move", moves)
