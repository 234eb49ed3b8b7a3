"""Small numeric helpers that kernels share."""

from typing import Any

import numpy as np

from coawilda.kernels.arrays import Array, Floats, Rows
from coawilda.kernels.jit import inline

ZERO = np.float32(0)  # a bare 0.0 would widen a loop to 64 bits and halve its speed
ONE = np.float32(1)


@inline
def wide(number: Any) -> int:
    """As 64 bits. In a kernel `int` keeps a narrow type, and each type would compile what it is passed to again."""
    return np.int64(number)  # type: ignore[return-value]


@inline
def scramble(key: int, salt: int) -> int:
    """31 random bits that depend only on the arguments (SplitMix64), so there is no generator state to keep."""
    bits = np.uint64(np.int64(key)) * np.uint64(0x9E3779B97F4A7C15)
    bits += np.uint64(np.int64(salt)) * np.uint64(0xD1B54A32D192ED03)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(33))  # type: ignore[return-value]


@inline
def random_below(limit: int, key: int, salt: int) -> int:
    return (scramble(key, salt) * limit) >> 31


@inline
def random_unit(key: int, salt: int) -> float:
    """Uniform in [0, 1)."""
    return scramble(key, salt) / 2.0**31


@inline
def copy_rows(source: Rows, target: Rows) -> int:
    """Returns how many. Assigning to a slice takes seconds longer to compile, and runs slower."""
    for place in range(len(source)):
        target[place] = source[place]
    return len(source)


@inline
def shift_on(values: Array) -> None:
    """Move each value one place on, over the last."""
    for place in range(len(values) - 1, 0, -1):
        values[np.uint64(place)] = values[np.uint64(place - 1)]


@inline
def softmax(values: Floats) -> None:
    """Turn logits into probabilities, in place."""
    highest = values[0]
    for value in values:
        highest = max(highest, value)
    total = ZERO
    for place in range(len(values)):
        values[place] = rough_exp(max(values[place] - highest, np.float32(-30)))  # tinier numbers slow the processor
        total += values[place]
    for place in range(len(values)):
        values[place] /= total


@inline
def rough_exp(value: np.float32) -> np.float32:
    """To within one part in 5,000, for values from −80 to 80. Unlike `np.exp`, it vectorises."""
    power = value * np.float32(1.442695)
    whole = np.floor(power)
    rest = power - whole
    mantissa = ONE + rest * (np.float32(0.69543) + rest * (np.float32(0.22694) + rest * np.float32(0.07738)))
    return np.float32(mantissa * np.int32((np.int32(whole) + 127) << 23).view(np.float32))


@inline
def rough_log2(value: float | np.float32) -> np.float32:
    """log2 of a positive number to within 0.09, read off its bits. Unlike `log`, it vectorises."""
    return np.float32(np.float32(value).view(np.int32)) * np.float32(2.0**-23) - np.float32(127)
