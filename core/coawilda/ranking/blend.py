"""The default model: Alpenglow's online combination, with a strengthened CoAWILDA among its signals."""

from collections.abc import Sequence

import numpy as np

from coawilda.config import Config
from coawilda.data.exposure import SHOWING
from coawilda.data.facts import TOUCH
from coawilda.errors import InputError
from coawilda.kernels.arrays import Array, Rows, State, Table
from coawilda.kernels.interfaces import compiled, interpreted
from coawilda.kernels.structs import Structs
from coawilda.models.base import Model
from coawilda.models.component import Component
from coawilda.models.registry import build_model, model_class
from coawilda.pipeline.pipeline import Scorer, scorer_examples
from coawilda.ranking.baseline import CLASSES, new_baseline
from coawilda.ranking.choices import PROGRESS, ChoiceModel
from coawilda.ranking.clicks import CLICKED, EXAMPLE, FEATURE_UNIT, INDEX, RING, TALLY, ClickModel
from coawilda.ranking.exploration import LOOP, Exploration, loop_closure
from coawilda.ranking.network import new_network, score_of, shares_of
from coawilda.ranking.params import BlendParams
from coawilda.ranking.scoring import COLUMNS, BlendScorer, Rankers, click_share, features_and_mean
from coawilda.ranking.training import LONGEST_LIST, BlendTrainer
from coawilda.signals.base import Signal, SignalCalls, compiled_calls
from coawilda.signals.model_signal import ModelSignal
from coawilda.signals.registry import SIGNALS
from coawilda.steps import Query


