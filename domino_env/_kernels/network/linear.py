"""A linear layer for a handful of rows, too few for a matrix library to pay off."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic
from numpy.typing import NDArray

from domino_env._engine.intrinsics import repeat
from domino_env._engine.jit import outlined
from domino_env._engine.state import Buffer

# A block of outputs stays in the processor's registers while the inputs stream past. It is either
# a few short rows or one long one. AVX-512 has room for twice as many rows as the others.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_ROWS, _COLUMNS, _LONG = 8 if "+avx512f" in _FEATURES else 4, 16, 32


def padded(width: int) -> int:
    """The room that `linear` needs for this many outputs."""
    return -(-width // _COLUMNS) * _COLUMNS


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line. A vector that straddles two takes twice as long to load."""
    size = math.prod(shape)
    zeros = np.zeros(size + _COLUMNS, np.float32)
    return zeros[-zeros.ctypes.data // zeros.itemsize % _COLUMNS :][:size].reshape(shape)


def pack(weight: NDArray[np.float32], bias: NDArray[np.float32] | float) -> NDArray[np.float32]:
    """A layer as `linear` takes it: a row for each input, and then the bias."""
    outputs, inputs = weight.shape
    layer = aligned_zeros(inputs + 1, padded(outputs))
    layer[:-1, :outputs], layer[-1, :outputs] = weight.T, bias
    return layer


@outlined
def linear(layer: Buffer, inputs: Buffer, outputs: Buffer) -> None:
    """Apply `layer` to the start of each row of `inputs`."""
    multiply(layer[:-1], layer[-1], layer.shape[1], inputs, outputs, 0)


@outlined
def multiply(
    weights: Buffer, bias: Buffer, width: int, inputs: Buffer, outputs: Buffer, start: int
) -> None:
    """Write `width` outputs for each row from column `start` on, and spoil the padding after."""
    done = 0
    while len(inputs) == 1 and done + _LONG <= width:
        _long_row(weights, bias, inputs, outputs, 0, done, start)
        done += _LONG
    for row in range(0, len(inputs), _ROWS):
        for column in range(done, width, _COLUMNS):
            _short_rows(weights, bias, inputs, outputs, row, column, start)


def _block(height: int, width: int) -> Callable[..., None]:
    """The function that works out a block of this shape, from a given row and column."""

    def typed(
        _: Any,
        weights: Any,
        bias: Any,
        inputs: Any,
        outputs: Any,
        row: Any,
        column: Any,
        start: Any,
    ) -> Any:
        signature = types.void(weights, bias, inputs, outputs, *[types.int64] * 3)
        return signature, partial(_emit_block, height, width)

    return intrinsic(typed)  # type: ignore[no-any-return]


def _emit_block(
    height: int, width: int, context: Any, builder: Any, signature: Any, args: Any
) -> None:
    kinds, (row, column, start) = signature.args[:4], args[4:]
    arrays = [context.make_array(k)(context, builder, a) for k, a in zip(kinds, args, strict=False)]
    weights, bias, inputs, outputs = range(4)
    whole, vector = row.type, ir.VectorType(ir.FloatType(), width)

    def place(array: int, *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], index)

    def lanes(array: int, *index: Any) -> Any:
        return builder.bitcast(place(array, *index), vector.as_pointer())

    # Past the last row, the block works that row out again.
    last_row = builder.sub(builder.extract_value(arrays[inputs].shape, 0), whole(1))
    rows = [builder.add(row, whole(offset)) for offset in range(height)]
    rows = [builder.select(builder.icmp_signed("<", at, last_row), at, last_row) for at in rows]
    first = builder.load(lanes(bias, column), align=4)
    sums = [cgutils.alloca_once_value(builder, first) for _ in rows]
    with cgutils.for_range(builder, builder.extract_value(arrays[weights].shape, 0)) as loop:
        factors = builder.load(lanes(weights, loop.index, column), align=4)
        for at, total in zip(rows, sums, strict=True):
            value = repeat(builder, builder.load(place(inputs, at, loop.index)), width)
            product = builder.fmul(value, factors, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for at, total in zip(rows, sums, strict=True):
        builder.store(builder.load(total), lanes(outputs, at, builder.add(column, start)), align=4)


_short_rows, _long_row = _block(_ROWS, _COLUMNS), _block(1, _LONG)
