"""Changes in how users behave, as they show in the served model's live DCG."""

import msgspec

from coawilda.drift.adwin import Adwin
from coawilda.recommender import Recommender
from coawilda.topics.episodes import DetectorStatus, Episode
from coawilda_app.monitoring.shared import Scratch, SharedArray, publish

_DETECTOR = "live_dcg"
_DELTA = 1e-6  # strict, since samples come in runs by one user or on one story, and ADWIN takes them as independent
_EPISODES_KEPT = 100
_DRIFTS, _WIDTH, _MEAN = _SLOTS = range(3)


class BehaviourStatus(msgspec.Struct):
    """Changes found since the service started, and the samples since the last one."""

    drifts: int
    detectors: list[DetectorStatus]


class Behaviour:
    """One worker observes, and all of them report the same."""

    def __init__(self, scratch: Scratch) -> None:
        self._figures = SharedArray(scratch, "behaviour", len(_SLOTS))
        self._file = scratch.folder and scratch.folder / "behaviour.json"
        self._episodes: list[Episode] = []
        self._adwin = Adwin(_DELTA)

    def observe(self, gain: float, recommender: Recommender) -> None:
        figures = self._figures.mine
        if cut := self._adwin.update(gain):
            stats = recommender.stats()
            position = stats.interactions + stats.item_events
            sides = msgspec.structs.asdict(cut)
            self._keep(Episode(kind="behaviour", time=stats.now or 0.0, position=position, detector=_DETECTOR, **sides))
            figures[_DRIFTS] += 1
            self._adwin = Adwin(_DELTA)  # what is left from before the change would have it reported again
        figures[_WIDTH], figures[_MEAN] = self._adwin.width, self._adwin.mean

    def status(self) -> BehaviourStatus:
        drifts, width, mean = self._figures.total().tolist()
        return BehaviourStatus(int(drifts), [DetectorStatus(_DETECTOR, int(width), mean)])

    def episodes(self) -> list[Episode]:
        if self._file and self._file.exists():
            return msgspec.json.decode(self._file.read_bytes(), type=list[Episode])
        return self._episodes

    def _keep(self, episode: Episode) -> None:
        self._episodes = [*self.episodes(), episode][-_EPISODES_KEPT:]
        if self._file:
            publish(self._file, msgspec.json.encode(self._episodes))
