"""Sends a stream through the client, and keeps true counts."""

import re
from collections import Counter
from collections.abc import Callable

from coawilda.config import Config
from coawilda.data.messages import counted, rows_with, shown
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.events import Interaction, Item
from coawilda_app.client import Client, Receipt, Refusal
from coawilda_app.replay.event_ids import with_event_ids
from coawilda_app.replay.schedule import Pace, grouped

EVENT_ID_WINDOW = Config().max_event_ids
_MAX_REASONS = 20


class Replayer:
    """One replay. Its counts hold at any moment, so they can be shown after a failure too."""

    def __init__(self, client: Client, stream: Stream, skip: int | None = None) -> None:
        """Asks the service for its counts, so a wrong address or key fails here."""
        self._client = client
        self._stream = stream
        self._held_before = client.stats().interactions
        if skip is None and min(stream.interactions, self._held_before) > EVENT_ID_WINDOW:
            raise InputError(
                f"the service has had {self._held_before:,} interactions and remembers the ids of only the last "
                f"{EVENT_ID_WINDOW:,}, so it would count a rerun twice. For new data pass --skip 0; to resume, "
                "pass the --skip that the interrupted replay printed"
            )
        self.interactions_done = min(skip or 0, stream.interactions)
        self.items = Receipt()
        self.interactions = Receipt()
        self._refused: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def run(self, *, speed: float | None, exact_order: bool, on_progress: Callable[[int], object]) -> None:
        """`on_progress` is told of each further number of events."""
        events = with_event_ids(self._stream)
        passed: Counter[type] = Counter()
        while passed[Interaction] < self.interactions_done:
            passed[type(next(events))] += 1
        on_progress(passed.total())
        pace = Pace(speed, from_first_interaction=self._stream.interactions > 0) if speed else None
        for group in grouped(events, self._stream.items - passed[Item], exact=exact_order, pace=pace):
            self.items += self._client.add_items(group.items, on_refused=self._refuse)
            self.interactions += self._client.add_interactions(group.interactions, on_refused=self._refuse)
            self.interactions_done += len(group.interactions)
            on_progress(len(group))
        if self.interactions.unsure:
            self._settle_counts()

    def summary(self) -> list[str]:
        new = self.interactions
        lines = [
            f"stored {counted(self.items.accepted, 'item')} and {counted(new.accepted, 'interaction')}; "
            f"{counted(new.duplicates, 'duplicate')}, {self._refused.total():,} refused"
        ]
        if new.unsure:
            lines.append(f"  a reply was lost, so up to {new.unsure:,} of these may have been stored before this run")
        for reason, rows in self._refused.most_common():
            lines.append(f"  refused {rows_with(rows, reason, self._examples[reason])}")
        return lines

    def _refuse(self, refusal: Refusal) -> None:
        detail, row = refusal.details[0], refusal.row
        message = re.sub(r"^\S*\d\S* is ", "it is ", detail.message)  # rows differ in the value, not in the reason
        reason = f"a bad {detail.field or 'size'} ({message})"
        if not reason.isprintable() or (reason not in self._examples and len(self._examples) >= _MAX_REASONS):
            reason = "another fault"
        self._refused[reason] += 1
        names = (f"{name} {shown(row[name])}" for name in ("user_id", "item_id", "timestamp") if name in row)
        self._examples.setdefault(reason, ", ".join(names))

    def _settle_counts(self) -> None:
        """After a lost reply the service's own count tells what was new, unless others wrote meanwhile."""
        counts = self.interactions
        gained = self._client.stats(after=counts.position).interactions - self._held_before
        if counts.accepted - counts.unsure <= gained <= counts.accepted:
            self.interactions = Receipt(gained, counts.accepted + counts.duplicates - gained, counts.position)
