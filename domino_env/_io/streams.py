"""Standard streams that carry data for another program, and that a user's bot cannot disturb."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import TextIO


@contextmanager
def results_only() -> Iterator[TextIO]:
    """Yield standard output, and send whatever else is written to it to standard error.

    That includes what native code and child processes write to descriptor 1.
    """
    original = sys.stdout
    if original is None:  # the program was started without one
        yield io.StringIO()
        return
    with ExitStack() as stack:
        _flush(original)
        real = stack.enter_context(_diverted(1, to=2))
        stack.callback(_flush, original)
        results = original
        if _descriptor(original) == 1:
            results = stack.enter_context(open(real, "w", encoding="utf-8", closefd=False))
        stack.enter_context(redirect_stdout(sys.stderr))
        yield results


@contextmanager
def private_input() -> Iterator[io.BufferedReader]:
    """Yield standard input. Other code, and child processes, find it empty."""
    with (
        io.FileIO(os.devnull) as nothing,
        _diverted(sys.stdin.fileno(), to=nothing.fileno()) as real,
        open(real, "rb", closefd=False) as source,
    ):
        yield source


@contextmanager
def _diverted(descriptor: int, to: int) -> Iterator[int]:
    """Point `descriptor` elsewhere for a while, and yield a copy of what it was."""
    real = os.dup(descriptor)
    try:
        os.dup2(to, descriptor)
        yield real
    finally:
        os.dup2(real, descriptor)
        os.close(real)


def _descriptor(stream: TextIO) -> int | None:
    try:
        return stream.fileno()
    except (AttributeError, OSError):  # a stream in memory
        return None


def _flush(stream: TextIO) -> None:
    """Empty Python's buffer and C's, which would otherwise come out on the wrong side."""
    stream.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
