import io
import random

import numpy as np
import pytest

from coawilda.errors import NewerFormatError, SnapshotError
from coawilda.kernels.arrays import Streamed
from coawilda.persistence import snapshot
from coawilda.persistence.snapshot import digest, read_snapshot, write_snapshot

STATE = {
    "table": np.arange(6, dtype=np.float32).reshape(2, 3),
    "branch": {"empty": np.zeros((0, 4)), "names": [f"é{n}" for n in range(1200)], "counts": {7: 1, "a/b": 2}},
    "nothing": None,
}


def written(state):
    file = io.BytesIO()
    write_snapshot(file, state)
    return file.getvalue()


def read(content):
    state = read_snapshot(io.BytesIO(content))
    del state["format"]
    return state


def test_a_state_comes_back_whole():
    state = read(written(STATE))
    assert state["table"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert state["branch"]["counts"] == {7: 1, "a/b": 2}
    assert digest(state) == digest(STATE)


def test_stray_bytes_between_fields_are_not_saved():
    kind = np.dtype([("is_set", "?"), ("time", "f8")], align=True)
    clean, dirty = np.zeros(3, kind), np.full(3 * kind.itemsize, 255, np.uint8).view(kind)
    for records in (clean, dirty):
        records["is_set"], records["time"] = True, 7
    assert digest({"table": dirty}) == digest({"table": clean})
    assert read(written({"table": dirty}))["table"].tolist() == [(True, 7)] * 3


def test_a_streamed_array_loads_as_an_array():
    pieces = [np.arange(3), np.arange(2)]
    assert read(written({"values": Streamed(pieces[0].dtype, 5, pieces)}))["values"].tolist() == [0, 1, 2, 0, 1]


def test_damage_is_noticed_or_harmless():
    content, chance, noticed = written(STATE), random.Random(0), 0
    for place in [*range(300), *range(len(content) - 500, len(content))]:
        damaged = bytearray(content)
        damaged[place] ^= 1 << chance.randrange(8)
        try:
            assert digest(read(damaged)) == digest(STATE)
        except SnapshotError:
            noticed += 1
    assert noticed > 200


@pytest.mark.parametrize("length", [0, 10, 5000, -1])
def test_a_truncated_file_is_refused(length):
    with pytest.raises(SnapshotError):
        read(written(STATE)[:length])


def test_a_newer_format_is_refused_as_such(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(snapshot, "FORMAT", snapshot.FORMAT + 1)
        content = written(STATE)
    with pytest.raises(NewerFormatError, match="upgrade"):
        read(content)
