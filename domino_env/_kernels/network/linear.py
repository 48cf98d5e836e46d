"""A linear layer for a handful of rows, too few for a matrix library to pay off."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from domino_env._engine.intrinsics import repeat
from domino_env._engine.jit import compiled
from domino_env._engine.state import Buffer

# A block of outputs stays in the processor's registers while the inputs stream past. It is either
# a few short rows or one long one, and small enough for processors with only 16 registers.
_ROWS, _COLUMNS, _LONG = 4, 16, 32


def padded(width: int) -> int:
    """The room that `linear` needs for this many outputs."""
    return -(-width // _COLUMNS) * _COLUMNS


def pack(weight: NDArray[np.float32], bias: NDArray[np.float32] | float) -> NDArray[np.float32]:
    """A layer as `linear` takes it: a row for each input, and then the bias."""
    outputs, inputs = weight.shape
    layer = np.zeros((inputs + 1, padded(outputs)), np.float32)
    layer[:-1, :outputs], layer[-1, :outputs] = weight.T, bias
    return layer


@compiled
def linear(layer: Buffer, inputs: Buffer, outputs: Buffer) -> None:
    """Apply `layer` to the start of each row of `inputs`."""
    done = 0
    while len(inputs) == 1 and done + _LONG <= layer.shape[1]:
        _long_row(layer, inputs, outputs, 0, done)
        done += _LONG
    for row in range(0, len(inputs), _ROWS):
        for column in range(done, layer.shape[1], _COLUMNS):
            _short_rows(layer, inputs, outputs, row, column)


def _block(height: int, width: int) -> Callable[[Buffer, Buffer, Buffer, int, int], None]:
    """The function that works out a block of this shape, from a given row and column."""

    def typed(_: Any, layer: Any, inputs: Any, outputs: Any, row: Any, column: Any) -> Any:
        signature = types.void(layer, inputs, outputs, types.int64, types.int64)
        return signature, partial(_emit_block, height, width)

    return intrinsic(typed)  # type: ignore[no-any-return]


def _emit_block(
    height: int, width: int, context: Any, builder: Any, signature: Any, args: Any
) -> None:
    kinds, (row, column) = signature.args[:3], args[3:]
    arrays = [context.make_array(k)(context, builder, a) for k, a in zip(kinds, args, strict=False)]
    whole, vector = row.type, ir.VectorType(ir.FloatType(), width)

    def place(array: int, *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], index)

    def block_row(array: int, at: Any) -> Any:
        return builder.bitcast(place(array, at, column), vector.as_pointer())

    bias_row, last_row = (
        builder.sub(builder.extract_value(a.shape, 0), whole(1)) for a in arrays[:2]
    )
    # Past the last row, the block works that row out again.
    rows = [builder.add(row, whole(offset)) for offset in range(height)]
    rows = [builder.select(builder.icmp_signed("<", at, last_row), at, last_row) for at in rows]
    bias = builder.load(block_row(0, bias_row), align=4)
    sums = [cgutils.alloca_once_value(builder, bias) for _ in rows]
    with cgutils.for_range(builder, bias_row) as loop:
        weights = builder.load(block_row(0, loop.index), align=4)
        for at, total in zip(rows, sums, strict=True):
            value = repeat(builder, builder.load(place(1, at, loop.index)), width)
            product = builder.fmul(value, weights, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for at, total in zip(rows, sums, strict=True):
        builder.store(builder.load(total), block_row(2, at), align=4)


_short_rows, _long_row = _block(_ROWS, _COLUMNS), _block(1, _LONG)
