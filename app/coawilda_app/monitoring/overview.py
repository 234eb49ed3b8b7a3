"""Every figure at one moment. The dashboard polls it, and the metrics are drawn from it."""

import time

from msgspec import Struct

from coawilda.topics.episodes import Point, Status
from coawilda_app.engine import Engine, EngineStatus
from coawilda_app.monitoring.behaviour import BehaviourStatus
from coawilda_app.monitoring.clicks import ListClicks
from coawilda_app.monitoring.monitor import Monitor
from coawilda_app.monitoring.quality import QualityReport
from coawilda_app.monitoring.traffic import LATENCY_BOUNDS, RouteTraffic


class Counts(Struct):
    """`interactions` and `item_events` are all that were ever accepted. `position` is the last write applied."""

    items: int
    users: int
    interactions: int
    item_events: int
    stream_time: float | None
    position: int
    model: str


class Overview(Struct):
    """Traffic and clicks are cumulative: subtract two overviews for rates. `weights` is empty unless blending."""

    time: float
    ready: bool
    stats: Counts
    engine: EngineStatus
    latency_bounds: tuple[float, ...]
    traffic: list[RouteTraffic]
    click_through: dict[str, ListClicks]
    quality: QualityReport
    text: Status
    behaviour: BehaviourStatus
    likelihood: list[Point]
    weights: dict[str, float]


def counts(engine: Engine) -> Counts:
    stats = engine.recommender.stats()
    model = engine.recommender.config.model
    return Counts(
        stats.items, stats.users, stats.interactions, stats.item_events, stats.now, engine.status().applied, model
    )


def overview(engine: Engine, monitor: Monitor) -> Overview:
    recommender = engine.recommender
    return Overview(
        time=time.time(),
        ready=engine.ready,
        stats=counts(engine),
        engine=monitor.engines.merged(engine.status()),
        latency_bounds=LATENCY_BOUNDS,
        traffic=monitor.traffic.report(),
        click_through=monitor.click_through.report(),
        quality=monitor.quality.report(),
        text=recommender.topics.status(),
        behaviour=monitor.behaviour.status(),
        likelihood=recommender.topics.curve(),
        weights=recommender.weights(),
    )
