import io
from contextlib import closing

import numpy as np
import pytest

from coawilda import Recommender
from coawilda.kernels import blocks
from coawilda.kernels.arrays import grown_scratch
from coawilda_app.engine.snapshot_process import SnapshotProcess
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
