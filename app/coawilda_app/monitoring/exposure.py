"""How widely the lists that were shown range over the catalogue."""

from msgspec import Struct

from coawilda.recommender import Recommender
from coawilda_app.monitoring.budget import Budget

_TIME_SHARE = 0.002
_BURST_SECONDS = 0.01


class Exposure(Struct):
    """The figures of `Recommender.exposure_stats`. Each is null until there are events to tell it from."""

    coverage: float | None = None
    top_ten_share: float | None = None
    seconds_to_first_impression: float | None = None
    new_items_shown: float | None = None
    loop_closure: float | None = None


class ExposureWatch:
    """The figures take a pass over the catalogue, during which lists wait. So a large one's are reused for a while."""

    def __init__(self) -> None:
        self._budget = Budget(_TIME_SHARE, _BURST_SECONDS)
        self._latest = Exposure()

    def report(self, recommender: Recommender) -> Exposure:
        if self._budget.allows():
            with self._budget:
                self._latest = Exposure(**recommender.exposure_stats()._asdict())
        return self._latest
