"""A disk cache of machine code, which can neither serve old rules nor stop the engine starting."""

import functools
import hashlib
import inspect
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import caching, codegen
from platformdirs import user_cache_path

_SITE = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from|import) (domino_env[\w.]*)(?: import (\([^)]*\)|.*))?", re.M)


class SourceCache(caching.NullCache):  # type: ignore[misc]
    """One function's cache. A file that is damaged, or cannot be written, only costs a compilation.

    Its folder is named after the sources, and not their place, so copies of a release share it.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        with suppress(OSError):  # now, because an upgrade could change them before the first call
            _digest_with_imports(inspect.getfile(function))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The public method first loads all of Numba's compiler, which doubles a start's time.
            result = self._files._load_overload(signature, context)
        except Exception:  # a damaged file can raise anything
            with suppress(Exception):
                self._files.flush()
            return None
        # Two processes that save at once can leave one signature's code under another's name.
        return result if result and result.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            self._files.save_overload(signature, result)

    @functools.cached_property
    def _files(self) -> Any:
        return _Files(self._function)


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> "_Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path())
        if str(root).startswith("~"):
            raise OSError("there is no home folder")
        return str(root / "domino-env" / _digest_with_imports(inspect.getfile(self._function)))

    def get_source_stamp(self) -> None:
        """The folder's name stands for that."""

    def get_disambiguator(self) -> str:
        return f"{self._function.__module__}-{self._function.__code__.co_firstlineno}"


class _Located(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Files(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Located


@functools.cache
def _digest_with_imports(file: str) -> str:
    """A digest of a module and of all that it imports from this package, at any remove.

    Numba itself checks only the file of the cached function, and not those of its callees.
    """
    digest = hashlib.sha256(_target().encode())
    sources = [file]
    for source in sources:
        contents, imported = _read(source)
        digest.update(contents)
        sources += [each for each in imported if each not in sources]
    return digest.hexdigest()[:16]


@functools.cache
def _target() -> str:
    """All else that decides the machine code. Machines with other processors may share a home."""
    config = numba.config
    host = llvm.get_host_cpu_name(), codegen.get_host_cpu_features()
    asked = config.CPU_NAME, config.CPU_FEATURES, config.BOUNDSCHECK
    return repr((numba.__version__, llvm.get_process_triple(), host, asked))


@functools.cache
def _read(file: str) -> tuple[bytes, list[str]]:
    """A module's digest, and the files of this package that it imports at its top level."""
    text = Path(file).read_text("utf-8")
    files = []
    for module, names in _IMPORT.findall(text):
        path = _SITE / module.replace(".", "/")
        if path.is_dir():
            inside = (path / name for name in ("__init__", *re.findall(r"\w+", names)))
            files += [found for each in inside for found in _sources_at(each)]
        else:
            files.append(f"{path}.py")
    return hashlib.sha256(text.encode()).digest(), list(dict.fromkeys(files))


def _sources_at(path: Path) -> list[str]:
    return [str(file) for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]
