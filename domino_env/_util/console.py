"""A command's console: progress on standard error, Ctrl-C, and streams that carry only data."""

import ctypes
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout
from types import FrameType
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

Report = Callable[[float, str], None]

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Report]:
    """Yield a function to call with the share done and a note. A log file gets a line at times."""
    console = Console(stderr=True)
    last_line = time.monotonic()
    text = [
        TextColumn(f"{{task.{name}}}", markup=False) for name in ("description", "fields[note]")
    ]
    columns = text[0], BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), text[1]
    live = shown and console.is_terminal
    with Progress(*columns, console=console, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1.0, note="")

        def report(done: float, note: str) -> None:
            nonlocal last_line
            bar.update(task, completed=done, note=note)
            if shown and not live and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                console.print(f"{title} {done:4.0%} {note}", markup=False, soft_wrap=True)

        yield report


def termination_as_ctrl_c() -> AbstractContextManager[None]:
    """Make SIGTERM raise `KeyboardInterrupt`."""
    return _handled(signal.default_int_handler, signal.SIGTERM)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or SIGTERM into an event. The second raises `KeyboardInterrupt`."""
    stop = threading.Event()

    def request(number: int, frame: FrameType | None) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    with _handled(request, signal.SIGINT, signal.SIGTERM):
        yield stop


def ending(status: int) -> str:
    """How a process ended, in words, from its exit status."""
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


@contextmanager
def _handled(handler: Callable[[int, FrameType | None], None], *numbers: int) -> Iterator[None]:
    allowed = numbers if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, handler) for number in allowed}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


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
