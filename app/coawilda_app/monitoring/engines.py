"""The status of the workers' engines as one, so that it does not matter which worker is asked."""

import asyncio

from msgspec.structs import replace

from coawilda_app.engine import Engine, EngineStatus
from coawilda_app.monitoring.shared import SharedArray, Worker

_SUMMED = ("snapshots", "snapshot_failures")  # each is the work of one worker
_REPEATED = ("retraining_seconds", "rollbacks")  # every worker repeats these, so the largest counts
_COUNTERS = _SUMMED + _REPEATED
_SHARING_SECONDS = 0.5


class EngineTotals:
    """Adds up the engine's counters over the workers."""

    def __init__(self, worker: Worker) -> None:
        self._counters = SharedArray(worker, "engine", len(_COUNTERS))
        self._inherited = list(self._counters.mine)  # from a worker that this one replaces

    async def keep_sharing(self, engine: Engine) -> None:
        while engine.shared_dir is not None:
            self._share(engine.status())
            await asyncio.sleep(_SHARING_SECONDS)

    def merged(self, status: EngineStatus) -> EngineStatus:
        self._share(status)
        totals = {
            name: type(getattr(status, name))(column.sum() if name in _SUMMED else column.max())
            for name, column in zip(_COUNTERS, self._counters.by_worker().T, strict=True)
        }
        return replace(status, **totals)

    def _share(self, status: EngineStatus) -> None:
        for slot, name in enumerate(_COUNTERS):
            self._counters.mine[slot] = self._inherited[slot] + getattr(status, name)
