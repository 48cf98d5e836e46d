"""Numba's LLVM for some entries, before anything is assumed of the processor.

Numba would optimise each function for this machine, whose pointers are wider than WebAssembly's.
So its back end is replaced by one that only keeps what the front end writes.
"""

import typing
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from llvmlite import binding, ir
from numba import typeof, types
from numba.core import cgutils, codegen, cpu, lowering
from numba.core.registry import cpu_target

from runtime.entries import Entries, Wide

TRIPLE = "wasm32-unknown-unknown"
_TYPES = {int: types.int32, Wide: types.int64, float: types.float64, type(None): types.void}


def lower(layout: str, *groups: Entries) -> Any:
    """One module with a plain function for each entry, named as in `symbol`, and all they call."""
    whole = binding.parse_assembly(f'target datalayout = "{layout}"\ntarget triple = "{TRIPLE}"')

    def keep(_: Any, part: Any) -> None:
        part.triple, part.data_layout = TRIPLE, layout
        # Left to choose what to inline, LLVM makes a module a fraction of the size.
        text = cgutils.normalize_ir_text(str(part)).replace(" alwaysinline", "")
        whole.link_in(binding.parse_assembly(text))

    cpu_target.target_context.refresh()  # Numba's own start needs its back end
    with _back_end(keep):
        for group in groups:
            for entry in group.values():
                keep(None, _wrap(entry))
    return whole


def symbol(entry: Any) -> str:
    """The name of an entry's plain function."""
    return f"{entry.py_func.__module__}.{entry.py_func.__name__}"


@contextmanager
def _back_end(keep: Any) -> Iterator[None]:
    def nothing(*_: Any) -> None:
        return None

    freeze = cpu.CPUContext.make_constant_array

    def freeze_bytes(context: Any, builder: Any, kind: Any, array: Any) -> Any:
        # NumPy's copy of a record has junk for padding, so that no two builds would be alike.
        return freeze(context, builder, kind, array.view(f"V{array.itemsize}"))

    with ExitStack() as stack:
        for owner, name, replacement in (
            (codegen.CPUCodeLibrary, "add_ir_module", keep),
            (codegen.CPUCodeLibrary, "finalize", nothing),
            (lowering.BaseLower, "create_cpython_wrapper", nothing),
            (cpu.CPUContext, "make_constant_array", freeze_bytes),
            (cpu.CPUContext, "get_executable", lambda *_: [].copy),  # any new built-in will do
        ):
            stack.enter_context(mock.patch.object(owner, name, replacement))
        yield


def _wrap(entry: Any) -> Any:
    """A function that WebAssembly can export. Inside it, every whole number has 64 bits."""
    context, module = cpu_target.target_context, ir.Module()
    hints = typing.get_type_hints(entry.py_func, include_extras=True)
    *outer, result = (_TYPES[hint] for hint in hints.values())
    inner = tuple(types.int64 if kind == types.int32 else kind for kind in outer)
    dispatcher = typeof(entry).dispatcher  # as compiled code calls it, which is never cached
    dispatcher.compile(inner)
    built = dispatcher.overloads[inner]

    returned = ir.VoidType() if result == types.void else context.get_value_type(result)
    shape = ir.FunctionType(returned, map(context.get_value_type, outer))
    function = ir.Function(module, shape, symbol(entry))
    builder = ir.IRBuilder(function.append_basic_block())
    arguments = [
        context.cast(builder, *each) for each in zip(function.args, outer, inner, strict=True)
    ]
    callee, gives = context.declare_function(module, built.fndesc), built.signature.return_type
    _, value = context.call_conv.call_function(builder, callee, gives, inner, arguments)
    if result == types.void:
        builder.ret_void()
    else:
        builder.ret(context.cast(builder, value, gives, result))
    return module
