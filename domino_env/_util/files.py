"""Reading files within a limit, and writing them so that none is ever half there."""

import atexit
import functools
import io
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import IO, TypeAlias

from filelock import FileLock, Timeout

from domino_env.errors import DominoError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 * 2**20

_LOCK = ".lock"


@functools.cache
def shipped(name: str) -> Path:
    """A file or a folder of the package's data, such as `runtime/table`, as a path on disk."""
    package = resources.files("domino_env")
    if isinstance(package, Path):
        # A checkout has `configs` and `checkpoints` beside the package.
        return package / name if (package / name).exists() else package.parent / name
    copy = Path(tempfile.mkdtemp(prefix="domino-env-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    return _unpack(package.joinpath(name), copy)


def _unpack(data: Traversable, folder: Path) -> Path:
    """Copy data out of a zip. `resources.as_file` takes a folder only from Python 3.12."""
    path = folder / data.name
    if data.is_dir():
        path.mkdir()
        for child in data.iterdir():
            _unpack(child, path)
    else:
        path.write_bytes(data.read_bytes())
    return path


def read_bytes(path: PathLike, most: int | None) -> bytes:
    """The file's contents, if it has at most `most` bytes. With `None`, a file may be any size."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            most = max(size, MAX_TEXT_BYTES) if most is None else most
            # Pipes and devices report no size, so the read is bounded too.
            data = b"" if size > most else file.read(size or most + 1)
    except (OSError, ValueError) as error:
        raise DominoError(f"cannot read it: {getattr(error, 'strerror', error)}") from None
    if max(size, len(data)) > most:
        raise DominoError(f"the file is larger than the limit of {most // 2**20} MB")
    return data


def check_writable(path: PathLike) -> None:
    """Refuse, before the work starts, an output that `write_atomically` could not write."""
    with _writing(path) as old:
        if old and _is_stream(old):
            return  # not opened, because a pipe's reader would take that for the end
        target = Path(path).resolve()
        folder = next(parent for parent in target.parents if parent.exists())
        with tempfile.TemporaryDirectory(".part", ".", folder) as trial:
            Path(trial, target.relative_to(folder)).mkdir(parents=True)


def write_atomically(path: PathLike, content: bytes | str | IO[bytes]) -> None:
    """Replace the file in one step, so that a crash or a full disk leaves the old one whole.

    The file keeps its mode, and a link stays a link. A pipe or a device is written into.
    """
    data = content.encode() if isinstance(content, str) else content
    source = io.BytesIO(data) if isinstance(data, bytes) else data
    with _writing(path) as old:
        if old and _is_stream(old):
            own = _own_descriptor(old)
            with open(own or path, "wb", closefd=not own) as stream:
                shutil.copyfileobj(source, stream)
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        mode = stat.S_IMODE(old.st_mode) if old else 0o666
        try:
            with open(draft, "xb", opener=functools.partial(os.open, mode=mode)) as file:
                shutil.copyfileobj(source, file)
                file.flush()
                os.fsync(file.fileno())
            if old:
                draft.chmod(mode)  # the umask may have narrowed it
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: PathLike) -> Iterator[os.stat_result | None]:
    """Yield the status of what `path` leads to, if anything, and put any failure in words."""
    try:
        try:
            old = Path(path).stat()
        except FileNotFoundError:
            old = None
        if old and stat.S_ISDIR(old.st_mode):
            raise OSError("it is a folder, so name a file")
        if old and not _own_descriptor(old) and not os.access(path, os.W_OK):
            raise OSError("it is read-only")
        yield old
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise DominoError(f"cannot write {path}: {reason}") from None


def _is_stream(status: os.stat_result) -> bool:
    return not stat.S_ISREG(status.st_mode) or _own_descriptor(status) is not None


def _own_descriptor(status: os.stat_result) -> int | None:
    """1 or 2, if this is where our own output goes: `/dev/stdout` may lead to a plain file."""
    for descriptor in (1, 2):
        with suppress(OSError):  # it may be closed
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def claim(folder: Path, *, if_used: str | None = None) -> Iterator[None]:
    """Have `folder` alone. One that was made for this goes again if nothing is written in it.

    With the advice `if_used`, a folder that holds anything is refused.
    """
    lock = FileLock(folder / _LOCK)
    with ExitStack() as stack:
        try:
            missing = [each for each in (folder, *folder.parents) if not each.exists()]
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(lock.acquire(timeout=0))
            stack.callback(_tidy, folder, missing)
            used = any(each.name != _LOCK for each in folder.iterdir())
        except Timeout:
            raise DominoError(
                f"{folder} is in use by another run: wait for it to end, or choose another folder"
            ) from None
        except OSError as error:
            raise DominoError(f"cannot use {folder} as a folder: {error.strerror}") from None
        if used and if_used:
            raise DominoError(f"{folder} is not empty: {if_used}")
        yield


def _tidy(folder: Path, made: list[Path]) -> None:
    with suppress(OSError):  # the first folder that holds anything ends it
        (folder / _LOCK).unlink()
        for each in made:
            each.rmdir()
