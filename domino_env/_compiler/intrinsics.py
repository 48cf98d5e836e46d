"""The few processor instructions that Numba does not offer by name.

Whatever has one entry per number fits one vector register, but LLVM does not vectorise loops that
short, and they are most of the cost of a step. All of this is portable LLVM.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import config, from_dtype, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

LANES = 16
EVERY_LANE = (1 << LANES) - 1
CEILING = 4.0  # no feature is larger

_I1, _I32, _I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)
_ZERO = _I64(0)
_BITS_OF_BYTES = np.arange(256)[:, None] >> np.arange(8) & 1
_FLAGS = ir.VectorType(_I1, LANES)
_SUITS = ir.VectorType(ir.IntType(16), LANES)
_DOUBLES = _SUITS([1 << number for number in range(LANES - 1)] + [0])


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
        kind = context.get_value_type(out.dtype)

        def lanes(first: Any, count: int) -> Any:
            vector, wanted = ir.VectorType(kind, count), builder.lshr(args[3], first)
            if count == LANES:
                return builder.select(_flags(builder, wanted), vector([1] * count), vector(None))
            spread = _BITS_OF_BYTES.astype(out.dtype.name).tobytes()
            table = context.insert_const_bytes(builder.module, spread, f"bits.{out.dtype}")
            rows = builder.bitcast(table, ir.ArrayType(kind, 8).as_pointer())
            row = builder.gep(rows, [builder.and_(wanted, _I64(255))])
            return builder.load(builder.bitcast(row, vector.as_pointer()), align=1)

        _store(context, builder, out, args, lanes)

    return types.void(out, types.int64, types.int64, types.int64), emit


def _write_counts(_: Any, out: Any, start: Any, length: Any, counts: Any, scale: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def lanes(first: Any, count: int) -> Any:
            floats = ir.VectorType(ir.FloatType(), count)
            values = builder.load(_lanes(context, builder, counts, args[3], first, count), align=1)
            values = builder.fmul(builder.sitofp(values, floats), repeat(builder, args[4], count))
            ceiling = floats([CEILING] * count)
            return builder.select(builder.fcmp_ordered("<", values, ceiling), values, ceiling)

        _store(context, builder, out, args, lanes)

    return types.void(out, types.int64, types.int64, counts, types.float32), emit


def _doubles_of(_: Any, hand: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        suits = builder.load(_lanes(context, builder, hand, args[0]), align=1)
        doubles = builder.icmp_signed("!=", builder.and_(suits, _DOUBLES), _SUITS(None))
        return builder.zext(builder.bitcast(doubles, ir.IntType(LANES)), _I64)

    return types.int64(hand), emit


def _count_suits(_: Any, hand: Any, counts: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        suits = builder.load(_lanes(context, builder, hand, args[0]), align=1)
        sizes = _call(builder, f"llvm.ctpop.v{LANES}i16", _SUITS, suits)
        address = _lanes(context, builder, counts, args[1])
        builder.store(builder.trunc(sizes, ir.VectorType(ir.IntType(8), LANES)), address, align=1)
        doubles = builder.icmp_signed("!=", builder.and_(suits, _DOUBLES), _SUITS(None))
        halves = builder.add(sizes, builder.zext(doubles, _SUITS))
        pips = builder.mul(halves, _SUITS(list(range(LANES))))
        total = _call(builder, f"llvm.vector.reduce.add.v{LANES}i16", _SUITS.element, pips)
        return builder.zext(total, _I64)

    return types.int64(hand, counts), emit


def _all_but(_: Any, hand: Any, other: Any, suit: Any, out: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first, second = (
            builder.load(_lanes(context, builder, signature.args[at], args[at]), align=1)
            for at in (0, 1)
        )
        full = repeat(builder, builder.trunc(args[2], _SUITS.element))
        whole_set = builder.select(_flags(builder, args[2]), full, _SUITS(None))
        rest = builder.and_(whole_set, builder.not_(builder.or_(first, second)))
        builder.store(rest, _lanes(context, builder, out, args[3]), align=1)

    return types.void(hand, other, types.int64, out), emit


def _at_least(_: Any, counts: Any, least: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_lanes(context, builder, counts, args[0]), align=1)
        flags = builder.icmp_signed(">=", values, repeat(builder, args[1]))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _I64)

    return types.int64(counts, counts.dtype), emit


def _scale_and_add(_: Any, counts: Any, bits: Any, factor: Any, term: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = _lanes(context, builder, counts, args[0])
        old = builder.load(lanes, align=1)
        new = builder.add(builder.mul(old, repeat(builder, args[2])), repeat(builder, args[3]))
        builder.store(builder.select(_flags(builder, args[1]), new, old), lanes, align=1)

    return types.void(counts, types.int64, counts.dtype, counts.dtype), emit


def _prefetch(_: Any, array: Any, byte: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [args[1]])
        hints = _I32(1), _I32(3), _I32(1)  # to write, to keep, data
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(array, types.int64), emit


def _copy_bytes(_: Any, source: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        old, new = (context.make_array(source)(context, builder, array) for array in args)
        cgutils.raw_memcpy(builder, new.data, old.data, old.nitems, old.itemsize)

    return types.void(source, source), emit


def _scratch_copy(_: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():  # Numba's helper clears it, which is slow to compile
            copy = builder.alloca(context.get_data_type(record))
        copy.align = 8
        cgutils.raw_memcpy(builder, copy, args[0], cgutils.intp_t(1), record.size)
        return copy

    return record(record), emit


def blank_holder(*dtypes: Any) -> Callable[[Any], Any]:
    """A function from a record to zeros on the stack, of that of `dtypes` which starts with one."""
    holders = {from_dtype(dtype[0]): from_dtype(dtype) for dtype in dtypes}

    def typed(_: Any, part: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            blank = cgutils.alloca_once(builder, context.get_data_type(holders[part]))
            blank.align = 8
            cgutils.memset(builder, blank, cgutils.intp_t(holders[part].size), 0)
            return blank

        return holders[part](part), emit

    return intrinsic(typed)  # type: ignore[no-any-return]


def _lanes(
    context: Any, builder: Any, kind: Any, array: Any, first: Any = _ZERO, count: int = LANES
) -> Any:
    lanes = ir.VectorType(context.get_value_type(kind.dtype), count)
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [first]), lanes.as_pointer())


def repeat(builder: Any, value: Any, count: int = LANES) -> Any:
    """Emit a vector with `value` in each of `count` lanes."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, count)(None))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _flags(builder: Any, bits: Any) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), _FLAGS)


