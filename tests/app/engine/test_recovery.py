import asyncio
import random
import shutil
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import msgspec
import pytest

from coawilda import Recommender
from coawilda.errors import InputError, NewerFormatError, SnapshotError
from coawilda.events import Interaction, InteractionDeletion, UserDeletion, UserMerge
from coawilda_app.engine import snapshot_manager
from coawilda_app.engine.entries import EntryEncoder, erases
from coawilda_app.engine.transfer import import_file
from coawilda_app.store.base import FORMAT
from coawilda_app.store.folder import DATABASE
from coawilda_app.store.settings import StoreSettings
from coawilda_app.store.sqlite import SqliteStore
from tests.support.engines import running, snapshots_of, store_of, until, write_eventually
from tests.support.events import mixed_events
from tests.support.stored_bytes import damage_snapshot, flipped, stored_bytes, truncated

pytestmark = pytest.mark.anyio


async def fill(store_settings, runs=3):
    """One snapshot for each run but the last, which leaves a tail in the log. Returns the state's digest."""
    for run in range(runs):
        async with running(store_settings, crash=run == runs - 1) as engine:
            await engine.write([event for event in mixed_events(60, seed=run) if not erases([event])])
    return engine.recommender.digest()


async def recovered_digest(store_settings):
    async with running(store_settings, crash=True) as engine:
        return engine.recommender.digest()


@pytest.mark.parametrize("seed", range(2))
async def test_batching_snapshots_and_restarts_never_change_the_state(store_settings, seed, monkeypatch):
    chance, events, received = random.Random(seed), mixed_events(1500, seed), time.time()
    monkeypatch.setattr("coawilda_app.engine.entries.time", SimpleNamespace(time=lambda: received))
    monkeypatch.setattr(
        "coawilda_app.pacing.SLICE_SECONDS", 1e-9 if seed else 1
    )  # as on a busy machine, or an idle one
    plain = Recommender()
    plain.apply(events, received)
    while events:
        interval = chance.choice([0.01, 300])
        async with running(store_settings, crash=chance.random() < 0.5, snapshot_seconds=interval) as engine:
            for _ in range(5):
                sizes = chance.choices([1, 3, 20, 100], k=chance.randint(1, 4))
                await asyncio.gather(*(engine.write([events.pop(0) for _ in events[:size]]) for size in sizes))
    assert await recovered_digest(store_settings) == plain.digest()


async def test_an_undated_event_keeps_its_time_of_receipt(store_settings):
    async with running(store_settings, crash=True) as engine:
        await engine.write([Interaction("ann", "a")])
    assert await recovered_digest(store_settings) == engine.recommender.digest()


async def test_the_window_of_batch_ids_is_in_the_snapshot(store_settings):
    async with running(store_settings) as engine:
        await engine.write([Interaction("ann", "a")])
    with store_of(store_settings) as store:
        head, (record,) = store.read(1)
        store.append(record.payload, head)
    async with running(store_settings) as engine:
        assert (engine.status().applied, engine.recommender.stats().interactions) == (3, 1)


async def test_two_snapshots_are_kept_and_the_log_is_trimmed_to_the_older(store_settings):
    await fill(store_settings, runs=4)
    assert [snapshot.mark.position for snapshot in snapshots_of(store_settings)] == [4, 3]
    with store_of(store_settings) as store:
        assert [record.position for record in store.read(0).records] == [4, 5]


async def test_a_busy_service_takes_a_snapshot_early(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot_manager, "_REPLAY_SECONDS", 0)
    async with running({"data_dir": tmp_path}) as engine:
        await engine.write(mixed_events(10))
        await until(lambda: engine.status().snapshots)


@pytest.mark.parametrize(("how", "runs"), [(truncated, 3), (flipped, 3), (flipped, 2)])
async def test_a_damaged_snapshot_is_passed_over_and_replaced(store_settings, how, runs):
    digest = await fill(store_settings, runs)
    damaged = snapshots_of(store_settings)[0].name
    damage_snapshot(damaged, how, **store_settings)
    async with running(store_settings) as engine:
        assert engine.recommender.digest() == digest
        await until(lambda: engine.status().snapshots)
    assert damaged not in [snapshot.name for snapshot in snapshots_of(store_settings)]
    assert await recovered_digest(store_settings) == digest


async def test_with_no_usable_snapshot_it_refuses_to_start(store_settings):
    await fill(store_settings)
    for snapshot in snapshots_of(store_settings):
        damage_snapshot(snapshot.name, flipped, **store_settings)
    for _ in range(2):
        with pytest.raises(SnapshotError, match="no snapshot is usable"):
            await recovered_digest(store_settings)


def execute(folder, statement):
    with closing(sqlite3.connect(folder / DATABASE)) as database, database:
        database.execute(statement)


async def test_a_corrupt_manifest_is_passed_over(tmp_path):
    digest = await fill({"data_dir": tmp_path})
    execute(tmp_path, "UPDATE snapshots SET manifest = substr(manifest, 1, 50) WHERE name LIKE '%03-%'")
    assert len(snapshots_of({"data_dir": tmp_path})) == 1
    assert await recovered_digest({"data_dir": tmp_path}) == digest


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE log SET payload = substr(payload, 2) WHERE position = 2", "entry 2 of the log is corrupt"),
        ("DELETE FROM log WHERE position = 2", "lacks entry 2"),
    ],
)
async def test_a_damaged_log_is_refused(tmp_path, statement, message):
    for _ in range(2):
        await fill({"data_dir": tmp_path}, runs=1)
    execute(tmp_path, statement)
    with pytest.raises(SnapshotError, match=message):
        await recovered_digest({"data_dir": tmp_path})


