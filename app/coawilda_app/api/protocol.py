"""uvicorn's HTTP/1.1, with a bound on headers and with our shape of error."""

import msgspec
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from coawilda_app.api import limits
from coawilda_app.api.errors import ApiError


class Protocol(HttpToolsProtocol):
    _head_bytes = 0

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle is not None and self.cycle.scope is self.scope:  # the headers are complete
            self._head_bytes = 0
            return
        self._head_bytes += len(data)
        if self._head_bytes > limits.HEAD_BYTES:
            self._refuse(ApiError(413, f"the URL and headers hold at most {limits.HEAD_BYTES:,} bytes"))

    def on_headers_complete(self) -> None:
        # The URL parser takes only 64 KB. A query needs no parsing here, so it goes round.
        self.url, _, query = self.url.partition(b"?")
        super().on_headers_complete()
        self.scope["query_string"] = query

    def send_400_response(self, msg: str) -> None:
        self._refuse(ApiError(400, "the request is not valid HTTP/1.1; percent-encode ids in URLs"))

    def _refuse(self, error: ApiError) -> None:
        if not self.transport.is_closing():
            body = msgspec.json.encode(error.answer)
            headers = b"content-type: application/json\r\ncontent-length: %d\r\nconnection: close\r\n\r\n" % len(body)
            self.transport.write(STATUS_LINE[error.status] + headers + body)
            self.transport.close()
