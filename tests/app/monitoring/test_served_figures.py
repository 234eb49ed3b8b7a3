"""What /metrics, /overview, /drift and /topics say, on a service with two workers."""

import random
import subprocess
import time

import pytest

from tests.support.answers import metric, ok, samples
from tests.support.process import wait_until
from tests.support.programs import required
from tests.support.service import Service

RANKERS = ("model", "trending", "popularity")
SUBJECTS = [
    ["goal", "striker", "keeper", "league", "referee", "penalty", "stadium", "coach", "season", "derby"],
    ["harvest", "wheat", "barley", "tractor", "orchard", "drought", "cattle", "meadow", "silo", "furrow"],
]


@pytest.fixture(scope="module")
def http():
    """Each request has a connection of its own, and so may reach either worker."""
    with Service("--workers", 2) as service:
        service.http.headers["connection"] = "close"
        yield service.http


def test_requests_are_summed_and_the_model_is_not_multiplied(http):
    before = http.get("/metrics")
    for number in range(30):
        ok(http.post("/interactions", json={"user_id": f"counted-{number}", "item_id": "a"}))
    growth = {
        ("coawilda_http_requests_total", "route", "/interactions"): 30,
        ("coawilda_http_request_duration_seconds_count", "route", "/interactions"): 30,
        ("coawilda_events_total", "kind", "interaction"): 30,
    }
    for _ in range(6):
        after = http.get("/metrics")
        for (name, label, value), expected in growth.items():
            assert metric(after, name, **{label: value}) - metric(before, name, **{label: value}) == expected
        assert metric(after, "coawilda_users") == ok(http.get("/stats"))["users"]


def test_click_through(http):
    token = ok(http.get("/trending"))["recommendation_id"]
    click = {"user_id": "clicker", "item_id": "a", "recommendation_id": token}
    rows = [
        click | {"event_id": "click-1"},
        click | {"event_id": "click-1"},
        click | {"event_id": "click-2", "type": "purchase"},
        click | {"event_id": "click-3", "item_id": "b"},
        click | {"event_id": "click-4", "item_id": "c", "type": "impression"},
        click | {"event_id": "click-5", "item_id": "d", "type": "DISLIKE"},
        click | {"event_id": "click-6", "recommendation_id": "another-system's"},
    ]
    for _ in range(6):
        ok(http.post("/interactions", json=rows))
        scrape = http.get("/metrics")
        assert metric(scrape, "coawilda_lists_total", list="trending") == 1
        assert metric(scrape, "coawilda_clicks_total", list="trending") == metric(scrape, "coawilda_clicks_total") == 2
        assert ok(http.get("/overview"))["click_through"]["trending"] == {"lists": 1, "clicks": 2, "all_clicks": 2}


def test_no_label_holds_a_callers_text(http):
    ok(http.post("/interactions", json={"user_id": "mine", "item_id": "mine", "type": "mine"}))
    for path in ("/recommend/mine", "/items/mine", "/mine", "/dashboard/mine", "/stats?mine=1"):
        http.get(path)
    http.request("PURGE", "/items/mine")
    scrape = http.get("/metrics")
    assert "mine" not in scrape.text
    assert "PURGE" not in scrape.text
    assert metric(scrape, "coawilda_http_requests_total", route="/recommend/{user_id}", status="200") == 1
    assert metric(scrape, "coawilda_http_requests_total", route="/dashboard/{name}", status="404") == 1
    assert all(sample.name.startswith("coawilda_") for sample in samples(scrape))


def test_live_quality_is_exported(http):
    ok(http.post("/interactions", json={"user_id": "sampled", "item_id": "a"}))
    wait_until(lambda: ok(http.get("/overview"))["quality"]["samples"])
    names = {(sample.name, sample.labels.get("ranker")) for sample in samples(http.get("/metrics"))}
    assert names >= {(f"coawilda_live_{name}", by) for name in ("dcg", "hit_rate") for by in RANKERS}


def test_a_change_of_subject_is_reported_readably(http):
    rng = random.Random(0)
    titles = [" ".join(rng.choices(SUBJECTS[number >= 500], k=12)) for number in range(700)]
    ok(http.post("/items", json=[{"item_id": number, "title": title} for number, title in enumerate(titles)]))

    drift = ok(http.get("/drift"))
    (episode,) = (event for event in drift["events"] if event["kind"] == "text")
    assert {change["word"] for change in episode["rising_words"]} <= set(SUBJECTS[1])
    example = episode["examples_after"][0]
    assert drift["titles"][example] == titles[int(example)]
    assert metric(http.get("/metrics"), "coawilda_drifts_total", kind="text") == drift["text"]["drifts"] == 1

    assert sum(topic["share"] for topic in ok(http.get("/topics"))["topics"]) == pytest.approx(1)
    assert ok(http.get("/overview"))["likelihood"]


def test_types_unknown_ids_and_exposure():
    now = time.time()
    old = [{"item_id": number, "timestamp": now - 9000} for number in range(38)]
    new = [{"item_id": name, "timestamp": now - 600} for name in ("shown", "waiting")]
    event = {"user_id": "ada", "timestamp": now - 3000}
    rows = [
        event | {"type": "impression", "item_ids": list(range(19))},
        event | {"type": "impression", "item_id": "shown", "timestamp": now - 480},
        event | {"item_id": 1},
        event | {"item_id": 2, "type": "refund"},
        event | {"item_id": "undefined"},
    ]
    with Service() as service:
        assert "coawilda_catalogue_coverage" not in {sample.name for sample in samples(service.http.get("/metrics"))}
        ok(service.http.post("/items", json=old + new))
        ok(service.http.post("/interactions", json=rows))
        wait_until(lambda: ok(service.http.get("/overview"))["exposure"]["coverage"])
        stats, scrape = ok(service.http.get("/stats")), service.http.get("/metrics")
    assert stats["types"]["view"] == {"weight": 1, "events": 2}
    assert stats["types"]["refund"]["weight"] <= 0
    assert stats["unknown_item_share"] == metric(scrape, "coawilda_unknown_item_share") == 0.2
    assert stats["impressions"] == metric(scrape, "coawilda_impressions_total") == 20
    assert metric(scrape, "coawilda_catalogue_coverage") == metric(scrape, "coawilda_new_items_shown_share") == 0.5
    assert metric(scrape, "coawilda_top_ten_share") == pytest.approx(0.5, abs=0.01)
    assert metric(scrape, "coawilda_time_to_first_impression_seconds") == pytest.approx(120, abs=1)


def test_promtool_finds_no_fault(http):
    text = http.get("/metrics").text
    result = subprocess.run([required("promtool"), "check", "metrics"], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
