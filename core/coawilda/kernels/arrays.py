"""Names for the arrays that pass between Python and kernels."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Rows: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Table: TypeAlias = Floats  # with two dimensions

# One element of a structured array, whose fields a kernel reads as attributes.
Record: TypeAlias = Any

# What a component saves: nested dicts whose leaves are arrays, or plain values that MessagePack can hold.
State: TypeAlias = dict[str, Any]


def record_type(fields: list[Any], align: bool = True) -> np.dtype[Any]:
    """A structured dtype whose elements have their fields as attributes in the interpreter too, as in a kernel."""
    return np.dtype((np.record, np.dtype(fields, align=align)), align=align)


def grown(array: Array, length: int) -> Array:
    """`array` with room for at least `length` rows. New rows are zero, and take no memory until written."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class Streamed(NamedTuple):
    """A flat array that is saved piece by piece, so that it never has to exist whole. It loads as an array."""

    dtype: np.dtype[Any]
    length: int
    pieces: Iterable[Array]


NO_ROWS: Rows = np.zeros(0, np.int32)
