"""What native code takes from the C library and NumPy. The module imports nothing."""

import math

import numpy as np

from domino_env._compiler.jit import compiled
from runtime.entries import Entries, Wide

LIBRARY = Entries()

# The first part of ln 2 has few enough bits to be multiplied exactly.
_LN_2, _LN_2_REST = 0.693145751953125, 1.4286068203094173e-06
_EXP_TERMS = np.array([1 / math.factorial(power) for power in range(13, -1, -1)])
_LOG_TERMS = np.array([2 / power for power in range(23, 0, -2)])
_BIAS, _MANTISSA = 1023, 52
_WORD = 0xFFFFFFFF


@LIBRARY.add
def exp(x: float) -> float:
    if abs(x) > 708:
        return math.inf if x > 0 else 0.0
    doublings = math.floor(x * (1 / (_LN_2 + _LN_2_REST)) + 0.5)
    rest, total = x - doublings * _LN_2 - doublings * _LN_2_REST, 0.0
    for index in range(len(_EXP_TERMS)):
        total = total * rest + _EXP_TERMS[index]
    return float(total * np.int64(doublings + _BIAS << _MANTISSA).view(np.float64))


@LIBRARY.add
def log(x: float) -> float:
    if not 0 < x < math.inf:
        return -math.inf if x == 0 else x if x > 0 else math.nan
    doublings = (np.float64(x * math.sqrt(2.0)).view(np.int64) >> _MANTISSA) - _BIAS
    rest = np.int64(np.float64(x).view(np.int64) - (doublings << _MANTISSA)).view(np.float64)
    ratio, total = (rest - 1) / (rest + 1), 0.0
    for index in range(len(_LOG_TERMS)):
        total = total * ratio * ratio + _LOG_TERMS[index]
    return float(doublings * _LN_2 + (total * ratio + doublings * _LN_2_REST))


@compiled
def first_stream(seed: Wide) -> int:
    """`streams(seed, 1)[0]` for a seed below 2**64, by the steps of NumPy's `SeedSequence`."""
    first, key = _scramble(seed & _WORD, 0x43B0D7E5, 0x931E8875)
    second, key = _scramble(seed >> 32 & _WORD, key, 0x931E8875)
    third, key = _scramble(0, key, 0x931E8875)
    fourth, key = _scramble(0, key, 0x931E8875)
    # Each word of the pool is stirred into the three others, taken in order.
    second, third, fourth, key = _stir(first, second, third, fourth, key)
    first, third, fourth, key = _stir(second, first, third, fourth, key)
    first, second, fourth, key = _stir(third, first, second, fourth, key)
    first, second, third, key = _stir(fourth, first, second, third, key)
    low, key = _scramble(first, 0x8B51F9DD, 0x58F38DED)
    high, key = _scramble(second, key, 0x58F38DED)
    return high << 32 | low


@compiled
def _stir(source: int, first: int, second: int, third: int, key: int) -> tuple[int, int, int, int]:
    first, key = _mix(first, source, key)
    second, key = _mix(second, source, key)
    third, key = _mix(third, source, key)
    return first, second, third, key


@compiled
def _mix(word: int, source: int, key: int) -> tuple[int, int]:
    scrambled, key = _scramble(source, key, 0x931E8875)
    word = (0xCA01F9DD * word & _WORD) - (0x4973F715 * scrambled & _WORD) & _WORD
    return word ^ word >> 16, key


@compiled
def _scramble(word: int, key: int, factor: int) -> tuple[int, int]:
    next_key = key * factor & _WORD
    word = (word ^ key) * next_key & _WORD
    return word ^ word >> 16, next_key
