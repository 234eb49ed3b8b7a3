import pytest

from coawilda.recommender import Recommender
from coawilda_app.engine import EngineStatus
from coawilda_app.monitoring.behaviour import Behaviour
from coawilda_app.monitoring.engines import EngineTotals
from coawilda_app.monitoring.quality import LiveQuality
from coawilda_app.monitoring.shared import Worker
from coawilda_app.monitoring.traffic import LATENCY_BOUNDS, Traffic


def test_traffic_is_summed_over_workers_and_their_replacements(tmp_path):
    for worker, status, seconds in [(0, 200, 0.001), (1, 200, 0.0011), (1, 418, 60)]:
        traffic = Traffic(Worker(tmp_path, worker), [("GET", "/a"), ("GET", "/idle")])
        traffic.record("GET", "/a", status, seconds)
    traffic.record("BREW", "/a", 405, 0)
    route, unmatched = traffic.report()
    assert (route.route, route.requests, route.statuses) == ("/a", 3, {"200": 2, "other": 1})
    assert [route.buckets[LATENCY_BOUNDS.index(bound)] for bound in (0.0005, 0.001, 0.0025, 10)] == [0, 1, 2, 2]
    assert route.seconds == pytest.approx(60.0021)
    assert (unmatched.method, unmatched.route) == ("other", "unmatched")


def test_work_that_every_worker_repeats_is_not_summed(tmp_path):
    status = EngineStatus("sqlite", snapshot_failures=2, retraining_seconds=1.5)
    EngineTotals(Worker(tmp_path, 0)).merged(status)
    merged = EngineTotals(Worker(tmp_path, 1)).merged(status)
    assert (merged.snapshot_failures, merged.retraining_seconds) == (4, 1.5)
    assert EngineTotals(Worker(tmp_path, 1)).merged(EngineStatus("sqlite")) == merged


@pytest.mark.parametrize("count", [0, 49, 1_234, 45_678])
def test_quality_is_over_the_latest_samples(tmp_path, count):
    sampling = LiveQuality(Worker(tmp_path, 0))
    for number in range(count):
        sampling.add(number, number / 1e5, 0)
    report = LiveQuality(Worker(tmp_path, 1)).report()
    assert (report.samples, report.window) == (count, min(count, 1000))
    assert report.model.dcg == (pytest.approx((count - (report.window + 1) / 2) / 1e5) if count else None)
    times = [point.time for point in report.curve]
    assert times == sorted(times)
    assert min(count // 50, 50) <= len(times) <= 100
    assert all((time + 1) % 50 == 0 for time in times)
    for point in report.curve + report.hourly:
        assert point.model == pytest.approx((point.time - (point.samples - 1) / 2) / 1e5)
    assert [point.samples for point in report.hourly] == [min(3600, count - start) for start in range(0, count, 3600)]


def test_restored_quality_goes_on_as_if_nothing_had_happened():
    first, second = LiveQuality(Worker()), LiveQuality(Worker())
    for number in range(21_234):
        first.add(number, number % 7 / 7, 0.5)
    second.restore(first.saved())
    for quality in (first, second):
        for number in range(500):
            quality.add(21_000 + 10 * number, 1, 0)  # at first by a clock that is behind
    assert second.report() == first.report()
    times = [point.time for point in second.report().curve]
    assert times == sorted(times)


def test_every_worker_reports_the_same_episodes(tmp_path):
    observing, other, recommender = Behaviour(Worker(tmp_path, 0)), Behaviour(Worker(tmp_path, 1)), Recommender()
    for gain in [0.1] * 300 + [0.9] * 300:
        observing.observe(gain, recommender.stats(), is_live=True)
    assert len(other.episodes()) == 1
    assert (other.episodes(), other.status()) == (observing.episodes(), observing.status())
