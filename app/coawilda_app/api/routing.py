"""The table of routes that skip FastAPI's per-request work, which would halve their speed."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from coawilda_app.api.errors import ApiError
from coawilda_app.api.forms import Body, Query
from coawilda_app.api.inputs import NoInput

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])

NO_QUERY = Query(NoInput)


@dataclass(frozen=True, slots=True)
class Route:
    """The handler is called with the service, the id if the path has one, and the body or else the query.

    Its docstring and return type go into the OpenAPI document.
    """

    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]
    query: Query
    body: Body | None
    writes: bool
    tag: str
    id_name: str | None
    suffix: bytes  # what follows the id


class Routes(list[Route]):
    def __init__(self, tag: str) -> None:
        self._tag = tag

    def add(
        self, method: str, path: str, *, query: Query = NO_QUERY, body: Body | None = None, writes: bool = False
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            parts = re.search(r"\{(\w+)\}(.*)", path)
            id_name, suffix = parts.groups() if parts else (None, "")
            self.append(Route(method, path, handler, query, body, writes, self._tag, id_name, suffix.encode()))
            return handler

        return register


class Router:
    """Matches paths before they are decoded, so that an id may hold anything, `/` included."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self._routes: dict[tuple[bytes, bool], list[Route]] = {}
        for route in routes:
            self._routes.setdefault((route.path.split("/")[1].encode(), bool(route.id_name)), []).append(route)

    def match(self, method: str, raw_path: bytes) -> tuple[Route, bytes] | None:
        """The route and its id, still encoded, or None if the path is not in this table."""
        name, _, rest = raw_path[1:].partition(b"/")
        routes = self._routes.get((name, rest != b""))
        if routes is None:
            return None
        for route in routes:
            if route.method == method and rest.endswith(route.suffix):
                return route, rest.removesuffix(route.suffix)
        suffix = max((route.suffix for route in routes if rest.endswith(route.suffix)), key=len)
        allowed = ", ".join(route.method for route in routes if route.suffix == suffix)
        raise ApiError(405, f"this route takes {allowed}", headers={"allow": allowed})
