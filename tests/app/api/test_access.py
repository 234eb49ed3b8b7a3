import pytest
from pydantic import ValidationError

from coawilda_app.api.errors import ApiError
from coawilda_app.api.guard import guard_for
from coawilda_app.api.settings import ApiSettings
from tests.support.answers import ok, refusal
from tests.support.service import Service

READ, WRITE = "reader-5f1c", "writer-93ab"


@pytest.fixture(scope="module")
def keyed():
    with Service(env={"COAWILDA_READ_KEY": READ, "COAWILDA_WRITE_KEY": WRITE}) as running:
        yield running


def operations(http):
    """Every documented route but the probes, and whether it needs the write key."""
    for path, methods in ok(http.get("/openapi.json"))["paths"].items():
        if path not in ("/healthz", "/readyz"):
            reads = path.startswith(("/recommend", "/similar", "/trending"))
            for method in methods:
                yield method, path, path.startswith("/user") or not (reads or method == "get")


def test_every_route_needs_the_right_key(keyed):
    routes = list(operations(keyed.http))
    assert len(routes) > 30
    for method, path, writes in routes:
        for headers in ({}, {"x-api-key": READ[:-1]}, {"authorization": f"Basic {WRITE}"}, {"authorization": "Bearer"}):
            response = keyed.http.request(method, path, headers=headers)
            refusal(response, 401)
            assert response.headers["www-authenticate"] == "Bearer"
        as_reader = keyed.http.request(method, path, headers={"authorization": f"bearer {READ}"}).status_code
        as_writer = keyed.http.request(method, path, headers={"x-api-key": WRITE}).status_code
        assert as_writer in (200, 400, 404, 422)
        assert as_reader == (403 if writes else as_writer)


def test_probes_and_pages_need_no_key(keyed):
    for path in ("/healthz", "/readyz", "/docs", "/openapi.json"):
        assert keyed.http.get(path).status_code == 200


def test_with_a_key_any_host_name_will_do(keyed):
    ok(keyed.http.get("/stats", headers={"x-api-key": READ, "host": "recs.test", "origin": "https://shop.test"}))


def test_keys_reach_neither_answers_nor_logs(keyed):
    answers = [
        keyed.http.get(f"/stats?key={WRITE}").text,
        keyed.http.get("/stats", headers={"x-api-key": f"{WRITE}x"}).text,
        keyed.http.post("/items", content="{", headers={"x-api-key": WRITE}).text,
        keyed.http.get("/overview", headers={"x-api-key": WRITE}).text,
        keyed.http.get("/metrics", headers={"x-api-key": READ}).text,
    ]
    for text in [*answers, keyed.output(), repr(ApiSettings(read_key=READ, write_key=WRITE))]:
        assert READ not in text
        assert WRITE not in text


@pytest.mark.parametrize(
    ("keys", "sent", "reading", "writing"),
    [
        ({"write_key": WRITE}, "", 401, 401),
        ({"write_key": f"{WRITE}\n"}, WRITE, 200, 200),
        ({"read_key": READ}, "", 401, 401),
        ({"read_key": READ}, READ, 200, 403),
        ({"read_key": READ, "write_key": " "}, "", 401, 401),
    ],
)
def test_one_key_alone_leaves_nothing_open(keys, sent, reading, writing):
    def status(writes):
        try:
            guard_for(ApiSettings(**keys)).admit({b"x-api-key": sent.encode()}, writes)
        except ApiError as error:
            return error.status
        return 200

    assert (status(False), status(True)) == (reading, writing)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "recs.test"])
def test_no_key_beyond_loopback_must_be_asked_for(host):
    with pytest.raises(ValidationError, match="COAWILDA_ALLOW_NO_KEY"):
        ApiSettings(host=host, write_key="")
    assert ApiSettings(host=host, allow_no_key=True).host == ApiSettings(host=host, read_key=READ).host == host


@pytest.mark.parametrize("keys", [{"read_key": WRITE, "write_key": WRITE}, {"write_key": f"{WRITE}é"}])
def test_unusable_keys_are_refused_without_being_shown(keys):
    with pytest.raises(ValidationError) as caught:
        ApiSettings(**keys)
    assert WRITE not in str(caught.value)


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://site.test"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "site.test", "origin": "http://site.test", "sec-fetch-site": "same-origin"},
        {"host": "localhost.site.test"},
        {"host": "127.0.0.1.site.test"},
    ],
    ids=str,
)
def test_other_sites_pages_cannot_use_a_keyless_service(http, headers):
    for method, path, _ in operations(http):
        response = http.request(method, path, headers=headers)
        refusal(response, 403)
        assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"content-type": "application/x-www-form-urlencoded"},  # what `curl -d` sends
        {"host": "localhost:9", "origin": "http://localhost:9", "sec-fetch-site": "same-origin"},
        {"host": "[::1]:8000", "sec-fetch-site": "none"},
        {"host": "other.TEST:80"},
    ],
    ids=str,
)
def test_programs_and_our_own_pages_can(http, tag, headers):
    ok(http.post("/items", content=f'{{"item_id": "{tag}"}}', headers=headers))
    ok(http.get("/overview", headers=headers))
