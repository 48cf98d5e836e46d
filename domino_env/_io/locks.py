"""Keeping two commands from writing in one folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from domino_env.errors import DominoError

_LOCK = ".lock"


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
