"""What the routes work with."""

from dataclasses import dataclass

from coawilda.recommender import Recommender
from coawilda_app.api import limits
from coawilda_app.api.batching import Batcher
from coawilda_app.api.errors import invalid
from coawilda_app.api.guard import Guard
from coawilda_app.detail import Detail
from coawilda_app.engine import Engine, Unavailable
from coawilda_app.monitoring.monitor import Monitor


@dataclass(frozen=True, slots=True)
class Service:
    engine: Engine
    monitor: Monitor
    guard: Guard
    batcher: Batcher

    async def current(self, after: int | None = None) -> Recommender:
        """The recommender, once it reflects the position `after` and every write that this service acknowledged."""
        if after is not None:
            if after > self.engine.status().head + limits.POSITIONS_AHEAD:
                raise invalid(Detail(None, "after", "this is not a `position` that a write returned"))
            await self.engine.catch_up(after)
        if not self.engine.is_current():
            await self.engine.catch_up()
        self.require_ready()
        return self.engine.recommender

    def require_ready(self) -> None:
        if not self.engine.ready:
            raise Unavailable("the service is not ready")
