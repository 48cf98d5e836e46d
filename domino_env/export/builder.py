"""`Graph`: ONNX nodes, written like expressions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from domino_env.networks.symmetric import Weights


class Graph:
    """Nodes in the making. Each method adds some, and returns the name of their result."""

    def __init__(self, weights: Weights, prefix: str = "") -> None:
        self.weights, self._prefix = weights, prefix
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: ArrayLike, name: str = "", **attributes: Any) -> str:
        """Apply an operator to names and constants."""
        name = name or f"{self._prefix}{operator.lower()}_{len(self.nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def linear(self, layer: str, inputs: str) -> str:
        product = self.add("MatMul", inputs, self.weights[f"{layer}.weight"].T)
        return self.add("Add", product, self.weights[f"{layer}.bias"])

    def relu(self, *terms: ArrayLike) -> str:
        """Of the sum of `terms`."""
        total = terms[0]
        for term in terms[1:]:
            total = self.add("Add", total, term)
        return self.add("Relu", total)

    def features(self, start: int, *shape: int) -> str:
        """A stretch of each row of the observation, in this shape."""
        stretch = self.add("Slice", "observation", [start], [start + int(np.prod(shape))], [1])
        return self.add("Reshape", stretch, [0, *shape])

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        name = f"{self._prefix}constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name
