"""Playing an ONNX file: one that `export` wrote, or any other with the same inputs and outputs."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.winning import mask_wins, may_win
from domino_env._util.files import PathLike, read_bytes
from domino_env._util.parsing import parse
from domino_env._util.validation import check_format, listed, located, one_of, short_repr, whole
from domino_env.errors import DominoError, InvalidBot
from domino_env.features.catalogue import read_features
from domino_env.features.observers import Floats, size_misfit
from domino_env.networks.files import MAX_BYTES, known_version
from domino_env.networks.forward import ILLEGAL
from domino_env.networks.network import (
    Arrays,
    Known,
    Masks,
    Network,
    Outputs,
    check_observation_version,
    met_a_match,
    read_objectives,
)
from domino_env.rules.options import written
from domino_env.rules.rules import FIELDS, Rules

# An export takes the oldest format that can describe it.
FORMAT, FORMAT_WITH_FEATURES, FORMAT_WITH_MEMORY = 2, 3, 4
# Only a network with memory has the last of each.
INPUTS, OUTPUTS = ("observation", "mask", "state"), ("logits", "value", "next_state")
DESCRIPTION_KEY = "domino_env"
PRODUCER = "domino-env"  # of the graphs of our own networks
# A longer or shorter match is the same game, and neither version shows the last two.
SAME_GAME = frozenset({"target", "engine_from", "last_double"})
_MAX_GAMES = 1000
_MAX_TEST_VECTORS = 100
_MAX_WIDTH = 100_000
_LOOP_SECONDS = 5  # for one call, in a graph that could loop for ever
_TYPES = {
    f"tensor({name})": np.dtype(np.float32 if name == "float" else name)
    for name in ("float", "double", "bool", "int8", "uint8", "int32", "int64")
}
_MAX_NODES = 50_000
_STANDARD = {"": "", "ai.onnx": "", "ai.onnx.ml": "ai.onnx.ml"}


class OnnxNetwork(Network):
    """A checked model, run by onnxruntime.

    An export has `own_rules`, and plays only the games in `rules`, with any of its `house_rules`.
    Another file has none of those.
    """

    house_rules = SAME_GAME
    takes_wins = False
    """Whether the graph treats a move that declines to win the match as illegal."""

    def __init__(self, model: Any) -> None:
        self.model, self._loops = model, loops(model)
        self.is_built_in = model.producer_name == PRODUCER
        self.description = description = _read_description(model)
        try:
            if description:
                self._take_description(description)
            self._session = _start(model)
            self._read_ports()
            if description:
                self._check(description.get("test_vectors"))
            else:
                self.shown = known_version(self.inputs, self.actions)
        except DominoError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InvalidBot(f"the file is damaged, and does not run: {str(error)[:200]}") from None

    def misfit(self, rules: Rules) -> str | None:
        return _other_game(self.rules, self.house_rules, rules) or self.size_misfit(rules)

    def size_misfit(self, rules: Rules) -> str | None:
        """Why it could not even be exported again for `rules`, if it could not."""
        fix = "export the bot that it came from for these rules"
        return size_misfit(rules, self.shown, self.inputs, self.actions, fix)

    def evaluate_known(self, rules: Rules, known: Known, *states: Floats) -> Outputs:
        if self.takes_wins and not self.reads_score and may_win(known.tables):
            known = known._replace(masks=known.masks.copy())  # the graph will not see the match
            mask_wins(known.tables, known.hands, known.masks)
        return super().evaluate_known(rules, known, *states)

    def evaluate(self, observations: Floats, masks: Masks, *states: Floats) -> Outputs:
        # A graph that takes wins looks for them first, and then hides any score itself.
        run = self._forward if self.takes_wins else super().evaluate
        return run(observations, masks, *states)

    def _forward(self, observations: Floats, masks: Masks, *states: Floats) -> Outputs:
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        following = [np.empty(np.shape(each), np.float32) for each in states]
        inputs: Arrays = observations, masks, *states
        for start in range(0, len(masks), self._rows):
            rows = slice(start, start + self._rows)
            outputs = self._run(*(each[rows] for each in inputs))
            for whole_batch, output in zip((logits, values, *following), outputs, strict=True):
                whole_batch[rows] = output.reshape(whole_batch[rows].shape)
        return np.where(masks, logits, np.float32(ILLEGAL)), values, *following

    def _run(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        import onnxruntime

        given = dict(zip(INPUTS, arrays, strict=False))
        inputs = {name: np.asarray(given[name], kind) for name, kind in self._types.items()}
        options = onnxruntime.RunOptions()
        with ExitStack() as stack:
            if self._loops:
                timer = threading.Timer(_LOOP_SECONDS, setattr, (options, "terminate", True))
                stack.callback(timer.cancel)
                timer.start()
            try:
                return list(self._session.run(OUTPUTS[: len(arrays)], inputs, options))
            except Exception:
                if options.terminate:
                    raise InvalidBot(f"its loop ran for over {_LOOP_SECONDS} seconds") from None
                raise

    def _take_description(self, description: dict[str, Any]) -> None:
        self.objectives = read_objectives(description.get("objectives", []))
        with located("rules"):
            self.own_rules = Rules.from_dict(description.get("rules", ()))
        if description["format"] == 1:  # it lists no games, and a run's may have trained on several
            self.rules = (self.own_rules,) if self.is_built_in else ()
        else:
            games = listed(description.get("games"), "games", _MAX_GAMES)
            with located("games"):
                self.rules = tuple(map(Rules.from_dict, games))
        if description["format"] >= FORMAT_WITH_FEATURES and "features" in description:
            self.shown = read_features(description["features"], self.own_rules)
        else:
            self.shown = check_observation_version(description.get("observation_version"))
        house_rules = listed(description.get("house_rules", []), "house_rules", len(FIELDS))
        self.house_rules = SAME_GAME | {one_of(name, FIELDS, "house rule") for name in house_rules}
        self.takes_wins = bool(description.get("takes_wins"))
        if "reads_score" in description:
            self.reads_score = bool(description["reads_score"])
        elif not self.is_built_in:
            self.reads_score = met_a_match(self.objectives, self.rules)
        elif description["format"] == 1:  # later ones may take wins unsaid, so must see the match
            self.reads_score = met_a_match(self.objectives)
        if description["format"] == FORMAT_WITH_MEMORY:
            state = listed(description.get("initial_state"), "initial_state", _MAX_WIDTH)
            self.initial_state = np.array(state, np.float32)

    def _read_ports(self) -> None:
        """Find the sizes. Exporters drop an input that is not used, so `mask` may be missing."""
        inputs = {port.name: port for port in self._session.get_inputs()}
        outputs = {port.name for port in self._session.get_outputs()}
        ports = 2 + ("state" in inputs)
        if {*inputs, "mask"} != {*INPUTS[:ports]} or not {*OUTPUTS[:ports]} <= outputs:
            raise InvalidBot(
                "a bot has the inputs observation and mask and the outputs logits and value, with "
                "state and next_state if it has memory, "
                f"and this has {short_repr(sorted(inputs))} and {short_repr(sorted(outputs))}: "
                "rename them"
            )
        for name, port in inputs.items():
            batch, width = port.shape if len(port.shape) == 2 else (None, None)
            if port.type not in _TYPES or not (isinstance(width, int) and width <= _MAX_WIDTH):
                raise InvalidBot(
                    f"{name} must be rows of a fixed size, not {port.type} {short_repr(port.shape)}"
                )
            if isinstance(batch, int) and batch != 1:
                raise InvalidBot(f"it takes exactly {batch} rows: export it with a dynamic batch")
        self._types = {name: _TYPES[port.type] for name, port in inputs.items()}
        batch, self.inputs = inputs["observation"].shape
        # Our own graphs score every action, which can take megabytes a row.
        self._rows = 1 if batch == 1 else 16 if self.is_built_in else 256

        rows, actions = min(self._rows, 2), inputs["mask"].shape[1] if "mask" in inputs else 0
        blank = np.zeros((rows, self.inputs), np.float32), np.ones((rows, actions), np.int8)
        if "state" in inputs and not self.description:
            self.initial_state = np.zeros(inputs["state"].shape[1], np.float32)
        states = self.first_states(rows)
        logits, value, *following = self._run(*blank, *states)
        if states and following[0].shape != states[0].shape:
            raise InvalidBot(f"next_state must be {states[0].shape}, not {following[0].shape}")
        self.actions = actions or logits.shape[-1]
        if logits.shape != (rows, self.actions) or value.shape not in ((rows,), (rows, 1)):
            raise InvalidBot(
                f"for {rows} rows it must give logits {(rows, self.actions)} and value {(rows,)}, "
                f"not {logits.shape} and {value.shape}"
            )

    def _check(self, test_vectors: object) -> None:
        """Refuse an export that has changed since it was written."""
        vectors = listed(test_vectors, "test_vectors", _MAX_TEST_VECTORS)
        *inputs, wanted = (
            np.array([vector[name] for vector in vectors], np.float32)
            for name in (*INPUTS[: 2 + (self.initial_state is not None)], "logits")
        )
        fits = self.own_rules and not self.misfit(self.own_rules) and len(vectors)
        if not fits or not np.allclose(self._forward(*inputs)[0], wanted, 1e-3, 1e-3):  # type: ignore[arg-type]
            raise InvalidBot("the file is damaged: it no longer gives its own test vectors")


def read_onnx(path: PathLike) -> OnnxNetwork:
    """Open a file. Only standard operators ever run."""
    with located(path, InvalidBot):
        return OnnxNetwork(read_model(read_bytes(path, MAX_BYTES), Path(path)))


def defining_fields(rules: Rules, house_rules: frozenset[str] = SAME_GAME) -> dict[str, Any]:
    """What makes `rules` one game and not another."""
    return {name: getattr(rules, name) for name in FIELDS if name not in house_rules}


@functools.lru_cache(maxsize=1024)
def _other_game(games: tuple[Rules, ...], house_rules: frozenset[str], rules: Rules) -> str | None:
    """How `rules` differ from the nearest of `games`, if there are any and all differ."""
    changes = (
        [
            f"{name} = {written(value)}, not {written(getattr(rules, name))}"
            for name, value in defining_fields(game, house_rules).items()
            if value != getattr(rules, name)
        ]
        for game in games
    )
    if not (fewest := min(changes, key=len, default=None)):
        return None
    return f"it is for a game with {fewest[0]}: export the bot again with --rules for this game"


def _read_description(model: Any) -> dict[str, Any]:
    """What `export` says about the model. Any other model has no description."""
    text = {entry.key: entry.value for entry in model.metadata_props}.get(DESCRIPTION_KEY)
    if text is None:
        return {}
    description = parse(text) if isinstance(text, str) else None  # damaged text comes as bytes
    if not isinstance(description, dict):
        raise InvalidBot("its description is damaged: export it again")
    check_format(description.get("format"), FORMAT_WITH_MEMORY)
    return description


def _start(model: Any) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a pool of threads would not survive the arena's fork
    options.log_severity_level = 4  # failures are raised, so they need not be logged as well
    data = model.SerializeToString()
    return onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])


def read_model(data: bytes, path: Path) -> Any:
    """The model in the `data` of `path`, with any weights that torch put in `path` + `.data`."""
    import onnx

    try:
        model = onnx.load_model_from_string(data)
    except Exception:  # protobuf is not ours to import
        raise InvalidBot("the file is damaged, cut short or not ONNX") from None
    if model.functions:
        raise InvalidBot("it defines operators of its own: inline them with onnx.inliner")
    parts = list(parts_of(model))
    nodes = [part for part in parts if isinstance(part, onnx.NodeProto)]
    if not 0 < len(nodes) <= _MAX_NODES:
        raise InvalidBot(f"it must have from 1 to {_MAX_NODES:,} nodes, not {len(nodes):,}")
    for domain, name in dict.fromkeys((node.domain, node.op_type) for node in nodes):
        known = domain in _STANDARD and isinstance(name, str)  # damaged text comes as bytes
        if not (known and onnx.defs.has(name, _STANDARD[domain])):
            raise InvalidBot(f"it uses {short_repr(name)}, which is not a standard operator")

    tensors = [part for part in parts if isinstance(part, onnx.TensorProto)]
    if outside := [tensor for tensor in tensors if tensor.data_location]:
        _take_in(outside, path.with_name(f"{path.name}.data"))
    for tensor in tensors:
        floats = np.frombuffer(tensor.raw_data, "<f4", len(tensor.raw_data) // 4)
        if tensor.data_type == tensor.FLOAT and len(floats) > 1 and np.isnan(floats).any():
            raise InvalidBot(f"the weight {short_repr(tensor.name)} holds NaN")
    return model


def parts_of(message: Any) -> Iterator[Any]:
    """A model or a part of one, and every part within it, subgraphs included."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(each)


def loops(model: Any) -> bool:
    """Whether the model has the one operator that need never end."""
    return any(getattr(part, "op_type", "") == "Loop" for part in parts_of(model))


def _take_in(tensors: list[Any], beside: Path) -> None:
    places = [{entry.key: entry.value for entry in tensor.external_data} for tensor in tensors]
    if any(place.get("location") != beside.name for place in places):
        raise InvalidBot(f"it reads outside files other than {beside.name}: save it as one file")
    with located(beside.name):
        data = read_bytes(beside, MAX_BYTES)
        left = len(data)
        for tensor, place in zip(tensors, places, strict=True):
            start = whole(place.get("offset", 0), "each offset", 0, len(data))
            length = whole(place.get("length", len(data) - start), "each length", 0, left)
            left -= length
            tensor.raw_data = data[start : start + length]
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
