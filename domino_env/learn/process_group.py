"""The processes that train together: those of `torchrun`, or one a core that we start ourselves.

Small matrix products gain little from threads, so each process keeps to one, plays its own games,
and shares only its gradients.
"""

import datetime
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch
import torch.distributed as dist
from threadpoolctl import threadpool_limits
from torch import Tensor

from domino_env.arena.workers import usable_cores
from domino_env.errors import DominoError

_PATIENCE = datetime.timedelta(minutes=30)  # the others wait while the leader evaluates
_MOST_BY_DEFAULT = 8


class Deserted(DominoError):
    """Another process of the group has stopped."""


class ProcessGroup:
    """This process's place among the learners. Only the leader reads and writes the run."""

    def __init__(self) -> None:
        together = dist.is_initialized()
        self.rank = dist.get_rank() if together else 0
        self.size = dist.get_world_size() if together else 1

    def total(self, values: Tensor) -> Tensor:
        """The sum of every member's `values`, which it may overwrite."""
        if self.size == 1:
            return values
        total = values.cpu()
        try:
            dist.all_reduce(total)
        except RuntimeError as error:
            raise Deserted("a learner process has stopped: resume the run to go on") from error
        return total.to(values.device)

    def from_leader(self, data: bytes = b"") -> bytes:
        """The leader's `data`, for every member."""
        if self.size == 1:
            return data
        length = torch.tensor([len(data)])
        dist.broadcast(length, 0)
        buffer = bytearray(data if self.rank == 0 else int(length))
        dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0)
        return bytes(buffer)


def is_follower() -> bool:
    """Whether `torchrun` started this process as anything but the leader."""
    return int(os.environ.get("RANK", "0")) > 0 and "WORLD_SIZE" in os.environ


@contextmanager
def assemble(workers: int) -> Iterator[ProcessGroup]:
    """Join the processes of `torchrun`, or else start enough to make `workers`."""
    with ExitStack() as stack:
        stack.enter_context(_one_thread())
        if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
            stack.enter_context(_process_group("env://", -1, -1))
        elif (size := workers or min(usable_cores(), _MOST_BY_DEFAULT)) > 1:
            meeting = (Path(stack.enter_context(tempfile.TemporaryDirectory())) / "group").as_uri()
            if sys.platform in ("linux", "darwin"):  # keep the gradients off the network
                os.environ.setdefault(
                    "GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo"
                )
            for rank in range(1, size):
                command = [
                    sys.executable,
                    "-m",
                    "domino_env.learn.worker",
                    meeting,
                    str(rank),
                    str(size),
                ]
                # In a session of its own, Ctrl-C reaches only the leader, which stops them all.
                worker = stack.enter_context(
                    subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
                )
                stack.callback(worker.kill)
            stack.enter_context(_process_group(meeting, 0, size))
        yield ProcessGroup()


@contextmanager
def join(meeting: str, rank: int, size: int) -> Iterator[ProcessGroup]:
    """Join the leader that started this process."""
    with _one_thread(), _process_group(meeting, rank, size):
        yield ProcessGroup()


@contextmanager
def _process_group(meeting: str, rank: int, size: int) -> Iterator[None]:
    dist.init_process_group("gloo", meeting, _PATIENCE, size, rank)
    try:
        yield
    finally:
        dist.destroy_process_group()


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
