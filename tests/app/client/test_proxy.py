"""nginx decodes a path and resolves its dots before it passes it on under another prefix."""

import pytest

from coawilda_app.client import Client, ServiceError
from tests.support.nginx import Nginx
from tests.support.service import Service


@pytest.fixture(scope="module")
def client():
    with (
        Service(env={"COAWILDA_WRITE_KEY": "writes"}) as service,
        Nginx(service.url) as nginx,
        Client(nginx.url, "writes") as client,
    ):
        yield client


@pytest.mark.parametrize(
    "name", ["x/../bystander", "bystander/", "https://site.test//a?b=1&c#d", "..", "%2F", "100%", "x+y z", "müller"]
)
def test_any_id_reaches_its_own_user_and_item(client, name):
    client.add_items([{"item_id": name}, {"item_id": "bystander"}])
    client.add_interactions([{"user_id": "guest", "item_id": name}, {"user_id": "bystander", "item_id": name}])
    client.merge_users(name, source_id="guest")
    client.patch_item(name, title="Mine")
    assert (client.item(name).title, client.user(name).seen) == ("Mine", [name])
    assert client.recommend(name).item_ids == client.similar(name).item_ids == ["bystander"]
    assert client.trending(user_id=name).item_ids == ["bystander"]

    client.delete_item(name)
    client.delete_user(name)
    for get in (client.item, client.user):
        with pytest.raises(ServiceError, match=r"no such (item|user)"):
            get(name)
    assert client.item("bystander").title == ""
    assert client.user("bystander").interactions


def test_a_batch_too_large_for_the_proxy_is_split(client):
    client.batch_bytes = 10**7
    rows = [{"item_id": f"large-{n}", "hidden": True, "metadata": {"page": "x" * 60_000}} for n in range(40)]
    assert client.add_items(rows).accepted == 40
