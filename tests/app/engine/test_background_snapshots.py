import os
import signal
import threading
import time

import pytest

from coawilda import Recommender
from coawilda.events import Interaction
from coawilda_app.engine import Unavailable, snapshot_manager, snapshot_process, writes
from coawilda_app.engine.snapshots import intact_manifests, load_snapshot
from coawilda_app.store.sqlite import SqliteStore
from tests.support.engines import running, store_of, until
from tests.support.events import mixed_events

pytestmark = pytest.mark.anyio
needs_fork = pytest.mark.skipif(not snapshot_process.CAN_FORK, reason="snapshots fork on Linux only")


@pytest.fixture
def folder(tmp_path):
    return {"data_dir": tmp_path / "data"}


def in_the_child(monkeypatch, action):
    """Run `action` in a snapshot's child process, before it saves anything."""
    parent, save = os.getpid(), Recommender.save
    monkeypatch.setattr(Recommender, "save", lambda *given: (os.getpid() == parent or action(), save(*given)))


@needs_fork
async def test_writes_go_on_during_a_snapshot_and_stay_out_of_it(store_settings, tmp_path, monkeypatch):
    forked, released = tmp_path / "forked", tmp_path / "released"

    def wait_for_release():
        forked.touch()
        while not released.exists():
            time.sleep(0.01)

    in_the_child(monkeypatch, wait_for_release)
    async with running(store_settings, crash=True) as engine:
        receipt = await engine.write(mixed_events(300))
        before = engine.recommender.digest()
        engine._snapshots._is_urgent = True
        await until(forked.exists)
        await engine.write(mixed_events(300, seed=1))
        assert engine.status().snapshots == 0
        released.touch()
        await until(lambda: engine.status().snapshots)
    with store_of(store_settings) as store:
        saved = load_snapshot(store, intact_manifests(store.manifests())[-1])
    assert (saved.mark.position, saved.recommender.digest()) == (receipt.position, before)
    async with running(store_settings) as restarted:
        assert restarted.recommender.digest() == engine.recommender.digest()


def refuse_to_fork():
    raise OSError("cannot allocate memory")


@needs_fork
@pytest.mark.parametrize("fault", ["no fork", "killed", "hung", "raises"])
async def test_when_the_child_fails_the_snapshot_is_taken_without_one(folder, monkeypatch, fault):
    monkeypatch.setattr(snapshot_process, "_SILENCE_SECONDS", 0.2)
    if fault == "no fork":
        monkeypatch.setattr(os, "fork", refuse_to_fork)
    actions = {"killed": lambda: signal.raise_signal(signal.SIGKILL), "hung": signal.pause}
    in_the_child(monkeypatch, actions.get(fault, lambda: 1 / 0))
    async with running(folder, crash=True, snapshot_seconds=0.05) as engine:
        await engine.write(mixed_events(50))
        await until(lambda: engine.status().snapshots)
        assert engine.status().snapshot_failures
    assert not list(folder["data_dir"].glob("*.draft"))
    async with running(folder) as restarted:
        assert restarted.status().snapshot_time
        assert restarted.recommender.digest() == engine.recommender.digest()


async def test_without_a_fork_writes_do_not_wait_for_ever_behind_a_stuck_snapshot(folder, monkeypatch):
    stuck, released, save = threading.Event(), threading.Event(), Recommender.save
    monkeypatch.setattr(snapshot_manager, "CAN_FORK", False)
    monkeypatch.setattr(Recommender, "save", lambda *given: (stuck.set(), released.wait(), save(*given)))
    monkeypatch.setattr(writes, "MAX_WAIT_SECONDS", 0.1)
    async with running(folder, snapshot_seconds=0.05) as engine:
        try:
            await until(stuck.is_set)
            with pytest.raises(Unavailable, match="busy"):
                await engine.write([Interaction("ann", "a")])
        finally:
            released.set()


async def test_writes_go_on_while_the_store_is_purged(folder, monkeypatch):
    stuck, released = threading.Event(), threading.Event()
    monkeypatch.setattr(SqliteStore, "purge", lambda _: (stuck.set(), released.wait()))
    async with running(folder) as engine:
        try:
            await until(stuck.is_set)
            assert (await engine.write([Interaction("ann", "a")])).accepted == 1
        finally:
            released.set()
