"""`compiled`: Numba, made to do each piece of its work once.

Numba gives every function a Python wrapper, optimises it together with all that it calls, and turns
that into machine code. In many layers of small functions, that is mostly thrown away. Here internal
functions compile once to LLVM IR, and are linked into their callers. Only a function that Python
calls is optimised, made into machine code and cached.
"""

import functools
import gc
import itertools
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
from numba import config, types
from numba.core import bytecode, codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from domino_env._compiler.cache import SourceCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # counting references to arrays would cost more than the rules do
}

# What differs in Numba while it compiles our code, and at no other time.
_WHILE_COMPILING = (
    # People set NUMBA_DISABLE_JIT to debug their own code. Ours cannot run as plain Python.
    (config, "DISABLE_JIT", 0),
    # Numba names compiled code by counters that every process starts anew. Two processes could
    # cache a function for both sizes of record under one name, and crash a third that loaded both.
    (bytecode.FunctionIdentity, "_unique_ids", itertools.count(secrets.randbits(48))),
    # It spells out the types of every call for a debugging message, and a record's are long.
    (types.Record, "__repr__", functools.cache(types.Record.__repr__)),
)


def compiled(function: Function) -> Function:
    """Compile `function` on its first call. It may not allocate: callers pass the buffers."""
    return cast(Function, _Entry(function, _OPTIONS | {"forceinline": True}))


def outlined(function: Function) -> Function:
    """Like `compiled`, for a large function that is not worth copying into each of its callers."""
    return cast(Function, _Entry(function, _OPTIONS))


def compilable(function: Function) -> Function:
    """Let compiled code call `function`, and Python run it as it is.

    It must leave long loops to kernels. Those are then compiled once, and only when reached.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, ExitStack() as undo:
            for owner, name, value in _WHILE_COMPILING:
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
            if gc.isenabled():  # compiling makes millions of objects, and most of them last
                undo.callback(gc.enable)
                gc.disable()
            return super().compile(signature)


class _Entry(_Dispatcher):
    """A function as Python calls it."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=_EntryCompiler)
        self._cache = SourceCache(function)

    @functools.cached_property
    def _inner(self) -> "_Inner":
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Inner(self.py_func, targetoptions=options, pipeline_class=_InnerCompiler)

    @property
    def _numba_type_(self) -> Any:
        return self._inner._numba_type_


class _Inner(_Dispatcher):
    """A function as compiled code calls it. Constants and narrow integers arrive as `int64`."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, args)), keywords)

    def add_overload(self, result: Any) -> None:
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])
        self.overloads[result.signature.args] = result._replace(entry_point=result.fndesc)


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """An entry's code. It skips the passes with which Numba prunes its reference counts."""

    def _optimize_functions(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration:
                passes = self.codegen._pass_builder(opt=2)
                passes.getFunctionPassManager().run(function, passes)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"
        # Our loops are short, so unrolled copies would cost compilation and gain nothing.
        tuning = llvm.create_pipeline_tuning_options(3)
        tuning.loop_unrolling = tuning.loop_interleaving = tuning.slp_vectorization = False
        passes = llvm.create_pass_builder(self.codegen._tm, tuning)
        passes.getModulePassManager().run(self._final_module, passes)


class _Fragment(_Library):
    """One function's code, with its calls left open until an entry needs the whole."""

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        whole = self._final_module.clone()
        callees = list(dict.fromkeys(self._callees()))
        for callee in callees:
            if isinstance(callee, _Fragment):
                whole.link_in(callee._final_module, preserve=True)
        for callee in callees:  # Numba's own come last: the linker takes only what is called by now
            if not isinstance(callee, _Fragment):
                whole.link_in(callee._get_module_for_linking(), preserve=True)
        for function in whole.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"  # so that two copies merge, and inlined ones go
        return whole

    def _callees(self) -> Iterator[Any]:
        for library in dict.fromkeys(self._linking_libraries):
            yield library
            if isinstance(library, _Fragment):
                yield from library._callees()


class _Typing:
    """Numba's typing context, with a memory. Type inference asks the same things over and over."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._resolved = functools.cache(lambda *call: context.resolve_function_type(*call, {}))

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        if keywords:
            return self._context.resolve_function_type(function, args, keywords)
        return self._resolved(function, tuple(args))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


_typing = functools.cache(_Typing)


class _EntryCompiler(compiler.Compiler):  # type: ignore[misc]
    library = _Library

    def define_pipelines(self) -> Any:
        _explain_the_pause()
        state = self.state
        state.typingctx = _typing(state.typingctx)
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.flags.no_compile = self.library is _Fragment
        return super().define_pipelines()


class _InnerCompiler(_EntryCompiler):
    library = _Fragment


@functools.cache
def _explain_the_pause() -> None:
    print("domino-env: compiling the engine; later runs reuse it...", file=sys.stderr)
