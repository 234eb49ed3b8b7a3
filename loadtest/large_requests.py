"""How long other requests wait behind each of the largest requests that the limits allow."""

import gzip
from urllib.parse import urlencode

from msgspec.json import encode
from msgspec.structs import replace

from loadtest import shop
from loadtest.load import bodies, post
from loadtest.stalls import READ, probing
from tests.support.service import Service

ITEMS = 100_000
_ARTICLES = 1500
_ROWS = range(10_000)


def large_requests(_):
    with Service() as service:
        post(service, bodies(shop_events()))
        for title, method, path, body, headers in requests():
            with probing(service, title, READ):
                service.http.request(method, path, content=body, headers=headers, timeout=600).raise_for_status()


def shop_events():
    """A shop, and articles with long texts and 100 categories each, many of which `reader` has had."""
    for number, item in enumerate(shop.items(ITEMS)):
        yield replace(item, attributes={"price": number % 997, "brand": f"b{number % 1000}"})
    yield from shop.visits(100_000, 10_000, ITEMS)
    for number, item in enumerate(shop.items(2 * _ARTICLES, first=ITEMS, words=300)):
        categories = ("articles", *(f"tag{(number + 7 * step) % 1000}" for step in range(99)))
        yield replace(item, title=item.title[:80], text=item.title, categories=categories)
    for visit in shop.visits(1000, 1, _ARTICLES, first_item=ITEMS, start=shop.START + 10_000):
        yield replace(visit, user_id="reader")


def requests():
    """The title, method, path, body and headers of each."""
    for title, method, path, content in _lists():
        yield title, method, path, content and encode(content), {}
    for title, method, path, content in _writes():
        yield title, method, path, encode(content), {}
    rows = [{"user_id": f"u{n}", "item_id": "i1", "context": dict.fromkeys("abcdefghij", "é" * 150)} for n in _ROWS]
    lines = b"\n".join(map(encode, rows))
    yield "30 MB of JSON Lines, gzipped", "POST", "/interactions", gzip.compress(lines), {"content-encoding": "gzip"}
    yield "30 MB of UTF-16", "POST", "/interactions", encode(rows[:9000]).decode().encode("utf-16"), {}
    yield "a page of 10,000 items", "GET", "/items?n=10000", None, {}
    yield "a search that finds nothing", "GET", "/items?q=nothing", None, {}
    yield "exporting a user", "GET", "/users/reader", None, {}


def _lists():
    ids, longest = [f"i{10 * number}" for number in _ROWS], {"user_id": "reader", "n": 1000}
    articles = longest | {"category": ["articles"]}
    boosts = [{"filter": {"price": {"$gt": 50 * step}}, "factor": 1.1 + step / 50} for step in range(20)]
    conditions = [{"price": {"$gt": step}, "age_hours": {"$lt": 24 + step}} for step in range(165)]
    everything = {"boost": boosts, "distinct": "brand", "diversity": 0.5, "explain": True, "metadata": True}
    lists = {
        "n=1000 with explain": longest | {"user_id": "u1", "explain": True},
        "the same, of long articles": articles | {"explain": True},
        "n=1000 with diversity, 100 categories an item": articles | {"diversity": 0.5},
        "n=1000, distinct by those categories": longest | {"distinct": "categories"},
        "n=1000 with 20 boosts": longest | {"boost": boosts},
        "n=1000 with every rule": longest | everything,
        "a filter of 330 conditions": {"filter": {"$or": conditions}},
        "a filter of 10,000 values": {"filter": {"brand": {"$in": [f"b{number}" for number in _ROWS]}}},
        "10,000 candidates, with explain and metadata": {
            "user_id": "reader",
            "candidates": ids,
            "explain": True,
            "metadata": True,
        },
        "10,000 recent and 10,000 excluded items": {"recent_items": ids, "exclude": ids, "n": 1000},
    }
    for title, options in lists.items():
        yield title, "POST", "/recommend", options
    yield (
        "1,000 similar articles, with explain",
        "POST",
        "/similar",
        articles | {"item_id": f"i{ITEMS}", "explain": True},
    )
    yield "1,000 trending items, with explain", "POST", "/trending", longest | {"explain": True}
    yield "a query string of 4,000 ids", "GET", "/recommend/u1?" + urlencode({"exclude": ids[:4000]}, doseq=True), None
    yield "lists for 1,000 users", "POST", "/recommend/batch", {"user_ids": [f"u{n}" for n in range(1000)], "n": 100}


def _writes():
    def items(name, count, fields):
        return "POST", "/items", [{"item_id": f"{name}{number}", **fields(number)} for number in range(count)]

    lists = {f"list{n}": [f"v{value}" for value in range(1000)] for n in range(50)}
    texts = [item.title for item in shop.items(30, words=140_000)]
    numbers = {"attributes": {f"n{n}": n for n in range(500)}}
    yield "500 items with 60 KB of metadata", *items("heavy", 500, lambda _: {"metadata": {"sizes": [{"k": 1}] * 7400}})
    yield "a list of those", "POST", "/recommend", {"candidates": [f"heavy{n}" for n in range(500)], "metadata": True}
    yield "4,000 items with 500 new attributes", *items("wide", 4000, lambda _: numbers)
    yield "changing all those", "PATCH", "/items", [{"item_id": f"wide{n}", "attributes": None} for n in range(4000)]
    yield "30 items with 1 MB of text", *items("long", 30, lambda number: {"text": texts[number]})
    yield "1,000 items with 1,000 categories", *items("tagged", 1000, lambda _: {"categories": list(range(1000))})
    yield "an item with 50 lists of 1,000 strings", *items("listed", 1, lambda _: {"attributes": lists})
    yield "deleting that", "POST", "/items/delete", [{"item_id": "listed0"}]
    yield "deleting 10,000 items", "POST", "/items/delete", [{"item_id": f"i{number}"} for number in _ROWS]
    shown = [f"i{number}" for number in range(50_000, 51_000)]
    impressions = [{"user_id": f"u{number}", "type": "impression", "item_ids": shown} for number in range(1000)]
    yield "1,000 impressions of 1,000 items", "POST", "/interactions", impressions
    yield "10,000 new users and ids", "POST", "/interactions", [{"user_id": f"n{n}", "item_id": f"n{n}"} for n in _ROWS]
