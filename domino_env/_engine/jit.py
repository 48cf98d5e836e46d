"""Compilation, with a disk cache that can neither serve old rules nor stop the engine starting."""

import functools
import hashlib
import inspect
import itertools
import os
import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import bytecode, caching, event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_ENGINE = Path(__file__).parent
_KERNELS = _ENGINE.parent / "_kernels"
_OPTIONS = _ENGINE.parent / "_options"

# Numba names compiled code by counters that every process starts anew. Two processes could cache
# a function for the two sizes of record under one name, and a third that loaded both would crash.
bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


def compiled(function: Function) -> Function:
    """Compile `function` on its first call. It may not allocate: callers pass the buffers."""
    dispatcher = numba.njit(
        function,
        nogil=True,
        forceinline=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        _nrt=False,  # counting references to arrays would cost more than the rules do
    )
    if folder := _cache_folder(Path(inspect.getfile(function)).parent):
        # Numba reads this setting as it makes a cache, so other libraries never see the change.
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            with suppress(OSError, RuntimeError):  # it found no place for one
                dispatcher._cache = _ForgivingCache(function)
        finally:
            numba.config.CACHE_DIR = previous
    return cast(Function, dispatcher)


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """A file that is damaged, or that cannot be written, only costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            result = super().load_overload(signature, context)
        except Exception:  # a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at once can leave one signature's code under another's name.
        return result if result and result.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


@functools.cache
def _cache_folder(package: Path) -> Path | None:
    """A writable folder named after every source that `package` compiles in, if there is one.

    Numba itself checks only the file of the cached function, and not those of its callees.
    Compiled code may call the engine, and outside the engine the kernels and its own folder too.
    """
    folders = {_ENGINE, _OPTIONS} | (
        set() if package.is_relative_to(_ENGINE) else {_KERNELS, package}
    )
    sources = sorted({source for folder in folders for source in folder.rglob("*.py")})
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    try:
        for source in sources:
            digest.update(source.read_bytes())
        root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path())
        folder = root / "domino-env" / digest.hexdigest()[:16]
        if not sources or str(root).startswith("~"):  # in a zip, or with no home folder
            return None
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause, the first time that something is not in the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.announced and module.startswith("domino_env."):
            self.announced = True
            print("domino-env: compiling the engine; later runs reuse it...", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
