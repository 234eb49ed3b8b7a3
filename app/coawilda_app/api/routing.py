"""The table of routes that skip FastAPI's per-request work, which would halve their speed."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from coawilda_app.api.errors import ApiError
from coawilda_app.api.inputs import NoInput
from coawilda_app.api.tokens import Visitor
from coawilda_app.api.validation import Body, Query

# "segment" is the write key, which may also come in the ways that Segment's libraries send it.
Key = Literal["read", "write", "segment"]

NO_QUERY = Query(NoInput)
_ID = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Route:
    """One method on one path.

    The handler is called with the service and the checked input: the fields of the path, the query and the body in one
    dict, or the events of a body of rows. Its docstring and return type go into the OpenAPI document.
    """

    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]
    name: str
    tag: str
    id_name: str | None
    query: Query
    body: Body | None
    key: Key
    token: Callable[[Visitor, Any], Any] | None  # confines the input of a call with a token; None takes no token


class Routes(list[Route]):
    """The routes of one subject. Stack `add` to serve one handler on several routes, naming all but the first."""

    def __init__(self, tag: str) -> None:
        self._tag = tag

    def add[Handler: Callable[..., Awaitable[Any]]](
        self,
        method: str,
        path: str,
        *,
        name: str | None = None,
        query: Query = NO_QUERY,
        body: Body | None = None,
        key: Key = "read",
        token: Callable[[Visitor, Any], Any] | None = None,
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            id_name = found[1] if (found := _ID.search(path)) else None
            self.append(
                Route(method, path, handler, name or handler.__name__, self._tag, id_name, query, body, key, token)
            )
            return handler

        return register


class Router:
    """Matches paths before they are decoded. An id is always the second step of a path, and exactly one step."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self._fixed: dict[bytes, dict[str, Route]] = {}
        self._with_id: dict[tuple[bytes, ...], dict[str, Route]] = {}  # by the steps other than the id
        for route in routes:
            _, first, *rest = route.path.encode().split(b"/")
            if route.id_name:
                methods = self._with_id.setdefault((first, *rest[1:]), {})
            else:
                methods = self._fixed.setdefault(route.path.encode(), {})
            methods[route.method] = route
            if route.method == "GET":
                methods["HEAD"] = route
        self._subjects = {steps[0] for steps in self._with_id}

    def match(self, method: str, raw_path: bytes) -> tuple[Route, bytes] | None:
        """The route and its id, still encoded, or None if the path is not in this table."""
        fixed = self._fixed.get(raw_path, {})
        if route := fixed.get(method):
            return route, b""
        steps = raw_path[1:].split(b"/")
        encoded_id = steps.pop(1) if len(steps) > 1 else b""
        with_id = self._with_id.get(tuple(steps), {}) if encoded_id else {}
        if route := with_id.get(method):
            return route, encoded_id
        if allowed := ", ".join(sorted(fixed | with_id)):
            raise ApiError(405, f"this route takes {allowed}", headers={"allow": allowed})
        if steps[0] in self._subjects:
            message = "there is no such route; remove a stray slash, and send an id that has one in the query or body"
            raise ApiError(404, message)
        return None
