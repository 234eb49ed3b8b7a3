"""Plays a news site: publishes articles, shows lists to readers, and reports their clicks."""

import time
from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from coawilda.datasets.generated import SECONDS_PER_ARTICLE, news_stream, subject_changes
from coawilda_app.client import Client
from coawilda_app.replay.schedule import Group, grouped

_ARTICLES = 1_200  # then the stream comes round again, under new ids
_READS_PER_ARTICLE = 20
BACK_ISSUES = subject_changes(_ARTICLES)[0] - 5  # posted at once, so that the first story breaks soon after


def editions() -> Iterator[Group]:
    """Each article with the reads that follow it, for ever."""
    stream = news_stream(items=_ARTICLES, interactions=_ARTICLES * _READS_PER_ARTICLE)
    for lap in count():
        suffix, delay = f"-{lap + 1}" if lap else "", lap * _ARTICLES * SECONDS_PER_ARTICLE
        events = (
            # Stream time runs fast, and after some hours it has caught up with the clock.
            replace(event, item_id=event.item_id + suffix, timestamp=min((event.timestamp or 0) + delay, time.time()))
            for event in stream
        )
        yield from grouped(events, stream.items, exact=True)


def publish(client: Client, edition: Group, *, with_lists: bool) -> None:
    """With lists, every other reader is shown one first, and a read of something in it counts as a click."""
    client.add_items(edition.items)
    reads = list(edition.interactions)
    for place in range(0, len(reads) if with_lists else 0, 2):
        shown = client.recommend(reads[place].user_id)
        if reads[place].item_id in shown.item_ids:
            reads[place] = replace(reads[place], recommendation_id=shown.recommendation_id)
    client.add_interactions(reads)
