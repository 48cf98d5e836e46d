"""Playing an ONNX file that `export` wrote."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from domino_env._io.files import PathLike, parse, read_bytes
from domino_env._networks.files import MAX_BYTES, check_observation_version, read_objectives
from domino_env._networks.symmetric import Floats
from domino_env._observations import observer_for, version_misfit
from domino_env._values import check_format, listed, located, shown
from domino_env.errors import InvalidBot
from domino_env.rules import Rules

FORMAT = 1
DESCRIPTION_KEY = "domino_env"
# Exports use only these. None of them loops, or reaches outside the file.
OPERATORS = frozenset({
    "Add", "Cast", "Concat", "Div", "Gather", "MatMul", "Max", "Min", "Mul", "ReduceMax",
    "ReduceMean", "ReduceSum", "Relu", "Reshape", "Sign", "Slice", "Sub", "Tanh", "Transpose",
    "Unsqueeze", "Where",
})  # fmt: skip
_MAX_NODES = 5000
_MAX_TEST_VECTORS = 100
_ROWS_AT_ONCE = 16  # a row can take megabytes, since every action is scored


@dataclass(frozen=True)
class OnnxNetwork:
    """An exported network, run by onnxruntime."""

    session: Any
    rules: Rules
    objectives: tuple[str, ...]
    observation_version: int

    def misfit(self, rules: Rules) -> str | None:
        """Why the network cannot play `rules`, if it cannot."""
        if (rules.max_pip, rules.action_count) == (self.rules.max_pip, self.rules.action_count):
            return version_misfit(rules, self.observation_version)
        return (
            f"it was exported for max_pip = {self.rules.max_pip} and layout = {self.rules.layout}: "
            "export the bot again for these rules"
        )

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """The logit of every action and the value, for each row."""
        parts = []
        for start in range(0, max(len(observations), 1), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            inputs = {"observation": observations[rows], "mask": masks[rows]}
            parts.append(self.session.run(["logits", "value"], inputs))
        logits, values = map(np.concatenate, zip(*parts, strict=True))
        return logits, values


def read_onnx(path: PathLike) -> OnnxNetwork:
    """Open an exported file."""
    with located(path, InvalidBot):
        return open_onnx(read_bytes(path, MAX_BYTES))


def open_onnx(data: bytes) -> OnnxNetwork:
    """The network in the bytes of an exported file, if it still passes its own test vectors."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    description = _read_description(data)
    with located("rules"):
        rules = Rules.from_dict(description.get("rules"))  # type: ignore[arg-type]
    objectives = read_objectives(description.get("objectives"))
    vectors = listed(description.get("test_vectors"), "test_vectors", _MAX_TEST_VECTORS)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a pool of threads would not survive the arena's fork
    options.log_severity_level = 4  # failures are raised, so they need not be logged as well
    try:
        session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        network = OnnxNetwork(session, rules, objectives, description["observation_version"])
        passes = _passes(network, vectors)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise InvalidBot(f"the file is damaged, and does not run: {str(error)[:200]}") from None
    if not passes:
        raise InvalidBot("the file is damaged: it no longer gives its own test vectors")
    return network


def _read_description(data: bytes) -> dict[str, Any]:
    """The metadata of a model that holds nothing but plain arithmetic."""
    import onnx

    try:
        model = onnx.load_model_from_string(data)
    except Exception:  # protobuf is not ours to import
        raise InvalidBot("the file is damaged, cut short or not ONNX") from None
    text = {entry.key: entry.value for entry in model.metadata_props}.get(DESCRIPTION_KEY)
    description = parse(text) if isinstance(text, str) else None  # damaged text comes as bytes
    if not isinstance(description, dict):
        raise InvalidBot("this is not a whole file from domino-env export: it has no description")
    check_format(description.get("format"), FORMAT)
    check_observation_version(description.get("observation_version"))

    graph = model.graph
    for node in listed(list(graph.node), "the graph", _MAX_NODES):
        if node.domain or node.op_type not in OPERATORS:
            raise InvalidBot(
                f"it uses {shown(node.op_type)}, which no export does: export it again"
            )
    if (
        model.functions
        or graph.sparse_initializer
        or any(w.data_location for w in graph.initializer)
    ):
        raise InvalidBot("it has parts or outside files that no export has: export it again")
    for weight in graph.initializer:
        is_float = weight.data_type == onnx.TensorProto.FLOAT
        floats = np.frombuffer(weight.raw_data, "<f4", len(weight.raw_data) // 4)
        if is_float and not np.isfinite(floats).all():
            raise InvalidBot(f"the weight {shown(weight.name)} holds NaN or infinity")
    return description


def _passes(network: OnnxNetwork, vectors: list[Any]) -> bool:
    observations = np.array([vector["observation"] for vector in vectors], np.float32)
    masks = np.array([vector["mask"] for vector in vectors], np.int8)
    wanted = np.array([vector["logits"] for vector in vectors], np.float32)
    logits, values = network.evaluate(observations, masks)
    rules = network.rules
    return (
        observations.shape == (len(vectors), observer_for(rules, network.observation_version).size)
        and logits.shape == masks.shape == wanted.shape == (len(vectors), rules.action_count)
        and values.shape == (len(vectors),)
        and np.allclose(logits, wanted, rtol=1e-3, atol=1e-3)
    )
