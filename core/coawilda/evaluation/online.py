"""Test, then learn: each scored interaction is ranked before the recommender is told of it."""

from array import array
from collections.abc import Callable, Mapping
from itertools import islice, pairwise
from typing import Any

import numpy as np

from coawilda.config import Config
from coawilda.datasets.stream import BATCH_SIZE, Stream
from coawilda.errors import InputError
from coawilda.evaluation.exam import Exam, set_exam
from coawilda.evaluation.inputs import ModelChoices, to_configs, to_stream
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.result import COVERAGE_LENGTH, Result
from coawilda.evaluation.stopwatch import Stopwatch
from coawilda.kernels.arrays import Array
from coawilda.recommender import Recommender

OnProgress = Callable[[str, float], None]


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
    exams: dict[object, Exam] = {}
    results = []
    for label, config in configs.items():
        weights = frozenset(config.feedback.items())
        if weights not in exams:
            exams[weights] = set_exam(stream, protocol, config.feedback)
        results.append(_Pass(label, config, protocol, exams[weights]).run(stream, on_progress))
    return results


class _Pass:
    def __init__(self, label: str, config: Config, protocol: Protocol, exam: Exam) -> None:
        scored = len(exam.questions)
        if not scored:
            raise InputError(
                f"there is nothing to score: from {protocol.start:.0%} to {protocol.end:.0%} of the interactions, "
                "none is a positive one with an item that is new to its user"
            )
        self._label, self._protocol, self._exam = label, protocol, exam
        self._places = np.ascontiguousarray(exam.questions["place"])
        self._sampled = np.linspace(0, scored, protocol.sample_size(scored), endpoint=False).astype(np.int64)
        self._sampled_places = self._places[self._sampled]
        self._ranks, self._full_ranks, self._validation_ranks = array("i"), array("i"), array("i")
        self._listed: set[str] = set()
        self._recommender = Recommender(config=config, watch_text=False)

    def run(self, stream: Stream, on_progress: OnProgress | None) -> Result:
        exam, events, done = self._exam, iter(stream), 0
        self._recommender.warm_up()
        stopwatch = Stopwatch(exam.seconds)
        for stop in (exam.validation_place, exam.events):
            while batch := list(islice(events, min(BATCH_SIZE, stop - done))):
                with stopwatch:
                    if done == exam.validation_place:
                        self._validate()
                    self._test_then_learn(batch, done)
                done += len(batch)
                if on_progress:
                    on_progress(self._label, done / exam.events)
        return Result(
            model=self._label,
            config=self._recommender.config,
            protocol=self._protocol,
            exam=exam,
            ranks=np.array(self._ranks),
            sampled=self._sampled,
            full_ranks=np.array(self._full_ranks),
            validation_ranks=np.array(self._validation_ranks),
            listed_items=len(self._listed),
            catalogue_items=self._recommender.stats().items,
            seconds=stopwatch.seconds,
        )

    def _test_then_learn(self, batch: list[Any], offset: int) -> None:
        """The batch is cut before each event of the sample, which needs more than a rank."""
        recommender, depth = self._recommender, self._protocol.cutoffs[-1]
        sampled = _within(self._sampled_places, offset, offset + len(batch)).tolist()
        for cut, (start, stop) in enumerate(pairwise([0, *sampled, len(batch)])):
            if cut:
                event = batch[start]
                self._full_ranks.append(recommender.rank(event.user_id, event.item_id, None) or 0)
                self._listed.update(recommender.recommend(event.user_id, COVERAGE_LENGTH).item_ids)
            places = _within(self._places, offset + start, offset + stop)
            self._ranks.extend(recommender.test_then_apply(batch[start:stop], places, depth).tolist())

    def _validate(self) -> None:
        exam, depth = self._exam, self._protocol.cutoffs[-1]
        for user, item in zip(exam.validation["user"], exam.validation["item"], strict=True):
            self._validation_ranks.append(self._recommender.rank(exam.user_ids[user], exam.item_ids[item], depth) or 0)


def _within(places: Array, start: int, stop: int) -> Array:
    """Those of the sorted `places` that lie from `start` up to `stop`, counted from `start`."""
    return places[slice(*places.searchsorted([start, stop]))] - start
