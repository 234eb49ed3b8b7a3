import random

import numpy as np

from coawilda.data import ids as module
from coawilda.data.ids import Ids, ShardedRows


def test_ids_behave_alike_before_and_after_they_are_sharded(monkeypatch):
    monkeypatch.setattr(module, "_MOST_IN_ONE_DICT", 100)
    chance, ids, plain = random.Random(0), Ids(), {}
    for number in range(3000):
        name = f"id{chance.randrange(400)}"
        if name not in plain:
            assert (ids.rows.get(name), name in ids.rows) == (None, False)
            plain[name] = ids.add(name)
        elif chance.random() < 0.9:
            ids.release(np.array([plain.pop(name)]))
        else:
            ids.rename(plain[name], f"renamed{number}")
            plain[f"renamed{number}"] = plain.pop(name)
        assert len(ids.rows) == len(plain)
    for each in (ids, Ids(list(ids.names), ids.free)):
        assert isinstance(each.rows, ShardedRows)
        assert {name: each.rows[name] for name in each.names if name} == plain
        assert len(each.rows) == len(plain)
