import random

import pytest

from coawilda import Recommender
from coawilda.datasets.reader import read_stream
from coawilda.events import Item, ItemDeletion
from coawilda_app.client import Client
from coawilda_app.replay.sync import SyncPlan
from tests.support.service import Service, run_command

HEADER = "sku,title,price,colour,status\n"


@pytest.fixture
def service():
    with Service() as service:
        yield service


def test_the_command(service, tmp_path):
    def sync(rows, *flags):
        (tmp_path / "shop.csv").write_text(HEADER + "\n".join(rows))
        return run_command("sync", "--items", tmp_path / "shop.csv", "--url", service.url, *flags)

    def held():
        return {item.item_id: item for item in client.items()}

    rows = ["mug,Mug,5,red,active", "jug,Jug,9,,draft", "pan,Pan,20,,active", "pot,Pot,30,,active", "lid,Lid,2,,active"]
    with Client(service.url) as client:
        assert "5 to add, 0 to change, 0 to remove" in sync(rows).stdout
        client.patch_item("mug", metadata={"url": "/mug"}, attributes={"featured": True})
        client.patch_item("pan", hidden=True)
        client.delete_item("pot")
        before = held()

        tonight = ["mug,Mug,6,,active", "jug,Jug,9,,active", *rows[2:4]]
        assert "remove: 'lid'" in sync(tonight, "--dry-run").stdout
        cut_off = sync(rows[:1])
        assert (cut_off.returncode, "remove 3 of the catalogue's 4 items" in cut_off.stderr) == (1, True)
        assert "could not be read" in sync([*tonight, "lid,Lid,2,,active,stray"]).stderr
        assert held() == before

        done = sync(tonight)
        assert "1 item that an editor deleted: 'pot'" in done.stdout
        assert "1 item that an editor hid: 'pan'" in done.stdout
        assert {name: item.hidden for name, item in held().items()} == {"mug": False, "jug": False, "pan": True}
        assert held()["mug"].attributes == {"price": 6, "status": "active", "featured": True}
        assert held()["mug"].metadata == '{"url":"/mug"}'

        sync(rows[4:], "--keep-missing")
        assert held().keys() == {"mug", "jug", "pan", "lid"}
        sync(rows[:1], "--force")
        assert held().keys() == {"mug"}


def test_after_any_sync_nothing_is_left_to_do(tmp_path):
    chance, recommender = random.Random(0), Recommender()
    for _ in range(8):
        cells = [("A", "B", ""), ("1", "2.5", ""), ("red", "a|b", ""), ("active", "draft"), ("x", "x|y", "")]
        rows = [",".join([f"i{n}", *map(chance.choice, cells)]) for n in chance.sample(range(12), 8)]
        (tmp_path / "shop.csv").write_text(HEADER.replace("\n", ",tags\n") + "\n".join(rows))
        stream = read_stream(items=tmp_path / "shop.csv")
        plan = SyncPlan(recommender.items(100)[0], stream)
        recommender.apply([*plan.added, *plan.changed, *(ItemDeletion(name, imported=True) for name in plan.removed)])

        def described(items: list[Item]):
            return {item.item_id: (item.title, item.categories, item.hidden, item.attributes) for item in items}

        assert described(recommender.items(100)[0]) == described(stream)
        again = SyncPlan(recommender.items(100)[0], stream)
        assert (again.added, again.changed, again.removed) == ([], [], [])
