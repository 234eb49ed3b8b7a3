import sys
from functools import wraps
from typing import NamedTuple

import numpy as np
import pytest

from coawilda.kernels.arrays import Floats, Rows
from coawilda.native.methods import compiled


class Order(NamedTuple):
    rows: Rows
    extra: Rows | None


class Shelf:
    def __init__(self, size):
        self.prices = np.arange(size, dtype=np.float32)
        self.visits = 0

    @compiled
    def look_up(self, rows: Rows) -> Floats:
        self.visits += 1
        return self.prices[rows]

    @compiled
    def suggest(self, count: int) -> Rows | None:
        if count == 0:
            return None
        return np.zeros(count, np.int32)


class Shop:
    shelves: list[Shelf]

    def __init__(self, *shelves):
        self.shelves = list(shelves)
        self.noted = []

    @compiled
    def total(self, rows: Rows) -> float:
        total = 0.0
        for number in range(len(self.shelves)):
            total += self.shelves[number].look_up(rows).sum()
        return total

    @compiled
    def order(self, rows: Rows, count: int) -> Order:
        order = Order(rows[1:], self.shelves[0].suggest(count))
        self.note(order)
        return order

    def note(self, order: Order) -> None:
        self.noted.append(order)


ROWS = np.array([1, 2, 3], np.int32)


def test_attributes_are_live_both_ways():
    shelf = Shelf(4)
    assert Shop(shelf).total(ROWS) == 6
    shelf.prices = np.full(9, 2, np.float32)
    assert Shop(shelf, shelf).total(ROWS) == 12
    assert shelf.visits == 3


def test_a_python_override_is_called_and_its_answer_is_converted():
    class Doubling(Shelf):
        def look_up(self, rows):
            return (2 * super().look_up(rows=rows)).astype(np.float64).repeat(2)[::2]

    assert Shop(Shelf(4), Doubling(4), Shelf(4)).total(ROWS) == 6 + 12 + 6


def test_a_wrapper_around_a_compiled_method_is_not_skipped():
    class Free(Shelf):
        @wraps(Shelf.look_up)
        def look_up(self, rows):
            return [0] * len(rows)

    assert Shop(Free(4)).total(ROWS) == 0


def test_arrays_from_python_may_have_any_layout_but_not_any_shape():
    shop = Shop(Shelf(9))
    assert shop.total(np.arange(8)[::-3]) == 7 + 4 + 1
    with pytest.raises(ValueError, match=r"shape \(1, 3\)"):
        shop.total(ROWS[None])


def test_an_exception_in_python_reaches_the_caller():
    class Broken(Shelf):
        def look_up(self, rows):
            raise LookupError("no such shelf")

    with pytest.raises(LookupError, match="no such shelf"):
        Shop(Shelf(4), Broken(4)).total(ROWS)


@pytest.mark.parametrize("count", [0, 2])
def test_named_tuples_and_missing_values_pass_both_ways(count):
    shop = Shop(Shelf(4))
    for order in (shop.order(ROWS.copy(), count), *shop.noted):
        assert order.rows.tolist() == [2, 3]
        assert order.extra is None if count == 0 else order.extra.tolist() == [0, 0]


def test_no_reference_is_leaked_or_lost():
    class Plain(Shelf):
        def look_up(self, rows):
            return self.prices

    shop = Shop(Shelf(4), Plain(4))
    watched = [shop, ROWS, shop.shelves, *shop.shelves, *(shelf.prices for shelf in shop.shelves)]
    before = list(map(sys.getrefcount, watched))
    for _ in range(100):
        shop.total(ROWS)
        shop.order(ROWS, 1)
    shop.noted.clear()
    assert list(map(sys.getrefcount, watched)) == before
