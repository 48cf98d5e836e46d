"""Reading files as people save them, and writing files so that none is ever half there."""

import atexit
import functools
import io
import json
import os
import re
import shutil
import stat
import tempfile
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, TypeAlias

from domino_env._io.limits import TOO_DEEP, check_nesting, check_toml, short_integer
from domino_env._values import located, shown
from domino_env.errors import DominoError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 * 2**20


@functools.cache
def shipped(name: str) -> Path:
    """A file or a folder of the package's data, such as `server/static`, as a path on disk."""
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


def read_bytes(path: PathLike, most: int) -> bytes:
    """The file's contents, if it has at most `most` bytes."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # Pipes and devices report no size, so the read is bounded too.
            data = b"" if size > most else file.read(size or most + 1)
    except (OSError, ValueError) as error:
        raise DominoError(f"cannot read it: {getattr(error, 'strerror', error)}") from None
    if max(size, len(data)) > most:
        raise DominoError(f"the file is larger than the limit of {most // 2**20} MB")
    return data


def as_text(source: io.BufferedReader, errors: str = "strict") -> io.TextIOWrapper:
    """Text from UTF-8 or UTF-16, with or without a byte-order mark, with plain newlines."""
    return io.TextIOWrapper(source, json.detect_encoding(source.peek(4)), errors)


def decode(data: bytes) -> str:
    """All of `data` as text."""
    try:
        return as_text(io.BufferedReader(io.BytesIO(data))).read()
    except UnicodeDecodeError:
        raise DominoError("this is not UTF-8 or UTF-16 text: save it as UTF-8") from None


def parse(text: str, *, toml: bool = False) -> Any:
    """The data in JSON or TOML text."""
    if toml:
        check_toml(text)
    try:
        data = tomllib.loads(text) if toml else _JSON.decode(text)
    except RecursionError:
        raise DominoError(TOO_DEEP) from None
    except ValueError as error:
        kind = "TOML" if toml else "JSON"
        raise DominoError(f"not valid {kind}: {error}{_text_at(text, str(error))}") from None
    check_nesting(data)
    return data


def _text_at(text: str, message: str) -> str:
    """Quote what a parser stopped at, since a no-break space or a curly quote is hard to see."""
    place = re.search(r"line (\d+),? column (\d+)(?:\)| \(char \d+\))$", message)
    if not place:
        return ""
    line, column = map(int, place.groups())
    found = text.split("\n", line)[line - 1][column - 1 : column + 11]
    return f", at {found!a}" if found else ""


def read_data(path: PathLike, kind: type[DominoError] = DominoError) -> Any:
    """The data in a JSON or TOML file. Errors are of `kind`, and name the file."""
    with located(path, kind):
        text = decode(read_bytes(path, MAX_TEXT_BYTES))
        if not text.strip():
            raise DominoError("the file is empty")
        is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
        return parse(text, toml=not is_json)


def check_writable(path: PathLike) -> None:
    """Refuse, before the work starts, an output that `write_atomically` could not write."""
    with _writing(path) as old:
        if old and _is_stream(old):
            return  # not opened, because a pipe's reader would take that for the end
        target = Path(path).resolve()
        folder = next(parent for parent in target.parents if parent.exists())
        with tempfile.TemporaryDirectory(".part", ".", folder) as trial:
            Path(trial, target.relative_to(folder)).mkdir(parents=True)


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace the file in one step, so that a crash or a full disk leaves the old one whole.

    The file keeps its mode, and a link stays a link. A pipe or a device is written into.
    """
    data = content.encode() if isinstance(content, str) else content
    with _writing(path) as old:
        if old and _is_stream(old):
            own = _own_descriptor(old)
            with open(own or path, "wb", closefd=not own) as stream:
                stream.write(data)
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        mode = stat.S_IMODE(old.st_mode) if old else 0o666
        try:
            with open(draft, "xb", opener=functools.partial(os.open, mode=mode)) as file:
                file.write(data)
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


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the field {shown(name)} is given twice")
        fields[name] = value
    return fields


def _number(text: str) -> float:
    """JSON has one kind of number, and some programs write every whole one as `1.0`."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_JSON = json.JSONDecoder(
    object_pairs_hook=_no_repeats, parse_float=_number, parse_int=short_integer
)
