"""Laying named slices end to end, and telling compiled code where each starts."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import write_bits, write_counts
from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env.features.catalogue import FACTS, FEATURES

Offsets: TypeAlias = Any

ABSENT = 0xFFFF  # the start of a slice that is not wanted


class Axes(NamedTuple):
    """The length of each axis that a slice may have."""

    seats: int
    numbers: int
    flags: int
    moves: int = 0
    actions: int = 0


# As plain 16-bit numbers: a start for each of `FEATURES`, the `Axes`, and the version or 0.
OFFSETS = np.dtype(
    [
        *((name, "u2") for name in FEATURES if name not in FACTS),
        ("facts", "u2", len(FACTS)),
        *((name, "u2") for name in (*Axes._fields, "version")),
    ]
)


def slices_of(names: Iterable[str], axes: Axes) -> dict[str, slice]:
    """Where each slice lies. `history:N` goes by the name `history`."""
    slices, start = {}, 0
    for name in (name.partition(":")[0] for name in names):
        feature = FEATURES[name]
        size = feature.entries * math.prod(getattr(axes, axis) for axis in feature.axes)
        slices[name], start = slice(start, start + size), start + size
    return slices


def offsets_of(names: Iterable[str], axes: Axes, version: int = 0) -> Buffer:
    """The same, as an array of one `OFFSETS` record."""
    slices = slices_of(names, axes)
    starts = (slices[name].start if name in slices else ABSENT for name in FEATURES)
    return np.array([*starts, *axes, version], np.uint16).view(OFFSETS)


@compiled
def clear(out: Buffer) -> None:
    for index in range(len(out)):
        out[index] = 0


@compiled
def put(out: Buffer, start: int, index: int, value: float | np.float32) -> None:
    """Write one entry of the slice at `start`, if it is wanted."""
    if start != ABSENT:
        out[np.uint32(start + index)] = value


@compiled
def put_bits(out: Buffer, start: int, row: int, length: int, bits: int) -> None:
    """Write one row of a slice as ones and zeros."""
    if start != ABSENT:
        write_bits(out, start + row * length, length, bits)


@compiled
def put_counts(out: Buffer, start: int, row: int, length: int, counts: Buffer, unit: float) -> None:
    """Write one row of a slice, as multiples of `unit`."""
    if start != ABSENT:
        write_counts(out, start + row * length, length, counts, unit)
