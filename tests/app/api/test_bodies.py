"""JSON Lines, gzip, and bodies that are large."""

import asyncio
import gzip
import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coawilda_app.api import array_rows, decoding, limits, uploads
from coawilda_app.api.decoding import row_groups
from coawilda_app.api.errors import ApiError
from coawilda_app.api.uploads import Upload, UploadBudget
from tests.support.answers import named, ok, refusal

GZIP = {"content-encoding": "gzip"}


def lines(rows, end="\n"):
    return end.join(map(json.dumps, rows)).encode()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.dictionaries(st.text(), st.text('}{\n,[]"\\a') | st.lists(st.just({}))), min_size=1, max_size=5),
    st.sampled_from([1, 300]),
    st.sampled_from([0, 70_000]),
)
def test_every_spelling_gives_the_same_rows(rows, times, padding):
    rows *= times
    bodies = [json.dumps(rows).encode(), json.dumps(rows, indent=1).encode(), lines(rows), lines(rows, "\r\n\r\n")]
    for body in [*bodies, *([json.dumps(rows[0], indent=1).encode()] if len(rows) == 1 else [])]:
        assert [row for group in row_groups(body + b"\n" * padding) for row in group] == rows


def rows_by_windows(body, window):
    with patch.object(decoding, "_SKIPPED_AT_ONCE_BYTES", 0), patch.object(array_rows, "_WINDOW_BYTES", window):
        return [row for group in row_groups(body) for row in group]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.recursive(st.text(',[]{}"\\é'), lambda inner: st.lists(inner) | st.dictionaries(st.just('"'), inner))),
    st.integers(2, 9),
)
def test_an_array_that_is_read_by_windows_gives_the_same_rows(rows, window):
    for body in (json.dumps(rows), f" {json.dumps(rows, indent=1, ensure_ascii=False)} \n"):
        assert rows_by_windows(body.encode(), window) == rows


@pytest.mark.parametrize("body", [b"[", b"[1", b"[1,]", b"[,1]", b"[1 2]", b"[1}", b"[1]]", b"[1] 2", b'["]', b"[{]}]"])
def test_an_array_that_is_read_by_windows_must_still_be_json(body):
    with pytest.raises(ApiError) as error:
        rows_by_windows(body, 3)
    assert error.value.status == 400


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_body_of_megabytes_is_stored_as_it_was_sent(http, tag, encoding):
    rows = [{"item_id": f"{tag}{number}", "text": '茶🍵", ' * 100_000} for number in range(3)]
    ok(http.post("/items", content=json.dumps(rows, ensure_ascii=False).encode(encoding)))
    assert [ok(http.get(f"/items/{row['item_id']}"))["text"] for row in rows] == [row["text"] for row in rows]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_lines(http, tag, pack):
    body = lines({"user_id": tag, "item_id": number} for number in range(600)) + b"\n"
    headers = GZIP if pack is gzip.compress else {}
    assert ok(http.post("/interactions", content=pack(body), headers=headers))["accepted"] == 600
    assert named(http.post("/interactions", content=pack(body + b'{"user_id": 1}'), headers=headers)) == [
        (600, "item_id")
    ]
    assert "row 600" in refusal(http.post("/interactions", content=pack(body + b"{"), headers=headers), 400)["message"]


def test_json_lines_have_the_same_limit_on_rows(http):
    refusal(http.post("/items", content=lines([{"item_id": 1}] * (limits.ROWS + 1))), 413)


def test_a_value_that_is_not_json_is_named_in_a_long_batch_too(http):
    rows = [{"user_id": 1, "item_id": 1}] * 5000 + [{"user_id": 1, "item_id": 1, "value": float("nan")}]
    for body in (json.dumps(rows), lines(rows)):
        assert named(http.post("/interactions", content=body)) == [(5000, "value")]


def test_the_limit_applies_after_unpacking(http):
    for size, status in ((limits.BODY_BYTES, 200), (limits.BODY_BYTES + 1, 413)):
        assert http.post("/items", content=gzip.compress(b"[]".ljust(size), 1), headers=GZIP).status_code == status


def test_joined_gzip_files_are_read_whole(http, tag):
    parts = [gzip.compress(b'{"item_id": "%s-%d"}\n' % (tag.encode(), number)) for number in range(3)]
    for body in (b"".join(parts), iter(parts)):
        assert ok(http.post("/items", content=body, headers=GZIP))["accepted"] == 3


def test_broken_packing_stores_nothing(http, tag):
    body = json.dumps({"item_id": tag}).encode()
    for broken in (body, gzip.compress(body)[:-4], gzip.compress(body) + b"rubbish"):
        assert "gzip" in refusal(http.post("/items", content=broken, headers=GZIP), 400)["message"]
    refusal(http.post("/items", content=body, headers={"content-encoding": "br"}), 415)
    refusal(http.get(f"/items/{tag}"), 404)


class Sender:
    """Hands a body over a mebibyte at a time, and counts how many were asked for."""

    def __init__(self, budget, mebibytes, stalls_at=None):
        self.sent, self._mebibytes, self._stalls_at = 0, mebibytes, stalls_at
        self.upload = Upload(budget, {b"content-length": b"%d" % (mebibytes * 2**20)}, self._receive)
        self.reading = asyncio.create_task(self.upload.read(limits.BODY_BYTES))

    async def _receive(self):
        if self.sent == self._stalls_at:
            await asyncio.Event().wait()
        self.sent += 1
        return {"type": "http.request", "body": b" " * 2**20, "more_body": self.sent < self._mebibytes}


@pytest.mark.anyio
async def test_large_bodies_wait_unread_for_their_turn():
    budget = UploadBudget()
    first, second, ordinary = Sender(budget, 29), Sender(budget, 29), Sender(budget, 1)
    await asyncio.gather(first.reading, ordinary.reading)
    assert (first.sent, second.sent) == (29, 1)
    first.upload.release()
    assert len(await second.reading) == 29 * 2**20


@pytest.mark.anyio
async def test_a_body_that_stops_coming_gives_up_its_turn(monkeypatch):
    monkeypatch.setattr(uploads, "_SILENCE_SECONDS", 0.01)
    with pytest.raises(ApiError) as error:
        await Sender(UploadBudget(), 29, stalls_at=3).reading
    assert error.value.status == 408
