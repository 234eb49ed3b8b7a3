import random

import numpy as np
import pytest

from coawilda.kernels.jit import kernel
from coawilda.kernels.ragged import Ragged, push

VALUE = np.dtype([("item_row", np.int32)])


@kernel
def append(lists, row, limit, number):
    lists.values[push(lists, row, limit)].item_row = number


@pytest.mark.parametrize("limit", [1, 7, 400])
def test_it_behaves_as_lists_of_bounded_length(limit):
    chance, ragged, plain = random.Random(limit), Ragged(VALUE), [[] for _ in range(50)]
    ragged.reserve(50)
    for number in range(90_000):
        row = chance.randrange(50)
        if chance.random() < 0.001:
            ragged.clear(np.array([row], np.int32))
            plain[row] = []
        ragged.make_room(2 * limit + 4)
        append(ragged.lists, row, limit, number)
        plain[row] = [*plain[row], number][-limit:]
    assert [ragged[row]["item_row"].tolist() for row in range(50)] == plain
    assert ragged.lists.usage[0] < 100_000 + 100 * limit, "gaps were never closed"

    ragged.remove_items(np.arange(90_000) % 2 == 0)
    state, copy = ragged.state(50), Ragged(VALUE)
    copy.restore({"lengths": state["lengths"], "values": np.concatenate(list(state["values"].pieces))})
    assert [copy[row]["item_row"].tolist() for row in range(50)] == [[n for n in row if n % 2] for row in plain]
