"""Sends a stream through the client, and keeps true counts."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec import UNSET

from coawilda.data.messages import counted
from coawilda.datasets.stream import Stream
from coawilda.events import Interaction, Item, ItemPatch
from coawilda_app.client import Client, Receipt
from coawilda_app.replay.event_ids import with_event_ids
from coawilda_app.replay.refusals import Refusals
from coawilda_app.replay.repeats import check_not_repeated
from coawilda_app.replay.schedule import Pace, grouped


class Replayer:
    """One replay of a stream into a service. Its counts hold at any moment, so they can be shown after a failure."""

    def __init__(self, client: Client, stream: Stream, skip: int | None = None) -> None:
        """Asks the service for its counts, so a wrong address or key fails here."""
        stats = client.stats()
        self._client = client
        self._stream = stream.with_rating_scale(stats.rating_scale)
        self._held_before = stats.interactions
        if skip is None:
            check_not_repeated(client, stream, stats)
        # What a log's rows say of their items is no match for a catalogue, so it only fills the gaps in one.
        is_from_log = stream.items > 0 and not stream.catalogue_fields
        self._described = {item.item_id for item in client.items() if item.title} if is_from_log else set()
        self.interactions_done = min(skip or 0, stream.interactions)
        self.items = Receipt()
        self.interactions = Receipt()
        self._refusals = Refusals()

    def run(self, *, speed: float | None, exact_order: bool, on_progress: Callable[[int], object]) -> None:
        """`on_progress` is told of each further number of events."""
        events = with_event_ids(self._stream)
        passed: Counter[type] = Counter()
        while passed[Interaction] < self.interactions_done:
            passed[type(next(events))] += 1
        on_progress(passed.total())
        pace = Pace(speed, from_first_interaction=self._stream.interactions > 0) if speed else None
        for group in grouped(events, self._stream.items - passed[Item], exact=exact_order, pace=pace):
            self.items += self._client.import_items(self._patches(group.items), on_refused=self._refusals.add)
            self.interactions += self._client.add_interactions(group.interactions, on_refused=self._refusals.add)
            self.interactions_done += len(group.interactions)
            on_progress(len(group))
        if self.interactions.unsure:
            self._settle_counts()

    def summary(self) -> list[str]:
        new = self.interactions
        lines = [
            f"stored {counted(self.items.accepted, 'item')} and {counted(new.accepted, 'interaction')}; "
            f"{counted(new.duplicates, 'duplicate')}, {len(self._refusals):,} refused"
        ]
        if new.unsure:
            lines.append(f"  a reply was lost, so up to {new.unsure:,} of these may have been stored before this run")
        return lines + self._refusals.lines()

    def _patches(self, items: list[Item]) -> Iterator[ItemPatch]:
        """Only what the file says, so that a replay never empties a field that was set in another way."""
        for item in items:
            if not self._described or (item.title and item.item_id not in self._described):
                yield ItemPatch(
                    item.item_id,
                    title=item.title or UNSET,
                    text=item.text or UNSET,
                    categories=item.categories or UNSET,
                    timestamp=UNSET if item.timestamp is None else item.timestamp,
                    expires_at=UNSET if item.expires_at is None else item.expires_at,
                    hidden=item.hidden if item.hidden or "hidden" in self._stream.catalogue_fields else UNSET,
                    metadata=item.metadata or UNSET,
                    attributes={**item.attributes} if item.attributes else UNSET,
                    imported=True,
                )

    def _settle_counts(self) -> None:
        """After a lost reply the service's own count tells what was new, unless others wrote meanwhile."""
        counts = self.interactions
        gained = self._client.stats(after=counts.position).interactions - self._held_before
        if counts.accepted - counts.unsure <= gained <= counts.accepted:
            self.interactions = Receipt(gained, counts.accepted + counts.duplicates - gained, counts.position)
