"""What the workers of one parent share, so that a read on any of them reflects a write on any other."""

import asyncio
import time
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Crew:
    """One worker's view. The sequences are shared memory, in which each worker writes only its own place."""

    worker: int = 0
    acknowledged: MutableSequence[int] = field(default_factory=lambda: [0])
    pausing: MutableSequence[int] = field(default_factory=lambda: [0])
    shared_dir: Path | None = None
    is_replacement: bool = False  # for a worker that died, so its settings may be out of date

    @property
    def is_alone(self) -> bool:
        return len(self.acknowledged) == 1

    def head(self) -> int:
        return max(self.acknowledged[:])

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
