import pytest

from coawilda.data.cells import to_cell


@pytest.mark.parametrize(
    "text", ["=1+1", "+x", "-5", "@a", "\t=x", "'a", "007", "1e5", "1.50", "1/2", "MAR1", "1-sep", "TRUE", "1" * 19]
)
def test_what_a_spreadsheet_would_change_is_marked_as_text(text):
    assert to_cell(text) == "'" + text


@pytest.mark.parametrize("value", ["ann", "17850", "85123A1", "a1", "e5", "3f2a-9c", "/news/1", "May", "", 1.5, None])
def test_the_rest_is_left_alone(value):
    assert to_cell(value) == value


def test_a_letter_after_a_number_is_no_time_of_day():
    assert [to_cell(text) for text in ("85123A", "3 pm")] == ["85123A", "'3 pm"]
