"""Changes in how users behave, as they show in the served model's live DCG."""

import msgspec
import numpy as np

from coawilda.drift.adwin import Adwin, Cut
from coawilda.recommender import Stats
from coawilda.topics.episodes import DetectorStatus, Episode
from coawilda_app.monitoring.shared import SharedArray, Worker, write_atomically

_DETECTOR = "live_dcg"
_DELTA = 1e-6  # strict, since samples come in runs by one user or on one story, and ADWIN takes them as independent
_EPISODES_KEPT = 100
_DRIFTS, _WIDTH, _MEAN = _SLOTS = range(3)


class BehaviourStatus(msgspec.Struct):
    """The number of changes ever found, and the samples since the last one."""

    drifts: int
    detectors: list[DetectorStatus]


class SavedBehaviour(msgspec.Struct):
    drifts: int
    episodes: list[Episode]
    detector: dict[str, list[list[float]]]  # ADWIN's state
    is_live: bool
    item_events: int = 0


class Behaviour:
    """Runs ADWIN on the model's gains, and keeps an episode for each change. One worker observes, and all report."""

    def __init__(self, worker: Worker) -> None:
        self._figures = SharedArray(worker, "behaviour", len(_SLOTS))
        self._is_observer = worker.number == 0
        self._file = worker.folder and worker.folder / "behaviour.json"
        self._episodes: list[Episode] = []
        self._adwin = Adwin(_DELTA)
        self._is_live, self._item_events = False, 0  # as they were when the detector last started

    def observe(self, gain: float, stats: Stats, is_live: bool) -> None:
        """`is_live` is false while history is imported."""
        # Going live shifts the gains, and so does a catalogue that is still filling. Neither is news about users.
        if is_live != self._is_live or stats.item_events > 2 * self._item_events:
            self._adwin, self._is_live, self._item_events = Adwin(_DELTA), is_live, stats.item_events
        if cut := self._adwin.update(gain, stats.now or 0.0):
            self._keep([*self.episodes(), self._episode(cut, stats)])
            self._figures.mine[_DRIFTS] += 1
            self._adwin = Adwin(_DELTA)  # what is left from before the change would have it reported again
        self._share_window()

    def status(self) -> BehaviourStatus:
        drifts = self._figures.by_worker()[:, _DRIFTS].max()
        _, width, mean = self._figures.total().tolist()
        return BehaviourStatus(int(drifts), [DetectorStatus(_DETECTOR, int(width), mean)])

    def episodes(self) -> list[Episode]:
        if self._file and self._file.exists():
            return msgspec.json.decode(self._file.read_bytes(), type=list[Episode])
        return self._episodes

    def saved(self) -> SavedBehaviour:
        detector = {name: array.tolist() for name, array in self._adwin.state().items()}
        return SavedBehaviour(self.status().drifts, self.episodes(), detector, self._is_live, self._item_events)

    def restore(self, saved: SavedBehaviour) -> None:
        self._figures.mine[_DRIFTS], self._episodes = saved.drifts, saved.episodes
        self._is_live, self._item_events = saved.is_live, saved.item_events
        if self._is_observer and all(saved.detector.values()):
            self._adwin.restore({name: np.array(values) for name, values in saved.detector.items()})
            self._share_window()

    def _episode(self, cut: Cut, stats: Stats) -> Episode:
        return Episode(
            kind="behaviour",
            time=stats.now or 0.0,
            position=stats.interactions + stats.item_events,
            detector=_DETECTOR,
            **msgspec.structs.asdict(cut),
        )

    def _keep(self, episodes: list[Episode]) -> None:
        self._episodes = episodes[-_EPISODES_KEPT:]
        if self._file:
            write_atomically(self._file, msgspec.json.encode(self._episodes))

    def _share_window(self) -> None:
        self._figures.mine[_WIDTH], self._figures.mine[_MEAN] = self._adwin.width, self._adwin.mean
