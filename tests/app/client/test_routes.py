import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from coawilda.events import Interaction, Item, ItemPatch
from coawilda_app.client import Client, ServiceError
from tests.support.service import Service


@pytest.fixture(scope="module")
def keyed():
    with Service(env={"COAWILDA_WRITE_KEY": "writes", "COAWILDA_READ_KEY": "reads"}) as service:
        yield service


@pytest.fixture
def client(keyed):
    with Client(keyed.url, "writes") as client:
        yield client


@pytest.mark.parametrize(
    "name", ["a/b", "100%", "%2F", ".", "..", "../stats", "x+y z", "müller", "a?b#c", "a/merge", 2**70]
)
def test_awkward_ids_in_every_path(client, name):
    client.add_items([{"item_id": name, "title": "Frost"}, Item("other", "Frost again")])
    client.add_interactions({"user_id": "guest", "item_id": name})
    client.merge_users(name, source_id="guest")
    assert client.user(name).seen == [str(name)]
    assert client.recommend(name).user_id == str(name)
    assert "other" in client.similar(name).item_ids
    client.patch_item(name, title="Thaw")
    assert (client.item(name).item_id, client.item(name).title) == (str(name), "Thaw")
    client.delete_item(name)
    client.delete_user(name)
    for get in (client.item, client.user):
        with pytest.raises(ServiceError, match="no such") as error:
            get(name)
        assert (error.value.status, error.value.code) == (404, "not_found")


def test_an_item_comes_back_as_it_went(client):
    item = Item("whole", "T", "Text", ("a", "b"), -5.5, 253402214400.0, True, f'{{"n":{2**70}}}')
    receipt = client.add_items(item)
    assert client.item("whole", after=receipt.position) == item


def test_lists_take_their_options(client):
    client.add_items(Item(f"tea{n}", f"Tea {n}", categories=("tea",), metadata='{"price":3}') for n in range(5))
    first = client.recommend("ann", 2, category="tea", exclude="tea0", metadata=True, explain=True)
    rest = client.recommend("ann", 9, category="tea", exclude="tea0", cursor=first.cursor)
    assert sorted(first.item_ids + rest.item_ids) == ["tea1", "tea2", "tea3", "tea4"]
    assert first.items[0].metadata == {"price": 3}
    assert first.items[0].explanation.signals
    assert client.recommend(recent_items=["tea1"], candidates=["tea1", "tea2"], include_seen=False).item_ids == ["tea2"]
    assert client.recommend("ann", candidates=[]).items == []
    assert client.trending(category=["tea"], exclude=["tea0", "tea1", "tea2", "tea3"]).item_ids == ["tea4"]


def test_a_catalogue_is_kept_in_step(client):
    client.import_items(
        [Item("feed-1", "One", attributes={"feed": 1}), {"item_id": "feed-2", "attributes": {"feed": 2}}]
    )
    client.patch_items(ItemPatch("feed-2", attributes={"sizes": ("S", "M")}))
    assert [item.attributes for item in client.items({"feed": 2})] == [{"feed": 2, "sizes": ("S", "M")}]
    client.delete_items(["feed-2"], imported=True)
    assert [item.title for item in client.items(search="FEED-")] == ["One"]


def test_many_users_and_their_lists(client):
    names = [f"many-{number}" for number in range(5100)]
    client.add_interactions(Interaction(name, "a", rating=4) for name in names)
    assert [name for name in client.users() if name.startswith("many-")] == names
    assert [answer.user_id for answer in client.recommend_many(iter(names[:1100]), 3)] == names[:1100]
    assert client.user("many-0").interactions[0].rating == 4
    client.delete_interactions("many-0", "a")
    assert client.user("many-0").interactions == []


def test_scenarios(client):
    client.add_items(Item(f"staged-{number}") for number in range(3))
    client.set_scenario("x/../home", {"n": 2}, {"a": {"share": 0.5}, "b": {"share": 0.5}})
    answer = client.recommend("ann", scenario="x/../home")
    assert len(answer.items) == 2
    assert answer.variant in client.scenario_report("x/../home").variants
    assert client.scenarios() == [client.scenario("x/../home")]
    client.delete_scenario("x/../home")
    assert client.scenarios() == []


def test_reports(client):
    before = client.stats().interactions
    client.add_interactions(Interaction("reporter", "a") for _ in range(3))
    assert client.stats().interactions == client.overview()["stats"]["interactions"] == before + 3
    assert client.drift().events == []
    assert isinstance(client.topics(), list)
    assert "coawilda_" in client.metrics()
    assert client.is_alive()
    assert client.is_ready()


def test_values_from_data_frames(client):
    times = [pd.Timestamp("2020-01-01"), np.datetime64("2020-01-01T00:00:00"), datetime(2020, 1, 1, tzinfo=UTC)]
    client.add_interactions({"user_id": np.int64(77), "item_id": np.str_("a"), "timestamp": time} for time in times)
    assert [past.timestamp for past in client.user(np.int64(77)).interactions] == [1577836800] * 3


def test_keys(keyed):
    with Client(keyed.url) as nobody, pytest.raises(ServiceError) as error:
        nobody.stats()
    assert error.value.status == 401
    with Client(keyed.url, "reads") as reader:
        reader.stats()
        with pytest.raises(ServiceError) as error:
            reader.add_items(Item("a"))
    assert error.value.status == 403


def test_a_bad_row_is_numbered_within_the_call(keyed):
    rows = [{"user_id": "picky", "item_id": n} for n in range(7)]
    rows[4]["timestamp"] = "soon"
    with Client(keyed.url, "writes", batch_rows=3) as client:
        with pytest.raises(ServiceError, match=r"row 4: timestamp: a time is") as error:
            client.add_interactions(rows)
        assert error.value.written.accepted == len(client.user("picky").interactions) == 3
        refusals = []
        assert client.add_interactions(rows[3:], on_refused=refusals.append).accepted == 3
    assert [(refusal.row["item_id"], refusal.details[0].field) for refusal in refusals] == [(4, "timestamp")]
    assert "event_id" not in rows[0]


def test_importing_the_client_loads_no_model_or_server():
    code = "import sys, coawilda_app.client; print({'numba', 'numpy', 'fastapi', 'duckdb'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
