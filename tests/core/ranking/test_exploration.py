import numpy as np
import pytest

from coawilda.kernels.jit import kernel
from coawilda.ranking.exploration import LOOP, Exploration, random_rows
from coawilda.steps import Selection

draw = kernel(lambda exploration, key, selection: random_rows(exploration, key, selection, 5000, 30))


@pytest.mark.parametrize("selected", [range(0, 5000, 50), range(4900, 5000)], ids=["scattered", "together"])
def test_random_candidates_cover_a_selection_evenly_and_never_leave_it(selected):
    loop, mask = np.zeros(1, LOOP), np.isin(np.arange(5000), selected)
    loop["choices"], loop["tagged"] = 999, 1000
    exploration, selection = Exploration(loop, np.zeros(5000, np.float32), 0), Selection(mask, len(selected))
    rows = np.concatenate([draw(exploration, key, selection) for key in range(100)])
    assert len(rows) > 2500
    assert set(rows) == set(selected)
    assert np.bincount(rows).max() < 2 * len(rows) / len(selected)