def _store(context: Any, builder: Any, out: Any, args: Any, lanes: Callable[..., Any]) -> None:
    """Write `length` of the `lanes(first, count)` at `start`, and touch nothing past them."""
    start, length = args[1], args[2]
    if context.enable_boundscheck:
        size = context.make_array(out)(context, builder, args[0]).nitems
        for index in (start, builder.sub(builder.add(start, length), _I64(1))):
            cgutils.do_boundscheck(context, builder, index, size)

    def target(first: Any, count: int) -> Any:
        return _lanes(context, builder, out, args[0], builder.add(start, first), count)

    if _has_quick_masks(context):
        values, address = lanes(_ZERO, LANES), target(_ZERO, LANES)
        store = f"llvm.masked.store.v{LANES}{values.type.element.intrinsic_name}.p0"
        wanted = _flags(builder, builder.sub(builder.shl(_I64(1), length), _I64(1)))
        _call(builder, store, ir.VoidType(), values, address, _I32(1), wanted)
        return
    # Two plain stores, one flush with each end, may overlap in the middle.
    done = builder.append_basic_block()
    for count in (8, 4, 2):
        with builder.if_then(builder.icmp_signed(">=", length, _I64(count))):
            for first in (_ZERO, builder.sub(length, _I64(count))):
                builder.store(lanes(first, count), target(first, count), align=1)
            builder.branch(done)
    builder.branch(done)
    builder.position_at_end(done)


def _has_quick_masks(context: Any) -> bool:
    """Without AVX-512, masked stores can make a step more than twice as slow as plain ones."""
    return "+avx512bw" in context.codegen().magic_tuple()[2]


if TYPE_CHECKING:

    def count_bits(bits: int) -> int:
        """How many bits are set."""

    def lowest_bit(bits: int) -> int:
        """The position of the lowest set bit."""

    def write_bits(out: Any, start: int, length: int, bits: int) -> None:
        """Spread the lowest `length` bits, from 2 to `LANES`, over `out` as ones and zeros."""

    def write_counts(out: Any, start: int, length: int, counts: Any, scale: float) -> None:
        """Write the first `length` of `LANES` counts, scaled and capped at `CEILING`."""

    def doubles_of(hand: Any) -> int:
        """A bit for each double in `hand`."""

    def count_suits(hand: Any, counts: Any) -> int:
        """Set `LANES` bytes to the number of tiles in each suit, and return all their pips."""

    def all_but(hand: Any, other: Any, suit: int, out: Any) -> None:
        """Give `out` the tiles in neither hand, of the set in which a full suit is `suit`."""

    def at_least(counts: Any, least: int) -> int:
        """A bit for each of `LANES` counts that is `least` or more."""

    def scale_and_add(counts: Any, bits: int, factor: int, term: int) -> None:
        """Multiply by `factor` and add `term`, for each of `LANES` counts whose bit is set."""

    def prefetch(array: Any, byte: int) -> None:
        """Start to bring this byte of `array` into the cache. An address outside it is harmless."""

    def copy_bytes(source: Any, target: Any) -> None:
        """Copy an unbroken array to another like it. Numba's own way would allocate."""

    def scratch_copy(record: Any) -> Any:
        """A copy on the stack. It lasts until the caller returns, or runs this line again."""

else:
    copy_bytes = intrinsic(_copy_bytes)
    scratch_copy = intrinsic(_scratch_copy)
    doubles_of = intrinsic(_doubles_of)
    count_suits = intrinsic(_count_suits)
    all_but = intrinsic(_all_but)
    at_least = intrinsic(_at_least)
    scale_and_add = intrinsic(_scale_and_add)
    prefetch = intrinsic(_prefetch)
    count_bits = intrinsic(_count_bits)
    lowest_bit = intrinsic(_lowest_bit)
    write_bits = intrinsic(_write_bits)
    write_counts = intrinsic(_write_counts)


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
