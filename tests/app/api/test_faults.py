"""What callers see when the service itself is in trouble."""

import httpx
import pytest

from coawilda.recommender import Recommender
from coawilda_app.api.app import create_app
from coawilda_app.engine import Engine
from coawilda_app.settings import Settings
from tests.support.answers import metric, ok, refusal

pytestmark = pytest.mark.anyio


@pytest.fixture
async def client(tmp_path):
    settings = Settings(data_dir=tmp_path / "data")
    app = create_app(settings, Engine(settings))
    async with (
        app.lifespan(),
        httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as made,
    ):
        yield made


@pytest.mark.parametrize(("path", "method"), [("/trending", "trending"), ("/stats", "stats")])
async def test_a_fault_is_logged_and_counted_but_not_shown(client, monkeypatch, caplog, path, method):
    with monkeypatch.context() as patch:
        patch.setattr(Recommender, method, lambda *_, **__: 1 / 0)
        assert "division" not in refusal(await client.get(path), 500)["message"]
    assert caplog.text.count("ZeroDivisionError") == 1
    assert metric(await client.get("/metrics"), "coawilda_http_requests_total", route=path, status="500") == 1


async def test_an_engine_that_has_ended_asks_for_a_restart(client, monkeypatch):
    monkeypatch.setattr(Recommender, "apply", lambda *_, **__: 1 / 0)
    refusal(await client.post("/items", json={"item_id": "a"}), 503)
    assert "restart" in refusal(await client.get("/healthz"), 503)["message"]


async def test_while_it_is_not_ready_only_health_and_figures_are_served(client, monkeypatch):
    monkeypatch.setattr(Engine, "ready", False)
    for path in ("/readyz", "/recommend/ada", "/stats"):
        response = await client.get(path)
        refusal(response, 503)
        assert response.headers["retry-after"] == "1"
    ok(await client.get("/healthz"))
    assert not ok(await client.get("/overview"))["ready"]
