import subprocess
import sys

import msgspec
import numpy as np
import pytest

from coawilda.data.attributes import patched, to_attribute_patch, to_attributes
from coawilda.errors import InputError
from coawilda.events import Item


def test_what_passes_comes_back_from_the_log_unchanged():
    given = {"price": np.float32(2.5), "stock": np.int8(3), "id": 2**64 - 1, "new": True, "in": ["FR"], "gone": None}
    item = Item("a", attributes=to_attributes(given))
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(item), type=Item).attributes
    assert stored == {"price": 2.5, "stock": 3, "id": 2**64 - 1, "new": True, "in": ("FR",)}
    assert list(map(type, stored.values())) == [float, int, int, bool, tuple]


def test_a_patch_changes_only_what_it_names():
    before = {"price": 2, "stock": 0}
    assert patched(before, to_attribute_patch({"price": None, "new": False})) == {"stock": 0, "new": False}
    assert patched(before, {}) == before == {"price": 2, "stock": 0}
    assert patched(before, None) is None
    assert patched(before, {"price": None, "stock": None}) is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1], "must be an object"),
        ({"": 1}, "name is a string"),
        ({1: 1}, "name is a string"),
        ({"$or": 1}, "cannot start with"),
        ({"age_hours": 1}, "'age_hours'"),
        ({"size": {"width": 1}}, "'size': a value is"),
        ({"sizes": [1, 2]}, "'sizes': a list holds only strings"),
        ({"sizes": ["s"] * 1001}, "at most 1,000"),
        ({"price": float("nan")}, "'price': a number must be finite"),
        ({"id": 2**64}, "'id': an integer must fit"),
        ({"note": "x" * 10_001}, "'note': a string has at most"),
        ({"note": "\ud800"}, "valid Unicode"),
        ({f"a{number}": 1 for number in range(501)}, "at most 500"),
    ],
)
def test_bad_attributes_are_refused_by_name(given, message):
    with pytest.raises(InputError, match=message):
        to_attributes(given)


def test_clients_can_check_attributes_without_loading_numba():
    code = "import sys, coawilda.data.attributes; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_logged_patch_can_be_applied_even_to_a_full_item():
    full = {f"a{number}": 1 for number in range(500)}
    assert to_attributes(patched(full, {"extra": 1, "a0": 2})) == full | {"a0": 2}
    assert "extra" in patched(full, {"extra": 1, "a0": None})
