import math

import numpy as np
import pytest
from river.drift import ADWIN

from coawilda.drift.adwin import Adwin, AdwinBank
from coawilda.errors import InputError


def step(seed, before=1_000, after=500, rise=0.3):
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.normal(0.3, 0.1, before), rng.normal(0.3 + rise, 0.1, after)]).tolist()


def first_cut(adwin, values):
    return next((seen, cut) for seen, value in enumerate(values, 1) if (cut := adwin.update(value)))


@pytest.mark.parametrize("rise", [0.1, -0.2, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_the_first_alarm_agrees_with_river(seed, rise):
    values, river = step(seed, rise=rise), ADWIN(delta=0.002, clock=1)
    for expected, value in enumerate(values, 1):  # noqa: B007
        river.update(value)
        if river.drift_detected:
            break
    assert 1_000 < expected < len(values)
    assert first_cut(Adwin(0.002), values)[0] == pytest.approx(expected, abs=2)


def test_the_cut_describes_both_sides_and_only_the_newer_stays():
    values, adwin = step(0), Adwin()
    seen, cut = first_cut(adwin, values)
    assert cut.size_before + cut.size_after == seen
    assert cut.size_before == pytest.approx(1_000, abs=8)
    assert cut.mean_before == pytest.approx(np.mean(values[: cut.size_before]))
    assert cut.mean_after == pytest.approx(np.mean(values[cut.size_before : seen]))
    assert (adwin.width, adwin.mean) == (cut.size_after, cut.mean_after)
    assert not any(map(adwin.update, values[seen:]))


def test_a_slight_change_is_found_late_but_dated_from_its_beginning():
    adwin, values = Adwin(), step(0, 3_000, 3_000, rise=0.025)
    seen, cut = next((seen, cut) for seen, value in enumerate(values) if (cut := adwin.update(value, 10.0 * seen)))
    assert seen > 3_400
    assert cut.began_time == 10.0 * cut.size_before == pytest.approx(30_000, abs=1_500)
    assert first_cut(Adwin(), values)[1].began_time is None


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_steady_series_raises_no_alarm_in_logarithmic_memory(offset):
    adwin, values = Adwin(), offset + np.random.default_rng(0).integers(2, size=20_000)
    assert not any(map(adwin.update, values.tolist()))
    assert (adwin.width, adwin.mean) == (20_000, pytest.approx(values.mean()))
    assert len(adwin.state()["buckets"]) <= 5 * math.log2(20_000)


def test_a_constant_series_raises_no_alarm_until_it_moves():
    adwin = Adwin()
    assert not any(map(adwin.update, [0.1] * 500))
    assert first_cut(adwin, [0.9] * 50)[0] < 20


def test_a_bank_names_the_series_that_changed():
    bank = AdwinBank(3, 0.002)
    for values in zip(step(0, rise=0), step(1), step(2, rise=0), strict=True):
        bank.append(np.array(values))
    series, cut = bank.cut()
    assert (series, bank.width) == (1, cut.size_after)


@pytest.mark.parametrize("place", [0, 1, 700, 1_010])
def test_restoring_changes_nothing(place):
    values, original, restored = step(0), Adwin(), Adwin()
    for value in values[:place]:
        original.update(value)
    restored.restore(original.state())
    assert list(map(restored.update, values[place:])) == list(map(original.update, values[place:]))


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="finite"):
        Adwin().update(math.nan)
    with pytest.raises(InputError, match="delta"):
        Adwin(0)
