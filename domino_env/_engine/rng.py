"""A small random generator for each game, so that no game depends on its neighbours."""

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env._util.validation import whole

# The constants of SplitMix64.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)
_SCRAMBLE = 0x2545F4914F6CDD1D


def streams(seed: int | None, count: int) -> NDArray[np.uint64]:
    """The starting states of `count` generators. More of them leave the first ones the same."""
    entropy = None if seed is None else whole(seed, "seed")
    return np.random.SeedSequence(entropy).generate_state(count, np.uint64).astype(np.uint64)


@compiled
def roll(rng: Buffer, faces: int) -> int:
    """A number below `faces`, from the generator whose state is `rng[0]`."""
    rng[0] += _STEP
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return np.int64(bits >> np.uint64(32)) * faces >> 32  # type: ignore[return-value]


@compiled
def extended(path: int, word: int) -> int:
    """A hash of what the hash `path` stands for, and then `word`."""
    mixed = (path + word + 1) * _SCRAMBLE
    return mixed ^ mixed >> 29


@compiled
def roll_rows(rng: Buffer, rows: Buffer, uniforms: Buffer) -> None:
    """A number from 0 up to 1 from the generator of each row."""
    for index, row in enumerate(rows):
        uniforms[index] = roll(rng[row], 1 << 24) / (1 << 24)
