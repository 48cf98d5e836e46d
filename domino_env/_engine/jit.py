"""Compilation, with a disk cache that cannot serve old rules."""

import functools
import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS = Path(__file__).parent.parent / "_kernels"


def compiled(function: Function) -> Function:
    """Compile `function` on its first call. It may not allocate: callers pass the buffers."""
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    # Numba reads this setting as it decorates, so other libraries never see the change.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        dispatcher = numba.njit(
            function,
            cache=folder is not None,
            nogil=True,
            forceinline=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            _nrt=False,  # counting references to arrays would cost more than the rules do
        )
    finally:
        numba.config.CACHE_DIR = previous
    return cast(Function, dispatcher)


@functools.cache
def _cache_folder(package: Path) -> Path | None:
    """A writable folder named after every source that `package` compiles in, if there is one.

    Numba itself checks only the file of the cached function, and not those of its callees.
    Compiled code may call the engine, and outside the engine the kernels and its own folder too.
    """
    engine = Path(__file__).parent
    folders = {engine} if package.is_relative_to(engine) else {engine, _KERNELS, package}
    sources = {source for folder in folders for source in folder.rglob("*.py")}
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted({*sources, engine.parent / "rules.py"}):
        digest.update(source.read_bytes())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path())
    folder = root / "domino-env" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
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
