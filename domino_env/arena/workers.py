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
from typing import TypeVar

from threadpoolctl import threadpool_limits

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


def in_processes(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Generator[Result, None, None]:
    """`map`, in forked processes: `work` is never pickled, and no script is imported again.

    Workers take tasks strictly in turn, so even work that keeps state repeats from run to run.
    """
    context = multiprocessing.get_context("fork")
    pipes: list[Connection] = []
    processes = []

    def hand_out(number: int, task: Task) -> Connection:
        if number < workers:
            ours, theirs = context.Pipe()
            pipes.append(ours)
            process = context.Process(target=_serve, args=(work, theirs, pipes))
            process.start()
            processes.append(process)
            theirs.close()
        pipes[number % workers].send(task)
        return pipes[number % workers]

    try:
        for pipe in _ahead(itertools.starmap(hand_out, enumerate(tasks)), workers):
            result = pipe.recv()
            if isinstance(result, DominoError):
                raise result
            yield result
    except (EOFError, ConnectionError):
        raise DominoError("a worker process died: run with one worker to see why") from None
    finally:
        for process in processes:
            process.kill()
            process.join()
        for pipe in pipes:
            pipe.close()


def _ahead(started: Iterator[Result], workers: int) -> Iterator[Result]:
    """The same items, but taken from `started` early enough to keep every worker busy."""
    waiting = deque(itertools.islice(started, _TASKS_AHEAD * workers))
    while waiting:
        yield waiting.popleft()
        waiting.extend(itertools.islice(started, 1))


def _serve(work: Callable[[Task], object], pipe: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    sys.stderr = sys.__stderr__  # the progress bar's stand-in needs a thread that was not forked
    for end in inherited:
        end.close()  # or the worker would outlive a parent that is killed
    with threadpool_limits(1), suppress(EOFError, ConnectionError):
        while True:
            try:
                result = work(pipe.recv())
            except DominoError as error:
                result = error
            sys.stdout.flush()
            pipe.send(result)
