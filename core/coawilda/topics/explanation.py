"""Says what changed at a cut, in terms that an editor can read."""

from collections import Counter
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from coawilda.arrays import Doubles
from coawilda.topics.episodes import TopicChange, WordChange
from coawilda.topics.window import Entry

MAX_SIDE = 100  # documents compared on either side
_WORDS = 8
_TOPICS = 3
_TOPIC_WORDS = 5
_EXAMPLES = 3
_LEAST_TOPIC_CHANGE = 0.02


class Side(NamedTuple):
    """What marks out the documents on one side of a cut."""

    words: tuple[WordChange, ...]
    topics: tuple[TopicChange, ...]
    examples: dict[int, str]  # item ids by row


def explain(
    before: list[tuple[Entry, str | None]],
    after: list[tuple[Entry, str | None]],
    spelling: Callable[[str], str],
    topic_words: Callable[[int, int], list[str]],
) -> tuple[Side, Side]:
    """What fell and what rose. Each document comes with its item's id, or None if that must not be shown."""
    sides = before, after
    holders = [Counter(chain.from_iterable(dict.fromkeys(entry.terms) for entry, _ in side)) for side in sides]
    terms = list(dict.fromkeys(term for side in holders for term, documents in side.items() if documents > 1))
    shares = np.array([[held.get(term, 0) for term in terms] for held in holders]) / [[len(before)], [len(after)]]
    # The arcsine evens out sampling noise: 0% to 20% says more than 60% to 80%.
    word_rise = np.diff(np.arcsin(np.sqrt(shares)), axis=0)[0]
    thetas = np.array([np.mean([entry.theta for entry, _ in side], axis=0) for side in sides])

    def describe(side: list[tuple[Entry, str | None]], sign: int) -> Side:
        words = _largest(sign * word_rise, _WORDS, 0)
        topics = _largest(sign * (thetas[1] - thetas[0]), _TOPICS, _LEAST_TOPIC_CHANGE)
        marks = {terms[word] for word in words}
        shown = [(entry, item_id) for entry, item_id in side if item_id is not None]
        shown.sort(key=lambda pair: -len(marks.intersection(pair[0].terms)))
        return Side(
            tuple(WordChange(spelling(terms[word]), *shares[:, word].tolist()) for word in words),
            tuple(TopicChange(k, tuple(topic_words(k, _TOPIC_WORDS)), *thetas[:, k].tolist()) for k in topics),
            {entry.item_row: item_id for entry, item_id in shown[:_EXAMPLES]},
        )

    return describe(before, -1), describe(after, +1)


def _largest(values: Doubles, count: int, floor: float) -> list[int]:
    return [int(i) for i in np.argsort(-values, kind="stable")[:count] if values[i] > floor]
