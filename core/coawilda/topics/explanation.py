"""Says what changed at a cut, in terms that an editor can read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coawilda.kernels.arrays import Doubles
from coawilda.text.vocabulary import UNKNOWN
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
    spellings: list[str],
    topic_words: Callable[[int, int], list[str]],
) -> tuple[Side, Side]:
    """What fell and what rose. Each document comes with its item's id, or None if that must not be shown."""
    sides = before, after
    held = [np.concatenate([entry.bag.rows for entry, _ in side]) for side in sides]
    holders = np.array([np.bincount(rows[rows != UNKNOWN], minlength=len(spellings)) for rows in held])
    repeated = np.flatnonzero(holders.max(axis=0) > 1)
    shares = holders[:, repeated] / [[len(before)], [len(after)]]
    # The arcsine evens out sampling noise: 0% to 20% says more than 60% to 80%.
    word_rise = np.diff(np.arcsin(np.sqrt(shares)), axis=0)[0]
    thetas = np.array([np.mean([entry.theta for entry, _ in side], axis=0) for side in sides])

    def describe(side: list[tuple[Entry, str | None]], sign: int) -> Side:
        words = _largest(sign * word_rise, _WORDS, 0)
        topics = _largest(sign * (thetas[1] - thetas[0]), _TOPICS, _LEAST_TOPIC_CHANGE)
        marks = set(repeated[words].tolist())
        shown = [(entry, item_id) for entry, item_id in side if item_id is not None]
        shown.sort(key=lambda pair: -len(marks.intersection(pair[0].bag.rows.tolist())))
        return Side(
            tuple(WordChange(spellings[repeated[word]], *shares[:, word].tolist()) for word in words),
            tuple(TopicChange(k, tuple(topic_words(k, _TOPIC_WORDS)), *thetas[:, k].tolist()) for k in topics),
            {entry.item_row: item_id for entry, item_id in shown[:_EXAMPLES]},
        )

    return describe(before, -1), describe(after, +1)


def _largest(values: Doubles, count: int, floor: float) -> list[int]:
    return [int(i) for i in np.argsort(-values, kind="stable")[:count] if values[i] > floor]
