"""Test, then learn: each scored interaction is ranked before the recommender is told of it."""

from array import array
from collections import deque
from collections.abc import Mapping
from itertools import islice, pairwise
from typing import Any

import numpy as np

from coawilda.config import Config
from coawilda.datasets.stream import BATCH_SIZE, Stream
from coawilda.errors import InputError
from coawilda.evaluation.inputs import ModelChoices, OnProgress, to_configs, to_stream
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.result import COVERAGE_LENGTH, Result
from coawilda.evaluation.selection import ScoredEvents, select_events
from coawilda.evaluation.slates import measure_slate, slate_scores
from coawilda.evaluation.stopwatch import Stopwatch
from coawilda.kernels.arrays import Array
from coawilda.recommender import Recommender


def evaluate(
    source: object,
    models: ModelChoices = None,
    *,
    items: object = None,
    settings: Mapping[str, Any] | None = None,
    protocol: Protocol | None = None,
    on_progress: OnProgress | None = None,
) -> list[Result]:
    """Scores each model on a Stream, a path or a data frame, and returns their results in order.

    A model is a name, a `Config` or a subclass of `Model`; give one, several, or a dict of them by label. `settings`
    are as `inputs.to_configs` takes them. `on_progress` hears a model's label and the share of its pass that is done.
    """
    configs = to_configs(models, settings)
    stream, protocol = to_stream(source, items), protocol or Protocol()
    test_sets: dict[object, ScoredEvents] = {}
    results = []
    for label, config in configs.items():
        rated, feedback = stream.with_rating_scale(config.rating_scale), frozenset(config.feedback.items())
        if feedback not in test_sets:
            test_sets[feedback] = select_events(rated, protocol, config)
        results.append(_Pass(label, config, protocol, test_sets[feedback]).run(rated, on_progress))
    return results


class _Pass:
    """One model's pass over a stream."""

    def __init__(self, label: str, config: Config, protocol: Protocol, test_set: ScoredEvents) -> None:
        scored = len(test_set.tests)
        if not scored:
            raise InputError(
                f"there is nothing to score: from {protocol.start:.0%} to {protocol.end:.0%} of the interactions, "
                "none is a positive one with an item that is new to its user"
            )
        self._label, self._protocol, self._test_set = label, protocol, test_set
        self._places = np.ascontiguousarray(test_set.tests["place"])
        self._sampled = np.linspace(0, scored, protocol.sample_size(scored), endpoint=False).astype(np.int64)
        self._sampled_places = self._places[self._sampled]
        self._ranks, self._full_ranks, self._validation_ranks = array("i"), array("i"), array("i")
        self._slates_due, self._slate_figures = deque(test_set.slates), list[list[float]]()
        self._slate_places = np.array([slate.place for slate in test_set.slates], np.int64)
        self._slate_stopwatch = Stopwatch()
        self._listed: set[str] = set()
        self._recommender = Recommender(config=config, watch_text=False)

    def run(self, stream: Stream, on_progress: OnProgress | None) -> Result:
        test_set, events, done = self._test_set, iter(stream), 0
        self._recommender.warm_up()
        stopwatch = Stopwatch(test_set.seconds)
        for stop in (test_set.validation_place, test_set.events):
            while batch := list(islice(events, min(BATCH_SIZE, stop - done))):
                with stopwatch:
                    if done == test_set.validation_place:
                        self._validate()
                    self._test_then_learn(batch, done)
                done += len(batch)
                if on_progress:
                    on_progress(self._label, done / test_set.events)
        return Result(
            model=self._label,
            config=self._recommender.config,
            protocol=self._protocol,
            test_set=test_set,
            ranks=np.array(self._ranks),
            sampled=self._sampled,
            full_ranks=np.array(self._full_ranks),
            validation_ranks=np.array(self._validation_ranks),
            listed_items=len(self._listed),
            catalogue_items=self._recommender.stats().items,
            seconds=stopwatch.seconds - self._slate_stopwatch.seconds,
            slates=slate_scores(self._label, test_set.slates, self._slate_figures) if test_set.slates else None,
        )

    def _test_then_learn(self, batch: list[Any], offset: int) -> None:
        """The batch is cut before each slate and each event of the sample, which need more than a rank."""
        recommender, depth, end = self._recommender, self._protocol.cutoffs[-1], offset + len(batch)
        sampled = set(_within(self._sampled_places, offset, end).tolist())
        cuts = {0, len(batch), *sampled, *_within(self._slate_places, offset, end).tolist()}
        for start, stop in pairwise(sorted(cuts)):
            while self._slates_due and self._slates_due[0].place == offset + start:
                with self._slate_stopwatch:
                    self._slate_figures.append(measure_slate(recommender, self._slates_due.popleft()))
            if start in sampled:
                event = batch[start]
                self._full_ranks.append(recommender.rank(event.user_id, event.item_id, None) or 0)
                self._listed.update(recommender.recommend(event.user_id, COVERAGE_LENGTH).item_ids)
            places = _within(self._places, offset + start, offset + stop)
            self._ranks.extend(recommender.test_then_apply(batch[start:stop], places, depth).tolist())

    def _validate(self) -> None:
        test_set, depth = self._test_set, self._protocol.cutoffs[-1]
        for user, item in zip(test_set.validation["user"], test_set.validation["item"], strict=True):
            self._validation_ranks.append(
                self._recommender.rank(test_set.user_ids[user], test_set.item_ids[item], depth) or 0
            )


def _within(places: Array, start: int, stop: int) -> Array:
    """Those of the sorted `places` that lie from `start` up to `stop`, counted from `start`."""
    return places[slice(*places.searchsorted([start, stop]))] - start
