from collections import Counter, defaultdict

import numpy as np
import pytest

from coawilda.datasets.generated import SECONDS_PER_ARTICLE, news_stream, subject_changes
from coawilda.errors import InputError
from coawilda.events import Interaction, Item
from coawilda.topics.awilda import Awilda, Document
from coawilda.topics.config import TopicConfig


def test_size_seed_and_start_are_obeyed():
    size = {"items": 50, "users": 100, "interactions": 333, "start": -5.0}
    stream = news_stream(1, **size)
    assert (stream.items, stream.interactions, next(iter(stream)).timestamp) == (50, 333, -5.0)
    assert list(stream) == list(news_stream(1, **size)) != list(news_stream(2, **size))
    assert "Generated" in stream.describe()
    assert news_stream(items=3, users=1).interactions == 3
    with pytest.raises(InputError):
        news_stream(users=0)


def test_readers_have_tastes_and_articles_are_short_lived():
    events = list(news_stream())
    articles = {event.item_id: event for event in events if isinstance(event, Item)}
    reads = [event for event in events if isinstance(event, Interaction)]
    ages = [(read.timestamp - articles[read.item_id].timestamp) / SECONDS_PER_ARTICLE for read in reads]
    assert 0 < min(ages) < np.median(ages) < 30
    tastes = defaultdict(Counter)
    for read in reads:
        tastes[read.user_id][articles[read.item_id].categories] += 1
    assert sum(count for taste in tastes.values() for _, count in taste.most_common(3)) > 0.8 * len(reads)


@pytest.mark.parametrize("seed", range(5))
def test_each_change_of_subject_is_detected_once(seed):
    awilda = Awilda(TopicConfig())
    for row, item in enumerate(event for event in news_stream(seed) if isinstance(event, Item)):
        awilda.add(Document(row, item.item_id, awilda.tokeniser(f"{item.title}\n{item.text}"), item.timestamp, row))
    changes = subject_changes(1_000)
    assert len(awilda.episodes) == len(changes) == 3
    for episode, change in zip(awilda.episodes, changes, strict=True):
        assert change < episode.document <= change + 50
    assert "election" in [change.word for change in awilda.episodes[0].rising_words]
