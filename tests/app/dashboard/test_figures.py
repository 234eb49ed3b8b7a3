"""The overview, drift and service pages, on a site that has seen a change of subject and then one of behaviour."""

import re
from itertools import count, islice

import pytest
from playwright.sync_api import expect

from coawilda.datasets.generated import news_stream
from coawilda_app.client import Client
from coawilda_app.replay.schedule import grouped
from tests.support.answers import listed, ok
from tests.support.console import fits_the_screen, tile, visit
from tests.support.process import wait_until
from tests.support.service import Service


@pytest.fixture(scope="module")
def news(browser):
    with Service() as service, Client(service.url) as client:
        stream = news_stream(items=170, interactions=3400)
        for group in grouped(iter(stream), stream.items, exact=True):
            client.add_items(group.items)
            client.add_interactions(group.interactions)
        strangers, read = count(), {"item_id": "undefined", "timestamp": group.items[0].timestamp}

        def samples_after(event):
            ok(service.http.post("/interactions", json=[event | {"user_id": user} for user in islice(strangers, 20)]))
            return ok(service.http.get("/overview"))["quality"]["samples"]

        def has_noticed_unforeseeable_reads():
            samples_after(read)
            latest = client.drift().events[-1]
            return latest.kind == "behaviour" and latest.mean_after < latest.mean_before

        # How many events are sampled depends on the machine's speed, so go by the samples.
        foreseeable = read | {"item_id": client.recommend("anyone").item_ids[0]}
        enough = samples_after(foreseeable) + 200
        wait_until(lambda: samples_after(foreseeable) > enough)
        wait_until(has_noticed_unforeseeable_reads)
        ok(service.http.post("/interactions", json=[read | {"user_id": user} for user in islice(strangers, 1000)]))
        shown = read | {"user_id": "ada", "item_id": None, "type": "impression"}
        rows = [
            shown | {"item_ids": [f"article-{n}" for n in range(151, 168)]},
            read | {"user_id": 1, "type": "dislike"},
        ]
        ok(service.http.post("/interactions", json=rows))
        yield service


def test_the_overview_shows_the_services_own_figures_and_calls_nothing_else(page, news):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    visit(page, news)
    overview = ok(news.http.get("/overview"))

    expect(tile(page, "Interactions")).to_have_text(f"{overview['stats']['interactions']:,}")
    for ranker in ("model", "trending"):
        shown = page.locator("#quality li", has_text=ranker).locator("b").inner_text()
        assert float(shown) == pytest.approx(overview["quality"][ranker]["dcg"], abs=0.001)
    page.locator("#quality .u-over").hover()
    expect(page.locator("#quality .tip")).to_contain_text(re.compile(r"model [01]\.\d+trending [01]\.\d+"))
    expect(tile(page, "Coverage")).to_have_text("10%")
    expect(tile(page, "The ten most shown")).to_have_text("59%")
    expect(page.locator("#types tr", has_text="dislike")).to_contain_text("against")
    expect(page.locator("#steps")).to_contain_text("of events name an item that was never posted")
    expect(page.locator("#changes h3")).to_contain_text("More about")  # the change of subject, though not the latest
    assert all(url.startswith(f"{news.url}/") for url in urls)


def test_each_marker_opens_its_episode(page, news):
    visit(page, news, "drift")
    drift, topics = ok(news.http.get("/drift")), ok(news.http.get("/topics?words=5"))["topics"]
    text = [episode for episode in drift["events"] if episode["kind"] == "text"]
    expect(page.locator(".marker.text")).to_have_count(len(text))
    expect(page.locator(".marker.behaviour")).to_have_count(len(drift["events"]) - len(text))
    article = page.locator("#episodes article")

    marker = page.locator(".marker.behaviour").last
    marker.press("Enter")
    expect(article).to_contain_text("Choices became harder to foresee")
    with page.expect_response("**/overview"), page.expect_response("**/overview"):
        pass
    expect(marker).to_be_focused()
    expect(marker).to_have_attribute("aria-pressed", "true")

    page.locator(".marker.text").first.click()
    first = text[0]
    timing = rf"Began about .* \(item {first['began_document']}\)\. Detected .* \(item {first['document']}\), .* later"
    expect(article).to_contain_text(re.compile(timing))
    expect(article.locator(".green .chips bdi")).to_have_text([change["word"] for change in first["rising_words"]])
    expect(article.locator(".amber a")).to_have_text([drift["titles"][item] for item in first["examples_before"]])
    largest = max(topics, key=lambda topic: topic["share"])
    expect(page.locator("#topics bdi").first).to_have_text(", ".join(largest["words"]))


def test_traffic_counts_users_requests_and_not_its_own(page, news):
    visit(page, news, "service")
    expect(page.locator("[aria-label=Traffic] .legend b")).to_have_text(["0", "0"])
    for _ in range(5):
        assert listed(news.http.get("/trending"))
    assert news.http.get("/trending?n=0").status_code == 422
    row = page.locator("#routes tr", has_text="/trending").locator("td")
    expect(row).to_have_text(["GET /trending", "6", "1", re.compile(r"\d")])
    expect(page.locator("[aria-label=Latency] canvas")).to_be_visible()
    expect(page.locator("#routes")).not_to_contain_text("/overview")
    expect(page.locator("#clicks tr", has_text="Trending").locator("td")).to_have_text(["Trending", "5", "0", "0.00"])

    signals = ok(news.http.get("/overview"))["weights"]
    expect(page.locator("#weights bdi")).to_have_count(len(signals))
    assert set(page.locator("#weights bdi").all_text_contents()).isdisjoint(signals)  # each has a plain name


def test_quantiles(page, news):
    visit(page, news)
    script = "async given => (await import('./dashboard/traffic.js')).quantileMs(...given)"
    cases = [(0.5, [10, 10, 10], 500), (0.75, [2, 4, 4], 2000), (0.99, [0, 0, 3], 3000), (0.5, [0, 0, 0], None)]
    for share, buckets, milliseconds in cases:
        assert page.evaluate(script, [share, buckets, [1, 3]]) == milliseconds


@pytest.mark.parametrize("place", ["overview", "drift", "service"])
def test_charts_are_redrawn_to_fit_a_narrow_screen(page, news, place):
    visit(page, news, place)
    canvas = page.locator("canvas").first
    expect(canvas).to_be_visible()
    page.set_viewport_size({"width": 320, "height": 640})
    wait_until(lambda: canvas.bounding_box()["width"] < 320)
    assert fits_the_screen(page)
