"""The processes that train together: those of `torchrun`, or one a core that we start ourselves.

Small matrix products gain little from threads, so each process keeps to one, plays its own games,
and shares only its gradients. A GPU is best left to one process, which threads then feed.
"""

import datetime
import functools
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from threadpoolctl import threadpool_limits
from torch import Tensor

from domino_env._util.processes import Children, can_have_children, usable_cores
from domino_env.errors import DominoError, InvalidConfig

_PATIENCE = datetime.timedelta(minutes=30)  # the others wait while the leader evaluates
_CONNECTING = datetime.timedelta(seconds=20)  # for processes that are all known to be ready
_GLANCE = datetime.timedelta(seconds=0.1)  # torch is deaf to Ctrl-C for as long as it waits
_SECONDS_TO_EXIT = 5  # a process drops its connections a moment before it ends
_MOST_BY_DEFAULT = 8

_runs = itertools.count()


class Deserted(DominoError):
    """Another process of the group has stopped."""


class ProcessGroup:
    """This process's place among the learners. Only the leader reads and writes the run."""

    def __init__(self, followers: Children | None = None) -> None:
        self._followers = followers
        together = dist.is_initialized()
        self.rank = dist.get_rank() if together else 0
        self.size = dist.get_world_size() if together else 1

    @property
    def cores(self) -> int:
        """This process's share of its machine's cores."""
        return max(usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", self.size)), 1)

    def total(self, values: Tensor) -> Tensor:
        """The sum of every member's `values`, which it may overwrite."""
        if self.size == 1:
            return values
        total = values.cpu()
        self._finish(dist.all_reduce(total, async_op=True))
        return total.to(values.device)

    def any(self, flag: bool) -> bool:
        """Whether any member's `flag` is set. None returns before all have asked."""
        return bool(self.total(torch.tensor([float(flag)])))

    def from_leader(self, data: bytes = b"") -> bytes:
        """The leader's `data`, for every member."""
        if self.size == 1:
            return data
        length = torch.tensor([len(data)])
        self._finish(dist.broadcast(length, 0, async_op=True))
        buffer = bytearray(data if self.rank == 0 else int(length))
        self._finish(dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0, async_op=True))
        return bytes(buffer)

    def _finish(self, exchange: Any) -> None:
        while not exchange.is_completed():
            try:
                exchange.wait(_GLANCE)
            except RuntimeError:
                _check(self._followers)
        with _desertion(self._followers):
            exchange.wait()


def is_follower() -> bool:
    """Whether `torchrun` started this process as anything but the leader."""
    return is_under_torchrun() and int(os.environ["RANK"]) > 0


def is_under_torchrun() -> bool:
    """Whether `torchrun` started this process."""
    return "RANK" in os.environ and "WORLD_SIZE" in os.environ


def learners_for(workers: int, on_gpu: bool) -> int:
    """How many processes `workers` means, or 1 if `torchrun` starts them."""
    if is_under_torchrun() or (not workers and (on_gpu or not can_have_children())):
        return 1
    if workers > 1 and not can_have_children():
        raise InvalidConfig(
            "a daemonic process, such as a worker of multiprocessing.Pool, may start no learners: "
            "set workers=1, or use concurrent.futures"
        )
    return workers or min(usable_cores(), _MOST_BY_DEFAULT)


@contextmanager
def assemble(size: int = 1, work: Callable[[ProcessGroup], object] = id) -> Iterator[ProcessGroup]:
    """Join the processes of `torchrun`, or else start enough to make `size`, which do `work`."""
    with ExitStack() as stack:
        stack.enter_context(_one_thread())
        followers = None
        if is_under_torchrun():
            stack.enter_context(_under_torchrun())
        elif size > 1:
            if sys.platform in ("linux", "darwin"):  # keep the gradients off the network
                os.environ.setdefault(
                    "GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo"
                )
            meeting = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            followers = stack.enter_context(closing(Children()))
            for rank in range(1, size):
                followers.spawn(functools.partial(_follow, work, meeting, rank, size))
            stack.enter_context(_connected(meeting, 0, size, followers))
            stack.callback(followers.close)  # first, or leaving would wait for one that is stuck
        yield ProcessGroup(followers)


def _follow(
    work: Callable[[ProcessGroup], object], meeting: Path, rank: int, size: int, pipe: Connection
) -> None:
    """Do a share of the run, and then wait: the leader takes any exit for a failure."""
    with _one_thread(), _connected(meeting, rank, size):
        with suppress(Deserted):  # the leader meets the same loss, and knows its cause
            work(ProcessGroup())
        sys.stdout.flush()
        pipe.recv()


@contextmanager
def _under_torchrun() -> Iterator[None]:
    # The store outlives a run. Under an earlier run's keys, ranks would find its dead addresses.
    store, rank, size = _torchrun_store()
    run = f"domino-env/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/{next(_runs)}"
    own = dist.PrefixStore(run, store)  # type: ignore[attr-defined]
    dist.init_process_group("gloo", timeout=_PATIENCE, world_size=size, rank=rank, store=own)
    try:
        yield
    finally:
        dist.destroy_process_group()


@functools.cache
def _torchrun_store() -> tuple[Any, int, int]:
    return next(dist.rendezvous("env://", timeout=_PATIENCE))  # type: ignore[attr-defined, no-any-return]


@contextmanager
def _connected(
    meeting: Path, rank: int, size: int, followers: Children | None = None
) -> Iterator[None]:
    # Waiting for the others here, and not inside torch, notices one that dies while it starts.
    store = dist.FileStore(str(meeting / "group"), size)  # type: ignore[attr-defined]
    store.set(f"ready {rank}", "")
    while not store.check([f"ready {each}" for each in range(size)]):
        _check(followers)
        time.sleep(_GLANCE.total_seconds())
    with _desertion(followers):
        dist.init_process_group(
            "gloo", timeout=_CONNECTING, world_size=size, rank=rank, store=store
        )
    try:
        assert dist.group.WORLD
        dist.group.WORLD.set_timeout(_PATIENCE)
        yield
    finally:
        dist.destroy_process_group()


def _check(followers: Children | None, seconds: float = 0) -> None:
    """Raise `Deserted` if a follower has stopped, or does within so many `seconds`."""
    deadline = time.monotonic() + seconds
    while followers:
        for child in range(len(followers.pipes)):
            try:
                followers.receive(child, seconds / 100)
            except DominoError as error:
                raise Deserted(f"learner process {child + 1} stopped: {error}") from None
        if time.monotonic() >= deadline:
            return


@contextmanager
def _desertion(followers: Children | None) -> Iterator[None]:
    """Explain torch's error for a lost connection."""
    try:
        yield
    except RuntimeError as error:
        _check(followers, _SECONDS_TO_EXIT)
        raise Deserted("a learner process has stopped: resume the run to go on") from error


@contextmanager
def _one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # unlikely moves give tiny gradients, which are very slow
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)
