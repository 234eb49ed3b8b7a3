"""All that follows from the log, and so all that a snapshot holds."""

from dataclasses import dataclass, field

from coawilda.config import Config
from coawilda.recommender import Recommender
from coawilda_app.engine.entries import Entry
from coawilda_app.store.base import Mark

MAX_WRITERS = 1024


@dataclass
class ReplicaState:
    """A recommender, and the place in the log up to which it has applied the entries."""

    recommender: Recommender
    mark: Mark
    # The latest entry number of each writing process, least recently heard first. It makes a resent append count once.
    writers: dict[bytes, int] = field(default_factory=dict)
    erased_at: int = 0  # the position of the latest entry that erased a user's data

    def admit(self, entry: Entry) -> bool:
        """Note an entry's batch id. False if it landed before, or its writer gave up on it and went on."""
        if entry.number <= self.writers.get(entry.writer, 0):
            return False
        self.writers.pop(entry.writer, None)
        self.writers[entry.writer] = entry.number
        if len(self.writers) > MAX_WRITERS:
            del self.writers[next(iter(self.writers))]
        return True


def validate_config(config: Config) -> None:
    """Build and compile a recommender. Settings with which that fails must never begin a log."""
    Recommender(config=config).warm_up()
