"""The few processor instructions that Numba does not offer by name.

A row of the observation has one entry per number, so it fits one vector register. LLVM does not
vectorise loops that short, and rows are most of the cost of a step. The code is portable LLVM.
"""

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
CEILING = 4.0  # no feature is larger

_I1, _I32 = ir.IntType(1), ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ir.VectorType(_I1, LANES)


def _count_bits(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), emit


def _lowest_bit(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], _I1(0))

    return types.int64(types.int64), emit


def _write_bits(_: Any, out: Any, start: Any, length: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = ir.VectorType(context.get_value_type(out.dtype), LANES)
        values = builder.select(_flags(builder, args[3]), lanes([1] * LANES), lanes([0] * LANES))
        _store(context, builder, out, args, values)

    return types.void(out, types.int64, types.int64, types.int64), emit


def _write_counts(_: Any, out: Any, start: Any, length: Any, counts: Any, scale: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source = context.make_array(counts)(context, builder, args[3]).data
        lanes = ir.VectorType(context.get_value_type(counts.dtype), LANES)
        values = builder.load(builder.bitcast(source, lanes.as_pointer()), align=1)
        scales = builder.insert_element(_FLOATS(None), args[4], _I32(0))
        scales = builder.shuffle_vector(scales, scales, ir.VectorType(_I32, LANES)(None))
        values = builder.fmul(builder.sitofp(values, _FLOATS), scales)
        ceiling = _FLOATS([CEILING] * LANES)
        values = builder.select(builder.fcmp_ordered("<", values, ceiling), values, ceiling)
        _store(context, builder, out, args, values)

    return types.void(out, types.int64, types.int64, counts, types.float32), emit


def _flags(builder: Any, bits: Any) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), _FLAGS)


def _store(context: Any, builder: Any, out: Any, args: Any, values: Any) -> None:
    """Write the first `length` lanes of `values` at `start`, and touch nothing past them."""
    array, start, length = context.make_array(out)(context, builder, args[0]), args[1], args[2]
    one = length.type(1)
    if context.enable_boundscheck:
        for index in (start, builder.sub(builder.add(start, length), one)):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    wanted = _flags(builder, builder.sub(builder.shl(one, length), one))
    target = builder.bitcast(builder.gep(array.data, [start]), values.type.as_pointer())
    store = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(ir.VoidType(), [values.type, target.type, _I32, _FLAGS]),
        f"llvm.masked.store.v{LANES}{values.type.element.intrinsic_name}.p0",
    )
    builder.call(store, [values, target, _I32(1), wanted])


if TYPE_CHECKING:

    def count_bits(bits: int) -> int:
        """How many bits are set."""

    def lowest_bit(bits: int) -> int:
        """The position of the lowest set bit."""

    def write_bits(out: Any, start: int, length: int, bits: int) -> None:
        """Spread the lowest `length` bits, at most `LANES`, over `out` as ones and zeros."""

    def write_counts(out: Any, start: int, length: int, counts: Any, scale: float) -> None:
        """Write the first `length` of `LANES` counts, scaled and capped at `CEILING`."""

else:
    count_bits = intrinsic(_count_bits)
    lowest_bit = intrinsic(_lowest_bit)
    write_bits = intrinsic(_write_bits)
    write_counts = intrinsic(_write_counts)
