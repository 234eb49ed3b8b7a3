"""Every figure at one moment. The console polls it, and the metrics are drawn from it."""

import time

from msgspec import Struct

from coawilda.topics.episodes import Point, Status
from coawilda_app.engine import Engine, EngineStatus
from coawilda_app.monitoring.behaviour import BehaviourStatus
from coawilda_app.monitoring.clicks import ListClicks
from coawilda_app.monitoring.exposure import Exposure
from coawilda_app.monitoring.monitor import Monitor
from coawilda_app.monitoring.quality import QualityReport
from coawilda_app.monitoring.traffic import LATENCY_BOUNDS, RouteTraffic


class EventType(Struct):
    """A type of interaction that was met. A weight above 0 is liking. With ratings, it is the mean."""

    weight: float
    events: int


class Counts(Struct):
    """`interactions` and `item_events` are all that were ever accepted. `position` is the last write applied.

    `impressions` counts items shown. `unknown_item_events` are interactions that named an item that had not been
    posted, although others had; `unknown_item_share` is their share of all interactions.
    """

    items: int
    users: int
    interactions: int
    item_events: int
    impressions: int
    unknown_item_events: int
    unknown_item_share: float
    types: dict[str, EventType]
    rating_scale: tuple[float, float]
    max_event_ids: int
    stream_time: float | None
    position: int
    model: str


class Overview(Struct):
    """Traffic and clicks are cumulative: subtract two overviews for rates. `weights` are a blend's, once learned."""

    time: float
    ready: bool
    stats: Counts
    engine: EngineStatus
    latency_bounds: tuple[float, ...]
    traffic: list[RouteTraffic]
    click_through: dict[str, ListClicks]
    quality: QualityReport
    exposure: Exposure
    text: Status
    behaviour: BehaviourStatus
    likelihood: list[Point]
    weights: dict[str, float]


def counts(engine: Engine) -> Counts:
    recommender = engine.recommender
    stats = recommender.stats()
    return Counts(
        items=stats.items,
        users=stats.users,
        interactions=stats.interactions,
        item_events=stats.item_events,
        impressions=stats.impressions,
        unknown_item_events=stats.unknown_item_events,
        unknown_item_share=stats.unknown_item_events / max(stats.interactions, 1),
        types={name: EventType(met.weight, met.events) for name, met in recommender.feedback_types().items()},
        rating_scale=recommender.config.rating_scale,
        max_event_ids=recommender.config.max_event_ids,
        stream_time=stats.now,
        position=engine.status().applied,
        model=recommender.config.model,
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
        exposure=monitor.exposure.report(recommender),
        text=recommender.topics.status(),
        behaviour=monitor.behaviour.status(),
        likelihood=recommender.topics.curve(),
        weights=recommender.weights(),
    )
