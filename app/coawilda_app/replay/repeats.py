"""Stops a replay of rows that the service has had, but would no longer recognise."""

from collections import Counter
from functools import cache

from coawilda.data.event_types import IMPRESSION, meaning_of
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.events import Interaction
from coawilda_app.client import Client, ServiceError, Stats, UserExport

_FIRST_USERS = 50
_BUSIEST_USERS = 20


def check_not_repeated(client: Client, stream: Stream, stats: Stats) -> None:
    """Once the service has forgotten an event's id, it looks for the event by its date in the user's history.

    That fails for a row with no date, and for one that is older than all that a full history still holds.
    """
    if stats.interactions + stats.impressions <= stats.max_event_ids:
        return
    is_kept = cache(lambda name: meaning_of(name) != IMPRESSION)  # histories hold no impressions
    first_rows: dict[str, Interaction] = {}
    rows = Counter[str]()
    for event in stream:
        if isinstance(event, Interaction) and is_kept(event.type):
            first_rows.setdefault(event.user_id, event)
            rows[event.user_id] += 1

    @cache
    def stored(user_id: str) -> UserExport | None:
        try:
            return client.user(user_id)
        except ServiceError as error:
            if error.status not in (404, 422):
                raise
            return None

    def is_held(row: Interaction) -> bool:
        user = stored(row.user_id)
        return user is not None and row.item_id in {*user.seen, *(past.item_id for past in user.interactions)}

    def is_unrecognisable(row: Interaction) -> bool:
        user = stored(row.user_id)
        oldest = user.interactions[0].timestamp if user and user.interactions else None
        return is_held(row) and (row.timestamp is None or oldest is None or row.timestamp < oldest)

    sample = list(first_rows.values())[:_FIRST_USERS]
    busiest = [first_rows[user_id] for user_id, _ in rows.most_common(_BUSIEST_USERS)]
    if 2 * sum(map(is_held, sample)) >= len(sample) and any(map(is_unrecognisable, sample + busiest)):
        raise InputError(
            f"the service seems to have had these rows, and remembers the ids of only its last {stats.max_event_ids:,} "
            "interactions, so it could count some twice. If they are new, pass --skip 0; to resume, pass the --skip "
            "that the interrupted replay printed"
        )
