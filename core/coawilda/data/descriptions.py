"""Each item's description, by row."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from coawilda.data.ids import PLAIN_ROWS
from coawilda.events import Item
from coawilda.kernels.ragged import Ragged

_LARGEST_PACKED = 1024  # in bytes; a larger item is slow to decode, and takes little more room as objects
_WORD = 4
_RESTORED_AT_ONCE = 4096

_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Item).decode


class Descriptions(Sequence[Item | msgspec.Raw | None]):
    """Past the first rows, small items are kept as MessagePack in one array.

    As objects they take three times the memory, in small pages, which are what a snapshot's fork spends its time on.
    As a sequence it serves snapshots, and so gives those items still encoded.
    """

    def __init__(self) -> None:
        self._objects: list[Item | None] = []
        self._packed = Ragged(np.int32)  # the number of bytes, and then the bytes

    def __len__(self) -> int:
        return len(self._objects)

    def __getitem__(self, row: Any) -> Any:
        rows = range(len(self))[row]
        return list(map(self._saved, rows)) if isinstance(rows, range) else self._saved(rows)

    def get(self, row: int) -> Item | None:
        if row >= len(self._objects):
            return None
        saved = self._saved(row)
        return _decode(saved) if isinstance(saved, msgspec.Raw) else saved

    def put(self, row: int, item: Item | None) -> None:
        self._objects += [None] * (row + 1 - len(self._objects))
        packed = _packed(row, item)
        self._objects[row] = None if packed else item
        if row >= PLAIN_ROWS:
            self._packed.reserve(row + 1 - PLAIN_ROWS)
            self._packed.assign(row - PLAIN_ROWS, np.frombuffer(packed, np.int32))

    def _saved(self, row: int) -> Item | msgspec.Raw | None:
        if (item := self._objects[row]) is not None or row < PLAIN_ROWS:
            return item
        spans, words, _ = self._packed.lists
        start, length, _ = spans.item(row - PLAIN_ROWS)
        return msgspec.Raw(words[start + 1 : start + length].tobytes()[: words.item(start)]) if length else None

    @classmethod
    def restored(cls, saved: list[Any]) -> Descriptions:
        descriptions, lengths, words = cls(), list[int](), bytearray()
        for row, item in enumerate(_converted(saved)):
            packed = _packed(row, item)
            descriptions._objects.append(None if packed else item)
            lengths.append(len(packed) // _WORD)
            words += packed
        state = {"lengths": np.array(lengths[PLAIN_ROWS:], np.int32), "values": np.frombuffer(words, np.int32)}
        descriptions._packed.restore(state)
        return descriptions


def _converted(saved: list[Any]) -> Iterator[Item | None]:
    for start in range(0, len(saved), _RESTORED_AT_ONCE):
        yield from msgspec.convert(saved[start : start + _RESTORED_AT_ONCE], list[Item | None])


def _packed(row: int, item: Item | None) -> bytes:
    """Empty for what is not to be packed."""
    if item is None or row < PLAIN_ROWS or len(encoded := _encode(item)) > _LARGEST_PACKED:
        return b""
    return len(encoded).to_bytes(_WORD, sys.byteorder) + encoded + bytes(-len(encoded) % _WORD)
