"""An overview in Prometheus's format. Every label value is a constant of this program."""

from collections.abc import Iterator, Mapping

from prometheus_client import Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from coawilda_app.monitoring.overview import Overview

PREFIX = "coawilda"


def exposition(overview: Overview) -> bytes:
    return generate_latest(_Figures(overview))


class _Figures(Collector):
    def __init__(self, overview: Overview) -> None:
        self._overview = overview

    def collect(self) -> Iterator[Metric]:
        for part in (_traffic, _model, _exposure, _quality, _store):
            yield from part(self._overview)
        process = ProcessCollector(namespace=PREFIX, registry=None).collect()
        yield from (metric for metric in process if metric.name.endswith("resident_memory_bytes"))


def _traffic(overview: Overview) -> Iterator[Metric]:
    labels = ["method", "route"]
    requests = CounterMetricFamily(f"{PREFIX}_http_requests", "Requests answered.", labels=[*labels, "status"])
    latency = HistogramMetricFamily(f"{PREFIX}_http_request_duration_seconds", "Time to answer.", labels=labels)
    bounds = [*map(str, overview.latency_bounds), "+Inf"]
    for route in overview.traffic:
        for status, count in route.statuses.items():
            requests.add_metric([route.method, route.route, status], count)
        latency.add_metric([route.method, route.route], list(zip(bounds, route.buckets, strict=True)), route.seconds)
    yield requests
    yield latency


def _model(overview: Overview) -> Iterator[Metric]:
    stats, text, engine = overview.stats, overview.text, overview.engine
    yield _gauge("items", "Items in the catalogue.", stats.items)
    yield _gauge("users", "Known users.", stats.users)
    yield _counter("events", "Events ever accepted.", {"interaction": stats.interactions, "item": stats.item_events})
    yield _counter("unknown_item_events", "Interactions with an item that was never posted.", stats.unknown_item_events)
    yield _gauge("unknown_item_share", "Their share of all interactions.", stats.unknown_item_share)
    yield _counter("drifts", "Changes detected.", {"text": text.drifts, "behaviour": overview.behaviour.drifts})
    yield _gauge("adwin_window_documents", "Documents in ADWIN's window.", text.window)
    yield _gauge("log_likelihood_per_word", "The mean over ADWIN's window.", text.log_likelihood_per_word)
    yield _counter("retrainings", "Retrainings of the topics.", text.retrainings)
    yield _counter("retraining_seconds", "Time spent retraining the topics.", engine.retraining_seconds)
    yield _gauge("last_retraining_seconds", "How long the last retraining took.", engine.last_retraining_seconds)


def _exposure(overview: Overview) -> Iterator[Metric]:
    exposure = overview.exposure
    wait = exposure.seconds_to_first_impression
    yield _counter("impressions", "Items shown.", overview.stats.impressions)
    yield _gauge("catalogue_coverage", "The share of listable items shown in the last day.", exposure.coverage)
    yield _gauge("top_ten_share", "The ten most shown items' share of recent impressions.", exposure.top_ten_share)
    yield _gauge("new_items_shown_share", "The share of new items that have been shown.", exposure.new_items_shown)
    yield _gauge("time_to_first_impression_seconds", "The median wait of a new item to be shown.", wait)
    yield _gauge("loop_closure", "From 0, if lists cause no clicks, to 1, if they cause all.", exposure.loop_closure)


def _quality(overview: Overview) -> Iterator[Metric]:
    kinds = overview.click_through.items()
    yield _counter("lists", "Lists served.", {kind: counts.lists for kind, counts in kinds}, "list")
    yield _counter("clicks", "Items chosen from lists.", {kind: counts.all_clicks for kind, counts in kinds}, "list")
    quality = overview.quality
    # Users' dashboards and alerts may know the trending list as "popularity", and would fall silent without it.
    rankers = {"model": quality.model, "trending": quality.trending, "popularity": quality.trending}.items()
    yield _counter("live_samples", "Interactions ranked before they were learned.", quality.samples)
    yield _gauge("live_dcg", "Rolling DCG@100.", {name: scores.dcg for name, scores in rankers}, "ranker")
    yield _gauge("live_hit_rate", "Rolling hit rate@10.", {name: scores.hit_rate for name, scores in rankers}, "ranker")


def _store(overview: Overview) -> Iterator[Metric]:
    engine = overview.engine
    age = None if engine.snapshot_time is None else max(0.0, overview.time - engine.snapshot_time)
    yield _gauge("ready", "1 if recovered and serving.", overview.ready)
    yield _gauge("store_up", "1 if the store takes writes.", engine.store_up)
    yield _counter("store_rollbacks", "Times that the store was found to have lost entries.", engine.rollbacks)
    yield _gauge("log_position", "The last log entry applied.", engine.applied)
    yield _gauge("log_lag_entries", "Log entries not yet applied.", engine.lag)
    yield _gauge("queued_events", "Events waiting to be stored.", engine.queued)
    yield _gauge("snapshot_age_seconds", "Time since the newest snapshot.", age)
    yield _gauge("snapshot_size_bytes", "The size of the newest snapshot.", engine.snapshot_bytes)
    yield _counter("snapshots", "Snapshots taken.", engine.snapshots)
    yield _counter("snapshot_failures", "Snapshots that failed.", engine.snapshot_failures)


_Values = float | Mapping[str, float | None] | None  # one value or one per label value; None is not known yet


def _gauge(name: str, text: str, values: _Values, label: str = "kind") -> Metric:
    return _family(GaugeMetricFamily, name, text, values, label)


def _counter(name: str, text: str, values: _Values, label: str = "kind") -> Metric:
    return _family(CounterMetricFamily, name, text, values, label)


def _family(
    kind: type[GaugeMetricFamily | CounterMetricFamily], name: str, text: str, values: _Values, label: str
) -> Metric:
    if not isinstance(values, Mapping):
        return kind(f"{PREFIX}_{name}", text, values)
    family = kind(f"{PREFIX}_{name}", text, labels=[label])
    for label_value, value in values.items():
        if value is not None:
            family.add_metric([label_value], value)
    return family
