"""Ctrl-C and its equal from a scheduler, SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType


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
