"""What both stores must do."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from coawilda_app.store import open_store
from coawilda_app.store.base import (
    CHUNK_BYTES,
    PAGE_BYTES,
    PAGE_RECORDS,
    Mark,
    StoreError,
    chain,
    digest,
    first_mark,
    snapshot_name,
)
from coawilda_app.store.settings import StoreSettings
from tests.support.stored_bytes import stored_bytes

A, B, C, OLD, NEW, REFUSED = map(snapshot_name, range(6))


@pytest.fixture
def connect(store_settings):
    return lambda: closing(open_store(StoreSettings(store_timeout_seconds=30, **store_settings)))


@pytest.fixture
def store(connect):
    with connect() as opened:
        opened.begin(b"first")
        yield opened


def append(store, *payloads, erases=False):
    for payload in payloads:
        mark = store.append(payload, store.head(), erases)
    return mark


def publish(store, name, keep=None, trim_through=0):
    with store.lease() as held:
        assert held
        store.write_chunk(name, 0, name.encode())
        store.publish(name, b"about " + name.encode(), store.head(), keep, trim_through)
        store.purge()


def whole_log(store):
    records = []
    while page := store.read(records[-1].position if records else 0).records:
        records += page
    return records


def test_a_new_store_is_empty(connect):
    with connect() as store:
        assert store.is_blank()
        assert store.read(0) == (None, [])
        assert store.manifests() == {}
        assert store.append(b"entry", first_mark(b"first")) is None


def test_only_the_first_beginning_counts(store):
    store.begin(b"other")
    assert store.head() == first_mark(b"first")
    assert not store.is_blank()


def test_entries_outlast_the_connection(store, connect):
    payload = bytes(range(256))
    mark = append(store, payload)
    with connect() as other:
        assert other.read(1) == (mark, [(2, mark.checksum, payload)])


def test_concurrent_appends_are_numbered_densely_and_chained(store, connect):
    def write(writer):
        with connect() as own:
            return [own.append(b"%d %d" % (writer, n), first_mark(b"first")) for n in range(25)]

    with ThreadPoolExecutor(4) as pool:
        marks = [mark for written in pool.map(write, range(4)) for mark in written]
    records = whole_log(store)
    assert [record.position for record in records] == list(range(1, 102))
    assert sorted(mark[1:] for mark in marks) == [record[:2] for record in records[1:]]
    previous = ""
    for record in records:
        assert record.checksum == chain(previous, digest(record.payload))
        previous = record.checksum


def test_an_append_needs_the_history_that_its_writer_knows(store):
    known = append(store, b"two")
    head = append(store, b"three")
    for unknown in (
        head._replace(log="other"),
        head._replace(position=4),
        head._replace(checksum="other"),
        known._replace(checksum="other"),
    ):
        assert store.append(b"refused", unknown) is None
    assert store.head() == head


def test_pages_are_bounded(store):
    append(store, *[bytes(PAGE_BYTES // 2)] * 3, *[b"small"] * (PAGE_RECORDS + 1))
    assert len(store.read(1).records) == 2
    assert len(store.read(4).records) == PAGE_RECORDS


def test_a_draft_is_hidden_until_published(store):
    chunks = [random.Random(0).randbytes(CHUNK_BYTES), b"rest"]
    with store.lease():
        for index, chunk in enumerate(chunks):
            store.write_chunk(A, index, chunk)
        assert store.manifests() == {}
        store.publish(A, b"manifest", store.head(), None, 0)
    assert store.manifests() == {A: b"manifest"}
    assert [store.read_chunk(A, index) for index in range(3)] == [*chunks, b""]


def test_an_abandoned_draft_leaves_nothing(store, store_settings):
    with store.lease():
        store.write_chunk(A, 0, b"half a snapshot")
    assert b"half a snapshot" not in stored_bytes(**store_settings)


def test_publishing_keeps_one_other_snapshot_and_trims(store):
    append(store, b"two", b"three")
    publish(store, A)
    publish(store, B, keep=A)
    publish(store, C, keep=B, trim_through=2)
    assert store.manifests().keys() == {B, C}
    assert store.read_chunk(A, 0) == b""
    assert [record.payload for record in whole_log(store)] == [b"three"]
    assert not store.has_gaps()


def test_the_log_goes_on_after_it_was_trimmed_to_nothing(store):
    head = append(store, b"two")
    publish(store, A, trim_through=2)
    assert store.read(0) == (head, [])
    assert append(store, b"three") == Mark(head.log, 3, chain(head.checksum, digest(b"three")))


@pytest.mark.parametrize("later_bytes", [0, 3 << 20], ids=["small log", "large log"])
def test_a_trim_leaves_no_byte_of_what_was_erased(store, store_settings, later_bytes):
    sizes = random.Random(0)
    for turn in range(8):
        secret = b"user-%d-secret" % turn
        append(store, *(secret + bytes(sizes.randrange(300)) for _ in range(30)))
        erased = append(store, secret, erases=True)
        append(store, *[b"later"] * turn, bytes(later_bytes), b"last")
        assert secret in stored_bytes(**store_settings)
        publish(store, snapshot_name(turn), trim_through=erased.position)
        assert secret not in stored_bytes(**store_settings)


def test_a_snapshot_of_another_history_is_not_published_and_leaves_nothing(store, store_settings):
    with store.lease():
        store.write_chunk(A, 0, b"personal data")
        with pytest.raises(StoreError, match="log changed"):
            store.publish(A, b"manifest", store.head()._replace(checksum="other"), None, 1)
    assert store.manifests() == {}
    assert len(whole_log(store)) == 1
    assert b"personal data" not in stored_bytes(**store_settings)


def test_one_holds_the_lease_at_a_time(store, connect):
    with connect() as other:
        with store.lease() as first, other.lease() as second:
            assert (first, second) == (True, False)
        with other.lease() as later:
            assert later


def test_replacing_needs_the_expected_head(store):
    publish(store, OLD)
    stale, head, new = store.head(), append(store, b"two"), Mark("log", 40, "checksum")
    with store.lease():
        store.write_chunk(REFUSED, 0, b"data")
        with pytest.raises(StoreError, match="log changed"):
            store.replace(REFUSED, b"manifest", new, stale)
        store.write_chunk(NEW, 0, b"data")
        store.replace(NEW, b"manifest", new, head)
    assert store.read(0) == (new, [])
    assert store.manifests().keys() == {NEW}
    assert append(store, b"next").position == 41
    assert not store.has_gaps()


def test_a_note_is_kept_beside_the_log_and_is_no_part_of_it(connect):
    with connect() as store:
        assert store.read_note("quality") is None
        for data in (b"earlier", b"later"):
            store.write_note("quality", data)
        assert store.is_blank()
    with connect() as other:
        assert other.read_note("quality") == b"later"
