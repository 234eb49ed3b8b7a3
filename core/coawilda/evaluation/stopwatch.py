"""CPU time, added up over stretches of work."""

from time import process_time


class Stopwatch:
    def __init__(self, seconds: float = 0.0) -> None:
        self.seconds = seconds

    def __enter__(self) -> None:
        self._started = process_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += process_time() - self._started
