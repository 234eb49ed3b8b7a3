"""The limits on a connection that uvicorn has no setting for."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from coawilda_app.api import limits
from coawilda_app.api.answers import Json
from coawilda_app.api.errors import ApiError


class _JoiningTransport:
    """Sends what was written in one turn of the event loop together, at the next.

    An answer's head and body then share one system call and one packet. And the other requests of that turn are ranked
    first, before a write to a socket has emptied the processor's caches.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._call_soon = transport, asyncio.get_running_loop().call_soon
        self._unsent: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._unsent:
            self._call_soon(self._send)
        self._unsent.append(data)

    def close(self) -> None:
        self._send()
        self._transport.close()

    def _send(self) -> None:
        unsent, self._unsent = self._unsent, []
        if unsent and not self.is_closing():
            self._transport.writelines(unsent)


class BoundedProtocol(HttpToolsProtocol):
    """uvicorn's own protocol, with a bound on a request's head and on a silent client.

    Parsing, flow control and ASGI are all uvicorn's, and the application runs without this class.
    """

    _head_bytes = 0
    _has_progressed = True

    def connection_made(self, transport: Any) -> None:
        super().connection_made(cast(asyncio.Transport, _JoiningTransport(transport)))
        self._close_if_stuck()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stuck_timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)
        # Java's client offers HTTP/2 with every request, and httptools drops the body of a request that does.
        super().data_received(bytes(data).replace(b"\r\nUpgrade: h2c\r\n", b"\r\nIgnored: h2c\r\n"))
        if self._head_bytes > limits.HEAD_BYTES:
            self._refuse(ApiError(413, f"the URL and headers hold at most {limits.HEAD_BYTES:,} bytes"))

    def eof_received(self) -> Any:
        """A client that has sent its whole request may close its half of the connection, and still gets its answer."""
        self.shutdown()
        return self._owes_answer()

    def on_headers_complete(self) -> None:
        self._head_bytes, self._has_progressed = 0, True
        self.url, _, query = self.url.partition(b"?")  # httptools splits only URLs of less than 64 KiB
        super().on_headers_complete()
        self.scope["query_string"] = query

    def on_body(self, body: bytes) -> None:
        self._head_bytes, self._has_progressed = 0, True
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        self._refuse(ApiError(400, "the request is not valid HTTP/1.1; it needs a Host, and percent-encoded ids"))

    def _owes_answer(self) -> bool:
        return self.cycle is not None and not (self.cycle.more_body or self.cycle.response_complete)

    def _refuse(self, error: ApiError) -> None:
        if self._owes_answer():  # the client would take the refusal for the answer to that earlier request
            self.shutdown()
            self.flow.pause_reading()
        elif not self.transport.is_closing():
            response = Json(error.answer, headers={"connection": "close"})
            headers = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
            self.transport.write(STATUS_LINE[error.status] + headers + b"\r\n" + response.body)
            self.transport.close()

    def _close_if_stuck(self) -> None:
        """uvicorn's keep-alive timer runs only between requests, so half a request would be kept for ever."""
        if not (self._has_progressed or (self._owes_answer() and not self.flow.write_paused)):
            self.transport.abort()
        self._has_progressed = False
        self._stuck_timer: asyncio.TimerHandle = self.loop.call_later(self.timeout_keep_alive, self._close_if_stuck)
