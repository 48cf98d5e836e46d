import builtins
import io
import os
import sys

import pytest

from domino_env._util.processes import in_threads, usable_cores


@pytest.mark.skipif(sys.platform != "linux", reason="quotas are Linux's")
@pytest.mark.parametrize(("quota", "cores"), [("200000 100000", 2), ("max 100000", 64)])
def test_a_containers_quota_limits_the_cores(monkeypatch, quota, cores):
    usable_cores()  # so that its imports are done
    file, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    with monkeypatch.context() as host:
        host.setattr(os, "cpu_count", lambda: 64)
        host.setattr(os, "sched_getaffinity", lambda _: range(64))
        host.setattr(os.path, "exists", lambda path: path == file or exists(path))
        host.setattr(
            builtins,
            "open",
            lambda path, *more: io.StringIO(quota) if path == file else real_open(path, *more),
        )
        assert usable_cores() == cores


@pytest.mark.parametrize("workers", [1, 3])
def test_threads_give_their_results_in_order(workers):
    assert list(in_threads(abs, range(0, -20, -1), workers)) == list(range(20))
