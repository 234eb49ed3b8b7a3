import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.answers import listed, named, ok, refusal

JSON_OPTIONS = ("filter", "boost", "pin", "context")


@pytest.fixture
def shelf(http, tag):
    """Twelve items in the category `tag`, every other one also in `even`. The user `tag` has had the first."""
    ids = [f"{tag}-{number}" for number in range(12)]
    rows = [
        {"item_id": name, "title": f"Story {n}", "categories": [tag, "odd" if n % 2 else "even"], "metadata": {"n": n}}
        for n, name in enumerate(ids)
    ]
    ok(http.post("/items", json=rows))
    ok(http.post("/interactions", json={"user_id": tag, "item_id": ids[0]}))
    return ids


@pytest.fixture(params=["recommend", "body", "similar", "trending"])
def ask(request, http, tag, shelf):
    """Asks for one kind of list from the shelf. Each kind leaves out the first item."""

    def ask(**options):
        options["category"] = [tag]
        query = {name: json.dumps(value) if name in JSON_OPTIONS else value for name, value in options.items()}
        match request.param:
            case "recommend":
                return http.get(f"/recommend/{tag}", params=query)
            case "body":
                return http.post("/recommend", json={"user_id": tag} | options)
            case "similar":
                return http.get(f"/similar/{shelf[0]}", params=query)
        return http.get("/trending", params={"user_id": tag} | query)

    return ask


def test_a_plain_list(ask):
    answer = ok(ask())
    assert len(answer["items"]) == 10
    assert all(entry.keys() == {"item_id", "score"} for entry in answer["items"])
    assert answer["recommendation_id"] != ok(ask())["recommendation_id"]


def test_filters(ask, shelf):
    kept = listed(ask(n=50, exclude_category=["even"], exclude=[shelf[1], shelf[3], "unknown"], diversity=0.5))
    assert sorted(kept) == sorted(shelf[5::2])


def test_pages_do_not_overlap(ask, shelf):
    first = ok(ask(n=6))
    second = ok(ask(n=6, cursor=first["cursor"]))
    assert sorted(entry["item_id"] for entry in first["items"] + second["items"]) == sorted(shelf[1:])
    assert second["cursor"] is None
    assert "cursor" in refusal(ask(cursor="nonsense"), 422)["message"]


def test_metadata_and_explanations(ask, shelf):
    for entry in ok(ask(metadata=True, explain=True))["items"]:
        number = shelf.index(entry["item_id"])
        assert (entry["title"], entry["metadata"]) == (f"Story {number}", {"n": number})
        assert entry["explanation"].keys() == {"signals", "because_of", "topic_words", "main"}


def test_expiry_follows_the_wall_clock(ask, http, shelf):
    moment = time.time() + 0.3
    ok(http.patch(f"/items/{shelf[1]}", json={"expires_at": moment}))
    ok(http.patch(f"/items/{shelf[2]}", json={"expires_at": moment + 3600}))
    time.sleep(max(0, moment - time.time()))
    assert sorted(listed(ask(n=50))) == sorted(shelf[2:])


def test_bad_options_are_named(ask):
    response = ask(n=0, diversity=2, explain="perhaps", categories=["a"])
    assert {field for _, field in named(response)} == {"n", "diversity", "explain", "categories"}


def test_known_users_guests_and_strangers(http, tag, shelf):
    assert ok(http.get(f"/recommend/{tag}"))["personalized"]
    assert shelf[0] in listed(http.get(f"/recommend/{tag}?category={tag}&n=50&include_seen=true"))
    guest = ok(http.post("/recommend", json={"recent_items": shelf[:2]}))
    assert (guest["user_id"], guest["personalized"]) == (None, True)
    stranger = ok(http.get(f"/recommend/{tag}-stranger"))
    assert (len(stranger["items"]), stranger["personalized"]) == (10, False)


def test_reranking(http, tag, shelf):
    assert sorted(listed(http.post("/recommend", json={"user_id": tag, "candidates": shelf[3:6]}))) == shelf[3:6]
    assert listed(http.post("/recommend", json={"user_id": tag, "candidates": []})) == []


@pytest.mark.parametrize(
    "query",
    [
        "n=1&n=2",
        "n=",
        "n=1001",
        "diversity=nan",
        "exclude=%FF",
        "cursor=%FF",
        "after=-1",
        "filter={",
        "context=[]",
        "ranker=best",
        "explore=2",
    ],
)
def test_bad_queries(http, query):
    ((_, field),) = named(http.get(f"/trending?{query}"))
    assert field.startswith(query.split("=")[0])


