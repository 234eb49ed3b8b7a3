"""Next-item protocols, as papers use them: learn one part of a stream, then predict held-out items without learning."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.datasets.stream import BATCH_SIZE, Stream
from coawilda.errors import InputError
from coawilda.evaluation.feedback import Weigher, weigher
from coawilda.evaluation.held_out import Case, Split, last_items, last_sessions
from coawilda.evaluation.inputs import ModelChoices, OnProgress, to_configs, to_stream
from coawilda.evaluation.metrics import gains, hits
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.scores import Scores, numbered
from coawilda.evaluation.stopwatch import Stopwatch
from coawilda.kernels.arrays import Array, Doubles
from coawilda.recommender import Recommender

SESSIONS_START = 0.9
_CUTOFFS = (10, 20)
_CASES_PER_REPORT = 500
_MEASURES: dict[str, Callable[[Array, int], Doubles]] = {
    "ndcg": gains,
    "mrr": lambda ranks, cutoff: hits(ranks, cutoff) / np.maximum(ranks, 1),
    "recall": hits,
}


class _Design(NamedTuple):
    split: Callable[[Stream, Weigher], Split]
    as_guest: bool  # who may be shown what they have had
    main: str  # the measure that papers lead with
    needs: str


def leave_one_out(
    source: object,
    models: ModelChoices = None,
    *,
    items: object = None,
    settings: Mapping[str, Any] | None = None,
    every: int = 1,
    top: Iterable[int] = (),
    on_progress: OnProgress | None = None,
) -> list[Scores]:
    """Predicts each user's last item, among all that they have not had. The arguments are as for `evaluate`."""
    design = _Design(last_items, as_guest=False, main="ndcg@10", needs="no user has liked three items")
    protocol = Protocol(every=every, top=tuple(top))
    return _score_all(to_configs(models, settings), to_stream(source, items), design, protocol, on_progress)


def sessions(
    source: object,
    models: ModelChoices = None,
    *,
    items: object = None,
    settings: Mapping[str, Any] | None = None,
    start: float = SESSIONS_START,
    every: int = 1,
    top: Iterable[int] = (),
    on_progress: OnProgress | None = None,
) -> list[Scores]:
    """Predicts each next click of the sessions after `start`, for a guest. It may be a repeat."""
    needs = f"no session after {start:.0%} of the interactions has two clicks on items that were liked before then"
    design = _Design(lambda stream, weigh: last_sessions(stream, weigh, start), True, "mrr@20", needs)
    protocol = Protocol(start=start, every=every, top=tuple(top))
    return _score_all(to_configs(models, settings), to_stream(source, items), design, protocol, on_progress)


def _score_all(
    configs: dict[str, Config], stream: Stream, design: _Design, protocol: Protocol, on_progress: OnProgress | None
) -> list[Scores]:
    report = on_progress or (lambda label, done: None)
    return [_score(label, config, stream, design, protocol, report) for label, config in configs.items()]


def _score(
    label: str, config: Config, stream: Stream, design: _Design, protocol: Protocol, report: OnProgress
) -> Scores:
    stream = stream.with_rating_scale(config.rating_scale)
    split = design.split(stream, weigher(config))
    if not (cases := split.cases[:: protocol.every]):
        raise InputError(f"there is nothing to score: {design.needs}")
    recommender = Recommender(config=config, watch_text=False)
    recommender.warm_up()

    learning, testing, events, learned = Stopwatch(), Stopwatch(), split.training(), 0
    while batch := list(islice(events, BATCH_SIZE)):
        with learning:
            recommender.apply(batch)
        learned += len(batch)
        report(label, min(learned / (stream.items + stream.interactions), 1) / 2)

    cutoffs = sorted({*_CUTOFFS, *protocol.top})
    ranks = np.zeros(len(cases), np.int64)
    with testing:
        for number, case in enumerate(cases):
            ranks[number] = _rank(recommender, case, design.as_guest, cutoffs[-1])
            if number % _CASES_PER_REPORT == 0:
                report(label, (1 + number / len(cases)) / 2)

    measures = {f"{name}@{cutoff}": of(ranks, cutoff) for cutoff in cutoffs for name, of in _MEASURES.items()}
    user_ids = [case.user_id for case in cases]
    return Scores(
        label,
        numbered(user_ids),
        {design.main: measures[design.main]} | measures,
        facts={
            "learning_seconds": learning.seconds,
            "cpu_seconds": learning.seconds + testing.seconds,
            "config": config.model_dump(exclude_defaults=True),
        },
        cases={
            "user_id": user_ids,
            "item_id": [case.item_id for case in cases],
            "rank": [rank or None for rank in ranks.tolist()],
        },
    )


def _rank(recommender: Recommender, case: Case, as_guest: bool, length: int) -> int:
    user_id = None if as_guest else case.user_id
    listed = recommender.recommend(user_id, length, recent_items=case.recent_items, include_seen=as_guest).item_ids
    return listed.index(case.item_id) + 1 if case.item_id in listed else 0
