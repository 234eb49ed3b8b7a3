"""Receives request bodies: unpacks them, and bounds the memory that all of them together can take."""

import asyncio
import codecs
import json
import mmap
import zlib
from collections.abc import Mapping
from contextlib import suppress

from starlette.types import Receive

from coawilda_app.api import limits
from coawilda_app.api.decoding import Text
from coawilda_app.api.errors import ApiError
from coawilda_app.engine import Unavailable
from coawilda_app.pacing import Pacer

_SMALL_BYTES = 2**18  # a body up to this size never waits for room
_BUDGET_BYTES = limits.BODY_BYTES + 8 * 2**20  # the largest body, and some ordinary batches beside it
_WAIT_SECONDS = 60  # for room
_SILENCE_SECONDS = 20  # between two parts of a body
_UNPACKED_BYTES = 2**18  # at a time
_GZIP = zlib.MAX_WBITS | 16


class UploadBudget:
    """The bytes of large bodies that may be in memory at once. One that finds no room waits, unread, in its socket."""

    def __init__(self) -> None:
        self._free = _BUDGET_BYTES
        self._freed = asyncio.Event()

    async def reserve(self, size: int) -> None:
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                while size > self._free:
                    self._freed.clear()
                    await self._freed.wait()
        except TimeoutError:
            raise Unavailable("too many large requests are being handled at once", retry_after=5) from None
        self._free -= size

    def release(self, size: int) -> None:
        self._free += size
        self._freed.set()


class Upload:
    """One request's body. It keeps its share of the budget until `release`, since its events take as much room."""

    def __init__(self, budget: UploadBudget, headers: Mapping[bytes, bytes], receive: Receive) -> None:
        self._budget, self._headers, self._receive = budget, headers, receive
        self._reserved = 0
        self._was_asked_for = self._has_ended = False

    @property
    def is_pending(self) -> bool:
        """Whether the client still has some of it to send."""
        headers = self._headers
        return not self._has_ended and (b"transfer-encoding" in headers or headers.get(b"content-length", b"0") != b"0")

    async def read(self, limit: int) -> Text:
        """The whole body as UTF-8. The limit holds both before and after unpacking."""
        gunzip = self._gunzip()
        declared = int(self._headers.get(b"content-length", 0))
        most = limit if gunzip or not declared else declared
        body, received = _Buffer(most), 0
        _check_size(declared, limit)
        while not self._has_ended:
            part = await self._next_part()
            received += len(part)
            _check_size(received, limit)
            while part or (gunzip and gunzip.has_more):
                unpacked, part = await gunzip.unpack(part) if gunzip else (part, b"")
                _check_size(body.size + len(unpacked), most)
                if body.size + len(unpacked) > _SMALL_BYTES and not self._reserved:
                    await self._budget.reserve(most)
                    self._reserved = most
                body.add(unpacked)
        if gunzip and not gunzip.is_complete:
            raise ApiError(400, "the gzipped body is cut short")
        return await _as_utf8(body.text())

    def release(self) -> None:
        if self._reserved:
            self._budget.release(self._reserved)
            self._reserved = 0

    async def discard(self) -> None:
        """Closing on a client that is still sending would reset the connection before it has read our answer."""
        if self._was_asked_for or b"expect" not in self._headers:
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(_SILENCE_SECONDS):
                    while not self._has_ended:
                        await self._next_part()

    async def _next_part(self) -> bytes:
        self._was_asked_for = True
        if self._reserved:  # others may be waiting for the room
            try:
                async with asyncio.timeout(_SILENCE_SECONDS):
                    message = await self._receive()
            except TimeoutError:
                raise ApiError(408, f"no more of the body came for {_SILENCE_SECONDS} seconds") from None
        else:
            message = await self._receive()
        self._has_ended = not message.get("more_body")
        if message["type"] == "http.disconnect":
            raise ApiError(400, "the connection closed before the body ended")
        part: bytes = message.get("body", b"")
        return part

    def _gunzip(self) -> _Gunzip | None:
        encoding = self._headers.get(b"content-encoding", b"").lower()
        if encoding in (b"", b"identity"):
            return None
        if encoding in (b"gzip", b"x-gzip"):
            return _Gunzip()
        raise ApiError(415, "the only `Content-Encoding` that is taken is gzip", headers={"accept-encoding": "gzip"})


class _Buffer:
    """A large body goes into a mapping, which is never copied as it grows and goes back to the system afterwards."""

    def __init__(self, most: int) -> None:
        self._most, self.size = most, 0
        self._bytes: bytearray | mmap.mmap = bytearray()

    def add(self, part: bytes) -> None:
        if self.size <= _SMALL_BYTES < self.size + len(part):
            small, self._bytes = self._bytes, mmap.mmap(-1, self._most, access=mmap.ACCESS_COPY)
            self._bytes[: self.size] = small
        self._bytes[self.size : self.size + len(part)] = part
        self.size += len(part)

    def text(self) -> Text:
        return bytes(self._bytes) if self.size <= _SMALL_BYTES else memoryview(self._bytes)[: self.size]


class _Gunzip:
    """Unpacks a little at a time, because a kilobyte can become a megabyte."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(_GZIP)
        self.has_more = False  # of what it was already given

    @property
    def is_complete(self) -> bool:
        return self._stream.eof

    async def unpack(self, packed: bytes) -> tuple[bytes, bytes]:
        """Some unpacked bytes, and what is left of `packed`."""
        await asyncio.sleep(0)
        if self._stream.eof:  # gzip files that were joined are one gzip file
            self._stream = zlib.decompressobj(_GZIP)
        stream = self._stream
        try:
            unpacked = stream.decompress(packed, _UNPACKED_BYTES)
        except zlib.error:
            raise ApiError(400, "the body is not gzip, though `Content-Encoding` says so") from None
        self.has_more = len(unpacked) == _UNPACKED_BYTES and not stream.eof
        return unpacked, stream.unused_data if stream.eof else stream.unconsumed_tail


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise ApiError(413, f"this body may hold at most {limit:,} bytes, unpacked; send smaller batches")


async def _as_utf8(body: Text) -> Text:
    """Windows saves JSON with a byte order mark, or as UTF-16."""
    if (encoding := json.detect_encoding(bytes(body[:4]))) == "utf-8":
        return body
    decoder, recoded, pacer = codecs.getincrementaldecoder(encoding)(), _Buffer(2 * len(body)), Pacer()
    try:
        for start in range(0, len(body), _UNPACKED_BYTES):
            await pacer.pause()
            end = start + _UNPACKED_BYTES
            recoded.add(decoder.decode(body[start:end], final=end >= len(body)).encode())
        return recoded.text()
    except UnicodeError as error:
        raise ApiError(400, f"the body is not JSON: {error}") from None
