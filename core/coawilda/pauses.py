"""The places at which a long call can stop for a moment, so that a service can answer other requests meanwhile."""

from collections.abc import Callable
from contextvars import ContextVar
from time import perf_counter


class Pauses:
    """Within this context, `may_pause` calls `pause` whenever a piece of work has run for `seconds`."""

    def __init__(self, pause: Callable[[], None], seconds: float) -> None:
        self._pause, self._seconds = pause, seconds

    def __enter__(self) -> None:
        self.restart()
        self._token = _current.set(self)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def restart(self) -> None:
        self._due = perf_counter() + self._seconds

    def pause_if_due(self) -> None:
        if perf_counter() > self._due:
            self._pause()
            self.restart()


_current: ContextVar[Pauses | None] = ContextVar("pauses", default=None)


def may_pause() -> None:
    """Other lists may be made here, and a read may be given up: no scratch space is in use, no cache half changed."""
    if pauses := _current.get():
        pauses.pause_if_due()


def start_work() -> None:
    """What follows is timed on its own, so that many short lists do not count as one long one."""
    if pauses := _current.get():
        pauses.restart()
