"""One method for each route."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Self, TypeAlias, TypedDict, Unpack

import httpx
import msgspec

from coawilda.events import Interaction, Item
from coawilda.topics.episodes import Topic
from coawilda_app.client.answers import Drift, ItemList, Receipt, Recommendations, Stats, Topics, UserExport
from coawilda_app.client.connection import Connection, Reply
from coawilda_app.client.encoding import Row, to_json, to_segment
from coawilda_app.client.errors import ServiceError
from coawilda_app.client.writer import Refusal, Writer, batched, encoded

Id: TypeAlias = str | int
Time: TypeAlias = float | str | datetime


class ListQuery(TypedDict, total=False):
    """Options that every kind of list takes."""

    category: str | Sequence[str]
    exclude_category: str | Sequence[str]
    exclude: Id | Sequence[Id]
    include_seen: bool
    diversity: float
    explain: bool
    metadata: bool
    cursor: str | None
    after: int | None


class ItemChanges(TypedDict, total=False):
    """None empties a field."""

    title: str | None
    text: str | None
    categories: Sequence[str] | None
    timestamp: Time
    expires_at: Time | None
    hidden: bool
    metadata: Mapping[str, Any] | None


_LISTS = {"category", "exclude_category", "exclude", "recent_items", "candidates"}


class Client:
    """Calls a service. Threads may share one.

    A call that meets a busy or silent service is repeated for up to `retry_seconds`, and never counts twice.
    A call that fails raises `ServiceError`.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        key: str | None = None,
        *,
        timeout: float = 30,
        retry_seconds: float = 30,
        batch_rows: int = 1_000,
        batch_bytes: int = 1_000_000,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._connection = Connection(url, key, timeout, transport)
        self.retry_seconds = retry_seconds
        self.batch_rows = batch_rows
        self.batch_bytes = batch_bytes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def add_items(
        self,
        items: Item | Mapping[str, Any] | Iterable[Item | Mapping[str, Any]],
        *,
        on_refused: Callable[[Refusal], object] | None = None,
    ) -> Receipt:
        """Adds or replaces items. A bad row stops the call, unless `on_refused` takes it."""
        return self._write("/items", items, on_refused)

    def add_interactions(
        self,
        interactions: Interaction | Mapping[str, Any] | Iterable[Interaction | Mapping[str, Any]],
        *,
        on_refused: Callable[[Refusal], object] | None = None,
    ) -> Receipt:
        """Records interactions, in order. A bad row stops the call, unless `on_refused` takes it."""
        return self._write("/interactions", interactions, on_refused)

    def item(self, item_id: Id, *, after: int | None = None) -> Item:
        """In the form that `add_items` takes, so its metadata is JSON text."""
        fields = self._get(f"/items/{to_segment(item_id)}", after=after).decode(dict[str, Any])
        if fields.get("metadata") is not None:
            fields["metadata"] = to_json(fields["metadata"]).decode()
        return msgspec.convert(fields, Item)

    def patch_item(self, item_id: Id, **changes: Unpack[ItemChanges]) -> Receipt:
        return self._send("PATCH", f"/items/{to_segment(item_id)}", to_json(changes)).decode(Receipt)

    def delete_item(self, item_id: Id) -> Receipt:
        return self._send("DELETE", f"/items/{to_segment(item_id)}").decode(Receipt)

    def user(self, user_id: Id, *, after: int | None = None) -> UserExport:
        return self._get(f"/users/{to_segment(user_id)}", after=after).decode(UserExport)

    def merge_users(self, user_id: Id, *, source_id: Id) -> Receipt:
        """Moves the history of `source_id`, typically a visitor who has now signed in, to `user_id`."""
        body = to_json({"source_id": source_id})
        return self._send("POST", f"/users/{to_segment(user_id)}/merge", body).decode(Receipt)

    def delete_user(self, user_id: Id) -> Receipt:
        return self._send("DELETE", f"/users/{to_segment(user_id)}").decode(Receipt)

    def recommend(
        self,
        user_id: Id | None = None,
        n: int = 10,
        *,
        recent_items: Sequence[Id] | None = None,
        candidates: Sequence[Id] | None = None,
        **options: Unpack[ListQuery],
    ) -> Recommendations:
        """A list for a user, for a guest's `recent_items`, or both. With `candidates`, only those are ranked."""
        query = _given(n=n, recent_items=recent_items, candidates=candidates, **options)
        if user_id is None or query.keys() & _LISTS:  # which may be too long for a URL
            return self._send("POST", "/recommend", to_json(query | {"user_id": user_id})).decode(Recommendations)
        return self._get(f"/recommend/{to_segment(user_id)}", **query).decode(Recommendations)

    def similar(self, item_id: Id, n: int = 10, **options: Unpack[ListQuery]) -> ItemList:
        return self._get(f"/similar/{to_segment(item_id)}", n=n, **options).decode(ItemList)

    def trending(self, n: int = 10, *, user_id: Id | None = None, **options: Unpack[ListQuery]) -> ItemList:
        return self._get("/trending", n=n, user_id=user_id, **options).decode(ItemList)

    def stats(self, *, after: int | None = None) -> Stats:
        return self._get("/stats", after=after).decode(Stats)

    def drift(self, *, after: int | None = None) -> Drift:
        return self._get("/drift", after=after).decode(Drift)

    def topics(self, words: int = 10, *, after: int | None = None) -> list[Topic]:
        return self._get("/topics", words=words, after=after).decode(Topics).topics

    def overview(self) -> dict[str, Any]:
        """All that the dashboard shows."""
        return self._get("/overview").decode(dict[str, Any])

    def metrics(self) -> str:
        """In Prometheus's text format."""
        return self._get("/metrics").body.decode()

    def is_alive(self) -> bool:
        return self._answers("/healthz")

    def is_ready(self) -> bool:
        return self._answers("/readyz")

    def _answers(self, path: str) -> bool:
        try:
            self._connection.send("GET", path, retry_seconds=0)
        except ServiceError:
            return False
        return True

    def _get(self, path: str, **query: object) -> Reply:
        return self._connection.send("GET", path, query=_given(**query), retry_seconds=self.retry_seconds)

    def _send(self, method: str, path: str, body: bytes | None = None) -> Reply:
        return self._connection.send(method, path, body=body, retry_seconds=self.retry_seconds)

    def _write(self, path: str, rows: Row | Iterable[Row], on_refused: Callable[[Refusal], object] | None) -> Receipt:
        writer = Writer(partial(self._send, "POST", path), on_refused)
        pending = encoded(rows, with_event_ids=path == "/interactions")
        for batch in batched(pending, self.batch_rows, self.batch_bytes):
            writer.send(batch)
        return writer.receipt


def _given(**options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & _LISTS:
        given[name] = [given[name]] if isinstance(given[name], str | int) else list(given[name])
    return given
