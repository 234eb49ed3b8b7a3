"""All that follows from the log, and so all that a snapshot holds."""

from dataclasses import dataclass, field

from coawilda.config import Config
from coawilda.recommender import Recommender
from coawilda_app.engine.entries import Entry
from coawilda_app.store.base import Mark

MAX_WRITERS = 1024


@dataclass
class State:
    recommender: Recommender
    mark: Mark
    # The window of batch ids: the latest number of each writer, the most recently heard last.
    writers: dict[bytes, int] = field(default_factory=dict)
    erased_at: int = 0  # the position of the latest entry that erased a user

    def admit(self, entry: Entry) -> bool:
        """Note an entry's batch id. False if it landed before, or its writer gave up on it and went on."""
        if entry.number <= self.writers.get(entry.writer, 0):
            return False
        self.writers.pop(entry.writer, None)
        self.writers[entry.writer] = entry.number
        if len(self.writers) > MAX_WRITERS:
            del self.writers[next(iter(self.writers))]
        return True


def prove(config: Config) -> None:
    """Build and compile a recommender. Settings with which that fails must never enter the log."""
    Recommender(config=config).warm_up()
