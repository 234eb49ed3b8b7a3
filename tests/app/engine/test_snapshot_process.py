import io
import mmap
import random
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from coawilda import Recommender
from coawilda.kernels import blocks
from coawilda.kernels.arrays import grown, grown_scratch
from coawilda_app.engine.snapshot_process import SnapshotProcess
from coawilda_app.store.base import CHUNK_BYTES
from tests.support.library import shop

pytestmark = pytest.mark.skipif(blocks.new_block(1 << 24) is None, reason="address space is not free here")


def test_a_child_saves_everything_without_the_scratch_space_which_the_parent_keeps(monkeypatch):
    monkeypatch.setattr(blocks, "_SMALLEST_ARRAY", 1)
    recommender, scratch, file = shop(), grown_scratch(np.zeros(0), 100), io.BytesIO()
    scratch[:], expected = 7, recommender.recommend("pan fan 0")
    with closing(SnapshotProcess(recommender.save)) as child:
        assert recommender.recommend("pan fan 0") == expected
        child.copy_to(file)
    assert (scratch == 7).all()
    assert Recommender.load(file).digest() == recommender.digest()


@pytest.mark.parametrize("size", [0, 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 1])
def test_every_byte_of_a_child_arrives(size):
    data, file = random.Random(0).randbytes(size), io.BytesIO()
    with closing(SnapshotProcess(lambda pipe: pipe.write(data))) as child:
        child.copy_to(file)
    assert file.getvalue() == data


def test_rejoining_huge_pages_changes_no_value_and_fills_no_spare_room():
    def resident_pages():
        return int(Path("/proc/self/statm").read_text().split()[1])

    array = grown(np.zeros(0, np.int64), 100_000_000)
    array[:1_000_000] = 7
    with closing(SnapshotProcess(lambda _: time.sleep(60))):
        array[:1_000_000:1000] = 8
    before = resident_pages()
    blocks.rejoin_huge_pages()
    assert (resident_pages() - before) * mmap.PAGESIZE < array.nbytes / 4
    assert array[:1_001_000].sum() == 7_001_000
