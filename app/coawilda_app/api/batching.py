"""Ranks together the lists that are asked for at the same moment, which takes far less time for each."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from coawilda.pipeline.lists import Ranking
from coawilda_app.engine import Engine
from coawilda_app.engine.long_calls import TooLongError, at_once


@dataclass(slots=True)
class _Batch:
    requests: list[dict[str, Any]] = field(default_factory=list)
    outcomes: list[Ranking | Exception] = field(default_factory=list)


class Batcher:
    """No request waits for company: a batch holds only those that were already in the event loop's queue."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting = _Batch()

    async def recommend(self, request: dict[str, Any]) -> Ranking:
        batch, place = self._waiting, len(self._waiting.requests)
        batch.requests.append(request)
        await asyncio.sleep(0)
        if batch is self._waiting:  # the first to wake ranks for all
            self._waiting = _Batch()
            batch.outcomes = self._rank(batch.requests)
        outcome = batch.outcomes[place]
        return outcome if isinstance(outcome, Ranking) else await self._retry_or_raise(request, outcome)

    async def recommend_each(self, requests: list[dict[str, Any]]) -> list[Ranking]:
        """One caller's own batch."""
        return [
            outcome if isinstance(outcome, Ranking) else await self._retry_or_raise(request, outcome)
            for request, outcome in zip(requests, self._rank(requests), strict=True)
        ]

    def _rank(self, requests: list[dict[str, Any]]) -> list[Ranking | Exception]:
        with at_once(recommender := self._engine.recommender):
            return recommender.recommend_each(requests)

    async def _retry_or_raise(self, request: dict[str, Any], error: Exception) -> Ranking:
        if not isinstance(error, TooLongError):
            raise error
        return await self._engine.read_in_slices(lambda recommender: recommender.recommend(**request))
