import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda.errors import InputError
from coawilda.events import Item
from coawilda.filters import index as index_module
from coawilda.filters.index import AttributeIndex
from coawilda.filters.language import parse_filter
from tests.support import filters as plain


class Shelf:
    """An index, beside the items that it was told of."""

    def __init__(self):
        self.index, self.items, self.rows = AttributeIndex(), {}, 0

    def put(self, row, item):
        self.index.update(row, self.items.get(row), item)
        self.items[row], self.rows = item, max(self.rows, row + 1)

    def assert_exact(self, query, now=0.0):
        selection = self.index.select(parse_filter(query), self.rows, now)
        expected = [row for row in range(self.rows) if plain.passes(query, self.items.get(row), now)]
        assert selection.rows.tolist() == selection.mask.nonzero()[0].tolist() == expected
        assert selection.size == len(expected)
        assert len(selection.mask) >= self.rows

    def check(self, query):
        self.index.table.check(parse_filter(query))


times = st.sampled_from([0.0, 1800.0, 3600.0, 7200.0, 9000.0])
items = st.builds(
    Item, st.just("x"), categories=plain.string_lists, timestamp=st.none() | times, attributes=plain.attributes
)
changes = st.lists(st.tuples(st.sampled_from([0, 1, 2, 3, 4, 70, 140]), st.none() | items), max_size=5)


@settings(max_examples=250, derandomize=True, deadline=None)
@given(st.lists(plain.filters, min_size=1, max_size=3), st.lists(st.tuples(changes, times), min_size=3, max_size=6))
def test_selections_equal_a_plain_evaluation_while_items_change(queries, steps):
    shelf = Shelf()
    for batch, now in steps:
        for row, item in batch:
            shelf.put(row, item)
        for query in queries:
            shelf.assert_exact(query, now)


def test_every_pair_of_numbers_compares_exactly():
    shelf, numbers = Shelf(), [0, -0.0, 0.1, 1, *plain.LONG]
    for row, number in enumerate(numbers):
        shelf.put(row, Item("x", attributes={"a": number}))
    for number in numbers:
        shelf.assert_exact({"a": {"$in": [number, 7]}})
        for operator in ("$eq", *plain.ORDER):
            shelf.assert_exact({"a": {operator: number}})


def test_cached_selections_follow_a_busy_shop(monkeypatch):
    monkeypatch.setattr(index_module, "_LOGGED_CHANGES", 40)
    monkeypatch.setattr(index_module, "_CACHED_FILTERS", 8)
    chance, shelf, now = random.Random(0), Shelf(), 0.0
    queries = [
        {"stock": {"$gt": 0}},
        {"stock": {"$gt": 0}, "countries": "FR", "price": {"$lte": 20}},
        {"age_hours": {"$lt": 1}, "countries": {"$nin": ["DE"]}},
        {"$or": [{"rare": {"$gt": 0}}, {"age_hours": {"$gte": 2}}]},
        {"rare": {"$ne": 1}},
    ]
    for _ in range(400):
        for _ in range(chance.choice([0, 1, 1, 5, 20, 50])):
            values = {"stock": chance.randrange(2), "price": chance.uniform(0, 40)}
            values["countries"] = tuple(chance.sample(["FR", "DE", "ES"], chance.randrange(3)))
            values |= {"rare": 1} if chance.random() < 0.01 else {}
            item = Item("x", timestamp=now - chance.uniform(0, 9000), attributes=values)
            shelf.put(chance.randrange(min(shelf.rows + 20, 400)), item if chance.random() < 0.9 else None)
        now += chance.choice([0, 1, 30, -5])
        for query in [*chance.sample(queries, 2), {**queries[1], "price": {"$lte": chance.randrange(40)}}]:
            shelf.assert_exact(query, now)


def test_a_familiar_filter_tests_only_the_rows_that_changed(monkeypatch):
    shelf, query, tested = Shelf(), {"stock": {"$gt": 0}, "age_hours": {"$lt": 24}}, []
    for row in range(500):
        shelf.put(row, Item("x", timestamp=0.0, attributes={"stock": 1, "price": 1}))
    shelf.assert_exact(query)
    shelf.assert_exact(query)
    test = shelf.index.table.test
    monkeypatch.setattr(shelf.index.table, "test", lambda *given: tested.append(given[1].size) or test(*given))
    shelf.put(7, Item("x", timestamp=0.0, attributes={"stock": 1, "price": 2}))
    shelf.assert_exact(query, now=10.0)
    assert tested == []
    shelf.put(7, Item("x", timestamp=0.0, attributes={"stock": 0, "price": 2}))
    shelf.assert_exact(query, now=20.0)
    assert set(tested) == {1}


def test_rare_attributes_of_a_large_catalogue_take_little_memory():
    index = AttributeIndex()
    tracemalloc.start()
    for number in range(1000):
        index.update(1000 * number, None, Item("x", attributes={f"size{number}": 1.5}))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3_000_000


def test_mistakes_about_attributes_are_named():
    shelf = Shelf()
    shelf.check({"categories": 7, "age_hours": {"$lt": 1}})
    shelf.put(0, Item("x", attributes={"price": 3, "brand": "acme"}))
    for query, message in [
        ({"$not": {"prize": 3}}, "no item has the attribute 'prize'; did you mean 'price'"),
        ({"price": "3"}, "'price' holds numbers, not strings"),
        ({"price": {"$in": [3, True]}}, "'price' holds numbers, not booleans"),
        ({"brand": {"$gt": 1}}, "'brand' holds strings, not numbers"),
        ({"age_hours": "old"}, "'age_hours' holds numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            shelf.check(query)

    shelf.put(1, Item("y", attributes={"price": "3"}))
    shelf.check({"price": {"$in": [3, "3"]}})
    shelf.put(0, None)
    with pytest.raises(InputError, match="'price' holds strings, not numbers"):
        shelf.check({"price": 3})
    with pytest.raises(InputError, match="no item has the attribute 'brand'"):
        shelf.check({"brand": "acme"})


def test_a_number_that_most_items_lose_is_still_found_on_the_rest():
    shelf = Shelf()
    for row in range(3000):
        shelf.put(row, Item("x", attributes={"price": row}))
    for row in range(3000):
        shelf.put(row, Item("x", attributes=None if row % 1000 else {"price": row + 1}))
    shelf.assert_exact({"price": {"$gt": 1}})
    assert len(shelf.index.table._columns["price"]._rounded._dense) == 0
