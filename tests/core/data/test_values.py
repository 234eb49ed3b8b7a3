from datetime import date, datetime

import numpy as np
import pytest

from coawilda.data.values import to_id, to_seconds
from coawilda.errors import InputError


@pytest.mark.parametrize(
    "value",
    [
        1700000000,
        1700000000000,
        np.int64(1700000000),
        "1700000000",
        "2023-11-14T22:13:20",
        "20231114221320",
        20231114221320,
        "2023-11-14 23:13:20+01:00",
        datetime(2023, 11, 14, 22, 13, 20),
    ],
)
def test_every_spelling_of_a_time_gives_the_same_seconds(value):
    assert to_seconds(value) == 1700000000


@pytest.mark.parametrize(
    "value", ["20240131", " 20240131 ", 20240131, np.int32(20240131), "202401310000", date(2024, 1, 31)]
)
def test_a_compact_date_is_a_date(value):
    assert to_seconds(value) == to_seconds("2024-01-31")


@pytest.mark.parametrize(
    ("value", "seconds"), [(20240131.0, 20240131), (20241331, 20241331), ("199497600000", 199497600), ("86400", 86400)]
)
def test_digits_that_spell_no_date_are_unix_time(value, seconds):
    assert to_seconds(value) == seconds


def test_times_before_1970_are_negative():
    assert to_seconds("1922-01-01") == to_seconds(-1514764800) == to_seconds(-1514764800000) == -1514764800


@pytest.mark.parametrize("value", [True, "soon", "nan", float("inf"), 10**400, 1e17, [1]])
def test_other_times_are_refused(value):
    with pytest.raises(InputError):
        to_seconds(value)


@pytest.mark.parametrize("value", ["", True, 1.0, None, "\ud800"])
def test_other_ids_are_refused(value):
    with pytest.raises(InputError):
        to_id(value)
