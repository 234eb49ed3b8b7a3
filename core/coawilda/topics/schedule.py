"""When to retrain, and on what."""

from typing import NamedTuple

from coawilda.kernels.arrays import State

FIRST_FIT = 16  # documents
_GROWTH = 2
_LAST_REFRESH = 2_000
_START_UP = {FIRST_FIT * _GROWTH**doublings for doublings in range(7)}
_HELD_OUT_SHARE = 2 / 3  # a long reference for ADWIN is worth more than a sharper detection model
_MAX_HELD_OUT = 300
_SWEEPS = 5
_SWEEPS_FROM_NOTHING = 20


class Plan(NamedTuple):
    """With the models and the window, which stand still until it takes effect, this decides a retraining."""

    documents: int  # the latest ones
    held_out: int | None  # the last of them, which the detection model only scores; None leaves that model alone
    sweeps: int


class Schedule:
    """Plans a retraining at each drift, and a refresh each time the documents since then have doubled.

    A new service starts from a handful of documents, and so does a new subject. Models frozen at that point would
    know too few words for good topics, or to notice the next change.
    """

    def __init__(self) -> None:
        self.fits = 0
        self._since_cut = 0
        self._refresh_at = FIRST_FIT

    def count_document(self) -> None:
        self._since_cut += 1

    def refresh(self, available: int, ever: int) -> Plan | None:
        """The refresh that is due, if any, given how many documents are at hand and how many there ever were."""
        if self._since_cut != self._refresh_at:
            # An early drift must not cost a young topic model its refits on everything.
            young = ever == available and ever in _START_UP
            return Plan(ever, None, _SWEEPS_FROM_NOTHING) if young else None
        documents = min(self._since_cut, available)
        sweeps = _SWEEPS_FROM_NOTHING if documents == ever else _SWEEPS
        return Plan(documents, min(int(documents * _HELD_OUT_SHARE), _MAX_HELD_OUT), sweeps)

    def after_cut(self, documents: int) -> Plan:
        self._since_cut = documents
        return Plan(documents, 0, _SWEEPS)

    def complete(self, plan: Plan) -> None:
        self.fits += 1
        if plan.held_out is None:
            return
        following = max(self._since_cut * _GROWTH, FIRST_FIT)
        self._refresh_at = following if following <= _LAST_REFRESH else 0

    def state(self) -> State:
        return {"fits": self.fits, "since_cut": self._since_cut, "refresh_at": self._refresh_at}

    def restore(self, state: State) -> None:
        self.fits, self._since_cut, self._refresh_at = state["fits"], state["since_cut"], state["refresh_at"]
