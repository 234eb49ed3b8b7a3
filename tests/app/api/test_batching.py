import asyncio

import pytest

from coawilda_app.api.batching import Batcher
from tests.support.engines import running
from tests.support.library import shop_events

pytestmark = pytest.mark.anyio


async def test_a_backlog_is_answered_in_parts_oldest_first_though_a_caller_leaves(tmp_path):
    async with running({"data_dir": tmp_path}) as engine:
        await engine.write(shop_events())
        batcher, requests = Batcher(engine), [{"user_id": f"pan fan {number}", "n": 3} for number in range(200)]
        calls = [asyncio.create_task(batcher.recommend(request)) for request in requests]
        await asyncio.sleep(0)
        calls.pop(100).cancel()
        del requests[100]
        await calls[0]
        assert not calls[-1].done()
        assert await asyncio.gather(*calls) == [engine.recommender.recommend(**request) for request in requests]


async def test_a_fault_of_a_whole_batch_reaches_its_callers_and_no_later_one(tmp_path, monkeypatch):
    async with running({"data_dir": tmp_path}) as engine:
        batcher = Batcher(engine)
        with monkeypatch.context() as patch:
            patch.setattr(engine.recommender, "recommend_each", lambda _: 1 / 0)
            outcomes = await asyncio.gather(*map(batcher.recommend, [{}] * 5), return_exceptions=True)
        assert [type(outcome) for outcome in outcomes] == [ZeroDivisionError] * 5
        assert (await batcher.recommend({})).item_ids == []
