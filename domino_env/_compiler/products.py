"""A block of a matrix product, whose sums stay in the processor's vector registers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from domino_env._compiler.intrinsics import repeat

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
HAS_AVX_512 = "+avx512f" in _FEATURES


def block_product(height: int, width: int) -> Callable[..., None]:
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
