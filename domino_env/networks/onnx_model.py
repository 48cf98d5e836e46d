"""Reading an ONNX model that anybody may have made: it may compute, and do nothing else."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from domino_env._util.files import read_bytes
from domino_env._util.validation import located, short_repr, whole
from domino_env.errors import InvalidBot
from domino_env.networks.files import MAX_BYTES

_MAX_NODES = 50_000
_STANDARD = {"": "", "ai.onnx": "", "ai.onnx.ml": "ai.onnx.ml"}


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
