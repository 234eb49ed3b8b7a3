"""Requests and their latency, by route."""

from bisect import bisect_left
from collections.abc import Iterable

from msgspec import Struct

from coawilda_app.monitoring.shared import SharedArray, Worker

LATENCY_BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)
UNMATCHED = ("other", "unmatched")

# A route's slots: one per status, one per latency bucket, then the sum of latencies.
_STATUSES = (200, 204, 304, 307, 400, 401, 403, 404, 405, 413, 415, 422, 429, 500, 503)
_STATUS_SLOTS = {status: slot for slot, status in enumerate(_STATUSES)}
_OTHER_SLOT = len(_STATUSES)
_FIRST_BUCKET = _OTHER_SLOT + 1
_SECONDS_SLOT = _FIRST_BUCKET + len(LATENCY_BOUNDS) + 1
_WIDTH = _SECONDS_SLOT + 1


class RouteTraffic(Struct):
    """Counts since the service started, over all its workers."""

    method: str
    route: str
    requests: int
    statuses: dict[str, int]
    buckets: list[int]  # requests no slower than each latency bound, then all requests
    seconds: float


class Traffic:
    """Counts each route's answers by status, and keeps a histogram of their latency."""

    def __init__(self, worker: Worker, routes: Iterable[tuple[str, str]]) -> None:
        """`routes` are pairs of method and path template. Nothing else ever becomes a label."""
        self._starts = {route: place * _WIDTH for place, route in enumerate(sorted({UNMATCHED, *routes}))}
        self._unmatched = self._starts[UNMATCHED]
        self._counts = SharedArray(worker, "traffic", len(self._starts) * _WIDTH)

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        start = self._starts.get((method, route), self._unmatched)
        counts = self._counts.mine
        counts[start + _STATUS_SLOTS.get(status, _OTHER_SLOT)] += 1
        counts[start + _FIRST_BUCKET + bisect_left(LATENCY_BOUNDS, seconds)] += 1
        counts[start + _SECONDS_SLOT] += seconds

    def report(self) -> list[RouteTraffic]:
        """The routes that have been called."""
        report = []
        totals = self._counts.total().reshape(-1, _WIDTH)
        for (method, route), slots in zip(self._starts, totals, strict=True):
            counts = zip((*_STATUSES, "other"), slots[:_FIRST_BUCKET], strict=True)
            if statuses := {str(status): int(count) for status, count in counts if count}:
                buckets = slots[_FIRST_BUCKET:_SECONDS_SLOT].cumsum().astype(int).tolist()
                report.append(RouteTraffic(method, route, buckets[-1], statuses, buckets, float(slots[_SECONDS_SLOT])))
        return report
