"""The ASGI application: counts every request, serves the routing table, and hands the rest to FastAPI."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, suppress
from time import perf_counter
from typing import Any

from fastapi import FastAPI
from starlette.types import Message, Receive, Scope, Send

from coawilda_app.api import limits
from coawilda_app.api.answers import JSON_HEADERS, encode
from coawilda_app.api.errors import ApiError, from_exception
from coawilda_app.api.forms import path_id
from coawilda_app.api.guard import Headers
from coawilda_app.api.routing import Route, Router
from coawilda_app.api.service import Service


def _raw(headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


_RAW_JSON_HEADERS = _raw(JSON_HEADERS)


class Gateway:
    def __init__(self, service: Service, router: Router, fastapi: FastAPI) -> None:
        self._service = service
        self._router = router
        self._fastapi = fastapi
        self._record = service.monitor.traffic.record

    def lifespan(self) -> AbstractAsyncContextManager[Any]:
        return self._fastapi.router.lifespan_context(self._fastapi)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._fastapi(scope, receive, send)
        started = perf_counter()
        method, template = scope["method"], ""
        try:
            matched = self._router.match(method, scope["raw_path"])
            if matched is None:
                return await self._hand_over(scope, receive, send, started)
            route, encoded_id = matched
            template = route.path
            body = encode(await self._answer(route, encoded_id, scope, receive))
            status, headers = 200, _RAW_JSON_HEADERS
        except Exception as cause:
            error = from_exception(cause)
            status, headers, body = error.status, _RAW_JSON_HEADERS + _raw(error.headers), encode(error.answer)
        headers = [*headers, (b"content-length", b"%d" % len(body))]
        # Before the answer leaves, or the caller's next scrape of another worker could miss it.
        self._record(method, template, status, perf_counter() - started)
        await send({"type": "http.response.start", "status": status, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    async def _answer(self, route: Route, encoded_id: bytes, scope: Scope, receive: Receive) -> object:
        headers = dict(scope["headers"])
        self._service.guard.admit(headers, route.writes)
        given = route.query.parse(scope["query_string"])
        if route.body is not None:
            given = await route.body.parse(await _read_body(headers, receive))
        if route.id_name is None:
            return await route.handler(self._service, given)
        return await route.handler(self._service, path_id(route.id_name, encoded_id), given)

    async def _hand_over(self, scope: Scope, receive: Receive, send: Send, started: float) -> None:
        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                template = getattr(scope.get("route"), "path", "")
                self._record(scope["method"], template, message["status"], perf_counter() - started)
            await send(message)

        with suppress(Exception):  # FastAPI raises a fault again after it has been logged and answered
            await self._fastapi(scope, receive, count_and_send)


async def _read_body(headers: Headers, receive: Receive) -> bytes:
    chunks, size = [], 0
    declared = int(headers.get(b"content-length", 0))
    while max(declared, size) <= limits.BODY_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ApiError(400, "the connection closed before the body ended")
        chunks.append(message["body"])
        size += len(chunks[-1])
        if not message.get("more_body") and size <= limits.BODY_BYTES:
            return b"".join(chunks)
    raise ApiError(413, f"a body holds at most {limits.BODY_BYTES:,} bytes; send smaller batches")
