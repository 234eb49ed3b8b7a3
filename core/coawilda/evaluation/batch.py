"""Plain batch use: fit on one data set, recommend, and score on another without learning from it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from coawilda.errors import InputError
from coawilda.evaluation.inputs import ModelChoice, to_configs, to_stream
from coawilda.evaluation.metrics import flattened, gains, share
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.selection import select_events
from coawilda.recommender import Id, Recommender


def fit(
    source: object, model: ModelChoice | None = None, *, items: object = None, settings: Mapping[str, Any] | None = None
) -> Recommender:
    """A recommender that has learned a Stream, a path or a data frame, in time order."""
    (config,) = to_configs(model, settings).values()
    recommender = Recommender(config=config)
    for batch in to_stream(source, items).with_rating_scale(config.rating_scale).batches():
        recommender.apply(batch)
    return recommender


def recommend(recommender: Recommender, user_ids: Iterable[Id], n: int = 10) -> list[dict[str, Any]]:
    """Each user's list, as rows for a data frame. The ids are returned as they were given."""
    rows = []
    for user_id in dict.fromkeys([user_ids] if isinstance(user_ids, str) else user_ids):
        ranking = recommender.recommend(user_id, n)
        for rank, (item_id, item_score) in enumerate(zip(ranking.item_ids, ranking.scores, strict=True), 1):
            rows.append({"user_id": user_id, "item_id": item_id, "rank": rank, "score": item_score})
    return rows


def score(recommender: Recommender, source: object, n: int = 10) -> dict[str, Any]:
    """Holds one list a user against the items that they go on to like in `source`. Figures are means over users."""
    wanted = _held_out(recommender, source)
    listed: set[str] = set()
    figures = np.empty((len(wanted), 4))
    for row, (user_id, item_ids) in zip(figures, wanted.items(), strict=True):
        top = recommender.recommend(user_id, n).item_ids
        listed.update(top)
        ranks = np.flatnonzero([item_id in item_ids for item_id in top]) + 1
        ideal = gains(np.arange(len(item_ids)) + 1, n).sum()
        row[:] = gains(ranks).sum() / ideal, len(ranks) / len(item_ids), len(ranks) / n, (1 / ranks).max(initial=0)
    users = np.arange(len(wanted))
    names = ("ndcg", "recall", "precision", "mrr")
    return {
        "users": len(wanted),
        "scored": sum(map(len, wanted.values())),
        f"coverage@{n}": len(listed) / max(recommender.stats().items, 1),
        **flattened({f"{name}@{n}": share(values, users) for name, values in zip(names, figures.T, strict=True)}),
    }


def _held_out(recommender: Recommender, source: object) -> dict[str, set[str]]:
    config = recommender.config
    test_set = select_events(
        to_stream(source).with_rating_scale(config.rating_scale), Protocol(start=0, slates=False), config
    )
    wanted = defaultdict(set)
    for user, item in zip(test_set.tests["user"], test_set.tests["item"], strict=True):
        user_id, item_id = test_set.user_ids[user], test_set.item_ids[item]
        if not recommender.has_seen(user_id, item_id):
            wanted[user_id].add(item_id)
    if not wanted:
        raise InputError("there is nothing to score: no interaction is a positive one with an item new to its user")
    return wanted
