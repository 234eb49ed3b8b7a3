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


@kernel
def append_all(lists, rows, limit, first):
    for offset in range(len(rows)):
        append(lists, rows[offset], limit, first + offset)


def test_lists_stay_whole_while_they_are_compacted_a_window_at_a_time():
    rows, limit, batch = 60_000, 20, 5_000
    owners = np.random.default_rng(0).integers(0, rows, 2_000_000)
    ragged, was_half_done = Ragged(VALUE), False
    ragged.reserve(rows)
    for first in range(0, len(owners), batch):
        ragged.make_room(batch * (2 * limit + 4))
        append_all(ragged.lists, owners[first : first + batch], limit, first)
        end, abandoned, read, *_ = ragged.lists.usage
        assert end - abandoned == ragged.lists.spans["room"].sum()
        was_half_done |= read > 0
    assert was_half_done
    assert abandoned < end / 4

    gone = np.arange(len(owners)) % 97 == 0
    ragged.remove_items(gone)
    numbers = np.argsort(owners, kind="stable")
    from_the_end = np.cumsum(np.bincount(owners))[owners[numbers]] - np.arange(len(owners))
    expected = numbers[(from_the_end <= limit) & ~gone[numbers]]
    assert np.array_equal(np.concatenate(list(ragged.pieces(rows)))["item_row"], expected)
