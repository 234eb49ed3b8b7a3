"""One method for each route."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, Self, Unpack

import httpx

from coawilda.data.values import to_id
from coawilda.events import Interaction, Item, ItemPatch, Scenario
from coawilda.scenarios.report import Report
from coawilda.topics.episodes import Topic
from coawilda_app.client.answers import (
    Drift,
    ItemList,
    ItemPage,
    Receipt,
    RecommendationBatch,
    Recommendations,
    Scenarios,
    Stats,
    Topics,
    UserExport,
    UserPage,
)
from coawilda_app.client.connection import Connection, Reply
from coawilda_app.client.encoding import Row, to_item, to_json
from coawilda_app.client.errors import ServiceError
from coawilda_app.client.options import Id, ItemChanges, ListOptions, ListQuery, given
from coawilda_app.client.writer import Refusal, Writer, batched, encoded

type OnRefused = Callable[[Refusal], object] | None
type Rows[Event] = Event | Mapping[str, Any] | Iterable[Event | Mapping[str, Any]]


_BATCH_USERS, _BATCH_ITEMS = 1_000, 20_000
_PAGE_LENGTH = 5_000


class Client:
    """Calls a service. Threads may share one.

    A call that meets a busy or silent service is repeated for up to `retry_seconds`, and never counts twice.
    A call that fails raises `ServiceError`. Ids never travel in a path, which a proxy may rewrite.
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

    # Items

    def add_items(self, items: Rows[Item], *, on_refused: OnRefused = None) -> Receipt:
        """Adds or replaces items. A bad row stops the call, unless `on_refused` takes it."""
        return self._write("POST", "/items", items, on_refused)

    def patch_items(self, changes: Rows[ItemPatch], *, on_refused: OnRefused = None) -> Receipt:
        """Changes only the fields that each row names. A row for an unknown item changes nothing."""
        return self._write("PATCH", "/items", changes, on_refused)

    def import_items(self, items: Rows[Item | ItemPatch], *, on_refused: OnRefused = None) -> Receipt:
        """Adds unknown items and changes the named fields of known ones. What an editor hid or deleted stays so."""
        return self._write("POST", "/items/import", items, on_refused)

    def delete_items(self, item_ids: Iterable[Id], *, imported: bool = False) -> Receipt:
        """With `imported`, the items have only left your feed, and `import_items` brings them back."""
        several = [item_ids] if isinstance(item_ids, str) else item_ids
        rows = ({"item_id": item_id, "imported": imported} for item_id in several)
        return self._write("POST", "/items/delete", rows, None)

    def item(self, item_id: Id, *, after: int | None = None) -> Item:
        """In the form that `add_items` takes, so its metadata is JSON text."""
        return to_item(self._get("/item", item_id=to_id(item_id), after=after).decode(dict[str, Any]))

    def items(
        self, filter: Mapping[str, Any] | None = None, *, search: str | None = None, after: int | None = None
    ) -> Iterator[Item]:
        """The whole catalogue, hidden items too, a page at a time. `search` looks in titles and ids."""
        as_json = None if filter is None else to_json(filter).decode()
        for page in self._pages("/items", ItemPage, filter=as_json, q=search, after=after):
            yield from map(to_item, page.items)

    def patch_item(self, item_id: Id, **changes: Unpack[ItemChanges]) -> Receipt:
        return self._send("PATCH", "/item", to_json(changes), {"item_id": to_id(item_id)}).decode(Receipt)

    def delete_item(self, item_id: Id) -> Receipt:
        return self.delete_items([to_id(item_id)])

    # Users and their interactions

    def add_interactions(self, interactions: Rows[Interaction], *, on_refused: OnRefused = None) -> Receipt:
        """Records interactions, in order. A bad row stops the call, unless `on_refused` takes it."""
        return self._write("POST", "/interactions", interactions, on_refused)

    def delete_interactions(self, user_id: Id, item_id: Id) -> Receipt:
        """Erases all that this user did with this item."""
        return self._delete("/interactions", user_id=to_id(user_id), item_id=to_id(item_id))

    def user(self, user_id: Id, *, after: int | None = None) -> UserExport:
        """All that is stored about a user. It needs the write key."""
        return self._get("/user", user_id=to_id(user_id), after=after).decode(UserExport)

    def users(self, *, after: int | None = None) -> Iterator[str]:
        """Every user's id, a page at a time. It needs the write key."""
        for page in self._pages("/users", UserPage, after=after):
            yield from page.users

    def merge_users(self, user_id: Id, *, source_id: Id) -> Receipt:
        """Moves the history of `source_id`, typically a visitor who has now signed in, to `user_id`."""
        return self._post("/user/merge", user_id=user_id, source_id=source_id).decode(Receipt)

    def delete_user(self, user_id: Id) -> Receipt:
        return self._delete("/user", user_id=to_id(user_id))

    # Lists

    def recommend(
        self,
        user_id: Id | None = None,
        n: int | None = None,
        *,
        recent_items: Sequence[Id] | None = None,
        candidates: Sequence[Id] | None = None,
        **options: Unpack[ListQuery],
    ) -> Recommendations:
        """A list for a user, for a guest's `recent_items`, or both. With `candidates`, only those are ranked."""
        reply = self._post(
            "/recommend", user_id=user_id, n=n, recent_items=recent_items, candidates=candidates, **options
        )
        return reply.decode(Recommendations)

    def recommend_many(
        self, user_ids: Iterable[Id], n: int | None = None, **options: Unpack[ListOptions]
    ) -> Iterator[Recommendations]:
        """Each user's list, in order. It asks for many at once, as they are needed."""
        remaining = iter([user_ids] if isinstance(user_ids, str) else user_ids)
        while batch := list(islice(remaining, max(1, min(_BATCH_USERS, _BATCH_ITEMS // (n or 1))))):
            yield from self._lists_for(batch, given(n=n, **options))

    def similar(
        self, item_id: Id, n: int | None = None, *, user_id: Id | None = None, **options: Unpack[ListQuery]
    ) -> ItemList:
        return self._post("/similar", item_id=item_id, n=n, user_id=user_id, **options).decode(ItemList)

    def trending(self, n: int | None = None, *, user_id: Id | None = None, **options: Unpack[ListQuery]) -> ItemList:
        return self._post("/trending", n=n, user_id=user_id, **options).decode(ItemList)

    # Scenarios

    def set_scenario(
        self, name: str, options: Mapping[str, Any] | None = None, variants: Mapping[str, Any] | None = None
    ) -> Receipt:
        """Stores list options under a name. With `variants`, each a `share` and its `options`, it is an A/B test."""
        body = to_json({"options": options, "variants": variants})
        return self._send("PUT", "/scenario", body, {"name": name}).decode(Receipt)

    def scenario(self, name: str, *, after: int | None = None) -> Scenario:
        return self._get("/scenario", name=name, after=after).decode(Scenario)

    def scenarios(self, *, after: int | None = None) -> list[Scenario]:
        return self._get("/scenarios", after=after).decode(Scenarios).scenarios

    def scenario_report(self, name: str, *, after: int | None = None) -> Report:
        """The results of a scenario's A/B test."""
        return self._get("/scenario/report", name=name, after=after).decode(Report)

    def delete_scenario(self, name: str) -> Receipt:
        return self._delete("/scenario", name=name)

    # The service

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

    def _lists_for(self, user_ids: list[Id], options: dict[str, Any]) -> list[Recommendations]:
        try:
            return self._post("/recommend/batch", user_ids=user_ids, **options).decode(RecommendationBatch).lists
        except ServiceError as error:
            if error.status != 413 or len(user_ids) == 1:
                raise
        half = len(user_ids) // 2
        return self._lists_for(user_ids[:half], options) + self._lists_for(user_ids[half:], options)

    def _pages[Page: (ItemPage, UserPage)](self, path: str, shape: type[Page], **query: object) -> Iterator[Page]:
        yield (page := self._get(path, n=_PAGE_LENGTH, **query).decode(shape))
        while page.cursor is not None:
            yield (page := self._get(path, n=_PAGE_LENGTH, cursor=page.cursor, **query).decode(shape))

    def _get(self, path: str, **query: object) -> Reply:
        return self._send("GET", path, query=given(**query))

    def _delete(self, path: str, **query: object) -> Receipt:
        return self._send("DELETE", path, query=query).decode(Receipt)

    def _post(self, path: str, **body: object) -> Reply:
        return self._send("POST", path, to_json(given(**body)))

    def _send(self, method: str, path: str, body: bytes | None = None, query: Mapping[str, Any] | None = None) -> Reply:
        return self._connection.send(method, path, query=query, body=body, retry_seconds=self.retry_seconds)

    def _write(self, method: str, path: str, rows: Row | Iterable[Row], on_refused: OnRefused) -> Receipt:
        writer = Writer(partial(self._send, method, path), on_refused)
        pending = encoded(rows, with_event_ids=path == "/interactions")
        for batch in batched(pending, self.batch_rows, self.batch_bytes):
            writer.send(batch)
        return writer.receipt
