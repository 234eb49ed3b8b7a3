import json
import time
from email.utils import formatdate

import httpx
import pytest

from coawilda.errors import InputError
from coawilda.events import Interaction, Item
from coawilda_app.client import Client, Receipt, ServiceError

STORED = {"accepted": 1, "duplicates": 0, "position": 1}


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def client_of(*answers, **options):
    """A client whose requests get these answers in turn."""
    queue = list(answers)

    def answer(_request):
        if isinstance(reply := queue.pop(0), Exception):
            raise reply
        return reply

    return Client(transport=httpx.MockTransport(answer), **options)


class LosingReplies(httpx.HTTPTransport):
    """Every other write reaches the service, but its reply does not come back."""

    writes = 0

    def handle_request(self, request):
        response = super().handle_request(request)
        self.writes += request.method == "POST"
        if request.method == "POST" and self.writes % 2:
            response.close()
            raise httpx.ReadError("lost")
        return response


def test_a_lost_reply_counts_once(service):
    with Client(service.url, batch_rows=4, transport=LosingReplies()) as client:
        receipt = client.add_interactions([Interaction("u", "a", 1)] * 10)
        assert (receipt.accepted, receipt.duplicates, receipt.unsure) == (10, 0, 0)
        receipt = client.add_interactions([Interaction("u", "a", event_id=name) for name in "xyx"])
        assert (receipt.accepted, receipt.duplicates, receipt.unsure) == (2, 1, 2)
        assert client.stats().interactions == 12


@pytest.mark.parametrize(
    ("failure", "accepted", "expected"),
    [
        (httpx.ConnectError("refused"), 0, Receipt(0, 2, 1)),  # the first try never left
        (httpx.Response(503), 1, Receipt(1, 1, 1)),  # it cannot have been stored, or nothing would be new
    ],
)
def test_true_duplicates_stay_duplicates_after_a_retry(pauses, failure, accepted, expected):
    stored = httpx.Response(200, json={"accepted": accepted, "duplicates": 2 - accepted, "position": 1})
    rows = [Interaction("u", "a", event_id=name) for name in "xy"]
    assert client_of(failure, stored).add_interactions(rows) == expected


def test_retry_after_is_honoured(pauses):
    busy = [httpx.Response(503, headers={"retry-after": value}) for value in ("7", formatdate(time.time() + 500))]
    client_of(*busy, httpx.Response(200, json=STORED), retry_seconds=1000).add_items(Item("a"))
    assert 7 <= pauses[0] < 8
    assert 400 < pauses[1] < 502


def test_it_gives_up_with_the_services_message(pauses):
    problem = {"error": {"code": "unavailable", "message": "the disk is full", "details": []}}
    with pytest.raises(ServiceError, match="the disk is full"):
        client_of(httpx.Response(503, json=problem, headers={"retry-after": "99"})).stats()
    assert pauses == []


@pytest.mark.parametrize("status", [200, 301, 500])
def test_an_answer_from_something_else(status):
    with pytest.raises(ServiceError):
        client_of(httpx.Response(status, text="<html>")).stats()


def test_batches_keep_to_their_limits_and_to_a_proxys():
    batches = []

    def answer(request):
        rows = json.loads(request.content)
        assert len(rows) <= 10
        assert len(rows) == 1 or len(request.content) <= 2000
        if len(request.content) > 1000:
            return httpx.Response(413)
        batches.append(rows)
        return httpx.Response(200, json=STORED | {"accepted": len(rows)})

    client = Client(transport=httpx.MockTransport(answer), batch_rows=10, batch_bytes=2000)
    refusals = []
    items = [Item(str(n), text="é" * (5000 if n == 20 else 4 * n)) for n in range(100)]
    assert client.add_items(items, on_refused=refusals.append).accepted == 99
    assert [int(row["item_id"]) for batch in batches for row in batch] == [*range(20), *range(21, 100)]
    assert [refusal.details[0].row for refusal in refusals] == [20]


def test_secrets_stay_out_of_errors():
    with pytest.raises(InputError) as error:
        Client(key="sec\nret")
    assert "sec" not in str(error.value)
    with pytest.raises(ServiceError, match=r"no answer from http://127\.0\.0\.1:9: refused"):
        client_of(httpx.ConnectError("refused"), url="http://me:secret@127.0.0.1:9", retry_seconds=0).stats()
