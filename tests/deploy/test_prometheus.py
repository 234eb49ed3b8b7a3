"""A real Prometheus, with the shipped configuration, scrapes a real service that has keys."""

import json
import re
import shutil
import subprocess
from itertools import islice
from pathlib import Path

import httpx
import pytest
import yaml

from coawilda.datasets.generated import news_stream
from coawilda.events import Interaction
from coawilda_app.client import Client
from coawilda_app.replay.schedule import grouped
from tests.support.answers import ok
from tests.support.process import Server, wait_until
from tests.support.programs import required
from tests.support.service import Service

DEPLOY = Path(__file__).parents[2] / "deploy"
PANELS = json.loads((DEPLOY / "grafana/dashboards/coawilda.json").read_text())["panels"]
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
READ_KEY, WRITE_KEY = "only-reads", "also-writes"


class Prometheus(Server):
    """Only the target and the pace differ from the shipped configuration."""

    def __init__(self, target):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        shutil.copy(DEPLOY / "prometheus/alerts.yml", self.folder)
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        (self.folder / "read_key").write_text(READ_KEY + "\n")

    def command(self):
        listen = f"--web.listen-address=127.0.0.1:{self.port}"
        return ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", listen]

    def is_ready(self):
        try:
            return self.get("/-/ready").is_success
        except httpx.TransportError:
            return False

    def get(self, path, **parameters):
        return httpx.get(self.url + path, params=parameters, timeout=60, trust_env=False)

    def values(self, query):
        """What a panel could draw: NaN is no data."""
        found = ok(self.get("/api/v1/query", query=query.replace("$__rate_interval", "5m")))["data"]["result"]
        return [float(series["value"][1]) for series in found if series["value"][1] != "NaN"]


@pytest.fixture(scope="module")
def prometheus():
    """It has scraped before and after some traffic and a drift."""
    required("prometheus")
    settings = {"COAWILDA_READ_KEY": READ_KEY, "COAWILDA_WRITE_KEY": WRITE_KEY, "COAWILDA_SNAPSHOT_SECONDS": "1"}
    with (
        Service(env=settings) as service,
        Client(service.url, key=WRITE_KEY) as client,
        Prometheus(f"127.0.0.1:{service.port}") as server,
    ):
        stream = news_stream(items=160, interactions=3200)
        upcoming = grouped(iter(stream), stream.items, exact=True)

        def publish_and_scrape(count):
            for group in islice(upcoming, count):
                client.add_items(group.items)
                shown = [Interaction("ada", item.item_id, item.timestamp, "impression") for item in group.items]
                client.add_interactions([*shown, *group.interactions])
            client.recommend("reader-1")
            client.add_interactions([Interaction(f"newcomer-{count}", "article-1")])
            users = client.stats().users
            wait_until(lambda: server.values("coawilda_users") == [users], pause=0.3)

        publish_and_scrape(30)
        publish_and_scrape(130)
        wait_until(lambda: server.values("coawilda_snapshot_age_seconds"), pause=0.3)
        yield server


def promtool(*arguments):
    run = subprocess.run([required("promtool"), *arguments], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_configuration_is_valid(tmp_path):
    shutil.copytree(DEPLOY / "prometheus", tmp_path, dirs_exist_ok=True)
    (tmp_path / "read_key").write_text(READ_KEY)
    promtool("check", "config", tmp_path / "prometheus.yml")


def test_alerts_fire_when_they_should():
    cases = Path(__file__).with_name("alerts.test.yml")
    promtool("test", "rules", cases)
    assert [rule["alert"] for rule in RULES if rule["alert"] not in cases.read_text()] == []


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_every_panel_has_data(prometheus, panel):
    assert panel["targets"]
    for target in panel["targets"]:
        assert prometheus.values(target["expr"]), target["expr"]


def test_alerts_read_series_that_the_service_exports(prometheus):
    selectors = {found for rule in RULES for found in re.findall(r"coawilda_\w+(?:\{.*?\})?", rule["expr"])}
    assert selectors
    assert [selector for selector in selectors if not prometheus.values(selector)] == []


def test_the_drift_is_the_only_alert(prometheus):
    wait_until(lambda: prometheus.values('ALERTS{alertname="CoawildaDrift", kind="text"}'), pause=0.3)
    assert prometheus.values('ALERTS{alertname!="CoawildaDrift", alertstate="firing"}') == []
