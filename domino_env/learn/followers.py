"""The learner processes that a leader starts: how they begin, end and say why.

They share a temporary folder, the `meeting`. The leader holds a lock there for as long as it lives.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from domino_env._util.console import ending
from domino_env._util.files import write_atomically

_LEADER = "leader.lock"
_SECONDS_TO_EXIT = 5  # a process drops its connections a moment before it ends
# A follower imports from the leader's path, so that no file in the current folder gets in the way.
_START = "import sys; sys.path[:] = sys.argv[4:]; from domino_env.learn.worker import main; main()"


class Followers:
    """The leader's hold on them."""

    def __init__(self, meeting: Path) -> None:
        self.meeting = meeting
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, rank: int, size: int) -> None:
        """Start one. In a session of its own, Ctrl-C reaches only the leader, which stops all."""
        arguments = map(str, (self.meeting, rank, size, *sys.path))
        self._processes[rank] = subprocess.Popen(
            [sys.executable, "-c", _START, *arguments],
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )

    def cause_of_death(self) -> str | None:
        """Why one has ended, if any has. Those that only lost another wait for the leader."""
        for rank, process in self._processes.items():
            if (words := _last_words(self.meeting, rank)).exists():
                return f"learner process {rank} stopped: {words.read_text('utf-8')}"
            if (status := process.poll()) is not None:
                return f"learner process {rank} {ending(status)}: any error of its own is above"
        return None

    def await_a_death(self) -> None:
        """Give a follower that is ending the time to do so."""
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        while not self.cause_of_death() and time.monotonic() < deadline:
            time.sleep(0.02)

    def close(self) -> None:
        """End them all, whatever they are doing."""
        for process in self._processes.values():
            process.kill()
        for process in self._processes.values():
            process.wait()


@contextmanager
def start_followers(size: int) -> Iterator[Followers]:
    """Start all but the first of `size` learners."""
    with (
        tempfile.TemporaryDirectory() as meeting,
        FileLock(Path(meeting, _LEADER)),
        closing(Followers(Path(meeting))) as followers,
    ):
        for rank in range(1, size):
            followers.start(rank, size)
        yield followers


def end_with_leader(meeting: Path) -> None:
    """End this follower when the leader does, however that happens."""

    def watch() -> None:
        FileLock(meeting / _LEADER).acquire(poll_interval=0.25)
        os._exit(1)

    # Not by reading a pipe: on Windows a thread that is blocked on one can deadlock an import.
    threading.Thread(target=watch, daemon=True).start()


def tell_leader(meeting: Path, rank: int, cause: str) -> None:
    """Say why this follower is about to end."""
    write_atomically(_last_words(meeting, rank), cause)


def _last_words(meeting: Path, rank: int) -> Path:
    return meeting / f"{rank}.error"
