import json
import time

import jwt
import pytest
from pydantic import ValidationError

from coawilda_app.api.settings import ApiSettings
from coawilda_app.client import sign_token
from tests.support.answers import listed, ok, refusal
from tests.support.service import Service

SECRET, SHOP, KEY = "s" * 64, "https://shop.test", {"x-api-key": "writes"}


@pytest.fixture(scope="module")
def http():
    env = {"WRITE_KEY": "writes", "TOKEN_SECRET": SECRET, "ALLOWED_ORIGINS": f"{SHOP}:443/", "TOKEN_RATE": "60"}
    with Service(env={f"COAWILDA_{name}": value for name, value in env.items()}) as service:
        ok(service.http.post("/items", json=[{"item_id": name} for name in "abc"], headers=KEY))
        yield service.http
        assert "Traceback" not in service.output()


def page(user_id, origin=SHOP):
    return {"authorization": f"Bearer {sign_token(SECRET, user_id)}", "origin": origin}


def history(http, user_id):
    return ok(http.get("/user", params={"user_id": user_id}, headers=KEY))["interactions"]


def test_a_page_reads_its_users_lists_and_posts_their_clicks(http, tag):
    ok(http.post("/interactions", json={"item_id": "a", "type": "click", "timestamp": 5}, headers=page(tag)))
    (click,) = history(http, tag)
    assert click["timestamp"] == pytest.approx(time.time(), abs=120)
    for path in (f"/recommend/{tag}", "/recommend", "/trending"):
        response = http.get(path, headers=page(tag))
        assert sorted(listed(response)) == ["b", "c"]
        assert response.headers["access-control-allow-origin"] == SHOP
    assert "b" not in listed(http.post("/similar", json={"item_id": "b", "user_id": None}, headers=page(tag)))


def test_a_beacon_carries_its_token_in_the_query(http, tag):
    body, headers = json.dumps([{"item_id": "b"}]), {"content-type": "text/plain", "origin": SHOP}
    ok(http.post(f"/interactions?access_token={sign_token(SECRET, tag)}", content=body, headers=headers))
    assert len(history(http, tag)) == 1
    refusal(http.post("/interactions?access_token=writes", content=body, headers=headers), 401)


def test_a_token_does_nothing_to_or_for_another_user(http, tag):
    other = f"{tag}-other"
    for path in (
        f"/recommend/{other}",
        *(f"{path}?user_id={other}" for path in ("/recommend", "/trending", "/similar/a")),
    ):
        refusal(http.get(path, headers=page(tag)), 403)
    refusal(http.post("/recommend", json={"user_id": other}, headers=page(tag)), 403)
    refusal(http.post("/interactions", json=[{"item_id": 1}, {"item_id": 1, "user_id": other}], headers=page(tag)), 403)

    row = {"item_id": "a", "event_id": f"order-{tag}"}
    assert [ok(http.post("/interactions", json=row, headers=page(tag)))["accepted"] for _ in range(2)] == [1, 0]
    assert ok(http.post("/interactions", json=row, headers=page(other)))["accepted"] == 1
    assert ok(http.post("/interactions", json=row | {"user_id": other}, headers=KEY))["accepted"] == 1


def test_no_other_route_takes_a_token(http, tag):
    takers = set()
    for path, operations in ok(http.get("/openapi.json"))["paths"].items():
        for method, operation in operations.items():
            if {"token": []} in operation.get("security", [{"token": []}]):
                takers.add(path.split("/")[1])
            else:
                assert http.request(method, path, headers=page(f"{tag}{path}")).status_code in (401, 403)
    assert takers == {"recommend", "similar", "trending", "interactions", "healthz", "readyz"}


@pytest.mark.parametrize("fields", [{"type": "purchase"}, {"value": 0}, {"rating": 5}])
def test_a_page_cannot_claim_more_than_a_click(http, tag, fields):
    refusal(http.post("/interactions", json={"item_id": "a"} | fields, headers=page(tag)), 403)


def test_a_page_learns_nothing_of_an_embargoed_item(http, tag):
    ok(http.post("/items", json={"item_id": tag, "title": "Merger", "timestamp": time.time() + 86400}, headers=KEY))
    refusal(http.get(f"/similar/{tag}?explain=true", headers=page(tag)), 404)
    assert "Merger" not in http.post("/recommend", json={"candidates": [tag], "metadata": True}, headers=page(tag)).text
    ok(http.get(f"/similar/{tag}", headers=KEY))


def test_a_page_gets_smaller_limits(http, tag):
    refusal(http.get("/trending?n=101", headers=page(tag)), 403)
    refusal(http.post("/interactions", content=b"[]".ljust(70_000), headers=page(tag)), 413)


@pytest.mark.parametrize(
    ("changes", "secret", "algorithm", "status"),
    [
        ({}, SECRET, "HS256", 200),
        ({"sub": 42, "iat": 2**40}, SECRET, "HS256", 200),
        ({}, "t" * 64, "HS256", 401),
        ({}, None, "none", 401),
        ({}, SECRET, "HS512", 401),
        ({"exp": -5}, SECRET, "HS256", 401),
        ({"exp": 2 * 86400}, SECRET, "HS256", 401),
        ({"exp": None}, SECRET, "HS256", 401),
        ({"aud": "billing"}, SECRET, "HS256", 401),
        ({"aud": None}, SECRET, "HS256", 401),
        ({"sub": None}, SECRET, "HS256", 401),
        ({"sub": ""}, SECRET, "HS256", 401),
    ],
)
def test_which_tokens_are_valid(http, changes, secret, algorithm, status):
    claims = {"sub": "ada", "aud": "coawilda", "exp": 600} | changes
    claims = {
        name: value + time.time() if name == "exp" else value for name, value in claims.items() if value is not None
    }
    token = jwt.encode(claims, secret and jwt.Key.load(secret, algorithm), algorithm)
    response = http.get("/trending", headers={"authorization": f"Bearer {token}"})
    assert response.status_code == status


def test_only_named_origins(http, tag):
    asks = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,content-type"}
    assert http.options("/interactions", headers=asks | {"origin": SHOP}).is_success
    for origin in ("https://shop.test.other.test", "http://shop.test", "null"):
        assert (
            "access-control-allow-origin"
            not in http.options("/interactions", headers=asks | {"origin": origin}).headers
        )
        refusal(http.post("/interactions", json={"item_id": "a"}, headers=page(tag, origin)), 403)


def test_the_rate_is_bounded_for_each_user(http, tag):
    ok(http.post("/interactions", json=[{"item_id": "a"}] * 1000, headers=page(tag)))
    response = http.get("/trending", headers=page(tag))
    refusal(response, 429)
    assert 800 < int(response.headers["retry-after"]) < 1000
    assert response.headers["access-control-expose-headers"] == "retry-after"
    ok(http.get("/trending", headers=page(f"{tag}-other")))


@pytest.mark.parametrize(
    "given",
    [
        {"token_secret": "short"},
        {"token_secret": SECRET, "read_key": SECRET},
        {"allowed_origins": SHOP},
        {"token_secret": SECRET, "allowed_origins": "*"},
        {"token_secret": SECRET, "allowed_origins": "shop.test"},
    ],
)
def test_unsafe_settings_are_refused(given):
    with pytest.raises(ValidationError):
        ApiSettings(**given)
