"""Ranks together the lists that are asked for at the same moment, which takes far less time for each."""

import asyncio
from time import perf_counter
from typing import Any

from coawilda.pipeline.lists import Ranking
from coawilda_app.engine import Engine
from coawilda_app.engine.long_calls import TooLongError, at_once
from coawilda_app.pacing import RunLimit

_BATCH_SECONDS = 0.003  # no answer leaves until its batch is done, so a backlog is taken in parts, oldest first
_LARGEST_BATCH = 64


class Batcher:
    """No request waits for company: a batch holds only those that were already in the event loop's queue."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: list[tuple[dict[str, Any], asyncio.Future[Ranking | Exception]]] = []
        self._limit = RunLimit(1, _LARGEST_BATCH)

    async def recommend(self, request: dict[str, Any]) -> Ranking:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._rank_oldest)
        self._waiting.append((request, pending := loop.create_future()))
        outcome = await pending
        return outcome if isinstance(outcome, Ranking) else await self._retry_or_raise(request, outcome)

    async def recommend_each(self, requests: list[dict[str, Any]]) -> list[Ranking]:
        """One caller's own batch."""
        return [
            outcome if isinstance(outcome, Ranking) else await self._retry_or_raise(request, outcome)
            for request, outcome in zip(requests, self._rank(requests), strict=True)
        ]

    def _rank_oldest(self) -> None:
        batch, began = self._waiting[: self._limit.weight], perf_counter()
        del self._waiting[: len(batch)]
        for (_, pending), outcome in zip(batch, self._rank([request for request, _ in batch]), strict=True):
            if not pending.cancelled():
                pending.set_result(outcome)
        self._limit.adjust(len(batch), (perf_counter() - began) / _BATCH_SECONDS)
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._rank_oldest)

    def _rank(self, requests: list[dict[str, Any]]) -> list[Ranking | Exception]:
        try:
            with at_once(recommender := self._engine.recommender):
                return recommender.recommend_each(requests)
        except Exception as error:  # each caller must hear of it
            return [error] * len(requests)

    async def _retry_or_raise(self, request: dict[str, Any], error: Exception) -> Ranking:
        if not isinstance(error, TooLongError):
            raise error
        return await self._engine.read_in_slices(lambda recommender: recommender.recommend(**request))
