import json
import time

import pytest

from coawilda_app.api import limits
from tests.support.answers import named, ok, refusal

NEW_YEAR = 1767225600


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def test_one_object_or_an_array(http, tag):
    before = ok(http.get("/stats"))["interactions"]
    one = ok(http.post("/interactions", json={"user_id": tag, "item_id": "a"}))
    two = ok(http.post("/interactions", json=[{"user_id": tag, "item_id": name} for name in "bc"]))
    none = ok(http.post("/interactions", json=[]))
    assert [one["accepted"], two["accepted"], none["accepted"]] == [1, 2, 0]
    assert two["position"] > one["position"]
    assert ok(http.get("/stats"))["interactions"] == before + 3


def test_a_retry_counts_once_and_a_repeat_counts_again(http, tag):
    rows = [{"user_id": tag, "item_id": "a", "event_id": tag}, {"user_id": tag, "item_id": "a"}]
    ok(http.post("/interactions", json=rows))
    again = ok(http.post("/interactions", json=rows))
    assert (again["accepted"], again["duplicates"]) == (1, 1)
    assert len(ok(http.get(f"/users/{tag}"))["interactions"]) == 3


def test_every_bad_row_and_field_is_named_and_nothing_is_applied(http, tag):
    rows = [
        {"user_id": tag, "item_id": "a"},
        {"user_id": tag},
        {"user_id": 1.5, "item_id": "", "timestamp": "yesterday"},
        {"user_id": tag, "item_id": "a", "stars": 5},
        "a",
    ]
    response = http.post("/interactions", json=rows)
    assert named(response) == [
        (1, "item_id"),
        (2, "user_id"),
        (2, "item_id"),
        (2, "timestamp"),
        (3, "stars"),
        (4, None),
    ]
    assert refusal(response, 422)["message"] == "row 1: item_id: this field is required (and 5 more)"
    refusal(http.get(f"/users/{tag}"), 404)


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        (NEW_YEAR, NEW_YEAR),
        (NEW_YEAR * 1000 + 500, NEW_YEAR + 0.5),
        ("2026-01-01T00:00:00", NEW_YEAR),
        ("2026-01-01T01:00:00+01:00", NEW_YEAR),
        (-86400, -86400),
    ],
)
def test_spellings_of_time(http, tag, given, seconds):
    ok(http.post("/items", json={"item_id": tag, "timestamp": given}))
    assert ok(http.get(f"/items/{tag}"))["timestamp"] == seconds


def test_a_date_far_ahead_is_taken(http, tag):
    """An embargo can be long, and one device's wrong clock must not cost a whole batch."""
    ahead = time.time() + 400 * 86400
    ok(http.post("/items", json={"item_id": tag, "timestamp": ahead}))
    assert ok(http.get(f"/items/{tag}"))["timestamp"] == ahead
    assert ok(http.post("/interactions", json={"user_id": tag, "item_id": 1, "timestamp": ahead}))["accepted"] == 1


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"item_ids": ["a"]}, "item_ids"),
        ({"item_ids": ["a"], "item_id": "a", "type": "impression"}, "item_ids"),
        ({"item_ids": [], "type": "impression"}, "item_ids"),
        ({"item_ids": ["a"] * (limits.LIST_LENGTH + 1), "type": "impression"}, "item_ids"),
        ({"item_ids": ["a", ""], "type": "impression"}, "item_ids[1]"),
        ({"item_id": "a", "rating": True}, "rating"),
        ({"item_id": "a", "value": "9.99"}, "value"),
        ({"item_id": "a", "value": 1e300}, "value"),
        ({"item_id": "a", "context": {"age": 31}}, "context.age"),
        ({"item_id": "a", "context": {"page": "x" * (limits.CONTEXT_LENGTH + 1)}}, "context.page"),
        ({"item_id": "a", "context": dict.fromkeys(map(str, range(limits.CONTEXT_KEYS + 1)), "x")}, "context"),
    ],
)
def test_unusable_interactions_are_named(http, fields, field):
    assert named(http.post("/interactions", json={"user_id": 1} | fields)) == [(0, field)]


