import gzip
import json

import pytest

from coawilda_app.api.segment import interaction_rows
from tests.support.answers import named, ok, refusal
from tests.support.service import Service


def viewed(item_id, **fields):
    return {"type": "track", "event": "Product Viewed", "properties": {"product_id": item_id}} | fields


def history(http, user_id):
    return [(event["item_id"], event["type"].lower()) for event in ok(http.get(f"/users/{user_id}"))["interactions"]]


def test_a_visit_as_segment_sends_it(http, tag):
    guest = {"anonymousId": f"{tag}-guest", "userId": None}
    order = {"event": "Order Completed", "properties": {"products": [{"product_id": "a"}, {"sku": 7}]}}
    batch = [
        {"type": "page", "name": "Home"} | guest,
        viewed("a", messageId=f"{tag}-1", **guest),
        {"type": "track", "event": "Signed Up"} | guest,
        {"type": "identify", "traits": {"email": "ada@site.test"}} | guest | {"userId": tag},
        {"type": "track", "userId": tag, "messageId": f"{tag}-2"} | order,
    ]
    body = gzip.compress(json.dumps({"batch": batch}).encode())
    first, retry = (ok(http.post("/v1/batch", content=body, headers={"content-encoding": "gzip"})) for _ in range(2))
    assert (first["accepted"], first["ignored"], retry["duplicates"]) == (4, 2, 3)
    assert [item_id for item_id, _ in history(http, tag)] == ["a", "a", "7"]
    refusal(http.get(f"/users/{tag}-guest"), 404)


def test_single_calls(http, tag):
    ok(http.post("/v1/track", json={"anonymousId": f"{tag}-guest", "event": "like", "properties": {"item_id": "a"}}))
    ok(http.post("/v1/identify", json={"anonymousId": f"{tag}-guest", "userId": tag}))
    assert history(http, tag) == [("a", "like")]
    assert named(http.post("/v1/track", json=viewed("a"))) == [(0, "user_id")]


def test_a_bad_message_does_not_cost_its_batch(http, tag):
    batch = [viewed("a", userId=tag, timestamp="soon"), 7, viewed("b", userId=tag)]
    answer = ok(http.post("/v1/batch", json={"batch": batch}))
    assert [(fault["row"], fault["field"]) for fault in answer["refused"]] == [(0, "timestamp"), (1, "type")]
    assert [item_id for item_id, _ in history(http, tag)] == ["b"]


def test_lists_are_impressions_and_orders_have_a_value():
    products = [{"product_id": "a", "price": "2.5", "quantity": 4, "recommendation_id": "r"}, {"product_id": "b"}]
    message = {"userId": "ada", "properties": {"products": products}}
    (shown,) = interaction_rows(message | {"event": "Product List Viewed"})
    assert (shown["type"], shown["item_ids"]) == ("impression", ["a", "b"])
    bought = interaction_rows(message | {"event": "Order Completed"})
    assert [(row.get("value"), row["recommendation_id"]) for row in bought] == [(10, "r"), (None, None)]


@pytest.mark.parametrize(
    ("event", "value", "rating"),
    [
        ("Product Viewed", None, None),
        ("Product Added", None, None),
        ("Order Refunded", -3, None),
        ("Product Reviewed", None, 2),
    ],
)
def test_a_products_price_and_rating_count_only_where_they_are_the_users(event, value, rating):
    (row,) = interaction_rows({"userId": 1, "event": event, "properties": {"sku": "a", "price": 3, "rating": "2"}})
    assert (row.get("value"), row.get("rating")) == (value, rating)


@pytest.fixture(scope="module")
def keyed():
    with Service(env={"COAWILDA_READ_KEY": "reads", "COAWILDA_WRITE_KEY": "writes"}) as service:
        yield service.http


@pytest.mark.parametrize(("key", "status"), [("writes", 200), ("reads", 403), ("wrong", 401), ("", 401)])
def test_the_key_comes_as_segments_libraries_send_it(keyed, key, status):
    message = viewed("a", userId="ada")
    assert keyed.post("/v1/track", json=message, auth=(key, "")).status_code == status
    assert keyed.post("/v1/batch", json={"batch": [message], "writeKey": key}).status_code == status
    refusal(keyed.post("/interactions", json=[], auth=(key, "")), 401)
