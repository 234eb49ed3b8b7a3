import asyncio

import pytest

from coawilda import Item
from coawilda.errors import InputError
from coawilda_app.api.batching import Batcher
from coawilda_app.engine import long_calls
from coawilda_app.engine.long_calls import LongCalls
from tests.support.engines import running
from tests.support.library import shop, shop_events

pytestmark = pytest.mark.anyio

LONG = {"user_id": "pan fan 0", "diversity": 0.5, "explain": True}


@pytest.fixture(autouse=True)
def _every_call_is_long(monkeypatch):
    for name in ("AT_ONCE_SECONDS", "SLICE_SECONDS", "LONGEST_TURN_SECONDS"):
        monkeypatch.setattr(long_calls, name, 0)


async def test_short_reads_pass_a_long_one_and_writes_wait_for_it(tmp_path):
    async with running({"data_dir": tmp_path}) as engine:
        await engine.write(shop_events())
        expected, made, is_enough = engine.recommender.recommend(**LONG), [], False

        def again_and_again(recommender):
            while not is_enough:
                made.append(recommender.recommend(**LONG))

        reading = asyncio.create_task(engine.read_in_slices(again_and_again))
        writing = asyncio.create_task(engine.write([Item("new")]))
        while len(made) < 3 or engine.status().lag == 0:
            assert engine.recommender.recommend(**LONG) == expected
            await asyncio.sleep(0)
        assert engine.recommender.item("new") is None
        is_enough = True
        await asyncio.gather(reading, writing)
        assert made == [expected] * len(made)
        assert engine.recommender.item("new")


async def test_a_batch_keeps_long_lists_and_errors_apart(tmp_path, monkeypatch):
    async with running({"data_dir": tmp_path}) as engine:
        await engine.write(shop_events())
        recommender, batcher, alone = engine.recommender, Batcher(engine), []
        recommend = recommender.recommend
        monkeypatch.setattr(recommender, "recommend", lambda **request: alone.append(request) or recommend(**request))
        plain, refused, long = await asyncio.gather(
            *map(batcher.recommend, [{}, {"n": 0}, LONG]), return_exceptions=True
        )
        assert (plain, long, alone) == (recommend(), recommend(**LONG), [LONG])
        assert isinstance(refused, InputError)
        assert await batcher.recommend_each([LONG, {}]) == [long, plain]
        with pytest.raises(KeyError):
            await engine.read_in_slices(lambda recommender: recommender.similar("unknown"))


async def test_long_reads_beside_evictions_leave_the_state_that_the_log_gives(tmp_path):
    settings = {"data_dir": tmp_path, "max_items": 20}
    async with running(settings, crash=True) as engine:
        await engine.write(shop_events())
        writing = asyncio.create_task(engine.write([Item(f"new{number}", "Tin pan") for number in range(12)]))
        while not writing.done():
            assert all((await engine.read(lambda recommender: recommender.recommend(**LONG))).item_ids)
        assert (await writing).accepted == 12
        digest = engine.recommender.digest()
    async with running(settings) as engine:
        assert engine.recommender.digest() == digest


async def test_a_cancelled_call_runs_to_its_end_and_lets_writes_go_on():
    calls, recommender, made = LongCalls(), shop(), []
    task = asyncio.create_task(calls.read(lambda: recommender, lambda same: made.append(same.recommend(**LONG))))
    for _ in range(3):
        await asyncio.sleep(0)
    assert not made
    task.cancel()
    await asyncio.wait([task])
    await calls.wait_to_write()
    assert made == [recommender.recommend(**LONG)]
