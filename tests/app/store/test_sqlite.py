import random
import sqlite3
import stat
from contextlib import closing

import pytest

from coawilda.errors import InputError, NewerFormatError
from coawilda_app.store.base import FORMAT, StoreError, snapshot_name
from coawilda_app.store.folder import DATABASE, claim_folder, try_lock
from coawilda_app.store.settings import StoreSettings
from coawilda_app.store.sqlite import SqliteStore


def test_a_newer_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(NewerFormatError, match="upgrade"):
        SqliteStore(tmp_path, 1)


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / DATABASE).write_bytes(b"something else" * 100)
    with pytest.raises(StoreError, match="not a database"):
        SqliteStore(tmp_path, 1)


def test_no_new_log_begins_beside_the_snapshots_of_a_lost_one(tmp_path):
    (tmp_path / f"snapshot-{snapshot_name(1)}.npz").touch()
    with closing(SqliteStore(tmp_path, 1)) as store, pytest.raises(StoreError, match="coawilda import"):
        store.begin(b"first")


def test_a_folder_is_private_and_has_one_owner(tmp_path):
    settings = StoreSettings(data_dir=tmp_path / "data")
    with claim_folder(settings), pytest.raises(InputError, match="in use"), claim_folder(settings):
        pass
    with claim_folder(settings):
        assert stat.S_IMODE(settings.data_dir.stat().st_mode) == 0o700


@pytest.fixture
def store(tmp_path):
    with closing(SqliteStore(tmp_path, 30)) as opened:
        opened.begin(b"first")
        yield opened


def publish(store, trim_through):
    name = snapshot_name(store.head().position)
    with store.lease():
        store.write_chunk(name, 0, b"data")
        store.publish(name, b"manifest", store.head(), None, trim_through)
        store.purge()


def test_no_write_or_checkpoint_overlaps_another_connections(store, tmp_path):
    with closing(SqliteStore(tmp_path, 0.05)) as other, try_lock(tmp_path / "write.lock"):
        for write in (other.purge, lambda: other.append(b"second", other.head()), lambda: other.write_note("a", b"")):
            with pytest.raises(StoreError, match=r"write\.lock"):
                write()
        assert other.head().position == 1


def test_files_that_only_look_like_snapshots_are_left_alone(tmp_path):
    theirs = [tmp_path / name for name in ("snapshot-2026-01-31.npz", "snapshot-1.npz", "snapshot-monday.draft")]
    for path in theirs:
        path.touch()
    with closing(SqliteStore(tmp_path, 30)) as store:
        store.begin(b"first")
        publish(store, trim_through=1)
    assert all(path.exists() for path in theirs)


@pytest.mark.parametrize("pattern", ["*", DATABASE, "*-wal", "*-shm", f"{DATABASE}-*"])
def test_deleted_files_are_written_back_for_every_connection(store, tmp_path, pattern):
    with closing(SqliteStore(tmp_path, 30)) as other:
        other.append(b"second", store.head())
        for path in tmp_path.glob(pattern):
            path.unlink()
        store.append(b"third", store.head())
        other.append(b"fourth", other.head())
        with closing(SqliteStore(tmp_path, 30)) as newcomer:
            assert [record.payload for record in newcomer.read(0).records] == [b"first", b"second", b"third", b"fourth"]


def test_a_trimmed_log_takes_no_write_while_its_snapshots_are_missing(store, tmp_path):
    publish(store, trim_through=1)
    next(tmp_path.glob("snapshot-*")).unlink()
    assert list(store.manifests().values()) == [b""]
    with pytest.raises(StoreError, match="were deleted"):
        store.append(b"second", store.head())


@pytest.mark.parametrize("seed", range(3))
def test_segments_read_as_one_log_whatever_is_trimmed(store, tmp_path, seed, monkeypatch):
    monkeypatch.setattr("coawilda_app.store.sqlite_segments.SEGMENT_BYTES", 500)
    monkeypatch.setattr("coawilda_app.store.sqlite._MEASURE_EVERY_BYTES", 0)
    chance, payloads, trimmed = random.Random(seed), [b"first"], 0
    for _ in range(80):
        if chance.random() < 0.1:
            trimmed = chance.randint(trimmed, len(payloads))
            publish(store, trimmed)
        else:
            payloads.append(chance.randbytes(chance.randrange(300)))
            store.append(payloads[-1], store.head())
        after = chance.randint(0, len(payloads))
        head, records = store.read(after)
        assert head.position == len(payloads)
        assert [record.payload for record in records] == payloads[max(after, trimmed) :]


def test_a_trimmed_log_gives_its_room_back(store, tmp_path):
    for _ in range(5):
        store.append(bytes(1 << 20), store.head())
    publish(store, trim_through=6)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 100_000


def test_the_format_rises_with_the_first_write_and_not_before(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        database.execute("PRAGMA user_version = 1")
        with closing(SqliteStore(tmp_path, 30)) as newer:
            head = newer.head()
            assert database.execute("PRAGMA user_version").fetchall() == [(1,)]
            newer.append(b"second", head)
            assert database.execute("PRAGMA user_version").fetchall() == [(FORMAT,)]


def test_an_entry_of_many_megabytes_reads_back_whole(tmp_path):
    payload = bytes(range(256)) * 20_000
    with closing(SqliteStore(tmp_path, 5)) as store:
        store.begin(b"first")
        store.append(payload, store.head())
        assert [record.payload for record in store.read(1).records] == [payload]