class Blend(Component):
    """Signals describe each candidate, and two small networks weigh them.

    One network learns from what users chose on their own, and the other from what they were shown and clicked.
    """

    Params = BlendParams
    uses_text = True
    per_item = ("evidence",)
    saved = (
        *("choice_network", "progress", "influence"),
        *("click_network", "biases", "tally", "baseline"),
        *("loop", "evidence"),
    )

    def __init__(self, params: BlendParams, config: Config) -> None:
        super().__init__(params, config)
        self.signals = {name: _signal(name, params, config) for name in dict.fromkeys(params.signals)}
        # Any other choice of signals would take as long again to compile, so the interpreter drives it.
        self.is_compiled = list(self.signals) == list(SIGNALS)
        prior = [weight for signal in self.signals.values() for weight in signal.priors.values()]
        self._bounds = np.cumsum([0, *(len(signal.priors) for signal in self.signals.values())])
        self._by_signal = np.repeat(np.eye(len(self.signals)), np.diff(self._bounds), axis=1)  # adds up features
        is_echoed = [signal.is_echoed for signal in self.signals.values() for _ in signal.priors]
        self._echoed = np.flatnonzero(is_echoed).astype(np.int32)
        self._features, self._active = np.zeros((len(prior), COLUMNS), np.float32), np.zeros(len(prior) + 1, np.int32)

        is_monotone = [name in signal.monotone for signal in self.signals.values() for name in signal.priors]
        directions = (np.sign(prior) * is_monotone).tolist()
        self.choice_network, self.progress = new_network(prior, config.seed, directions), np.zeros(1, PROGRESS)
        self.influence = np.zeros(len(prior), np.float32)
        self.click_network = new_network([weight / 2 for weight in prior], config.seed, directions)
        self.biases = np.zeros((2, CLASSES + 1, 2), np.float32)
        self.tally, self.baseline = np.zeros(1, TALLY), new_baseline()
        self.loop, self.evidence = np.zeros(1, LOOP), np.zeros(0, np.float32)
        self._examples, self._index = np.zeros(RING, EXAMPLE), np.zeros(INDEX, np.int32)
        self._example_features = np.zeros((RING, len(prior)), np.int16)
        self._open_list, self._open_showings = np.zeros(LONGEST_LIST, TOUCH), np.zeros(LONGEST_LIST, SHOWING)
        self._open_length = np.zeros(1, np.int64)

    def trainer(self, structs: Structs) -> BlendTrainer:
        """Its arrays, which hold until a table grows. Only if it `is_compiled` can a kernel take them."""
        scratch, rankers = (self._bounds, self._echoed, self._features, self._active), structs.of(self._rankers())
        if self.is_compiled:
            signals = tuple(compiled_calls(structs.of(signal.arrays(), name)) for name, signal in self.signals.items())
            scorer = compiled(Scorer, structs.of(BlendScorer(signals, *scratch, rankers)), scorer_examples)
        else:
            signals = tuple(interpreted(SignalCalls, signal) for signal in self.signals.values())
            scorer = interpreted(Scorer, BlendScorer(signals, *scratch, rankers))
        return BlendTrainer(scorer, self.baseline, self._open_list, self._open_showings, self._open_length)

    def make_room(self, steps: int) -> bool:
        return sum(signal.make_room(steps) for signal in self.signals.values()) > 0

    def loop_closure(self) -> float:
        return loop_closure(self.loop)

    def weights(self) -> dict[str, float]:
        """Each signal's share of the lead of the items that users went on to choose."""
        lifts = np.abs(self._by_signal @ self.influence)
        if informed := click_share(self.tally):
            clicked = self._by_signal @ np.abs(self._lifts_of_clicks())
            lifts = (1 - informed) * lifts / (lifts.sum() or 1) + informed * clicked / (clicked.sum() or 1)
        return dict(zip(self.signals, (lifts / lifts.sum()).tolist(), strict=True)) if lifts.any() else {}

    def contributions(self, count: int, columns: int) -> tuple[Array, float]:
        """How far each signal lifts the first `count` of the `columns` candidates last scored over their mean.

        Also returns the score of that mean.
        """
        listed, baseline = features_and_mean(self._features, self._active, count, columns)
        informed, shares, base = click_share(self.tally), np.zeros_like(listed), 0.0
        for network, share in ((self.choice_network, 1 - informed), (self.click_network, informed)):
            if share:
                shares += share * shares_of(network, listed, baseline)
                base += share * score_of(network, baseline)
        return self._by_signal @ shares, base

    def likeness(self, query: Query, rows: Rows, others: Rows) -> dict[str, Table]:
        tables = {name: signal.likeness(query, rows, others) for name, signal in self.signals.items()}
        return {name: table for name, table in tables.items() if table is not None}

    def forget_users(self, rows: Rows) -> None:
        super().forget_users(rows)
        self._forget_examples("user_row", rows)

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        self._forget_examples("item_row", np.flatnonzero(gone))

    def state(self, users: int, items: int) -> State:
        used, length = min(self.tally["written"][0], RING), self._open_length[0]
        return super().state(users, items) | {
            "signals": {f"n{number}": signal.state(users, items) for number, signal in enumerate(self._parts())},
            "examples": self._examples[:used],
            "example_features": self._example_features[:used],
            "index": self._index[: INDEX if used else 0],
            "open_list": self._open_list[:length],
            "open_showings": self._open_showings[:length],
        }

    def restore(self, state: State) -> None:
        for signal, saved in zip(self._parts(), state.pop("signals").values(), strict=True):
            signal.restore(saved)
        self._open_length[0] = len(state["open_list"])
        for name in ("examples", "example_features", "index", "open_list", "open_showings"):
            saved = state.pop(name)
            getattr(self, f"_{name}")[: len(saved)] = saved
        super().restore(state)

    def _parts(self) -> Sequence[Component]:
        return list(self.signals.values())

    def _rankers(self) -> Rankers:
        params, seed = self._params, self._config.seed
        ring = self._examples, self._example_features, self._index
        return Rankers(
            ChoiceModel(self.choice_network, self.progress, self.influence, params.rate, params.lesson_gap),
            ClickModel(self.click_network, self.biases, *ring, self.tally, seed),
            Exploration(self.loop, self.evidence, seed),
        )

    def _lifts_of_clicks(self) -> Array:
        """By feature, how far it lifts the latest clicked examples over the mean of the latest shown."""
        places = np.arange(max(self.tally["written"][0] - 2000, 0), self.tally["written"][0]) % RING
        values: Table = self._example_features[places].T.astype(np.float32)
        values /= FEATURE_UNIT
        clicked = np.ascontiguousarray(values[:, self._examples["state"][places] == CLICKED])
        if clicked.size == 0:
            return np.zeros(len(values))
        return shares_of(self.click_network, clicked, values.mean(axis=1)).mean(axis=1)

    def _forget_examples(self, field: str, rows: Array) -> None:
        if self._open_length[0] and np.isin(self._open_list[field][: self._open_length[0]], rows).any():
            self._open_length[0] = 0
        if used := min(self.tally["written"][0], RING):
            column = self._examples[field][:used]
            places = np.flatnonzero(column == rows[0] if len(rows) == 1 else np.isin(column, rows))
            self._examples[places], self._example_features[places] = 0, 0


def _signal(name: str, params: BlendParams, config: Config) -> Signal:
    if name in SIGNALS:
        return SIGNALS[name](params, config)
    kind, own = model_class(name), params.signal_params.get(name, {})
    if issubclass(kind, Signal):
        # One that declares no parameters, such as a subclass of a built-in signal, reads the blend's.
        return build_model(kind, own, config) if kind.Params.model_fields else kind(params, config)
    if not issubclass(kind, Model):
        raise InputError(f"{name!r} cannot be a signal")
    return ModelSignal(build_model(kind, own, config), config)
