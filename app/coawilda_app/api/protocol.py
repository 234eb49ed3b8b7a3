"""HTTP/1.1 for uvicorn, parsed by httptools.

It does less for each request than uvicorn's own protocol: no timer, no event and one write. It can, because every
answer here comes in one piece with its length. It also bounds the headers, and refuses in our shape of error.
"""

import asyncio
from collections import deque
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

import httptools
from starlette.types import Message, Scope
from uvicorn import Config
from uvicorn.server import ServerState

from coawilda_app.api import limits
from coawilda_app.api.answers import Json
from coawilda_app.api.errors import ApiError

_STATUS_LINES = {status.value: f"HTTP/1.1 {status.value} {status.phrase}\r\n".encode() for status in HTTPStatus}
_ASGI = {"version": "3.0"}
_BUFFER_BYTES = 2**18  # of a body that the application has not taken yet


class Connection(asyncio.Protocol):
    """Answers one client's requests in order. The parser calls the `on_` methods."""

    transport: asyncio.Transport

    def __init__(self, config: Config, server_state: ServerState, **_: object) -> None:
        self.server = server_state
        self._app: Any = config.loaded_app
        self._idle_seconds = config.timeout_keep_alive
        self._loop = asyncio.get_running_loop()
        self._parser = httptools.HttpRequestParser(self)
        self._unanswered: deque[Exchange] = deque()
        self._arriving: Exchange | None = None  # the one whose body is being parsed
        self._url = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._head_bytes = 0
        self._is_active = self._may_write = True

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self.server.connections.add(self)  # type: ignore[arg-type]
        self._close_if_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        self.server.connections.discard(self)
        self._idle_timer.cancel()
        for exchange in self._unanswered:
            exchange.wake()
        self._unanswered.clear()

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self._refuse(ApiError(400, "the request is not valid HTTP/1.1; percent-encode ids in URLs"))
        if self._head_bytes > limits.HEAD_BYTES:
            self._refuse(ApiError(413, f"the URL and headers hold at most {limits.HEAD_BYTES:,} bytes"))

    def pause_writing(self) -> None:
        self._may_write = False

    def resume_writing(self) -> None:
        self._may_write = True
        self._serve_next()

    def shutdown(self) -> None:
        """Closes once the request in hand is answered."""
        if self._unanswered:
            self._unanswered[0].keep_alive = False
        else:
            self.transport.close()

    def on_url(self, part: bytes) -> None:
        self._url += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        parser = self._parser
        if parser.should_upgrade():
            return
        path, _, query = self._url.partition(b"?")
        if path[:1] != b"/":
            path = httptools.parse_url(path).path or b"/"
        version = parser.get_http_version()
        scope = {
            "type": "http",
            "asgi": _ASGI,
            "http_version": version,
            "method": parser.get_method().decode(),
            "path": unquote(path.decode()),
            "raw_path": path,
            "query_string": query,
            "headers": self._headers,
        }
        self._headers, self._head_bytes, self._is_active = [], 0, True
        self._arriving = Exchange(self, scope, version == "1.1" and parser.should_keep_alive())
        self._unanswered.append(self._arriving)
        self._serve_next()

    def on_body(self, part: bytes) -> None:
        self._head_bytes = 0
        if (exchange := self._arriving) and not exchange.is_answered:
            self._is_active = True
            exchange.body += part
            exchange.wake()
            if len(exchange.body) > _BUFFER_BYTES:
                self.transport.pause_reading()

    def on_message_complete(self) -> None:
        if exchange := self._arriving:
            self._arriving, self._url = None, b""
            self._headers.clear()  # trailers
            exchange.has_arrived = True
            exchange.wake()
            if exchange.is_answered and not exchange.keep_alive:
                self.transport.close()
            elif len(self._unanswered) > 1:
                self.transport.pause_reading()

    def answered(self) -> None:
        exchange = self._unanswered.popleft()
        # Closing while a client is still sending would reset the connection, and it might never see the answer.
        if not exchange.keep_alive and (exchange.has_arrived or exchange.awaits_continue()):
            self.transport.close()
            return
        if len(self._unanswered) <= 1:
            self.transport.resume_reading()
        self._serve_next()

    def _serve_next(self) -> None:
        if self._unanswered and self._may_write and (exchange := self._unanswered[0]).task is None:
            exchange.task = self._loop.create_task(self._serve(exchange))
            self.server.tasks.add(exchange.task)

    async def _serve(self, exchange: "Exchange") -> None:
        try:
            await self._app(exchange.scope, exchange.receive, exchange.send)
        finally:
            self.server.tasks.discard(exchange.task)
            if not exchange.is_answered:
                self.transport.abort()

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client, for one, offers HTTP/2 with every request. The parser then skips the body, so start again."""
        headers = [header for header in self._headers if header[0] != b"upgrade"]
        if len(headers) == len(self._headers):
            self._refuse(ApiError(400, "this service is no proxy"))
            return
        head = b"%s %s HTTP/1.1\r\n%s\r\n" % (self._parser.get_method(), self._url, _lines(headers))
        self._parser, self._url, self._headers = httptools.HttpRequestParser(self), b"", []
        self.data_received(head + rest)

    def _refuse(self, error: ApiError) -> None:
        if self._unanswered and self._unanswered[0].has_arrived:  # the client would take this for that one's answer
            self.shutdown()
            self.transport.pause_reading()
        elif not self.transport.is_closing():
            response = Json(error.answer, headers={"connection": "close"})
            self.transport.write(_STATUS_LINES[error.status] + _lines(response.raw_headers) + b"\r\n" + response.body)
            self.transport.close()

    def _close_if_idle(self) -> None:
        if not self._is_active:
            self.transport.abort()
        self._is_active = False
        self._idle_timer: asyncio.TimerHandle = self._loop.call_later(self._idle_seconds, self._close_if_idle)


class Exchange:
    """One request and its answer, as ASGI sees them."""

    task: asyncio.Task[None] | None = None
    has_arrived = is_answered = _has_continued = False
    _waiter: asyncio.Future[None] | None = None

    def __init__(self, connection: Connection, scope: Scope, keep_alive: bool) -> None:
        self._connection = connection
        self.scope = scope
        self.keep_alive = keep_alive
        self.body = bytearray()

    def awaits_continue(self) -> bool:
        expectations = (value.lower() for name, value in self.scope["headers"] if name == b"expect")
        return not self._has_continued and b"100-continue" in expectations

    def wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def receive(self) -> Message:
        transport = self._connection.transport
        while not (self.body or self.has_arrived):
            if transport.is_closing():
                return {"type": "http.disconnect"}
            if self.awaits_continue():
                transport.write(_STATUS_LINES[100] + b"\r\n")
            self._has_continued = True
            transport.resume_reading()
            self._waiter = asyncio.get_running_loop().create_future()
            await self._waiter
        body = bytes(self.body)
        self.body.clear()
        return {"type": "http.request", "body": body, "more_body": not self.has_arrived}

    async def send(self, message: Message) -> None:
        connection = self._connection
        if message["type"] == "http.response.start":
            self._start = message
            # Let the other waiting requests be ranked first. A write empties the processor's caches of the model.
            await asyncio.sleep(0)
        elif not connection.transport.is_closing():
            if not self.has_arrived and self.awaits_continue():
                self.keep_alive = False  # there is no telling whether the body will still come
            headers = _lines(connection.server.default_headers + self._start["headers"])
            end = b"\r\n" if self.keep_alive else b"connection: close\r\n\r\n"
            body = b"" if self.scope["method"] == "HEAD" else message["body"]
            connection.transport.write(b"".join((_STATUS_LINES[self._start["status"]], headers, end, body)))
            self.is_answered = True
            connection.answered()


def _lines(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"\r\n".join(map(b": ".join, headers)) + b"\r\n"
