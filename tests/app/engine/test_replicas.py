import asyncio
from contextlib import AsyncExitStack

import pytest

from coawilda.errors import InputError
from coawilda.events import Interaction, UserDeletion
from coawilda_app.engine import Unavailable
from coawilda_app.engine.worker_group import WorkerGroup
from tests.support.engines import running, snapshots_of, store_of, until, write_eventually
from tests.support.events import mixed_events

pytestmark = pytest.mark.anyio


@pytest.fixture
def redis(redis_server):
    return {"redis_url": redis_server.url}


@pytest.fixture
def workers():
    acknowledged, pausing, started = [0, 0], [0, 0], [0, 0]
    return [WorkerGroup(worker, acknowledged, pausing, started) for worker in range(2)]


def view(user):
    return [Interaction(user, "a")]


async def stop_polling(engine):
    """As if the process were held up. Returns the function that lets it go on."""
    engine._poll = lambda: None
    await until(lambda: engine._wake._waiters and not engine._wake.is_set())  # until it is idle
    return lambda: delattr(engine, "_poll")


async def agree(*engines):
    await until(lambda: all(each.ready for each in engines) and len({each.status().applied for each in engines}) == 1)
    return len({engine.recommender.digest() for engine in engines}) == 1


def backup(server):
    return {key: server.client.dump(key) for key in server.client.scan_iter() if not key.endswith(b"lease")}


def roll_back(server, dumps):
    transaction = server.client.pipeline().flushall()
    for key, dump in dumps.items():
        transaction.restore(key, 0, dump)
    transaction.execute()


async def test_workers_reach_the_same_state(store_settings, workers):
    async def feed(engine, events):
        for start in range(0, len(events), 20):
            await write_eventually(engine, events[start : start + 20])

    async with AsyncExitStack() as stack:
        engines = [await stack.enter_async_context(running(store_settings, c, snapshot_seconds=0.2)) for c in workers]
        await asyncio.gather(*(feed(engine, mixed_events(600, engine.worker)) for engine in engines))
        assert await agree(*engines)


async def test_a_worker_knows_of_a_write_that_another_acknowledged(store_settings, workers):
    async with running(store_settings, workers[0]) as one, running(store_settings, workers[1]) as other:
        resume = await stop_polling(other)
        await one.write(view("ann"))
        assert not other.is_current()
        resume()
        await other.catch_up()
        assert other.is_current()
        assert other.recommender.history("ann")


async def test_no_worker_acknowledges_while_another_is_paused(tmp_path, workers):
    async with running({"data_dir": tmp_path}, workers[0]) as engine:
        with workers[1].paused():
            writing = asyncio.create_task(engine.write(view("ann")))
            await until(lambda: engine.status().applied == 2)
            assert not writing.done()
        assert (await writing).position == workers[1].head()


async def test_a_lagging_worker_still_reads_when_the_store_is_down(redis, redis_server, workers):
    async with running(redis, workers[0]) as engine:
        workers[1].acknowledge(7)
        redis_server.kill()
        await engine.catch_up()
        assert engine.is_current()


async def test_a_read_can_wait_for_a_position(redis, monkeypatch):
    async with running(redis) as one, running(redis) as other:
        receipt = await one.write(view("ann"))
        await other.catch_up(receipt.position)
        assert other.recommender.history("ann")
        monkeypatch.setattr("coawilda_app.engine.engine.CATCH_UP_SECONDS", 0.05)
        with pytest.raises(Unavailable, match="position 99"):
            await other.catch_up(99)


async def test_a_replica_behind_the_trim_reloads_and_is_not_ready_meanwhile(redis):
    async with running(redis, snapshot_seconds=0.05) as one, running(redis) as other:
        resume = await stop_polling(other)
        receipt = await one.write(mixed_events(50))
        await until(lambda: [each.mark.position for each in snapshots_of(redis)] == [receipt.position] * 2)
        resume()
        async with asyncio.timeout(60):
            while other.ready:
                await asyncio.sleep(0)
        assert await agree(one, other)
        assert other.status().rollbacks == 0


async def test_every_replica_follows_a_change_of_settings(redis):
    async with running(redis) as old:
        await old.write(mixed_events(200))
        history = old.recommender.history("u1")
        async with running(redis, model="popularity") as new:
            await old.write(view("ann"))
            assert await agree(old, new)
            assert old.recommender.config.model == "popularity"
            assert history
            assert old.recommender.history("u1") == history


