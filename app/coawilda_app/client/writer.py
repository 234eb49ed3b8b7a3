"""Sends any number of rows in batches, and keeps count."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from coawilda_app.client.answers import Receipt
from coawilda_app.client.connection import Reply
from coawilda_app.client.encoding import Row, to_fields, to_json
from coawilda_app.client.errors import ServiceError
from coawilda_app.detail import Detail


class Refusal(Struct, frozen=True):
    """A row that the service would not take."""

    row: dict[str, Any]
    details: list[Detail]


class Pending(NamedTuple):
    number: int  # among the rows of the call
    json: bytes
    own_event_id: str | None  # the caller's


def encoded(rows: Row | Iterable[Row], *, with_event_ids: bool) -> Iterator[Pending]:
    """Interactions get their ids here, before the first try, so that the service knows a retry for what it is."""
    call = secrets.token_urlsafe(12)
    several: Iterable[Any] = [rows] if isinstance(rows, Struct) or hasattr(rows, "keys") else rows
    for number, row in enumerate(several):
        fields = to_fields(row)
        own = fields.get("event_id")
        if own != own:  # NaN, a data frame's missing value
            own = None
        if with_event_ids and own is None:
            fields["event_id"] = f"{call}-{number}"
        yield Pending(number, to_json(fields), None if own is None else str(own))


def batched(rows: Iterable[Pending], max_rows: int, max_bytes: int) -> Iterator[list[Pending]]:
    batch: list[Pending] = []
    size = 1
    for row in rows:
        if batch and (len(batch) >= max_rows or size + len(row.json) + 1 > max_bytes):
            yield batch
            batch, size = [], 1
        batch.append(row)
        size += len(row.json) + 1
    if batch:
        yield batch


class Writer:
    """Serves one call."""

    def __init__(self, post: Callable[[bytes], Reply], on_refused: Callable[[Refusal], object] | None) -> None:
        self._post = post
        self._on_refused = on_refused
        self.receipt = Receipt()

    def send(self, batch: Sequence[Pending]) -> None:
        if not batch:
            return
        try:
            reply = self._post(b"[" + b",".join([row.json for row in batch]) + b"]")
        except ServiceError as error:
            self._recover(batch, error)
        else:
            receipt = reply.decode(Receipt)
            self.receipt += _after_retry(receipt, batch) if reply.is_repeat and receipt.duplicates else receipt

    def _recover(self, batch: Sequence[Pending], error: ServiceError) -> None:
        if error.status == 413 and len(batch) > 1:  # a proxy may allow less than the service does
            self.send(batch[: len(batch) // 2])
            self.send(batch[len(batch) // 2 :])
            return
        faults: dict[int, list[Detail]] = {}
        for detail in [Detail(0, None, error.message)] if error.status == 413 else error.details:
            if detail.row is not None and 0 <= detail.row < len(batch):
                faults.setdefault(detail.row, []).append(Detail(batch[detail.row].number, detail.field, detail.message))
        if not faults or self._on_refused is None:
            raise self._failure(error, [detail for details in faults.values() for detail in details])
        for place, details in faults.items():
            self._on_refused(Refusal(msgspec.json.decode(batch[place].json), details))
        self.send([row for place, row in enumerate(batch) if place not in faults])

    def _failure(self, error: ServiceError, details: list[Detail]) -> ServiceError:
        """The service numbers rows within a batch, and the caller within the call."""
        if details:
            others = f" (and {len(details) - 1:,} more)" if details[1:] else ""
            error = ServiceError(f"{details[0]}{others}", error.status, error.code, details)
        error.written = self.receipt
        return error


def _after_retry(receipt: Receipt, batch: Sequence[Pending]) -> Receipt:
    """A batch is stored whole or not at all. If a retry finds nothing new, our own earlier try stored it."""
    if receipt.accepted:
        return receipt
    own_ids = [row.own_event_id for row in batch if row.own_event_id is not None]
    distinct = len(set(own_ids))
    repeated = len(own_ids) - distinct
    return Receipt(len(batch) - repeated, repeated, receipt.position, unsure=distinct)
