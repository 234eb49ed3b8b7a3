"""A generated news site, for the demo and for tests."""

import random
from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from coawilda.datasets.stream import Stream
from coawilda.datasets.subjects import BREAKING, REGULAR, SUBJECTS
from coawilda.errors import InputError
from coawilda.events import Interaction, Item

SECONDS_PER_ARTICLE = 600
START = 1_735_689_600.0
HALF_LIFE = 15  # of an article's appeal, in articles

_FIRST_CHANGE = 120  # articles
_BETWEEN_CHANGES = 300
_STORY_SHARE = 0.7  # of the articles, while a story runs
_SHELF = 100  # only the latest articles are read
_STRAY_SHARE = 0.1  # of reads, which ignore the reader's interests
_LIKED_SHARE = 0.1


class _Article(NamedTuple):
    number: int
    item_id: str
    subject: str
    appeal: float
    readers: set[int]


def news_stream(
    seed: int = 0, *, items: int = 1_000, users: int = 200, interactions: int = 20_000, start: float = START
) -> Stream:
    """Short-lived articles, one every ten minutes from `start`, and readers who each follow a few subjects.

    At each of `subject_changes(items)` a story breaks and takes over the news. An article's category is its subject.
    Nobody reads an article twice, so with very few readers there are fewer than `interactions`.
    """
    if min(items, users) < 1 or interactions < 0:
        raise InputError("a generated stream needs at least one item and one user, and no negative size")
    events = _events(random.Random(seed), items, users, interactions, start)
    return Stream.from_events(events, notes=["Generated news: every article and reader is invented."])


def subject_changes(items: int) -> range:
    """How many articles precede each change of subject, in a stream of this many."""
    return range(_FIRST_CHANGE, items, _BETWEEN_CHANGES)


def new_article(rng: random.Random, number: int, time: float) -> tuple[Item, float]:
    """The article that follows `number` others, and its quality, which is 1 for a typical one."""
    subject, quality = _subject(rng, number), rng.lognormvariate(0, 0.6)
    return Item(f"article-{number + 1}", *_write(rng, subject), (subject,), time), quality


def new_interests(rng: random.Random) -> tuple[str, ...]:
    """A reader's subjects: a favourite, which counts twice, a second one, and one kind of breaking story."""
    favourite, second = rng.sample(REGULAR, 2)
    return favourite, favourite, second, rng.choice(BREAKING)


def _events(
    rng: random.Random, items: int, users: int, interactions: int, start: float
) -> Iterator[Item | Interaction]:
    followers = _followers(rng, users)
    shelf: deque[_Article] = deque(maxlen=_SHELF)
    for number in range(items):
        published = start + number * SECONDS_PER_ARTICLE
        item, quality = new_article(rng, number, published)
        shelf.append(_Article(number, item.item_id, item.categories[0], quality, set()))
        yield item

        appeal = list(accumulate(article.appeal * 2 ** ((article.number - number) / HALF_LIFE) for article in shelf))
        reads = interactions * (number + 1) // items - interactions * number // items
        for read in range(reads):
            if found := _next_read(rng, list(shelf), appeal, followers, users):
                reader, article = found
                time = published + SECONDS_PER_ARTICLE * (read + 1) / (reads + 1)
                kind = "like" if rng.random() < _LIKED_SHARE else "view"
                yield Interaction(f"reader-{reader + 1}", article.item_id, time, kind)


def _followers(rng: random.Random, users: int) -> dict[str, list[int]]:
    """By subject, its readers."""
    followers: dict[str, list[int]] = {subject: [] for subject in SUBJECTS}
    for reader in range(users):
        for subject in new_interests(rng):
            followers[subject].append(reader)
    return followers


def _subject(rng: random.Random, number: int) -> str:
    changes = len(subject_changes(number + 1))
    if changes and rng.random() < _STORY_SHARE:
        return BREAKING[(changes - 1) % len(BREAKING)]
    return rng.choice(REGULAR)


def _write(rng: random.Random, subject: str) -> tuple[str, str]:
    """A headline and three sentences, with no phrase used twice."""
    phrases = zip(*(rng.sample(choices.split("|"), 4) for choices in SUBJECTS[subject]), strict=True)
    title, *sentences = (words[0].upper() + words[1:] for words in map(" ".join, phrases))
    return title, ". ".join(sentences) + "."


def _next_read(
    rng: random.Random, shelf: list[_Article], appeal: list[float], followers: dict[str, list[int]], users: int
) -> tuple[int, _Article] | None:
    """A reader and an article that is new to them, unless such a pair is too hard to find."""
    for _ in range(50):
        [article] = rng.choices(shelf, cum_weights=appeal)
        fans = followers[article.subject]
        reader = rng.choice(fans) if fans and rng.random() > _STRAY_SHARE else rng.randrange(users)
        if reader not in article.readers:
            article.readers.add(reader)
            return reader, article
    return None
