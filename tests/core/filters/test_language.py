from functools import reduce

import pytest

from coawilda.errors import InputError
from coawilda.filters.language import in_categories, parse_filter


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("price < 20", "expected an object"),
        ({"$or": {"a": 1}}, r"\$or takes a list"),
        ({"$lt": 3}, "expected an attribute's name"),
        ({"price": {"lte": 3}}, "'price': 'lte' is not one of"),
        ({"price": {}}, "'price': expected a value"),
        ({"price": {"$lt": "20"}}, r"'price': \$lt takes a number"),
        ({"price": {"$lt": True}}, "takes a number"),
        ({"price": {"$lt": float("nan")}}, "finite"),
        ({"price": None}, r"use \{\"\$exists"),
        ({"price": {"$exists": 1}}, "true or false"),
        ({"countries": ["FR"]}, r"use \$in or \$all"),
        ({"countries": {"$in": "FR"}}, "takes a list"),
        ({"a": {"$in": [1] * 6000}, "b": {"$in": [1] * 6000}}, "at most 10,000 values"),
        ({"$or": [{}] * 1_000_000}, "at most 500 conditions"),
        (reduce(lambda inner, _: {"$not": inner}, range(100), {}), "at most 32 levels"),
        ({"a": reduce(lambda inner, _: {"$not": inner}, range(100), 1)}, "at most 32 levels"),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(query, message):
    with pytest.raises(InputError, match=message):
        parse_filter(query)


def test_filters_are_equal_only_if_they_mean_the_same():
    assert parse_filter({"a": 1}) == parse_filter({"$and": [{"a": {"$in": [1.0]}}]})
    assert parse_filter({"a": 1}) != parse_filter({"a": True})
    assert parse_filter({"a": {"$in": ["x", "y"]}}) != parse_filter({"a": {"$all": ["x", "y"]}})


def test_a_category_may_be_an_integer_like_any_id():
    assert parse_filter({"categories": 7}) == in_categories(["7"])
