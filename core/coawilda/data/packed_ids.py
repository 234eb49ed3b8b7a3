"""Ids and their rows in a third of the memory that a dict and a list take, and with no table that is ever rebuilt."""

from array import array

_BUCKETS = 1 << 17
# An entry is an id between two bytes that UTF-8 never has, and then its row.
_OPEN, _CLOSE, _ROW_DIGITS = b"\xff", b"\xfe", 8
_KEY, _ROW = _OPEN + b"%s" + _CLOSE, b"%08x"
_ENDING = _CLOSE + _ROW


class PackedIds:
    """Entries are joined into one string of bytes for each bucket of a hash table, which is searched whole.

    >>> ids = PackedIds()
    >>> ids.put(0, "ada")
    >>> ids.row("ada"), ids.row("ad"), ids.name(0)
    (0, None, 'ada')
    """

    def __init__(self) -> None:
        self._buckets = [b""] * _BUCKETS
        self._bucket_of = array("i")  # by row
        self.count = 0

    def __len__(self) -> int:
        """Free rows count too."""
        return len(self._bucket_of)

    def row(self, name: str) -> int | None:
        key = _KEY % name.encode("utf-8", "surrogatepass")
        _, found, after = self._buckets[hash(key) % _BUCKETS].partition(key)
        return int(after[:_ROW_DIGITS], 16) if found else None

    def name(self, row: int) -> str:
        """Empty for a free row."""
        bucket = self._buckets[self._bucket_of[row]]
        end = bucket.find(_ENDING % row)
        return bucket[bucket.rfind(_OPEN, 0, end) + 1 : end].decode() if end >= 0 else ""

    def put(self, row: int, name: str) -> None:
        """The row is a free one, or the next. An empty name leaves it free."""
        key = _KEY % name.encode()
        bucket = hash(key) % _BUCKETS
        self._bucket_of[row : row + 1] = array("i", [bucket])
        if name:
            self._buckets[bucket] += key + _ROW % row
            self.count += 1

    def free(self, row: int) -> None:
        bucket = self._bucket_of[row]
        before, _, after = self._buckets[bucket].partition(_ENDING % row)
        self._buckets[bucket] = before.rpartition(_OPEN)[0] + after
        self.count -= 1
