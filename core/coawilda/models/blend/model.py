"""The default model: the second paper's online combination, with a strengthened CoAWILDA among its signals."""

import numpy as np

from coawilda.config import Config
from coawilda.kernels.arrays import Floats, Rows, State, Table
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import copy_rows
from coawilda.kernels.top_k import place_of_row
from coawilda.models.base import Model
from coawilda.models.blend.covisits import Covisits
from coawilda.models.blend.network import new_features, new_network, scores_of, shares_of, train
from coawilda.models.blend.params import BlendParams
from coawilda.models.blend.recency import Recency
from coawilda.models.blend.repeats import REPEAT_FEATURES, describe_repeats
from coawilda.models.blend.signal import Signal, Standardised
from coawilda.models.blend.topic_factor import TopicFactor
from coawilda.models.blend.wording import Wording
from coawilda.models.registry import build_model, model_class
from coawilda.native.methods import compiled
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
_LESSONS_PER_WEIGHING = 64
_REPEAT_WIDTH = len(REPEAT_FEATURES)


class Blend(Model):
    Params = BlendParams
    uses_text = True
    _signals: list[Signal]

    def __init__(self, params: BlendParams, config: Config) -> None:
        super().__init__(params, config)
        self._signals = []
        self._spans: dict[str, slice] = {}
        prior: list[float] = []
        for number, name in enumerate(dict.fromkeys(params.signals)):
            signal = _signal(name, params, config)
            setattr(self, f"signal_{number}", signal)
            self._spans[name] = slice(len(prior), len(prior) + len(signal.features))
            self._signals.append(signal)
            prior += signal.features.values()
        self._bounds = np.array([0, *(span.stop for span in self._spans.values())])  # of each signal's features
        # Lists that may hold seen items are another task, with a network of their own.
        self.network = new_network(prior, config.seed)
        self.repeat_network = new_network([*prior, *REPEAT_FEATURES.values()], config.seed)
        self.lessons = self.repeat_lessons = self.turns = 0
        self.due = 1
        self.influence = np.abs(np.array(prior, np.float32))
        self._reaches = np.ones(len(self._signals))  # how much of a short list each signal may fill

    @compiled
    def learn(self, steps: Steps) -> None:
        for number in range(len(self._signals)):
            self._signals[number].learn(steps)

    @compiled
    def score(self, query: Query, candidates: Rows) -> Floats:
        network = self.network if query.repeats is None else self.repeat_network
        return scores_of(network, self._features(query, candidates))[: len(candidates)]

    @compiled
    def can_score(self, query: Query) -> bool:
        return True

    @compiled
    def propose(self, query: Query, width: int) -> Rows | None:
        signals, reaches, proposed = self._signals, self._reaches, query.repeats
        for number in range(len(signals)):
            rows = signals[number].propose(query, int(width * reaches[number]) if len(query.history) > 2 else width)
            if rows is not None:
                proposed = rows if proposed is None else _joined(proposed, rows)
        return proposed

    @compiled
    def next_lesson(self) -> int:
        return self.due

    @compiled
    def wants_repeats(self) -> bool:
        return self.turns % _REPEAT_LESSON == _REPEAT_LESSON - 1

    @compiled
    def study(self, query: Query, candidates: Rows, chosen: int) -> None:
        self.turns += 1
        effort = max(self.lessons, self.turns // 2)  # a turn costs its short list, even if the choice is not in it
        gap = min(1 + effort // _LESSONS_PER_SLOWDOWN, self._params.lesson_gap)
        # Uneven, or a stream with a rhythm, such as view then purchase, could show every lesson the same beat.
        self.due = query.serial + 1 + gap + (_parity(self.turns) if gap > 1 else 0)
        place = place_of_row(candidates, chosen)
        if place < 0 or len(candidates) == 1:
            return
        stride = max(1, len(candidates) // _LESSON_SIZE)
        shown, answer = candidates[place % stride :: stride].copy(), place // stride
        features = self._features(query, shown)
        if query.repeats is None:
            self.lessons += 1
            train(self.network, features, len(shown), answer, self.lessons, self._params.rate)
            if self.lessons % _LESSONS_PER_WEIGHING == 0:
                self._weigh(features, len(shown), answer)
        else:
            self.repeat_lessons += 1
            train(self.repeat_network, features, len(shown), answer, self.repeat_lessons, self._params.rate)

    def contributions(self, query: Query, candidates: Rows, places: Rows) -> list[dict[str, float]]:
        features, network, spans = self._features(query, candidates)[:, : len(candidates)], self.network, self._spans
        if query.repeats is not None:
            network, spans = self.repeat_network, spans | {"repeats": slice(self._bounds[-1], None)}
        shares = shares_of(network, features[:, places], features.mean(axis=1))
        totals = [shares[span].sum(axis=0).tolist() for span in spans.values()]
        return [dict(zip(spans, values, strict=True)) for values in zip(*totals, strict=True)]

    def weights(self) -> dict[str, float]:
        influence = {name: float(abs(self.influence[span].sum())) for name, span in self._spans.items()}
        return {name: value / (sum(influence.values()) or 1) for name, value in influence.items()}

    def likeness(self, query: Query, candidates: Rows) -> dict[str, Floats]:
        return {name: part for signal in self._signals for name, part in signal.likeness(query, candidates).items()}

    def restore(self, state: State) -> None:
        state.pop("reaches", None)  # some snapshots of this format hold it
        super().restore(state)
        if self.lessons >= _LESSONS_PER_WEIGHING:
            self._set_reaches()

    @compiled
    def _features(self, query: Query, candidates: Rows) -> Table:
        signals, bounds = self._signals, self._bounds
        features = new_features(bounds[-1] + (0 if query.repeats is None else _REPEAT_WIDTH), len(candidates))
        for number in range(len(signals)):
            signals[number].describe(query, candidates, features[bounds[number] : bounds[number + 1]])
        if query.repeats is not None:
            describe_repeats(query.repeats, candidates, features[bounds[-1] :])
        return features

    def _weigh(self, features: Table, count: int, place: int) -> None:
        """Keep a running mean of how far each feature lifts the items that get chosen."""
        shares = shares_of(self.network, features[:, place : place + 1], features[:, :count].mean(axis=1))
        self.influence += np.float32(0.02) * (shares[:, 0] - self.influence)
        self._set_reaches()

    def _set_reaches(self) -> None:
        self._reaches[:] = [min(0.3 + 2.5 * share, 1.5) for share in self.weights().values()]


@kernel
def _joined(first: Rows, second: Rows) -> Rows:
    rows = np.empty(len(first) + len(second), np.int32)
    copy_rows(second, rows[copy_rows(first, rows) :])
    return rows


@inline
def _parity(number: int) -> int:
    """Of its count of set bits."""
    for shift in (32, 16, 8, 4, 2, 1):
        number ^= number >> shift
    return number & 1


def _signal(name: str, params: BlendParams, config: Config) -> Signal:
    if name in SIGNALS:
        return SIGNALS[name](params, config)
    model = build_model(model_class(name), params.signal_params.get(name, {}), config)
    return model if isinstance(model, Signal) else Standardised(model, config)