@pytest.mark.parametrize("kind", ["writes", "of a later release"])
async def test_a_newer_entry_is_refused(store_settings, kind):
    await fill(store_settings, runs=1)
    entry = msgspec.msgpack.decode(EntryEncoder().writes([], [])[1]) | {"version": FORMAT + 1, "kind": kind}
    with store_of(store_settings) as store:
        store.append(msgspec.msgpack.encode(entry), store.head())
    with pytest.raises(NewerFormatError, match="upgrade"):
        await recovered_digest(store_settings)


async def test_a_newer_snapshot_is_refused_and_not_passed_over(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("coawilda_app.engine.snapshots.FORMAT", FORMAT + 1)
        patch.setattr("coawilda_app.store.base.FORMAT", FORMAT + 1)
        await fill({"data_dir": tmp_path}, runs=2)
    with pytest.raises(NewerFormatError, match="a snapshot"):
        await recovered_digest({"data_dir": tmp_path})


async def test_a_failed_snapshot_is_counted_and_tried_again(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("no space left on device")

    async with running({"data_dir": tmp_path}, snapshot_seconds=0.05) as engine:
        with monkeypatch.context() as patch:
            patch.setattr("coawilda_app.store.folder.move_durably", fail)
            receipt = await engine.write(mixed_events(10))
            await until(lambda: engine.status().snapshot_failures)
        await until(
            lambda: any(each.mark.position == receipt.position for each in snapshots_of({"data_dir": tmp_path}))
        )


async def test_a_second_service_on_one_folder_is_refused(tmp_path):
    async with running({"data_dir": tmp_path}):
        with pytest.raises(InputError, match="in use"):
            await recovered_digest({"data_dir": tmp_path})


@pytest.mark.parametrize("runs", [1, 3], ids=["whole log", "trimmed log"])
@pytest.mark.parametrize("pattern", [None, "*", "snapshot-*"], ids=["folder", "all files", "snapshots"])
async def test_nothing_is_lost_when_the_folder_is_emptied_under_the_service(tmp_path, runs, pattern):
    folder = {"data_dir": tmp_path / "data"}
    await fill(folder, runs)
    async with running(folder, crash=True) as engine:
        await engine.write([Interaction("before", "a")])
        if pattern is None:
            shutil.rmtree(folder["data_dir"], ignore_errors=True)  # the service may already be writing files back
        for path in folder["data_dir"].glob(pattern or "*"):
            path.unlink(missing_ok=True)
        await write_eventually(engine, [Interaction("after", "a")])
    assert engine.recommender.history("before")
    assert await recovered_digest(folder) == engine.recommender.digest()


async def test_a_note_outlasts_a_restart_but_not_the_log(store_settings, tmp_path):
    async with running(store_settings) as engine:
        await engine.write_note("quality", b"some figures")
    async with running(store_settings) as engine:
        assert await engine.read_note("quality") == b"some figures"
    Recommender().save(tmp_path / "other.npz")
    import_file(StoreSettings(**store_settings), tmp_path / "other.npz", force=True)
    async with running(store_settings) as engine:
        assert await engine.read_note("quality") is None


SECRET = "someone@example.org"
ERASURES = [UserDeletion(SECRET), UserMerge("bob", SECRET)]


@pytest.mark.parametrize("erasure", ERASURES, ids=["deleted", "merged"])
async def test_an_erased_user_leaves_the_bytes_of_an_idle_service(store_settings, erasure):
    async with running(store_settings, snapshot_seconds=0.1) as engine:
        receipt = await engine.write([*mixed_events(50), Interaction(SECRET, "a", event_id="e")])
        await until(lambda: sum(each.mark.position == receipt.position for each in snapshots_of(store_settings)) == 2)
        assert SECRET.encode() in stored_bytes(**store_settings)
        await engine.write([erasure])
        await until(lambda: SECRET.encode() not in stored_bytes(**store_settings))
    async with running(store_settings) as engine:
        assert engine.recommender.history(SECRET) is None


@pytest.mark.parametrize(
    "events",
    [
        (Interaction(SECRET, "a"), UserDeletion(SECRET)),
        (Interaction("ann", "a", event_id=SECRET), InteractionDeletion("ann", "a")),
    ],
    ids=["a user", "their events on an item"],
)
async def test_stopping_completes_an_erasure(store_settings, events):
    for event in events:
        async with running(store_settings) as engine:
            await engine.write([event])
    assert SECRET.encode() not in stored_bytes(**store_settings)


async def test_the_next_start_completes_an_erasure_that_a_crash_cut_short(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(SqliteStore, "purge", lambda _: None)
        async with running({"data_dir": tmp_path}) as engine:
            await engine.write([Interaction(SECRET, "a")] * 500)
            await engine.write([UserDeletion(SECRET)])
    assert SECRET.encode() in stored_bytes(tmp_path)
    async with running({"data_dir": tmp_path}):
        await until(lambda: SECRET.encode() not in stored_bytes(tmp_path))
