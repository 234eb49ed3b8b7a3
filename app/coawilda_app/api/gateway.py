"""The ASGI application."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from time import perf_counter
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import Message, Receive, Scope, Send

from coawilda_app.api import limits, segment
from coawilda_app.api.answers import JSON_HEADERS, encode, encode_in_parts
from coawilda_app.api.errors import ApiError, from_exception
from coawilda_app.api.guard import Headers
from coawilda_app.api.routing import Route, Router
from coawilda_app.api.service import Service
from coawilda_app.api.tokens import TokenGuard, Visitor
from coawilda_app.api.uploads import Upload, UploadBudget
from coawilda_app.api.validation import path_id


def _raw(headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


_RAW_JSON_HEADERS = _raw(JSON_HEADERS)
_PREFLIGHT_SECONDS = 7200  # the longest that Chromium remembers one


class Gateway:
    """Counts every request, serves those in the routing table, and hands the rest to FastAPI."""

    def __init__(
        self, service: Service, router: Router, fastapi: FastAPI, tokens: TokenGuard | None, origins: Sequence[str]
    ) -> None:
        self._service = service
        self._router = router
        self._fastapi = fastapi
        self._tokens = tokens
        self._budget = UploadBudget()
        self._record = service.monitor.traffic.record
        self._with_cors = CORSMiddleware(
            self._serve,
            allow_origins=origins,
            allow_methods=("GET", "HEAD", "POST"),
            allow_headers=("authorization", "content-encoding"),
            expose_headers=("retry-after",),
            max_age=_PREFLIGHT_SECONDS,
        )
        self._has_origins = bool(origins)

    def lifespan(self) -> AbstractAsyncContextManager[Any]:
        """Runs the engine, for a server that does not send ASGI's lifespan events."""
        return self._fastapi.router.lifespan_context(self._fastapi)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._fastapi(scope, receive, send)
        elif self._has_origins and b"origin" in dict(scope["headers"]):
            await self._with_cors(scope, receive, send)
        else:
            await self._serve(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()
        method, template, request_headers = scope["method"], "", dict(scope["headers"])
        upload = Upload(self._budget, request_headers, receive)
        try:
            matched = self._router.match(method, _raw_path(scope))
            if matched is None:
                return await self._hand_over(scope, receive, send, started)
            route, encoded_id = matched
            template = route.path
            given = await self._input(route, encoded_id, request_headers, scope["query_string"], upload)
            parts = await encode_in_parts(await route.handler(self._service, given))
            status, headers = 200, _RAW_JSON_HEADERS
        except Exception as cause:
            status, headers, parts = _refusal(cause)
        finally:
            upload.release()
        headers = [*headers, (b"content-length", b"%d" % sum(map(len, parts)))]
        if is_unread := status != 200 and upload.is_pending:
            headers.append((b"connection", b"close"))
        # Before the answer leaves, or the caller's next scrape of another worker could miss it.
        self._record(method, template, status, perf_counter() - started)
        await send({"type": "http.response.start", "status": status, "headers": headers})
        *earlier, last = [b""] if method == "HEAD" else parts
        for part in earlier:
            await send({"type": "http.response.body", "body": part, "more_body": True})
            await asyncio.sleep(0)
        await send({"type": "http.response.body", "body": last, "more_body": is_unread})
        if is_unread:
            await upload.discard()
            await send({"type": "http.response.body"})
        return None

    async def _input(self, route: Route, encoded_id: bytes, headers: Headers, query: bytes, upload: Upload) -> Any:
        """Admits the caller, and checks what they sent."""
        visitor: Visitor | None = None
        if self._tokens is not None:
            visitor, query = self._tokens.admit(headers, query)
        if visitor is not None:
            if route.token is None:
                raise ApiError(403, "a token only reads its user's lists and posts their views, clicks and impressions")
        elif route.key == "segment":
            return await segment.admitted_call(self._service.guard, headers, upload)
        else:
            self._service.guard.admit(headers, writes=route.key == "write")

        given = route.query.parse(query)
        if route.body is not None:
            body = await upload.read(limits.TOKEN_BODY_BYTES if visitor else limits.BODY_BYTES)
            self._service.require_ready()
            user_id = visitor.user_id if visitor else None
            content = await route.body.parse(body, self._service.engine.recommender.config, user_id)
            given = content | given if given else content
        if route.id_name is not None:
            given = {**given, route.id_name: path_id(route.id_name, encoded_id)}
        return route.token(visitor, given) if visitor and route.token else given

    async def _hand_over(self, scope: Scope, receive: Receive, send: Send, started: float) -> None:
        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                template = getattr(scope.get("route"), "path", "")
                self._record(scope["method"], template, message["status"], perf_counter() - started)
            await send(message)

        with suppress(Exception):  # FastAPI raises a fault again after it has been logged and answered
            await self._fastapi(scope, receive, count_and_send)


def _refusal(cause: Exception) -> tuple[int, list[tuple[bytes, bytes]], list[bytes]]:
    """Kept in the frame that caught it, an error would form a cycle, and hold the request's body until a collection."""
    error = from_exception(cause)
    return error.status, _RAW_JSON_HEADERS + _raw(error.headers), [encode(error.answer)]


def _raw_path(scope: Scope) -> bytes:
    """The path as it was sent, less the prefix under which the application is mounted."""
    path: bytes = scope.get("raw_path") or quote(scope["path"]).encode()
    if root := scope.get("root_path"):
        prefix = quote(root).encode().rstrip(b"/")
        return path[len(prefix) :] if path.startswith(prefix + b"/") else path
    return path
