"""Both ways of storing a few lanes, whichever of them this processor would use."""

import numba
import numpy as np
import pytest

from domino_env._engine import intrinsics
from domino_env._engine.intrinsics import CEILING, LANES, write_bits, write_counts


@pytest.mark.parametrize("masked", [False, True])
def test_lanes_are_written_and_nothing_beside_them(masked, monkeypatch):
    monkeypatch.setattr(intrinsics, "_has_quick_masks", lambda context: masked)

    @numba.njit
    def write(flags, floats, scaled, length, bits, counts):
        write_bits(flags, 1, length, bits)
        write_bits(floats, 1, length, bits)
        write_counts(scaled, 1, length, counts, 0.5)

    random = np.random.default_rng(0)
    for length in range(2, LANES + 1):
        bits, counts = random.integers(-(2**20), 2**20), random.integers(12, size=LANES, dtype="i1")
        outs = [np.full(LANES + 2, -1, kind) for kind in (np.int8, np.float32, np.float32)]
        write(*outs, length, bits, counts)
        spread = bits >> np.arange(LANES) & 1
        for out, wanted in zip(outs, (spread, spread, (counts / 2).clip(max=CEILING)), strict=True):
            assert out.tolist() == [-1, *wanted[:length], *[-1] * (LANES + 1 - length)]
