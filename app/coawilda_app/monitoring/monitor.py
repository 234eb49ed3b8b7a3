"""Joins the things that are watched."""

from collections.abc import Iterable, Sequence

from coawilda.events import Event
from coawilda.recommender import Recommender
from coawilda.writer import Applied
from coawilda_app.monitoring.behaviour import Behaviour
from coawilda_app.monitoring.clicks import ClickThrough
from coawilda_app.monitoring.engines import EngineTotals
from coawilda_app.monitoring.quality import LiveQuality
from coawilda_app.monitoring.sampler import Sampler
from coawilda_app.monitoring.shared import Scratch
from coawilda_app.monitoring.traffic import Traffic


class Monitor:
    def __init__(self, scratch: Scratch, routes: Iterable[tuple[str, str]], live_quality: bool) -> None:
        self.traffic = Traffic(scratch, routes)
        self.click_through = ClickThrough(scratch)
        self.quality = LiveQuality(scratch)
        self.behaviour = Behaviour(scratch)
        self.engines = EngineTotals(scratch)
        # Every worker sees every event and holds the same model, so one of them samples for all.
        self._sampler = Sampler(self.quality, self.behaviour) if live_quality and scratch.worker == 0 else None

    def apply(self, recommender: Recommender, events: Sequence[Event], received: float) -> Applied:
        """The engine's `apply_hook`."""
        self.click_through.count(recommender, events)
        if self._sampler is None:
            return recommender.apply(events, received)
        return self._sampler.apply(recommender, events, received)