def test_options_for_a_body_are_not_silently_dropped_from_the_query(http):
    assert named(http.post("/recommend?n=3", json={})) == [(None, "n")]


def test_a_read_waits_for_its_position(http, tag):
    position = ok(http.post("/items", json={"item_id": tag}))["position"]
    assert ok(http.get(f"/stats?after={position}"))["position"] >= position
    ok(http.get(f"/items/{tag}?after={position}"))
    response = http.get(f"/recommend/{tag}?after={position + 10**6}")
    assert refusal(response, 503)["code"] == "unavailable"
    assert int(response.headers["retry-after"]) > 0
    assert named(http.get(f"/drift?after={int(time.time())}")) == [(None, "after")]


def test_rules_on_every_list(ask, http, tag, shelf):
    prices = [{"item_id": name, "attributes": {"price": n, "pair": n // 2}} for n, name in enumerate(shelf)]
    ok(http.patch("/items", json=prices))
    assert sorted(listed(ask(filter={"price": {"$lt": 3}}))) == shelf[1:3]
    assert listed(ask(pin=[{"item_id": shelf[7], "position": 2}]))[1] == shelf[7]
    assert listed(ask(boost=[{"filter": {"price": 9}, "factor": 1000}], explore=0))[0] == shelf[9]
    assert sorted(shelf.index(name) // 2 for name in listed(ask(distinct="pair"))) == list(range(6))
    assert tag in refusal(ask(filter={tag: 1}), 422)["message"]
    entry = ok(ask(filter={"price": 4}, metadata=True, context={"device": "phone"}))["items"][0]
    assert entry["attributes"] == {"price": 4, "pair": 2}


def test_a_long_answer_arrives_whole(http, tag):
    rows = [{"item_id": f"{tag}-{n}", "categories": [tag], "metadata": {"[": "é" * 3000}} for n in range(100)]
    ok(http.post("/items", json=rows))
    answer = ok(http.get(f"/recommend/[?category={tag}&n=1000&metadata=true"))
    assert (answer["user_id"], [entry["metadata"] for entry in answer["items"]]) == ("[", [rows[0]["metadata"]] * 100)


def test_an_external_list_has_only_an_id(ask):
    answer = ok(ask(ranker="external"))
    assert (answer["items"], bool(answer["recommendation_id"])) == ([], True)


def test_what_counts_as_seen(http, tag, shelf):
    ok(http.post("/interactions", json={"user_id": tag, "item_id": shelf[1], "type": "purchase"}))
    url = f"/recommend/{tag}?category={tag}&n=50"
    assert sorted(listed(http.get(f"{url}&only_seen=true"))) == shelf[:2]
    for types in ("purchase", '["purchase", "cart"]'):
        assert set(shelf) - set(listed(http.get(f"{url}&seen_types={types}"))) == {shelf[1]}


def test_an_embargoed_item_is_in_no_list(ask, http, shelf):
    ok(http.patch(f"/items/{shelf[1]}", json={"timestamp": time.time() + 90 * 86400}))
    assert sorted(listed(ask(n=50, pin=[{"item_id": shelf[1], "position": 1}]))) == sorted(shelf[2:])


def test_an_unknown_candidate_comes_last_with_an_empty_description(http, tag, shelf):
    body = {"user_id": tag, "candidates": [f"{tag}-unknown", shelf[3]], "metadata": True, "explain": True}
    assert [entry["title"] for entry in ok(http.post("/recommend", json=body))["items"]] == ["Story 3", ""]


def test_a_batch_gives_each_user_their_own_list(http, tag, shelf):
    users, options = [tag, "batch", 7], {"category": [tag], "n": 12, "explore": 0}
    lists = ok(http.post("/recommend/batch", json={"user_ids": users} | options))["lists"]
    assert [answer["user_id"] for answer in lists] == [tag, "batch", "7"]
    for user, answer in zip(users, lists, strict=True):
        assert [entry["item_id"] for entry in answer["items"]] == listed(http.get(f"/recommend/{user}", params=options))


def test_simultaneous_callers_each_get_their_own_list_or_error(http, tag, shelf):
    def ask(number):
        faulty = {"cursor": "junk"} if number % 7 == 0 else {}
        return http.post("/recommend", json={"candidates": [shelf[number % 12]], **faulty})

    with ThreadPoolExecutor(24) as pool:
        for number, answer in enumerate(pool.map(ask, range(240))):
            if number % 7:
                assert [entry["item_id"] for entry in ok(answer)["items"]] == [shelf[number % 12]]
            else:
                assert answer.status_code == 422
