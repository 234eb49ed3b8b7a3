"""Names for the arrays that pass between Python and kernels."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coawilda.kernels.blocks import block_of, mark_as_scratch, new_block

type Array = NDArray[Any]
type Rows = NDArray[np.int32]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Table = Floats  # with two dimensions

# One element of a structured array, whose fields a kernel reads as attributes.
type Record = Any

# What a component saves: nested dicts whose leaves are arrays, or plain values that MessagePack can hold.
type State = dict[str, Any]


def record_type(fields: list[Any], align: bool = True) -> np.dtype[Any]:
    """A structured dtype whose elements have their fields as attributes in the interpreter too, as in a kernel."""
    return np.dtype((np.record, np.dtype(fields, align=align)), align=align)


def grown(array: Array, length: int) -> Array:
    """`array` with room for at least `length` rows, to be used in its place. New rows are zero.

    Copying a large array would hold up every request. So a large one is the start of a far larger block of zeros,
    which takes no memory until it is written, and grows by showing more of that block.
    """
    if length <= len(array):
        return array
    shape = (max(length, 2 * len(array)), *array.shape[1:])
    size = math.prod(shape) * array.itemsize
    if (block := block_of(array)) is not None and size <= len(block):
        return block.array(shape, array.dtype)
    block = new_block(size)
    larger = np.zeros(shape, array.dtype) if block is None else block.array(shape, array.dtype)
    larger[: len(array)] = array
    return larger


def grown_scratch(array: Array, length: int) -> Array:
    """As `grown`, for an array that saving never reads."""
    mark_as_scratch(larger := grown(array, length))
    return larger


class Streamed(NamedTuple):
    """A flat array that is saved piece by piece, so that it never has to exist whole. It loads as an array."""

    dtype: np.dtype[Any]
    length: int
    pieces: Iterable[Array]


NO_ROWS: Rows = np.zeros(0, np.int32)
