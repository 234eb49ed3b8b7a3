from statistics import fmean

import pytest

from coawilda_app.monitoring.picker import PICKS_PER_SECOND, Picker


def test_picks_spread_over_each_batch_in_a_flood_and_take_everything_after_it():
    picker = Picker()
    batches = [list(picker.places(10_000, received=1000 + tenth / 10)) for tenth in range(110)]
    picked = [place for batch in batches[10:] for place in batch]
    assert len(picked) == pytest.approx(10 * PICKS_PER_SECOND, rel=0.1)
    assert fmean(picked) == pytest.approx(5_000, rel=0.05)

    list(picker.places(1, received=1020))
    assert [list(picker.places(3, received=1030 + second)) for second in range(3)] == [[0, 1, 2]] * 3


def test_a_flood_is_thinned_from_its_first_second():
    picker = Picker()
    assert sum(len(list(picker.places(100, received=1000))) for _ in range(500)) < 10 * PICKS_PER_SECOND
