import io
import random

import numpy as np

from coawilda import Config, Interaction, Recommender
from coawilda.data import ids as module
from coawilda.data import packed_ids
from coawilda.data.ids import Ids, ManyRows


def test_ids_behave_alike_before_and_after_they_are_packed(monkeypatch):
    monkeypatch.setattr(module, "PLAIN_ROWS", 100)
    monkeypatch.setattr(packed_ids, "_BUCKETS", 7)
    chance, ids, plain = random.Random(0), Ids(), {}
    for number in range(3000):
        name = f"{chance.randrange(200)}{chance.choice(['', 'ÿþ'])}"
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
        assert isinstance(each.rows, ManyRows)
        assert {name: each.rows[name] for name in each.names if name} == plain
        assert len(each.rows) == len(plain)
        assert each.names_of(np.array(list(plain.values()))) == list(plain)
        assert [each.rows.get(stranger) for stranger in ("", 7, None, "\ud800")] == [None] * 4


def test_packed_ids_change_no_snapshot(monkeypatch):
    def digests():
        recommender, file = Recommender(config=Config(max_users=64, max_items=48)), io.BytesIO()
        recommender.apply(Interaction(f"u{n % 90}", f"i{n * n % 101}", 1e9 + n) for n in range(400))
        recommender.save(file)
        return recommender.digest(), Recommender.load(file).digest(), recommender.users(), recommender.recommend("u1")

    plain = digests()
    monkeypatch.setattr(module, "PLAIN_ROWS", 10)
    assert digests() == plain
