import time

import pytest

from tests.support.answers import listed, named, ok, refusal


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
        match request.param:
            case "recommend":
                return http.get(f"/recommend/{tag}", params=options)
            case "body":
                return http.post("/recommend", json={"user_id": tag} | options)
            case "similar":
                return http.get(f"/similar/{shelf[0]}", params=options)
        return http.get("/trending", params={"user_id": tag} | options)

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
        assert entry["explanation"].keys() == {"signals", "because_of", "topic_words"}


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


@pytest.mark.parametrize("query", ["n=1&n=2", "n=", "n=1001", "diversity=nan", "exclude=%FF", "cursor=%FF", "after=-1"])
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
