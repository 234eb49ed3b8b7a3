"""Calls a store from the event loop, with a time limit."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from coawilda_app.store.base import Store, StoreError

log = logging.getLogger(__name__)


# A full store answers reads between refused appends. It counts as up after this long without a failure.
_QUIET_SECONDS = 2.0


class StoreConnection:
    """Runs a store's blocking methods in one thread, and keeps track of whether the store answers."""

    def __init__(self, store: Store, timeout: float) -> None:
        self.store = store
        self.answers = True
        self._timeout = timeout
        self._failed_at = -math.inf
        self._reported = False
        self._thread = ThreadPoolExecutor(1, "store")

    @property
    def is_up(self) -> bool:
        return self.answers and time.monotonic() - self._failed_at > _QUIET_SECONDS

    async def call[*Arguments, Result](self, method: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Tries twice, since a connection may have gone stale or a reply astray. Replicas drop a repeated append."""
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(self._timeout):
                try:
                    result = await loop.run_in_executor(self._thread, method, *arguments)
                except StoreError:
                    result = await loop.run_in_executor(self._thread, method, *arguments)
        except TimeoutError:
            raise self._failure(StoreError(f"the store gave no answer in {self._timeout:g} s")) from None
        except StoreError as error:
            self._failure(error)
            raise
        self.answers = True
        if self._reported and self.is_up:
            self._reported = False
            log.warning("the store answers again")
        return result

    def close(self) -> None:
        self._thread.shutdown()
        self.store.close()

    def _failure(self, error: StoreError) -> StoreError:
        self.answers, self._failed_at = False, time.monotonic()
        if not self._reported:
            self._reported = True
            log.error("%s", error)
        return error
