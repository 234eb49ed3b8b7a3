"""Searches a model's parameters on one part of a stream, and reports on a later part."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec
import optuna

from coawilda.config import Config
from coawilda.datasets.stream import Stream, StreamEvent
from coawilda.errors import InputError
from coawilda.evaluation.inputs import ModelChoice, OnProgress, to_configs, to_stream
from coawilda.evaluation.online import evaluate
from coawilda.evaluation.protocol import Protocol
from coawilda.evaluation.result import Result
from coawilda.evaluation.search_space import Range, search_space
from coawilda.evaluation.selection import select_events
from coawilda.models.registry import model_class
from coawilda.recommender import Recommender

_DIGITS = 3  # more would only fit noise, and clutter the file


class Trial(NamedTuple):
    params: dict[str, Any]
    dcg: float  # @100, on the part that chooses


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]  # the first holds the defaults
    choosing: Protocol
    default: Result  # both on the later part, which no trial read
    tuned: Result

    @property
    def best(self) -> Trial:
        return _best(self.trials)

    def summary(self) -> dict[str, Any]:
        """As `coawilda tune --json` prints it."""
        return {
            "params": self.best.params,
            "lead": self.tuned.lead_over(self.default)._asdict(),
            "default": self.default.summary(),
            "tuned": self.tuned.summary(),
            "trials": [{"params": trial.params, "dcg@100": trial.dcg} for trial in self.trials],
        }


def tune(
    source: object,
    model: ModelChoice | None = None,
    *,
    items: object = None,
    settings: Mapping[str, Any] | None = None,
    protocol: Protocol | None = None,
    trials: int = 40,
    jobs: int = 1,
    on_progress: OnProgress | None = None,
) -> Tuning:
    """Trials are scored on the second half of what comes before `protocol.start`, and the best is scored from there on.

    A parameter named in `settings` is held fixed. Above one job, trials run in processes that import the model anew.
    """
    (base,) = to_configs(model, settings).values()
    protocol = protocol or Protocol()
    if trials < 1 or jobs < 1:
        raise InputError("trials and jobs must each be at least 1")
    if protocol.start == 0:
        raise InputError("the start must be above 0, because parameters are chosen on what comes before it")
    choosing = Protocol(start=protocol.start / 2, end=protocol.start, every=protocol.every, sample=0, slates=False)
    search = _Search(base, settings or {})
    stream = to_stream(source, items)
    Recommender(config=base, watch_text=False).warm_up()  # once, rather than in every process

    with _earlier_part(stream, choosing, base) as earlier, _mapper(min(jobs, trials)) as run_all:
        while len(search.trials) < trials:
            search.play_round(
                min(jobs, trials - len(search.trials)), partial(run_all, partial(_dcg, earlier, choosing))
            )
            if on_progress:
                on_progress("trials", len(search.trials) / trials)

    finalists = {"default": base, "tuned": search.config_of(_best(search.trials))}
    default, tuned = evaluate(stream, finalists, protocol=protocol, on_progress=on_progress)
    return Tuning(search.trials, choosing, default, tuned)


class _Search:
    """Optuna's TPE, asked in rounds so that the outcome does not depend on which process finishes first."""

    def __init__(self, base: Config, settings: Mapping[str, Any]) -> None:
        fixed = {name.removeprefix(f"{base.model}.").removeprefix("params.") for name in settings}
        space = [
            entry for entry in search_space(model_class(base.model).Params(**base.params)) if entry[0] not in fixed
        ]
        if not space:
            raise InputError(f"{base.model} has no {'other ' if fixed else ''}parameter with a range to search")
        self.trials: list[Trial] = []
        self._base = base
        self._ranges: dict[str, Range] = {name: span for name, span, _ in space}
        self._defaults = {name: value for name, _, value in space}
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=base.seed))
        self._study.enqueue_trial({name: _within(span, value) for name, span, value in space})

    def play_round(self, size: int, run: Callable[[list[Config]], Iterable[float]]) -> None:
        asked = [self._study.ask(dict(self._ranges)) for _ in range(size)]
        # Optuna takes only values within the ranges, and a default need not be.
        drawn = [Trial(_rounded(trial.params) if trial.number else self._defaults, 0.0) for trial in asked]
        for trial, draw, dcg in zip(asked, drawn, run([self.config_of(draw) for draw in drawn]), strict=True):
            self._study.tell(trial, dcg)
            self.trials.append(draw._replace(dcg=dcg))

    def config_of(self, trial: Trial) -> Config:
        changes = {name: value for name, value in trial.params.items() if value != self._defaults[name]}
        (config,) = to_configs(self._base, changes).values()
        return config


def _best(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.dcg)  # on a tie the first, so the defaults stay


def _within(span: Range, value: object) -> float:
    return min(max(value, span.low), span.high) if isinstance(value, int | float) else span.high


def _rounded(params: dict[str, Any]) -> dict[str, Any]:
    return {
        name: float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value for name, value in params.items()
    }


def _dcg(stream: Stream, protocol: Protocol, config: Config) -> float:
    return float(evaluate(stream, config, protocol=protocol)[0]["dcg@100"])


@contextmanager
def _earlier_part(stream: Stream, choosing: Protocol, config: Config) -> Iterator[Stream]:
    """The stream cut off where choosing ends, in a file that any process can read. It keeps the whole's counts."""
    events = islice(stream, select_events(stream.with_rating_scale(config.rating_scale), choosing, config).events)
    with TemporaryDirectory(prefix="coawilda-") as folder:
        path = Path(folder, "events.jsonl")
        with path.open("wb") as file:
            file.writelines(msgspec.json.encode(event) + b"\n" for event in events)
        yield Stream(partial(_read_events, path), items=stream.items, interactions=stream.interactions)


def _read_events(path: Path) -> Iterator[StreamEvent]:
    with path.open("rb") as file:
        yield from map(msgspec.json.Decoder(StreamEvent).decode, file)


@contextmanager
def _mapper(jobs: int) -> Iterator[Callable[..., Iterable[float]]]:
    if jobs == 1:
        yield map
        return
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:  # a fork would inherit DuckDB's locks
        yield pool.map
