"""A limit on the share of time that optional work takes."""

from collections.abc import Callable
from time import perf_counter


class Budget:
    """Earns `share` of every second and saves up to `burst` seconds. Work inside `with budget:` is paid for.

    Work may overdraw it, and the next then waits longer, so the share holds however slow the work is.
    """

    def __init__(self, share: float, burst: float, clock: Callable[[], float] = perf_counter) -> None:
        self._share = share
        self._saving_time = burst / share
        self._clock = clock
        self._paid_until = self._started = clock() - self._saving_time

    def allows(self) -> bool:
        return self._paid_until < self._clock()

    def __enter__(self) -> None:
        self._started = self._clock()

    def __exit__(self, *_: object) -> None:
        cost = self._clock() - self._started
        self._paid_until = max(self._paid_until, self._started - self._saving_time) + cost / self._share
