"""Spreading work over cores, in threads or in child processes."""

import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import types
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

from domino_env._util.console import ending
from domino_env.errors import DominoError

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AHEAD = 2  # for each worker


def usable_cores() -> int:
    """How many cores this process may run on, within any container's quota."""
    from loky import cpu_count

    return int(cpu_count())


def can_have_children() -> bool:
    """A daemonic process, such as a worker of `multiprocessing.Pool`, may have none."""
    return not multiprocessing.current_process().daemon


def can_fork() -> bool:
    """Forking is safe only on Linux."""
    return sys.platform == "linux" and can_have_children()


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Generator[Result, None, None]:
    """`map`, for work that releases the GIL. Results come in order, and few are ever waiting."""
    if workers == 1:
        yield from map(work, tasks)
        return
    pool = ThreadPoolExecutor(workers)
    try:
        for future in _ahead((pool.submit(work, task) for task in tasks), workers):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


class Children:
    """Child processes, each with a pipe to this one. They leave Ctrl-C to it, and end with it.

    A child's work takes its end of the pipe. A `DominoError` in it becomes its last message.
    """

    def __init__(self) -> None:
        self.pipes: list[Connection] = []
        self._processes: list[BaseProcess] = []

    def fork(self, work: Callable[[Connection], None]) -> None:
        """Start a copy of this process, so that `work` need not pickle."""
        self._start("fork", work)

    def spawn(self, work: Callable[[Connection], None]) -> None:
        """Start a new Python. It imports from our path, and never runs the main script."""
        with ExitStack() as undo:
            undo.callback(sys.modules.update, __main__=sys.modules["__main__"])
            sys.modules["__main__"] = types.ModuleType("__main__")
            if not os.environ.get("PYTHONSAFEPATH"):  # or a user's `signal.py` would be imported
                undo.callback(os.environ.pop, "PYTHONSAFEPATH")
                os.environ["PYTHONSAFEPATH"] = "1"
            # Its imports take seconds, so they wait until Ctrl-C can no longer cut them short.
            self._start("spawn", partial(_unpickled, pickle.dumps(work)))

    def receive(self, child: int, seconds: float = float("inf")) -> Any:
        """The child's next message, or `None` if none comes in time. Its error or death raises."""
        pipe, process = self.pipes[child], self._processes[child]
        deadline = time.monotonic() + seconds
        try:
            while not pipe.poll(min(seconds, 1)):
                if not process.is_alive():  # and a child of its own holds the pipe open
                    raise EOFError
                if time.monotonic() >= deadline:
                    return None
            message = pipe.recv()
        except (EOFError, OSError):
            process.join(1)
            how = ending(process.exitcode or 0)
            raise DominoError(
                f"a worker process died: it {how}. Run with one worker to see why"
            ) from None
        if isinstance(message, DominoError):
            raise message
        return message

    def close(self) -> None:
        """End them all, whatever they are doing."""
        for process in self._processes:
            process.kill()
        for process, pipe in zip(self._processes, self.pipes, strict=True):
            process.join()
            pipe.close()

    def _start(self, method: str, work: Callable[[Connection], None]) -> None:
        context: Any = multiprocessing.get_context(method)
        ours, theirs = context.Pipe()
        process = context.Process(target=_live, args=(work, theirs))
        process.start()
        self._processes.append(process)
        self.pipes.append(ours)
        theirs.close()


class Processes(Children, Generic[Task, Result]):
    """Up to `count` forked workers: nothing but tasks is pickled, and no script is imported again.

    Each calls `prepare` when its first task comes, to get the function that does the work.
    """

    def __init__(self, prepare: Callable[[], Callable[[Task], Result]], count: int) -> None:
        super().__init__()
        self._prepare, self._count = prepare, count

    def fork_all(self) -> None:
        """Start every worker now, and not when there is a task for it."""
        while len(self.pipes) < self._count:
            self.fork(self._serve)

    def map(self, tasks: Iterable[Task]) -> Iterator[Result]:
        """Workers take tasks strictly in turn, so even work that keeps state repeats."""
        turns = zip(itertools.cycle(range(self._count)), tasks)
        return map(self.receive, _ahead(itertools.starmap(self._send, turns), self._count))

    def _send(self, worker: int, task: Task) -> int:
        if worker == len(self.pipes):
            self.fork(self._serve)
        with suppress(ConnectionError):  # its death is reported in its turn
            self.pipes[worker].send(task)
        return worker

    def _serve(self, pipe: Connection) -> None:
        task, work = pipe.recv(), self._prepare()
        with threadpool_limits(1):
            while True:
                result = work(task)
                sys.stdout.flush()
                pipe.send(result)
                task = pipe.recv()


def _ahead(started: Iterator[Result], workers: int) -> Iterator[Result]:
    """The same items, but taken from `started` early enough to keep every worker busy."""
    waiting = deque(itertools.islice(started, _TASKS_AHEAD * workers))
    while waiting:
        yield waiting.popleft()
        waiting.extend(itertools.islice(started, 1))


def _live(work: Callable[[Connection], None], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stderr = sys.__stderr__  # the progress bar's stand-in needs a thread that was not forked
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        try:
            work(pipe)
        except DominoError as error:
            pipe.send(error)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _unpickled(work: bytes, pipe: Connection) -> None:
    pickle.loads(work)(pipe)  # from the process that started this one
