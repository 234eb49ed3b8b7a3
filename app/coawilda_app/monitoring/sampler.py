"""Ranks a sample of interactions just before the model learns from them."""

import logging
from collections.abc import Sequence

from coawilda.events import IMPRESSION, Event, Interaction
from coawilda.recommender import Applied, Recommender
from coawilda_app.monitoring.behaviour import Behaviour
from coawilda_app.monitoring.budget import Budget
from coawilda_app.monitoring.clicks import is_new_liking
from coawilda_app.monitoring.picker import Picker
from coawilda_app.monitoring.quality import DEPTH, LiveQuality, gain

logger = logging.getLogger(__name__)

# A sample also costs one more call of `apply` and some cache misses, which the budget does not see.
TIME_SHARE = 0.04
BURST_SECONDS = 0.004
LATE_SECONDS = 3600


class Sampler:
    """Applies events for the engine, and scores as many of them for live quality as its time budget allows."""

    def __init__(self, quality: LiveQuality, behaviour: Behaviour, budget: Budget | None = None) -> None:
        self._quality = quality
        self._behaviour = behaviour
        self._budget = budget or Budget(TIME_SHARE, BURST_SECONDS)
        self._picker = Picker()

    def apply(self, recommender: Recommender, events: Sequence[Event], received: float) -> Applied:
        """`Recommender.apply`, pausing before each sampled event. How events are sliced never changes the state."""
        parts = []
        start = 0
        for place in self._picker.places(len(events), received):
            event = events[place]
            if type(event) is not Interaction or event.type == IMPRESSION:
                continue
            if self._quality.has_failed or not self._budget.allows():
                continue
            with self._budget:
                wanted = _is_scored(recommender, event)
            if wanted:
                if place > start:
                    parts.append(recommender.apply(events[start:place], received))
                    start = place
                with self._budget:
                    self._measure(recommender, event, received)
        rest = recommender.apply(events[start:], received)
        if not parts:
            return rest
        parts.append(rest)
        return Applied(sum(part.accepted for part in parts), sum(part.duplicates for part in parts))

    def _measure(self, recommender: Recommender, event: Interaction, received: float) -> None:
        stats = recommender.stats()
        time = received if event.timestamp is None else event.timestamp
        if stats.now is not None and time < stats.now - LATE_SECONDS:  # a backfill says nothing of today's lists
            return
        if not _is_scored(recommender, event):  # the events just applied may have made it a repeat
            return
        try:
            trending = recommender.trending(DEPTH, user_id=event.user_id).item_ids
            trending_rank = trending.index(event.item_id) + 1 if event.item_id in trending else None
            model_gain = gain(recommender.rank(event.user_id, event.item_id, DEPTH))
            self._quality.add(received, model_gain, gain(trending_rank))
            self._behaviour.observe(model_gain, stats, is_live=time > received - LATE_SECONDS)
        except Exception:  # from a user's own model, say; the log must go on being applied
            logger.exception("Live quality failed, and is off until the next start")
            self._quality.fail()


def _is_scored(recommender: Recommender, event: Interaction) -> bool:
    return is_new_liking(recommender, event) and not recommender.has_seen(event.user_id, event.item_id)
