"""A linear layer for a handful of rows, too few for a matrix library to pay off."""

from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from domino_env._core.jit import compiled
from domino_env._core.machine import repeat
from domino_env._core.state import Buffer

# A block of this many outputs stays in the processor's registers while the inputs stream past.
_ROWS, _COLUMNS = 4, 32
_BLOCK_ROW = ir.VectorType(ir.FloatType(), _COLUMNS)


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
    for row in range(0, len(inputs), _ROWS):
        for column in range(0, layer.shape[1], _COLUMNS):
            _block(layer, inputs, outputs, row, column)


def _emit_block(_: Any, layer: Any, inputs: Any, outputs: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds = layer, inputs, outputs
        arrays = [
            context.make_array(k)(context, builder, a) for k, a in zip(kinds, args, strict=False)
        ]
        whole = args[3].type

        def place(array: int, *index: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], index)

        def block_row(array: int, at: Any) -> Any:
            return builder.bitcast(place(array, at, args[4]), _BLOCK_ROW.as_pointer())

        bias_row, last_row = (
            builder.sub(builder.extract_value(a.shape, 0), whole(1)) for a in arrays[:2]
        )
        # Past the last row, the block works that row out again.
        rows = [builder.add(args[3], whole(offset)) for offset in range(_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", at, last_row), at, last_row) for at in rows]
        bias = builder.load(block_row(0, bias_row), align=4)
        sums = [cgutils.alloca_once_value(builder, bias) for _ in rows]
        with cgutils.for_range(builder, bias_row) as loop:
            weights = builder.load(block_row(0, loop.index), align=4)
            for at, total in zip(rows, sums, strict=True):
                value = repeat(builder, builder.load(place(1, at, loop.index)), _COLUMNS)
                product = builder.fmul(value, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for at, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), block_row(2, at), align=4)

    return types.void(layer, inputs, outputs, types.int64, types.int64), emit


if TYPE_CHECKING:

    def _block(layer: Buffer, inputs: Buffer, outputs: Buffer, row: int, column: int) -> None: ...

else:
    _block = intrinsic(_emit_block)
