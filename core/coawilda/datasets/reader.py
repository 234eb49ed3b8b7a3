"""The way in for data sets in files."""

from typing import Unpack

from coawilda.datasets.loader import load
from coawilda.datasets.options import ReadOptions
from coawilda.datasets.stream import Stream


def read_stream(
    source: object = None, *, interactions: object = None, items: object = None, **options: Unpack[ReadOptions]
) -> Stream:
    """Reads a data set, checks it and puts it in time order. Raises `InputError` where the reading is in doubt.

    Each argument is a file, a folder, a glob pattern or a list of them. `interactions` and `items` may also be data
    frames, and replace what a folder given as `source` holds.
    """
    return Stream.from_rows(*load(source, interactions, items, options))
