"""Arrays, and tuples of them, at addresses of the module's memory."""

import itertools
from collections.abc import Iterator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from domino_env._engine.state import Buffer

_WORD, _I64 = ir.IntType(32), ir.IntType(64)


def fixed(example: Buffer, address: int) -> Any:
    """A function that gives an array like `example`, which lies at `address`."""
    kind = numba.typeof(example)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _assemble(context, builder, kind, map(_I64, (address, *example.shape)))

    return intrinsic(lambda _: (kind(), emit))


def reader(example: tuple[Any, ...]) -> Any:
    """A function from the address of what `Memory.lay_out` wrote to a tuple like `example`."""
    kind = numba.typeof(example)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.inttoptr(args[0], _WORD.as_pointer())
        words = (builder.load(builder.gep(start, [_WORD(at)])) for at in itertools.count())
        return _assemble(context, builder, kind, (builder.sext(word, _I64) for word in words))

    return intrinsic(lambda _, address: (kind(types.int64), emit))


def _narrowed(_: Any, rows: Any, width: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        old = context.make_array(rows)(context, builder, args[0])
        words = builder.ptrtoint(old.data, _I64), builder.extract_value(old.shape, 0), args[1]
        return _assemble(context, builder, rows, iter(words))

    return rows(rows, types.int64), emit


def _replaced(_: Any, fields: Any, name: Any, value: Any) -> Any:
    index = fields.fields.index(name.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.insert_value(args[0], args[2], index)

    return fields(fields, name, fields[index]), emit


narrowed = intrinsic(_narrowed)
"""The same memory as so many rows of a smaller width."""
replaced = intrinsic(prefer_literal=True)(_replaced)
"""A named tuple with one field changed."""


def _assemble(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """A value of this `kind`. A whole number is one word, and an array its address and shape."""
    if isinstance(kind, types.BaseTuple):
        parts = [_assemble(context, builder, part, words) for part in kind]
        return context.make_tuple(builder, kind, parts)
    if isinstance(kind, types.Integer):
        return next(words)
    if not isinstance(kind, types.Array) or kind.layout != "C":
        raise TypeError(f"only whole numbers and contiguous arrays can be laid out, not {kind}")
    array = context.make_array(kind)(context, builder)
    data, *shape = itertools.islice(words, 1 + kind.ndim)
    strides = [_I64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(
        array,
        data=builder.inttoptr(data, array.data.type),
        shape=cgutils.pack_array(builder, shape),
        strides=cgutils.pack_array(builder, strides),
        itemsize=strides[-1],
        meminfo=None,
    )
    return array._getvalue()
