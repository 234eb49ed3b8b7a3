import asyncio
import gc
import random
import threading
import time

import pytest

from coawilda import Recommender
from coawilda.events import Interaction, Item, ItemDeletion, ItemPatch, UserDeletion
from coawilda_app.engine import Receipt, Unavailable
from coawilda_app.store.base import StoreError
from coawilda_app.store.sqlite import SqliteStore
from tests.support.engines import running, until, write_eventually
from tests.support.events import START, mixed_events

pytestmark = pytest.mark.anyio


@pytest.fixture
def folder(tmp_path):
    return {"data_dir": tmp_path}


def view(item="a", event_id=None):
    return Interaction("ann", item, event_id=event_id)


async def test_concurrent_writes_share_one_entry_and_one_apply(store_settings):
    async with running(store_settings) as engine:
        calls = []
        engine.apply_hook = lambda recommender, *slice_: calls.append(slice_) or recommender.apply(*slice_)
        receipts = await asyncio.gather(*(engine.write([view(f"i{n}", f"e{n}")]) for n in range(10)))
        assert receipts == [Receipt(accepted=1, duplicates=0, position=2)] * 10
        assert len(calls) == 1
        assert len(engine.recommender.history("ann")) == 10


@pytest.mark.parametrize("seed", range(3))
async def test_each_write_of_a_group_hears_of_its_own_duplicates(folder, seed):
    chance = random.Random(seed)
    batches = [
        [view(event_id=chance.choice([None, str(chance.randrange(200))])) for _ in range(chance.choice([1, 1, 2, 40]))]
        for _ in range(60)
    ]
    async with running(folder) as engine:
        receipts = await asyncio.gather(*map(engine.write, batches))
    alone = Recommender()
    expected = [alone.apply(batch, START) for batch in batches]
    assert [(each.accepted, each.duplicates) for each in receipts] == [(e.accepted, e.duplicates) for e in expected]


async def test_reads_run_during_a_large_write(folder):
    async with running(folder) as engine:
        writing = asyncio.create_task(engine.write([Interaction(f"u{n % 99}", f"i{n % 97}") for n in range(10_000)]))
        counts = set()
        while not writing.done():
            counts.add(engine.recommender.stats().interactions)
            await asyncio.sleep(0)
        assert len(counts) > 5


async def test_learning_goes_on_while_requests_swamp_the_event_loop(folder):
    async def turns_needed(seconds_each):
        writing = asyncio.create_task(engine.write([Interaction(f"u{n % 99}", f"i{n % 97}") for n in range(10_000)]))
        counts = set()
        while not writing.done():
            counts.add(engine.recommender.stats().interactions)
            until_time = time.thread_time() + seconds_each
            while time.thread_time() < until_time:
                pass
            await asyncio.sleep(0)
        return len(counts)

    async with running(folder) as engine:
        await turns_needed(0)
        at_rest = await turns_needed(0)  # first, because a write just after a flood still takes a long turn
        assert await turns_needed(0.03) <= at_rest / 2 + 1


async def test_collections_do_not_visit_the_whole_catalogue(folder, monkeypatch):
    monkeypatch.setattr("coawilda_app.engine.applier._ITEMS_PER_FREEZE", 100)
    async with running(folder) as engine:
        await engine.write([Item(f"i{number}", attributes={"shelf": number}) for number in range(1050)])
        visited = [each for each in gc.get_objects() if type(each) is dict and each.keys() == {"shelf"}]
        assert len(visited) <= 100
        assert engine.recommender.item("i7").attributes == {"shelf": 7}


async def test_a_retraining_runs_off_the_event_loop(folder, monkeypatch):
    threads = set()
    pending_work = Recommender.pending_work.fget

    def watched(recommender):
        work = pending_work(recommender)
        return work and (lambda: (threads.add(threading.current_thread()), work()))

    monkeypatch.setattr(Recommender, "pending_work", property(watched))
    async with running(folder) as engine:
        await engine.write(mixed_events(1500))
        assert engine.status().retraining_seconds > 0
    assert threads
    assert threading.current_thread() not in threads


