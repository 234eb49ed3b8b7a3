"""What the workers of one parent share, so that a read on any of them reflects a write on any other."""

import asyncio
import time
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class WorkerGroup:
    """One worker's view of the group. The sequences are shared memory, where each writes only its own place."""

    worker: int = 0
    acknowledged: MutableSequence[int] = field(default_factory=lambda: [0])
    pausing: MutableSequence[int] = field(default_factory=lambda: [0])
    started: MutableSequence[int] = field(default_factory=lambda: [0])  # 1 once a worker in that place has been ready
    shared_dir: Path | None = None

    @property
    def is_replacement(self) -> bool:
        """Whether this worker takes the place of one that died, so that its settings may be out of date."""
        return bool(self.started[self.worker])

    @property
    def is_alone(self) -> bool:
        return len(self.acknowledged) == 1

    def head(self) -> int:
        """The latest position in the log that any worker has acknowledged."""
        return max(self.acknowledged[:])

    def note_started(self) -> None:
        self.started[self.worker] = 1

    def acknowledge(self, position: int) -> None:
        self.acknowledged[self.worker] = position

    @contextmanager
    def paused(self) -> Iterator[None]:
        """While this worker applies nothing the others acknowledge nothing, or its reads would have to wait."""
        self.pausing[self.worker] += 1
        try:
            yield
        finally:
            self.pausing[self.worker] -= 1

    async def wait_for_others(self, limit: float) -> None:
        deadline = time.monotonic() + limit
        while any(self.pausing[:]) and time.monotonic() < deadline:
            await asyncio.sleep(0.002)
