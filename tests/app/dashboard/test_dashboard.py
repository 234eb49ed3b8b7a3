"""The page in Chromium, against a real service."""

import re
from itertools import count, islice

import pytest
from playwright.sync_api import expect

from coawilda_app.client import Client
from coawilda_app.demo.site import editions, publish
from tests.support.answers import listed, ok
from tests.support.process import wait_until
from tests.support.service import Service

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"
ODD_ID = "a/b?c#d 100% <i>müller"
KEYS = {"COAWILDA_READ_KEY": "only-reads", "COAWILDA_WRITE_KEY": "also-writes"}


@pytest.fixture(scope="module")
def news(browser):
    """A service that has seen a change of subject, and then one of behaviour."""
    with Service() as service, Client(service.url) as client:
        for edition in islice(editions(), 170):
            publish(client, edition, with_lists=False)
        ok(service.http.post("/items", json={"item_id": "unlisted", "hidden": True}))
        strangers, read = count(), {"item_id": "unlisted", "timestamp": edition.items[0].timestamp}

        def has_noticed_unforeseeable_reads():
            ok(service.http.post("/interactions", json=[read | {"user_id": user} for user in islice(strangers, 20)]))
            return any(episode.kind == "behaviour" for episode in client.drift().events)

        wait_until(has_noticed_unforeseeable_reads, timeout=120)
        yield service


def visit(page, service):
    page.goto(f"{service.url}/dashboard")
    expect(page.locator("#status")).to_have_text("Live")


def look_up(page, kind, wanted):
    page.select_option("#kind", kind)
    page.fill("#id", wanted)
    page.press("#id", "Enter")


def tile(page, name):
    return page.locator("#tiles .card", has=page.get_by_text(name, exact=True)).locator("b")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_shows_the_services_own_figures_and_calls_nothing_else(page, news):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    visit(page, news)
    overview, topics = ok(news.http.get("/overview")), ok(news.http.get("/topics?words=5"))["topics"]

    expect(tile(page, "Interactions")).to_have_text(f"{overview['stats']['interactions']:,}")
    for ranker in ("model", "trending"):
        shown = page.locator("#quality li", has_text=ranker).locator("b").inner_text()
        assert float(shown) == pytest.approx(overview["quality"][ranker]["dcg"], abs=0.001)
    expect(page.locator("#quality path")).to_have_count(2)
    expect(page.locator("#weights bdi")).to_have_text(list(overview["weights"]))
    largest = max(topics, key=lambda topic: topic["share"])
    expect(page.locator("#topics bdi").first).to_have_text(", ".join(largest["words"]))
    assert all(url.startswith(f"{news.url}/") for url in urls)


def test_each_marker_opens_its_episode(page, news):
    visit(page, news)
    drift = ok(news.http.get("/drift"))
    text = [episode for episode in drift["events"] if episode["kind"] == "text"]
    expect(page.locator(".marker.round")).to_have_count(len(text))
    expect(page.locator(".marker.diamond")).to_have_count(len(drift["events"]) - len(text))
    article = page.locator("#episodes article")

    page.locator(".marker.round .reach").first.click()
    expect(article).to_contain_text(f"The text changed at document {text[0]['document']}")
    expect(article.locator(".green .chips bdi")).to_have_text([change["word"] for change in text[0]["rising_words"]])
    expect(article.locator(".amber q")).to_have_text([drift["titles"][item] for item in text[0]["examples_before"]])

    marker = page.locator(".marker.diamond").last
    marker.press("Enter")
    expect(article).to_contain_text("Users' behaviour changed")
    expect(page.locator("#rates path")).to_have_count(2)  # drawn by a later poll
    expect(marker).to_be_focused()
    expect(marker).to_have_attribute("aria-pressed", "true")


def test_looks_up_users_and_items(page, news):
    visit(page, news)
    for kind, route, wanted in [("user", "recommend", "reader-1"), ("item", "similar", "article-3")]:
        items = ok(news.http.get(f"/{route}/{wanted}?explain=true&metadata=true"))["items"]
        look_up(page, kind, wanted)
        expect(page.locator("#list h3")).to_have_text([item["title"] for item in items])
        first = page.locator("#list ol > li").first
        expect(first.locator(".shares span")).to_have_text(list(items[0]["explanation"]["signals"]))

    look_up(page, "user", "reader-1")
    items = ok(news.http.get("/recommend/reader-1?explain=true"))["items"]
    sources = [source for item in items for source in item["explanation"]["because_of"]]
    assert sources
    expect(page.locator("#list ol q")).to_have_text([ok(news.http.get(f"/items/{s}"))["title"] for s in sources])

    look_up(page, "user", "nobody")
    expect(page.locator("#list")).to_contain_text("A new visitor's list")
    look_up(page, "item", "nothing")
    expect(page.locator("#list")).to_contain_text("No item has the id")


