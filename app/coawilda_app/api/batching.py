"""Ranks together the lists that are asked for at the same moment, which takes far less time for each."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from coawilda.pipeline.lists import Ranking
from coawilda_app.engine import Engine


@dataclass(slots=True)
class _Call:
    arguments: dict[str, Any]
    ranking: Ranking | None = None


class Batcher:
    """No request waits for company: a batch holds only those that were already in the event loop's queue."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: list[_Call] = []

    async def recommend(self, arguments: dict[str, Any]) -> Ranking:
        self._waiting.append(call := _Call(arguments))
        batch = self._waiting
        await asyncio.sleep(0)
        if batch is self._waiting:  # the first to wake ranks for all
            self._waiting = []
            self._rank(batch)
        return self._engine.recommender.recommend(**arguments) if call.ranking is None else call.ranking

    def _rank(self, batch: list[_Call]) -> None:
        with suppress(Exception):  # each then asks alone, so that an error reaches only the one who caused it
            rankings = self._engine.recommender.recommend_each([call.arguments for call in batch])
            for call, ranking in zip(batch, rankings, strict=True):
                call.ranking = ranking
