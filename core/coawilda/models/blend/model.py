"""The default model: the second paper's online combination, with a strengthened CoAWILDA among its signals."""

import numpy as np

from coawilda.arrays import Floats, Rows
from coawilda.config import Config
from coawilda.models.base import Model
from coawilda.models.blend.covisits import Covisits
from coawilda.models.blend.network import new_network, scores_of, shares_of, train
from coawilda.models.blend.params import BlendParams
from coawilda.models.blend.recency import Recency
from coawilda.models.blend.repeats import REPEAT_FEATURES, describe_repeats
from coawilda.models.blend.signal import Signal, Standardised
from coawilda.models.blend.topic_factor import TopicFactor
from coawilda.models.blend.wording import Wording
from coawilda.models.registry import build_model, model_class
from coawilda.steps import Query, Steps

SIGNALS: dict[str, type[Signal]] = {
    "recency": Recency,
    "topic-factor": TopicFactor,
    "covisits": Covisits,
    "text": Wording,
}
_LESSON_SIZE = 500  # a list of twice as many candidates is thinned
_LESSONS_PER_SLOWDOWN = 700  # the gap between lessons grows by one step after this many
_REPEAT_LESSON = 8  # one lesson in this many is on a list with seen items


class Blend(Model):
    Params = BlendParams
    uses_text = True

    def __init__(self, params: BlendParams, config: Config) -> None:
        super().__init__(params, config)
        self._signals: list[tuple[Signal, slice]] = []
        self._spans: dict[str, slice] = {}
        prior: list[float] = []
        for number, name in enumerate(dict.fromkeys(params.signals)):
            signal = _signal(name, params, config)
            setattr(self, f"signal_{number}", signal)
            self._spans[name] = slice(len(prior), len(prior) + len(signal.features))
            self._signals.append((signal, self._spans[name]))
            prior += signal.features.values()
        self._width = len(prior)
        # Lists that may hold seen items are another task, with a network of their own.
        self.network = new_network(prior, config.seed)
        self.repeat_network = new_network([*prior, *REPEAT_FEATURES.values()], config.seed)
        self.lessons = self.repeat_lessons = self.turns = 0
        self.due = 1
        self.influence = np.abs(np.array(prior, np.float32))
        self.reaches = [1.0] * len(self._signals)  # how much of a short list each signal may fill

    def learn(self, steps: Steps) -> None:
        for signal, _ in self._signals:
            signal.learn(steps)

    def score(self, query: Query, candidates: Rows) -> Floats:
        return scores_of(self._network_for(query), self._features(query, candidates))

    def can_score(self, query: Query) -> bool:
        return True

    def propose(self, query: Query, width: int) -> Rows | None:
        proposals = []
        for (signal, _), reach in zip(self._signals, self.reaches, strict=True):
            rows = signal.propose(query, int(width * reach) if len(query.history) > 2 else width)
            if rows is not None:
                proposals.append(rows)
        if query.repeats is not None:
            proposals.append(query.repeats)
        return np.concatenate(proposals) if proposals else None

    def next_lesson(self) -> int:
        return self.due

    def wants_repeats(self) -> bool:
        return self.turns % _REPEAT_LESSON == _REPEAT_LESSON - 1

    def study(self, query: Query, candidates: Rows, chosen: int) -> None:
        self.turns += 1
        effort = max(self.lessons, self.turns // 2)  # a turn costs its short list, even if the choice is not in it
        gap = min(1 + effort // _LESSONS_PER_SLOWDOWN, self._params.lesson_gap)
        # Uneven, or a stream with a rhythm, such as view then purchase, could show every lesson the same beat.
        self.due = query.serial + 1 + gap + (self.turns.bit_count() % 2 if gap > 1 else 0)
        place = int((candidates == chosen).argmax()) if len(candidates) > 1 else None
        if place is None or candidates[place] != chosen:
            return
        if (stride := len(candidates) // _LESSON_SIZE) > 1:
            candidates, place = candidates[place % stride :: stride].copy(), place // stride
        features = self._features(query, candidates)
        if query.repeats is None:
            self.lessons += 1
            train(self.network, features, place, self.lessons, self._params.rate)
            if self.lessons % 64 == 0:
                self._weigh(features, place)
        else:
            self.repeat_lessons += 1
            train(self.repeat_network, features, place, self.repeat_lessons, self._params.rate)

    def contributions(self, query: Query, candidates: Rows, places: Rows) -> list[dict[str, float]]:
        features = self._features(query, candidates)
        shares = shares_of(self._network_for(query), features[:, places], features.mean(axis=1))
        spans = self._spans if query.repeats is None else self._spans | {"repeats": slice(self._width, None)}
        totals = [shares[span].sum(axis=0).tolist() for span in spans.values()]
        return [dict(zip(spans, values, strict=True)) for values in zip(*totals, strict=True)]

    def weights(self) -> dict[str, float]:
        influence = {name: float(abs(self.influence[span].sum())) for name, span in self._spans.items()}
        return {name: value / (sum(influence.values()) or 1) for name, value in influence.items()}

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        return {name: part for signal, _ in self._signals for name, part in signal.likeness(query, candidates).items()}

    def _network_for(self, query: Query) -> Floats:
        return self.network if query.repeats is None else self.repeat_network

    def _features(self, query: Query, candidates: Rows) -> Floats:
        width = self._width if query.repeats is None else self._width + len(REPEAT_FEATURES)
        features = np.empty((width, len(candidates)), np.float32)
        for signal, span in self._signals:
            signal.describe(query, candidates, features[span])
        if query.repeats is not None:
            describe_repeats(query.repeats, candidates, features[self._width :])
        return features

    def _weigh(self, features: Floats, place: int) -> None:
        """Keep a running mean of how far each feature lifts the items that get chosen."""
        shares = shares_of(self.network, features[:, place : place + 1], features.mean(axis=1))
        self.influence += np.float32(0.02) * (shares[:, 0] - self.influence)
        self.reaches = [min(0.3 + 2.5 * share, 1.5) for share in self.weights().values()]


def _signal(name: str, params: BlendParams, config: Config) -> Signal:
    if name in SIGNALS:
        return SIGNALS[name](params, config)
    model = build_model(model_class(name), params.signal_params.get(name, {}), config)
    return model if isinstance(model, Signal) else Standardised(model, config)