def test_null_is_the_same_as_absent(http, tag):
    ok(http.post("/items", json={"item_id": tag} | dict.fromkeys(["title", "categories", "hidden", "metadata"])))
    ok(http.post("/interactions", json={"user_id": tag, "item_id": tag, "type": None, "timestamp": None}))
    item = ok(http.get(f"/items/{tag}"))
    assert (item["title"], item["categories"], item["hidden"], item["metadata"]) == ("", [], False, None)
    (event,) = ok(http.get(f"/users/{tag}"))["interactions"]
    assert event["type"] == "view"
    assert event["timestamp"] == pytest.approx(time.time(), abs=120)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("item_id", r'"\ud83d"'),
        ("item_id", "true"),
        ("item_id", json.dumps("x" * (limits.ID_LENGTH + 1))),
        ("title", r'"cut short \ud83d"'),
        ("text", json.dumps("x" * (limits.TEXT_LENGTH + 1))),
        ("categories", '"news"'),
        ("timestamp", "NaN"),
        ("timestamp", '"nan"'),
        ("timestamp", "1e999"),
        ("timestamp", "9" * 400),
        ("expires_at", "-Infinity"),
        ("hidden", '"no"'),
        ("metadata", "[1]"),
        ("attributes", '{"size": {"eu": 40}}'),
        ("attributes", '{"price": NaN}'),
        ("metadata", '{"a": NaN}'),
        ("metadata", r'{"\udc00": 1}'),
        ("metadata", nested(limits.METADATA_DEPTH + 1)),
        ("metadata", json.dumps({"a": "x" * limits.METADATA_BYTES})),
    ],
    ids=lambda text: text[:20],
)
def test_unusable_values_are_named(http, field, value):
    body = f'[{{"item_id": "fine"}}, {{"item_id": "x", "{field}": {value}}}]'
    assert named(http.post("/items", content=body)) == [(1, field)]


def test_a_bad_element_and_a_bad_field_name_are_reported(http):
    assert named(http.post("/items", json={"item_id": 1, "categories": ["a", None]})) == [(0, "categories[1]")]
    assert named(http.post("/items", content=r'{"item_id": 1, "\ud83d": 1}'))[0][0] == 0


@pytest.mark.parametrize("body", [b"", b"{", b"item_id=1", b'{"item_id": "\xff"}', b'{"item_id": %s}' % (b"9" * 5000)])
def test_a_body_that_is_not_json(http, body):
    assert "not JSON" in refusal(http.post("/items", content=body), 400)["message"]


@pytest.mark.parametrize("depth", [500, 970, 985, 100_000])
def test_any_depth_of_nesting_is_refused(http, depth):
    refusal(http.post("/items", content=f'{{"item_id": {nested(depth)}}}'), 422)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it(http, tag, encoding):
    ok(http.post("/items", content=f'{{"item_id": "{tag}", "title": "Müller"}}\r\n'.encode(encoding)))
    assert ok(http.get(f"/items/{tag}"))["title"] == "Müller"


def test_odd_but_valid_values_survive_a_restart(service):
    metadata = {"big": 10**40, "nul": "\0", "deep": json.loads(nested(limits.METADATA_DEPTH - 1))}
    item = {"item_id": "a\0", "title": "\0😀", "categories": ["\0"], "metadata": metadata}
    ok(service.http.post("/items", json=item))
    ok(service.http.post("/interactions", json={"user_id": 10**40, "item_id": "a\0", "type": "\0", "event_id": "\0"}))
    for end in (service.kill, service.stop):  # back from the log, then from a snapshot
        end()
        service.start()
        assert item.items() <= ok(service.http.get("/items/a%00")).items()
        assert ok(service.http.get(f"/users/{10**40}"))["seen"] == ["a\0"]