async def test_patches_without_text_wait_for_a_retraining_once_and_go_in_runs(folder, caplog):
    caplog.set_level("INFO")
    async with running(folder) as engine:
        for event in mixed_events(1500):
            await engine.write([event])
            if engine.recommender.pending_work:
                break
        caplog.clear()
        runs = []
        engine.apply_hook = lambda recommender, run, received: runs.append(run) or recommender.apply(run, received)
        await engine.write([ItemPatch("i0", hidden=number % 2 == 0) for number in range(200)])
    assert caplog.text.count("retraining the topics") == 1
    assert len(runs) < 200


async def test_an_impression_counts_by_the_length_of_its_list(folder):
    shown = Interaction("ann", type="impression", item_ids=tuple(f"i{number}" for number in range(100)))
    async with running(folder, max_queued_events=100) as engine:
        runs = []
        engine.apply_hook = lambda recommender, run, received: runs.append(run) or recommender.apply(run, received)
        outcomes = await asyncio.gather(engine.write([shown] * 4), engine.write([view()]), return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [Receipt, Unavailable]
    assert len(runs[0]) == 1


async def test_an_append_whose_reply_is_lost_counts_once(folder, monkeypatch):
    append, replies_to_lose = SqliteStore.append, [1]

    def lossy(*arguments):
        mark = append(*arguments)
        if replies_to_lose and replies_to_lose.pop():
            raise StoreError("lost")
        return mark

    monkeypatch.setattr(SqliteStore, "append", lossy)
    async with running(folder, crash=True) as engine:
        assert await engine.write([view()]) == Receipt(accepted=1, duplicates=0, position=2)
        assert engine.status().applied == 3
    async with running(folder) as engine:
        assert engine.recommender.stats().interactions == 1


async def test_a_full_queue_refuses_writes(folder):
    async with running(folder, max_queued_events=5) as engine:
        outcomes = await asyncio.gather(*(engine.write([view()] * 2) for _ in range(5)), return_exceptions=True)
        assert [type(outcome) for outcome in outcomes] == [Receipt] * 3 + [Unavailable] * 2
        assert (await engine.write([view()] * 50)).accepted == 50
        assert engine.recommender.stats().interactions == 56


async def test_with_no_room_for_a_snapshot_only_deletions_are_taken(folder, monkeypatch):
    async with running(folder, snapshot_seconds=0.05) as engine:
        await engine.write([view()])
        with monkeypatch.context() as patch:
            patch.setattr(SqliteStore, "room", lambda _: 1000)
            await until(lambda: not engine.status().store_up)
            with pytest.raises(Unavailable, match="full"):
                await engine.write([view()])
            await engine.write([UserDeletion("ann"), ItemDeletion("a")])
        assert (await write_eventually(engine, [view()])).accepted == 1


async def test_a_cancelled_write_harms_no_other(folder):
    async with running(folder) as engine:
        first, second = (asyncio.create_task(engine.write([view(item)])) for item in "ab")
        await asyncio.sleep(0)
        first.cancel()
        assert (await second).accepted == 1


async def test_stopping_finishes_the_writes_that_were_taken(folder):
    async with running(folder) as engine:
        writing = asyncio.create_task(engine.write([view()]))
        await asyncio.sleep(0)
    assert (await writing).accepted == 1
    with pytest.raises(Unavailable):
        await engine.write([view()])


async def test_a_model_that_fails_is_neither_served_nor_saved(folder, caplog):
    async with running(folder) as engine:
        engine.apply_hook = lambda *_: 1 / 0
        with pytest.raises(Unavailable):
            await engine.write([Item("a")])
        assert not engine.ready
    assert "ZeroDivisionError" in caplog.text
    async with running(folder) as engine:
        assert engine.status().snapshot_time is None
        assert engine.recommender.item("a")
