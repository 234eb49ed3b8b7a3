"""Joins the things that are watched."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager

from coawilda.events import Event
from coawilda.recommender import Applied, Recommender
from coawilda_app.engine import Engine
from coawilda_app.monitoring.behaviour import Behaviour
from coawilda_app.monitoring.clicks import ClickThrough
from coawilda_app.monitoring.engines import EngineTotals
from coawilda_app.monitoring.exposure import ExposureWatch
from coawilda_app.monitoring.history import History
from coawilda_app.monitoring.quality import LiveQuality
from coawilda_app.monitoring.sampler import Sampler
from coawilda_app.monitoring.shared import Worker
from coawilda_app.monitoring.traffic import Traffic

SAVING_SECONDS = 10


class Monitor:
    """All that the service measures about itself. The routes report requests to it, and the engine events."""

    def __init__(self, worker: Worker, routes: Iterable[tuple[str, str]], live_quality: bool) -> None:
        self.traffic = Traffic(worker, routes)
        self.click_through = ClickThrough(worker)
        self.quality = LiveQuality(worker, live_quality)
        self.behaviour = Behaviour(worker)
        self.exposure = ExposureWatch()
        self.engines = EngineTotals(worker)
        self._history = History(self.quality, self.behaviour)
        # Every worker sees every event and holds the same model, so one of them samples for all.
        self._sampler = Sampler(self.quality, self.behaviour) if live_quality and worker.number == 0 else None

    def apply(self, recommender: Recommender, events: Sequence[Event], received: float) -> Applied:
        """The engine's `apply_hook`."""
        self.click_through.count(recommender, events)
        if self._sampler is None:
            return recommender.apply(events, received)
        return self._sampler.apply(recommender, events, received)

    @asynccontextmanager
    async def running(self, engine: Engine) -> AsyncIterator[None]:
        """Does the background work. Enter it once the engine has started, and leave it before the engine stops."""
        await self._history.sync(engine)
        tasks = [asyncio.create_task(work) for work in (self.engines.keep_sharing(engine), self._keep_saving(engine))]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await self._history.sync(engine)

    async def _keep_saving(self, engine: Engine) -> None:
        while True:
            await asyncio.sleep(SAVING_SECONDS)
            await self._history.sync(engine)
