"""Limits and oddities below the routes, which take a plainer client than httpx."""

import json
import re
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse

import pytest

from coawilda_app.api import limits
from tests.support.answers import metric, named, ok, refusal
from tests.support.process import wait_until
from tests.support.service import Service, run_command


def connect(service):
    return socket.create_connection(("127.0.0.1", service.port), timeout=60)


def until_closed(connection):
    return b"".join(iter(lambda: connection.recv(2**16), b""))


def post(body, *headers):
    lines = ["POST /items HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers, "", body]
    return "\r\n".join(lines).encode()


def exchange(service, request):
    with connect(service) as connection:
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
    faults = named(http.post("/interactions", json=[row, {"user_id": 1}] * (limits.ROWS // 2)))
    assert faults == [(number, "item_id") for number in range(1, limits.ROWS, 2)]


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


@pytest.mark.parametrize("line", [b"GET /recommend/x y", b"GET /trending?category=\xfc", b"CONNECT localhost:1"])
def test_a_broken_request_gets_the_usual_shape(keyless, line):
    status, answer = exchange(keyless, line + b" HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert (status, answer["error"]["code"]) == (400, "malformed")


def test_a_request_without_a_host_is_told_so(keyless):
    status, answer = exchange(keyless, b"GET /healthz HTTP/1.1\r\n\r\n")
    assert status == 400
    assert "Host" in answer["error"]["message"]


@pytest.mark.parametrize("typed", ["a@b.c", "100%", "x+y"])
def test_an_id_as_typed_into_curl(keyless, typed):
    status, answer = exchange(keyless, f"GET /recommend/{typed}?exclude={typed} HTTP/1.0\r\n\r\n".encode())
    assert (status, answer["user_id"]) == (200, typed)


def test_pipelined_requests_are_answered_in_order(keyless, tag):
    """There are enough answers to fill the socket before the client reads any."""
    ok(keyless.http.post("/items", json={"item_id": tag, "text": "x " * 50_000}))
    pairs = (
        post(f'{{"item_id": "{tag}-{n}"}}')
        + f"GET /items/{tag}-{n} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        + f"GET /items/{tag} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        for n in range(100)
    )
    with connect(keyless) as connection:
        connection.sendall(b"".join(pairs) + b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        wait_until(lambda: keyless.http.get(f"/items/{tag}-3").is_success)
        answers = until_closed(connection).decode()
    assert answers.count("HTTP/1.1 200 OK") == 301
    assert re.findall(rf'"{tag}-(\d+)"', answers) == [str(n) for n in range(100)]
    assert answers.endswith("connection: close\r\n\r\n")


def test_rubbish_after_a_write_does_not_take_its_answer(keyless, tag):
    assert exchange(keyless, post(f'{{"item_id": "{tag}"}}') + b"rubbish\r\n\r\n")[0] == 200


@pytest.mark.parametrize(
    ("size", "headers"), [(1, []), (7, []), (1000, ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c"])]
)
def test_a_request_may_arrive_in_pieces_or_offer_http_2(keyless, tag, size, headers):
    request = post(f'{{"item_id": "{tag}"}}', *headers)
    with connect(keyless) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for start in range(0, len(request), size):
            connection.sendall(request[start : start + size])
        connection.sendall(f"GET http://localhost/items/{tag} HTTP/1.0\r\n\r\n".encode())
        assert until_closed(connection).count(b"200 OK") == 2


def test_a_client_that_asks_is_told_whether_to_continue(keyless):
    with connect(keyless) as connection:
        connection.sendall(post("[]", "Expect: 100-continue")[:-2])
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"[]" + post("[]", "Expect: 100-continue", "Origin: null")[:-2])
        assert re.findall(rb"HTTP/1.1 (\d+)", until_closed(connection)) == [b"200", b"403"]


@pytest.mark.parametrize("wish", ["close", "keep-alive"])
def test_a_refusal_reaches_a_client_that_sends_everything_first(keyless, wish):
    assert exchange(keyless, post(" " * 2**24, f"Connection: {wish}", "Origin: null"))[0] == 403


def test_a_body_that_is_cut_off_is_not_applied(keyless, tag):
    def refused():
        return metric(keyless.http.get("/metrics"), "coawilda_http_requests_total", route="/items", status="400")

    before = refused()
    with connect(keyless) as connection:
        connection.sendall(post(f'{{"item_id": "{tag}"}} ')[:-1])
    wait_until(lambda: refused() > before)
    refusal(keyless.http.get(f"/items/{tag}"), 404)


def test_a_connection_that_gets_nowhere_is_closed():
    with (
        Service(env={"COAWILDA_KEEP_ALIVE_SECONDS": "1"}) as service,
        connect(service) as silent,
        connect(service) as stuck,
        connect(service) as idle,
    ):
        stuck.sendall(b"GET /never-")
        idle.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert until_closed(silent) == until_closed(stuck) == b""
        assert b"200 OK" in until_closed(idle)


def test_a_client_that_half_closes_gets_its_answer(keyless, tag):
    with connect(keyless) as connection:
        connection.sendall(post(f'{{"item_id": "{tag}"}}'))
        connection.shutdown(socket.SHUT_WR)
        assert b'"accepted":1' in until_closed(connection)


def test_head_works_wherever_get_does(http):
    ok(http.post("/items", json={"item_id": "story-1"}))
    ok(http.post("/interactions", json={"user_id": "ada", "item_id": "story-1"}))
    paths = [path for path, methods in ok(http.get("/openapi.json"))["paths"].items() if "get" in methods]
    for path in [*paths, "/dashboard", "/docs", "/openapi.json"]:
        url = path.format(item_id="story-1", user_id="ada", name="none")
        get, head = http.get(url), http.head(url)
        assert (head.status_code, head.content) == (get.status_code, b"")
        assert head.headers["content-type"] == get.headers["content-type"]
        assert int(head.headers["content-length"]) > 0


class OtherServer(Service):
    """uvicorn as it comes, on its other HTTP parser, and told of a proxy's prefix."""

    def command(self):
        options = ["--http", "h11", "--root-path", "/recs", "--port", self.port]
        return [sys.executable, "-m", "uvicorn", "coawilda_app.api.asgi:app", *options]


def test_another_asgi_server_can_run_it():
    with OtherServer() as server:
        ok(server.http.post("/items", json={"item_id": "a/b"}))
        assert ok(server.http.get("/items/a%2Fb"))["item_id"] == "a/b"
        assert ok(server.http.get("/stats"))["items"] == 1


def test_sigterm_lets_a_request_in_hand_finish(service):
    request = post('{"item_id": "last"}', "Expect: 100-continue")
    with connect(service) as idle, connect(service) as busy:
        busy.sendall(request[:-1])
        assert b"100 Continue" in busy.recv(100)
        service.process.terminate()
        assert until_closed(idle) == b""
        busy.sendall(request[-1:])
        assert b'"accepted":1' in until_closed(busy)
    assert service.process.wait(60) == 0


def test_unknown_routes_and_methods(http):
    assert refusal(http.get("/nothing"), 404)["code"] == "not_found"
    for method, path, allowed in [
        ("GET", "/interactions", "DELETE, POST"),
        ("POST", "/stats", "GET, HEAD"),
        ("PUT", "/users/a/merge", "POST"),
    ]:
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


def test_an_answer_arrives_in_one_piece(keyless):
    with connect(keyless) as connection:
        for _ in range(100):
            connection.sendall(b"GET /trending?n=1 HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert "items" in json.loads(connection.recv(2**16).partition(b"\r\n\r\n")[2])
