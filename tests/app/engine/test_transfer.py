import asyncio

import pytest

from coawilda import Recommender
from coawilda.errors import InputError, SnapshotError
from coawilda_app.engine.transfer import export_file, import_file
from coawilda_app.store.base import StoreError
from coawilda_app.store.settings import StoreSettings
from tests.support.engines import running, snapshots_of, until
from tests.support.events import mixed_events
from tests.support.stored_bytes import damage_snapshot, flipped

pytestmark = pytest.mark.anyio


@pytest.fixture
def saved(tmp_path):
    """A file from the library, and the digest of what it holds."""
    recommender = Recommender()
    recommender.apply(mixed_events(100, seed=9))
    recommender.save(tmp_path / "saved.npz")
    return tmp_path / "saved.npz", recommender.digest()


async def test_an_export_beside_a_running_service_holds_all_that_was_acknowledged(store_settings, tmp_path):
    path = tmp_path / "backup.npz"
    for seed in range(2):  # first from the log alone, then from a snapshot and the log
        async with running(store_settings) as engine:
            await engine.write(mixed_events(300, seed))
            await asyncio.to_thread(export_file, StoreSettings(**store_settings), path)
            assert Recommender.load(path).digest() == engine.recommender.digest()
    assert path.stat().st_mode & 0o077 == 0


async def test_an_imported_store_goes_on_and_survives_a_corrupt_snapshot(store_settings, saved):
    path, digest = saved
    import_file(StoreSettings(**store_settings), path, force=False)
    damage_snapshot(snapshots_of(store_settings)[0].name, flipped, **store_settings)
    async with running(store_settings) as engine:
        assert engine.recommender.digest() == digest
        assert (await engine.write(mixed_events(5))).position == 2


async def test_import_replaces_data_only_when_told_to(store_settings, saved):
    path, digest = saved
    async with running(store_settings) as engine:
        receipt = await engine.write(mixed_events(10))
    with pytest.raises(InputError, match="--force"):
        import_file(StoreSettings(**store_settings), path, force=False)
    import_file(StoreSettings(**store_settings), path, force=True)
    async with running(store_settings) as engine:
        assert engine.recommender.digest() == digest
        assert engine.status().applied >= receipt.position


async def test_a_damaged_file_replaces_nothing(tmp_path, saved):
    path, _ = saved
    folder = {"data_dir": tmp_path / "data"}
    import_file(StoreSettings(**folder), path, force=False)
    before = snapshots_of(folder)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(SnapshotError):
        import_file(StoreSettings(**folder), path, force=True)
    assert snapshots_of(folder) == before


async def test_import_keeps_out_of_a_folder_in_use(tmp_path, saved):
    async with running({"data_dir": tmp_path}):
        with pytest.raises(InputError, match="in use"):
            import_file(StoreSettings(data_dir=tmp_path), saved[0], force=True)


async def test_a_replica_that_was_left_running_does_not_undo_an_import(redis_server, saved):
    path, digest = saved
    redis = {"redis_url": redis_server.url}
    async with running(redis) as engine:
        import_file(StoreSettings(**redis), path, force=True)
        await until(lambda: not engine.ready)
    async with running(redis) as engine:
        assert engine.recommender.digest() == digest


@pytest.mark.parametrize("name", ["log.sqlite", "snapshot-000000000001-1700000000000000.npz"])
def test_an_export_cannot_take_a_name_that_the_store_uses(tmp_path, saved, name):
    import_file(StoreSettings(data_dir=tmp_path), saved[0], force=False)
    with pytest.raises(InputError, match="choose another"):
        export_file(StoreSettings(data_dir=tmp_path), tmp_path / name)


async def test_a_redis_that_keeps_nothing_can_be_exported_but_not_served_or_filled(redis_server, saved):
    path, digest = saved
    redis = {"redis_url": redis_server.url}
    import_file(StoreSettings(**redis), path, force=False)
    redis_server.client.config_set("appendonly", "no")
    assert (await asyncio.to_thread(export_file, StoreSettings(**redis), path)).digest() == digest
    with pytest.raises(StoreError, match="append-only"):
        import_file(StoreSettings(**redis), path, force=True)
    with pytest.raises(StoreError, match="append-only"):
        async with running(redis):
            pass


def test_a_failed_export_leaves_the_last_backup_alone(store_settings, tmp_path):
    path = tmp_path / "backup.npz"
    path.write_bytes(b"yesterday")
    with pytest.raises(InputError, match="no data"):
        export_file(StoreSettings(**store_settings), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"yesterday")
