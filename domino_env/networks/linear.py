"""A linear layer for a handful of rows, too few for a matrix library to pay off."""

import math

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import HAS_AVX_512, block_product
from domino_env._compiler.jit import outlined
from domino_env._engine.state import Buffer

# A block of outputs stays in the processor's registers while the inputs stream past. It is either
# a few short rows or one long one. AVX-512 has room for twice as many rows as the others.
_ROWS, _COLUMNS, _LONG = 8 if HAS_AVX_512 else 4, 16, 32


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


_short_rows, _long_row = block_product(_ROWS, _COLUMNS), block_product(1, _LONG)
