"""A disk cache of machine code, which can neither serve old rules nor stop the engine starting."""

import functools
import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from platformdirs import user_cache_path

_ENGINE = Path(__file__).parent
_KERNELS = _ENGINE.parent / "_kernels"
_OPTIONS = _ENGINE.parent / "_options"


class SourceCache(caching.NullCache):  # type: ignore[misc]
    """One function's cache. A file that is damaged, or cannot be written, only costs a compilation.

    Its folder is named after the sources, and not their place, so copies of a release share it.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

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
        return str(_folder_for(Path(inspect.getfile(self._function)).parent))

    def get_source_stamp(self) -> None:
        """The folder's name stands for that."""

    def get_disambiguator(self) -> str:
        return f"{self._function.__module__}-{self._function.__code__.co_firstlineno}"


class _Located(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Files(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Located


@functools.cache
def _folder_for(package: Path) -> Path:
    """A folder named after every source that `package` compiles in.

    Numba itself checks only the file of the cached function, and not those of its callees.
    Compiled code may call the engine, and outside the engine the kernels and its own folder too.
    """
    folders = {_ENGINE, _OPTIONS} | (
        set() if package.is_relative_to(_ENGINE) else {_KERNELS, package}
    )
    sources = sorted({source for folder in folders for source in folder.rglob("*.py")})
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sources:
        digest.update(source.read_bytes())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path())
    if not sources or str(root).startswith("~"):
        raise OSError("the package is in a zip, or there is no home folder")
    return root / "domino-env" / digest.hexdigest()[:16]
