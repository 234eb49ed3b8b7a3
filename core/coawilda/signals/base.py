"""The interface of a signal."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from coawilda.kernels.arrays import NO_ROWS, Rows, Table
from coawilda.kernels.interfaces import Examples, compiled
from coawilda.kernels.jit import inline
from coawilda.kernels.numeric import ONE, ZERO, rough_log2
from coawilda.models.component import Component
from coawilda.models.parts.bounds import ANY_USER, check_steps, checked_query, checked_rows
from coawilda.steps import ANY_QUERY, EVERYTHING, OUTCOME, STEP, Outcomes, Query, Selection, Steps


class Signal(Component):
    """One source of evidence for the blend, which learns how far to trust each of its features.

    For a list, the blend calls `prepare` once, then `retrieve`, then `features` on all signals' candidates.

    A signal in plain Python overrides the methods that it needs. A built-in one keeps its arrays in a named tuple with
    kernels of the same names, and returns that from `arrays`, so that the whole blend can run as one compiled loop.
    """

    # Each feature's name, and its weight before anything is learned. Features should spread over a few units.
    priors: ClassVar[Mapping[str, float]] = {}
    # The features that may only move a score the way their prior does. Otherwise the ranker could learn a quirk by
    # which personal evidence counts against an item, and then list the same popular ones for everyone.
    monotone: ClassVar[Collection[str]] = ()

    # Whether a user's own events soon show in its features for the items that they were on. That would not hold for a
    # guest, whose events are not learned, so the blend leaves such features out for the items of the present session.
    is_echoed = False
    _items = 0  # the rows that there is room for

    def reserve(self, users: int, items: int) -> None:
        super().reserve(users, items)
        self._items = items

    def arrays(self) -> Any:
        """They hold until a table grows."""
        return None

    def make_room(self, steps: int) -> bool:
        """Kernels cannot enlarge arrays, so this is called before every so many steps. True if one was replaced."""
        return False

    def learn(self, steps: Steps) -> None:
        """Learn from positive interactions, and from those that are taken back."""
        check_steps(steps, ANY_USER, self._items)
        self._call("learn", steps)

    def observe(self, outcomes: Outcomes) -> None:
        """Count a list's impressions, or a click on one. See `steps.OUTCOME` for their fields."""
        outcomes = np.asarray(outcomes, OUTCOME)
        checked_rows(outcomes["item_row"], self._items)
        self._call("observe", outcomes)

    def prepare(self, query: Query) -> None:
        """Work through the user's past once, for the two calls that follow. It changes nothing that is saved."""
        self._call("prepare", checked_query(query, self._items))

    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        """About `width` promising rows of the selection, or a few times that. Repeats and strays are dropped later."""
        if 0 < len(selection.mask) < query.item_rows:
            raise ValueError("a selection needs a flag for every item")
        if len(selection.mask) and query.item_rows > self._items:
            raise IndexError(f"a selection is outside the {self._items} items that the signal has room for")
        rows: Rows | None = self._call("retrieve", checked_query(query, self._items), selection, max(width, 1))
        return NO_ROWS if rows is None else rows

    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        """Fill the first lines of `out`, a column for each candidate, and return how many. The rest count as zeros."""
        if out.shape[0] < len(self.priors) or out.shape[1] < len(candidates):
            raise ValueError(f"a table of {out.shape} is too small for these features")
        query, candidates = checked_query(query, self._items), checked_rows(candidates, self._items)
        return int(self._call("features", query, candidates, out) or 0)

    def likeness(self, query: Query, rows: Rows, others: Rows) -> Table | None:
        """How alike each of `rows` and each of `others` are, from 0 to about 1, if this signal can tell."""
        kernel = getattr(self.arrays(), "likeness", None)
        return None if kernel is None else kernel(checked_rows(rows, self._items), checked_rows(others, self._items))

    def _call(self, name: str, *arguments: object) -> Any:
        kernel = getattr(self.arrays(), name, None)
        return None if kernel is None else kernel(*arguments)


class SignalCalls(NamedTuple):
    """A signal as the blend's kernels call it."""

    state: Any
    learn: Callable[[Any, Steps], None]
    observe: Callable[[Any, Outcomes], None]
    prepare: Callable[[Any, Query], None]
    retrieve: Callable[[Any, Query, Selection, int], Rows]
    features: Callable[[Any, Query, Rows, Table], int]


def compiled_calls(arrays: Any) -> SignalCalls:
    """`arrays` is a struct."""
    return compiled(SignalCalls, arrays, _examples, defaults=_Idle)


def _examples() -> Examples:
    return {
        "learn": (None, (np.zeros(0, STEP),)),
        "observe": (None, (np.zeros(0, OUTCOME),)),
        "prepare": (None, (ANY_QUERY,)),
        "retrieve": (NO_ROWS, (ANY_QUERY, EVERYTHING, 0)),
        "features": (0, (ANY_QUERY, NO_ROWS, np.zeros((0, 0), np.float32))),
    }


class _Idle:
    """A signal's arrays need only the kernels that have something to do."""

    def learn(self, steps: Steps) -> None:
        return

    def observe(self, outcomes: Outcomes) -> None:
        return

    def prepare(self, query: Query) -> None:
        return

    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        return np.empty(0, np.int32)


@inline
def log_feature(amount: float | np.float32) -> np.float32:
    """A duration, count or ratio as a feature: 0 for none, and 1 more for each sixteenfold."""
    return rough_log2(ONE + max(np.float32(amount), ZERO)) * np.float32(0.25)


@inline
def fill(out: Table, feature: int, count: int, value: float | np.float32) -> None:
    """A feature of the user, which is the same for all candidates. The ranker can combine it with the others."""
    for place in range(count):
        out[feature, place] = value
