"""Both ways of storing a few lanes, whichever of them this processor would use."""

import numba
import numpy as np
import pytest

from domino_env._compiler import intrinsics
from domino_env._compiler.intrinsics import (
    CEILING,
    LANES,
    all_but,
    count_suits,
    doubles_of,
    write_bits,
    write_counts,
)
from domino_env._engine.hands import tiles_of
from domino_env.rules.tiles import all_tiles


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


def test_suits_are_counted_as_tile_by_tile():
    @numba.njit
    def count(hand, other, suit, rest, counts):
        all_but(hand, other, suit, rest)
        return count_suits(rest, counts), doubles_of(rest)

    random = np.random.default_rng(0)
    for max_pip in range(2, 13):
        hands, counts, rest = np.zeros((4, LANES), np.int16), np.zeros(LANES, np.int8), []
        for tile in all_tiles(max_pip):
            holder = random.integers(3)
            hands[holder, list(tile)] |= 1 << np.array(tile[::-1], np.int16)
            rest += [tile] * int(holder == 2)
        pips, doubles = count(hands[0], hands[1], (2 << max_pip) - 1, hands[3], counts)
        assert tiles_of(hands[3]) == tuple(rest[::-1])
        assert counts.tolist() == [sum(n in tile for tile in rest) for n in range(LANES)]
        assert pips == sum(tile.pips for tile in rest)
        assert doubles == sum(tile.is_double << tile.high for tile in rest)