def test_traffic_counts_users_requests_and_not_its_own(page, news):
    visit(page, news)
    expect(page.locator("#rates .legend b")).to_have_text(["0", "0"])
    for _ in range(5):
        assert listed(news.http.get("/trending"))
    assert news.http.get("/trending?n=0").status_code == 422
    row = page.locator("#routes tr", has_text="/trending").locator("td")
    expect(row).to_have_text(["GET /trending", "6", "1", re.compile(r"\d")])
    expect(page.locator("#latency path")).to_have_count(2)
    expect(page.locator("#routes")).not_to_contain_text("/overview")


@pytest.mark.parametrize(
    ("share", "buckets", "milliseconds"),
    [(0.5, [10, 10, 10], 500), (0.75, [2, 4, 4], 2000), (0.99, [0, 0, 3], 3000), (0.5, [0, 0, 0], None)],
)
def test_quantiles(page, news, share, buckets, milliseconds):
    visit(page, news)
    script = "async given => (await import('./dashboard/traffic.js')).quantileMs(...given)"
    assert page.evaluate(script, [share, buckets, [1, 3]]) == milliseconds


def test_fits_a_narrow_screen(page, news):
    visit(page, news)
    page.set_viewport_size({"width": 320, "height": 640})
    page.locator("nav button.round").first.click()
    look_up(page, "user", "reader-1")
    expect(page.locator("#list h3")).to_have_count(10)
    assert fits_the_screen(page)
    assert page.locator("#likelihood text").first.bounding_box()["height"] > 10  # redrawn, not shrunk


def test_an_empty_service_and_then_awkward_text(page, service):
    visit(page, service)
    expect(tile(page, "Items")).to_have_text("0")
    for panel in ("quality", "likelihood", "topics", "routes"):
        expect(page.locator(f"#{panel} .empty")).to_be_visible()
    look_up(page, "user", "ada")
    expect(page.locator("#list")).to_contain_text("There is nothing to recommend")
    assert not re.search("NaN|undefined|null|Infinity", page.locator("body").inner_text())

    titles = {ODD_ID: MARKUP, "twin": MARKUP, "long": "x" * 5000}
    items = [{"item_id": item_id, "title": title, "categories": [MARKUP]} for item_id, title in titles.items()]
    ok(service.http.post("/items", json=items))
    ok(service.http.post("/interactions", json={"user_id": ODD_ID, "item_id": ODD_ID}))
    page.set_viewport_size({"width": 320, "height": 640})
    for kind, lead in [("user", ODD_ID), ("item", MARKUP)]:
        look_up(page, kind, ODD_ID)
        expect(page.locator("#list > p q")).to_have_text(lead)
        assert sorted(page.locator("#list h3").all_text_contents()) == [MARKUP, titles["long"]]
        expect(page.locator("#list :is(img, i, h3 b)")).to_have_count(0)
        assert fits_the_screen(page)


def test_asks_for_a_key_and_keeps_it_out_of_urls(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    def enter(key):
        page.fill("#key", key)
        page.press("#key", "Enter")

    with Service(env=KEYS) as service:
        page.goto(f"{service.url}/dashboard")
        expect(page.locator("#status")).to_have_text("Locked")
        expect(page.locator("#refusal")).to_be_hidden()
        enter("a-wrong-one")
        expect(page.locator("#refusal")).to_be_visible()
        expect(page.locator("main")).to_be_hidden()

        enter(KEYS["COAWILDA_READ_KEY"])
        look_up(page, "user", "ada")
        expect(page.locator("#list")).to_contain_text("There is nothing to recommend")
        visit(page, service)  # the tab remembers the key

        page.click("#forget")
        expect(page.locator("#status")).to_have_text("Locked")
    assert not any(key in url for url in urls for key in ("a-wrong-one", KEYS["COAWILDA_READ_KEY"]))


def test_says_when_the_service_is_away_and_recovers(page, service):
    ok(service.http.post("/items", json={"item_id": "tea"}))
    visit(page, service)
    service.kill()
    expect(page.locator("#status")).to_have_text("Offline")
    expect(page.locator("#trouble")).to_contain_text("These figures are from")
    expect(tile(page, "Items")).to_have_text("1")
    look_up(page, "user", "ada")
    expect(page.locator("#list")).to_have_text("The service does not answer.")

    service.start()
    ok(service.http.post("/items", json={"item_id": "pot"}))
    expect(tile(page, "Items")).to_have_text("2")
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator("#trouble")).to_be_hidden()


def test_says_when_the_store_is_down(page, redis_server):
    with Service("--redis-url", redis_server.url, "--model", "popularity") as service:
        visit(page, service)
        expect(page.locator("#weights")).to_have_text("The popularity model blends no signals.")
        redis_server.kill()
        expect(page.locator("#status")).to_have_text("Store down")
