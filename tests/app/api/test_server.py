"""Limits and oddities below the routes, which take a plainer client than httpx."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse

import pytest

from coawilda_app.api import limits
from tests.support.answers import named, ok, refusal
from tests.support.service import run_command


def exchange(service, request):
    with socket.create_connection(("127.0.0.1", service.port), timeout=60) as connection:
        connection.sendall(request)
        with closing(HTTPResponse(connection)) as response:
            response.begin()
            return response.status, json.loads(response.read())


def test_a_large_body_is_refused_before_it_is_sent(keyless):
    head = b"POST /items HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (limits.BODY_BYTES + 1)
    status, answer = exchange(keyless, head)
    assert (status, answer["error"]["code"]) == (413, "too_large")


def test_a_chunked_body_is_refused_before_it_ends(keyless):
    head = b"POST /items HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    chunk = b"%x\r\n%s\r\n" % (2**20, b" " * 2**20)
    assert exchange(keyless, head + chunk * 33)[0] == 413


def test_a_chunked_body_at_the_limit_is_taken(http):
    ok(http.post("/items", content=iter([b" " * (limits.BODY_BYTES - 2), b"[]"])))


def test_the_limit_on_rows(http, tag):
    row = {"user_id": tag, "item_id": "a", "event_id": tag}
    refusal(http.post("/interactions", json=[row] * (limits.ROWS + 1)), 413)
    assert ok(http.post("/interactions", json=[row] * limits.ROWS))["duplicates"] == limits.ROWS - 1
    assert len(named(http.post("/interactions", json=[{"user_id": 1}] * limits.ROWS))) == limits.ROWS


def test_a_long_query_fits(keyless, tag):
    ok(keyless.http.post("/items", json=[{"item_id": f"{tag}-{n}", "categories": [tag]} for n in range(3)]))
    excluded = "".join(f"&exclude={tag}-{number}" for number in range(1, limits.LISTED_IDS + 1))
    with closing(HTTPConnection("127.0.0.1", keyless.port)) as connection:
        for _ in range(6):  # together they pass the limit on one request's head
            connection.request("GET", f"/trending?category={tag}{excluded}")
            assert [entry["item_id"] for entry in json.load(connection.getresponse())["items"]] == [f"{tag}-0"]


def test_endless_headers_are_refused(keyless):
    request = b"GET /stats HTTP/1.1\r\nX-Long: ".ljust(limits.HEAD_BYTES + 1, b"x")
    assert exchange(keyless, request)[0] == 413


def test_a_broken_request_gets_the_usual_shape(keyless):
    status, answer = exchange(keyless, b"GET /recommend/x y HTTP/1.1\r\n\r\n")
    assert (status, answer["error"]["code"]) == (400, "malformed")


@pytest.mark.parametrize("typed", ["m@ller", "100%", "x+y"])
def test_an_id_as_typed_into_curl(keyless, typed):
    status, answer = exchange(keyless, f"GET /recommend/{typed}?exclude={typed} HTTP/1.0\r\n\r\n".encode())
    assert (status, answer["user_id"]) == (200, typed)


def test_unknown_routes_and_methods(http):
    assert refusal(http.get("/nothing"), 404)["code"] == "not_found"
    for method, path, allowed in [("GET", "/interactions", "POST"), ("POST", "/stats", "GET, HEAD")]:
        response = http.request(method, path)
        refusal(response, 405)
        assert response.headers["allow"] == allowed
    assert named(http.get("/topics?words=0")) == [(None, "words")]


def test_probes(http):
    assert ok(http.get("/healthz")) == {"status": "ok"}
    assert ok(http.get("/readyz")) == {"status": "ready"}
    assert http.head("/readyz").status_code == 200


def test_a_port_in_use_is_one_line(keyless, tmp_path):
    result = run_command("serve", "--port", keyless.port, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: cannot listen on 127.0.0.1 port {keyless.port}")
    assert result.stderr.count("\n") == 1
