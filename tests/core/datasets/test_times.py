from datetime import UTC, datetime

import pytest

from coawilda.errors import InputError


def at(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.fixture
def times(read):
    """Each value's seconds, in the order given; None if its row was skipped."""

    def times(*values, **options):
        rows = "".join(f"u\t{number}\t{value}\n" for number, value in enumerate(values))
        found = {int(event.item_id): event.timestamp for event in read("user\titem\ttime\n" + rows, **options)}
        return [found.get(number) for number in range(len(values))]

    return times


def test_spellings_of_one_moment(times):
    spellings = [
        "1706713500",
        "1706713500.0",
        "1706713500000",
        "1706713500000000",
        "1706713500000000000",
        "2024-01-31T15:05:00Z",
        "2024-01-31 15:05",
        "2024-01-31 15:05:00.000 UTC",
        "2024-01-31 15:05:00,000",
        "2024-01-31T17:05:00+02:00",
        "2024-01-31 10:05:00 -0500",
        "2024-01-31 20:35+05:30",
        "2024-01-31 16:05:00+01",
        "2024-01-31 03:05:00 PM",
        "2024/1/31 3:05 p.m.",
        "2024年1月31日 15:05",
        "31/01/2024 15:05",
        "31.1.2024, 15:05",
        "31-Jan-24 15:05",
        "January 31st, 2024 at 3:05pm",
        "Wed, 31 Jan 2024 15:05:00 GMT",
        "Wed Jan 31 15:05:00 +0000 2024",
        "31/Jan/2024:08:05:00 -0700",
    ]
    assert dict(zip(spellings, times(*spellings), strict=True)) == dict.fromkeys(spellings, at(2024, 1, 31, 15, 5))


def test_midnight_noon_and_old_dates(times):
    assert times("1/31/2024 12:10 AM", "1/31/2024 12:10 PM", "01-Jan-1922", "-86400") == [
        at(2024, 1, 31, 0, 10),
        at(2024, 1, 31, 12, 10),
        at(1922, 1, 1),
        -86400,
    ]


def test_what_cannot_be_read_exactly_is_skipped(times):
    bad = ["2024-01-31 10:00 CST", "2024-02-30", "2024-01-31 25:00", "infinity", "1e30", "epoch", "10:30"]
    assert times("5", *bad) == [5] + [None] * len(bad)


def test_one_date_settles_the_order_of_all(times):
    assert times("01/02/2024", "13/02/2024")[0] == at(2024, 2, 1)
    assert times("01/02/2024", "02/13/2024")[0] == at(2024, 1, 2)
    assert times("01.02.2024") == [at(2024, 2, 1)]


@pytest.mark.parametrize(
    ("values", "flag", "options", "expected"),
    [
        (["01/02/2024"], "--date-order mdy", {"date_order": "mdy"}, [at(2024, 1, 2)]),
        (["24/01/15"], "--date-order ymd", {"date_order": "ymd"}, [at(2024, 1, 15)]),
        (["13/02/2024", "02/13/2024"], "--date-order dmy", {"date_order": "dmy"}, [at(2024, 2, 13), None]),
        (["45306.4375"], "--date-format spreadsheet", {"date_format": "spreadsheet"}, [at(2024, 1, 15, 10, 30)]),
        (["45306"], "--date-format unix", {"date_format": "unix"}, [45306]),
        (["1995"], "--date-format %Y", {"date_format": "%Y"}, [at(1995, 1, 1)]),
        (["2024-01-31 15h05"], "--date-format", {"date_format": "%Y-%m-%d %Hh%M"}, [at(2024, 1, 31, 15, 5)]),
    ],
)
def test_doubt_names_the_flag_that_settles_it(times, values, flag, options, expected):
    with pytest.raises(InputError) as error:
        times(*values)
    assert flag in str(error.value)
    assert values[0] in str(error.value)
    assert times(*values, **options) == expected


def test_dates_as_digits(times):
    assert times("20240131", "20240131150500") == [at(2024, 1, 31), at(2024, 1, 31, 15, 5)]


def test_small_milliseconds_among_large_ones(times):
    assert times("1706713500000", "1706713500001", "31536000000")[2] == at(1971, 1, 1)


def test_date_and_time_in_two_columns(read):
    stream = read("User,Item,Date,Time\nu,a,31/01/2024,3:05 PM\nu,a,31/01/2024,1706713500\nu,a,01/02/2024,35\n")
    assert [event.timestamp for event in stream] == [at(2024, 1, 31, 15, 5)] * 2 + [at(2024, 2, 1)]


def test_times_under_an_unusual_name_are_not_passed_over(read):
    content = "user,item,when\nu,b,2024-01-02\nu,a,2024-01-01\n"
    with pytest.raises(InputError, match="--time-column 'when'"):
        read(content)
    assert [event.item_id for event in read(content, time_column="when")] == ["a", "b"]
    assert [(event.item_id, event.timestamp) for event in read(content, time_column="none")] == [
        ("b", None),
        ("a", None),
    ]