@pytest.mark.parametrize("crash", [False, True])
async def test_a_restart_keeps_the_settings_that_it_does_not_name(store_settings, crash):
    async with running(store_settings, crash=crash, model="popularity", language="german"):
        pass
    async with running(store_settings, crash=crash, seed=7):
        pass
    async with running(store_settings) as engine:
        config = engine.recommender.config
        assert (config.model, config.topics.language, config.seed) == ("popularity", "german", 7)
        assert engine.status().applied == 2


@pytest.mark.parametrize("bad", [{"model": "nonesuch"}, {"language": "klingon"}, {"params": {"nonesuch": 1}}])
async def test_unusable_settings_never_enter_the_log(tmp_path, bad):
    folder = {"data_dir": tmp_path}
    for _ in ("new", "with data"):
        with pytest.raises(InputError):
            async with running(folder, **bad):
                pass
        async with running(folder) as engine:
            assert engine.status().applied == 1


async def test_a_replaced_worker_does_not_bring_back_old_settings(tmp_path):
    async with running({"data_dir": tmp_path}, seed=2):
        pass
    async with running({"data_dir": tmp_path}, WorkerGroup(started=[1]), seed=1) as engine:
        assert engine.recommender.config.seed == 2


@pytest.mark.parametrize("loss", ["flush", "rollback"])
async def test_a_store_that_lost_entries_is_restored_from_memory(redis, redis_server, loss, caplog):
    async with running(redis, crash=True) as one, running(redis, crash=True) as other:
        await one.write([*mixed_events(50), *view("deleted")])
        earlier = backup(redis_server) if loss == "rollback" else {}
        await one.write([*view("ann"), UserDeletion("deleted")])
        assert await agree(one, other)
        roll_back(redis_server, earlier)
        await write_eventually(other, view("bob"))
        async with running(redis) as fresh:
            assert await agree(one, other, fresh)
            assert fresh.recommender.history("ann")
            assert fresh.recommender.history("deleted") is None
        assert other.status().rollbacks == 1
    assert "restoring the store from memory" in caplog.text


async def test_entries_that_were_removed_from_the_log_are_made_up_for(redis, redis_server, caplog):
    async with running(redis, crash=True) as engine:
        await engine.write(view("ann"))
        redis_server.client.delete("{coawilda}:log")
        await until(lambda: engine.status().snapshots == 2)
    with store_of(redis) as store:
        assert not store.has_gaps()
    async with running(redis) as engine:
        assert engine.recommender.history("ann")
    assert "removed from the log" in caplog.text


async def test_the_replica_that_has_most_restores_a_flushed_store(redis, redis_server, monkeypatch):
    monkeypatch.setattr("coawilda_app.engine.snapshot_manager._BIDDING_SECONDS", 1.5)
    async with running(redis) as leading, running(redis) as trailing:
        resume_leading, resume_trailing = await stop_polling(leading), await stop_polling(trailing)
        await leading.write(view("ann"))
        redis_server.client.flushall()
        resume_trailing()
        await until(lambda: trailing.status().rollbacks)
        resume_leading()
        await write_eventually(trailing, view("bob"))
        assert await agree(leading, trailing)
        assert trailing.recommender.history("ann")


@pytest.mark.parametrize("writes_after", [1, 2, 3])
async def test_a_replica_leaves_a_branch_that_the_log_has_left(redis, redis_server, writes_after, caplog):
    async with running(redis) as stranded:
        earlier = backup(redis_server)
        for _ in range(2):
            await stranded.write(view("ann"))
        resume = await stop_polling(stranded)
        roll_back(redis_server, earlier)
        async with running(redis) as other:
            for _ in range(writes_after):
                await other.write(view("bob"))
            resume()
            await until(lambda: stranded.status().rollbacks)
            assert await agree(stranded, other)
    assert "reloading" in caplog.text


async def test_a_replica_stops_if_the_store_holds_another_log(redis, redis_server, caplog):
    async with running(redis) as engine:
        redis_server.client.hset("{coawilda}:head", "log", "another")
        await until(lambda: not engine.ready)
        with pytest.raises(Unavailable):
            await engine.write(view("ann"))
    assert "another log" in caplog.text
    with store_of(redis) as store:
        assert (store.head().position, store.manifests()) == (1, {})
