"""Spreading tasks over cores. Results come back in order, and few are ever waiting."""

import itertools
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Generic, TypeVar

from threadpoolctl import threadpool_limits

from domino_env._util.console import ending
from domino_env.errors import DominoError

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_AHEAD = 2  # for each worker


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def can_fork() -> bool:
    """Forking is safe only on Linux, and a daemonic process may have no children."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Generator[Result, None, None]:
    """`map`, for work that releases the GIL."""
    pool = ThreadPoolExecutor(workers)
    try:
        for future in _ahead((pool.submit(work, task) for task in tasks), workers):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


class Processes(Generic[Task, Result]):
    """Up to `count` forked workers: nothing but tasks is pickled, and no script is imported again.

    Each calls `prepare` when its first task comes, to get the function that does the work.
    """

    def __init__(self, prepare: Callable[[], Callable[[Task], Result]], count: int) -> None:
        self._prepare, self._count = prepare, count
        self._pipes: list[Connection] = []
        self._processes: list[BaseProcess] = []

    def fork_all(self) -> None:
        """Start every worker now, and not when there is a task for it."""
        while len(self._processes) < self._count:
            self._fork()

    def map(self, tasks: Iterable[Task]) -> Iterator[Result]:
        """Workers take tasks strictly in turn, so even work that keeps state repeats."""
        turns = zip(itertools.cycle(range(self._count)), tasks)
        for worker in _ahead(itertools.starmap(self._send, turns), self._count):
            yield self._receive(worker)

    def close(self) -> None:
        """End the workers, whatever they are doing."""
        for process in self._processes:
            process.kill()
        for process, pipe in zip(self._processes, self._pipes, strict=False):
            process.join()
            pipe.close()

    def _fork(self) -> None:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        self._pipes.append(ours)
        process = context.Process(target=_serve, args=(self._prepare, theirs, self._pipes))
        process.start()
        self._processes.append(process)
        theirs.close()

    def _send(self, worker: int, task: Task) -> int:
        if worker == len(self._processes):
            self._fork()
        with suppress(ConnectionError):  # its death is reported in its turn
            self._pipes[worker].send(task)
        return worker

    def _receive(self, worker: int) -> Result:
        pipe, process = self._pipes[worker], self._processes[worker]
        try:
            while not pipe.poll(1):
                if not process.is_alive():  # and a child of its own holds the pipe open
                    raise EOFError
            result: Result | DominoError = pipe.recv()
        except (EOFError, OSError):
            process.join(1)
            how = ending(process.exitcode or 0)
            raise DominoError(
                f"a worker process died: it {how}. Run with one worker to see why"
            ) from None
        if isinstance(result, DominoError):
            raise result
        return result


def _ahead(started: Iterator[Result], workers: int) -> Iterator[Result]:
    """The same items, but taken from `started` early enough to keep every worker busy."""
    waiting = deque(itertools.islice(started, _TASKS_AHEAD * workers))
    while waiting:
        yield waiting.popleft()
        waiting.extend(itertools.islice(started, 1))


def _serve(
    prepare: Callable[[], Callable[[Task], object]], pipe: Connection, inherited: list[Connection]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stderr = sys.__stderr__  # the progress bar's stand-in needs a thread that was not forked
    for end in inherited:
        end.close()  # or the worker would outlive a parent that is killed
    with suppress(EOFError, ConnectionError):
        try:
            task, work = pipe.recv(), prepare()
            with threadpool_limits(1):
                while True:
                    result = work(task)
                    sys.stdout.flush()
                    pipe.send(result)
                    task = pipe.recv()
        except DominoError as error:
            pipe.send(error)
