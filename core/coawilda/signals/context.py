"""How much more an item, or its category, is chosen in the request's context than elsewhere."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from coawilda.config import Config
from coawilda.data.context import CONTEXT_CODES
from coawilda.data.ids import short_hash
from coawilda.kernels.arrays import Array, Floats, Rows, State, Table
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.numeric import ZERO, rough_log2, scramble
from coawilda.kernels.structs import struct
from coawilda.models.component import Params
from coawilda.signals.base import Signal
from coawilda.steps import Query, Selection, Steps

_CELLS = 1 << 20
_LATEST = 128  # items kept for each code, to retrieve
_ANY = 0  # the code that every step with a context counts for
_FULL = 1 << 20  # steps, after which all counts halve so that they can change
_PRIOR = 2.0


@struct
class ContextArrays(NamedTuple):
    keys: Array  # by item: a hash for the item, and one for its first category; 0 for none
    counts: Floats  # hashed by a code and such a key
    totals: Floats  # by code
    latest: Array  # by code: a ring of items, as their rows plus one
    turns: Array  # where each ring goes on

    @kernel
    def learn(self, steps: Steps) -> None:
        for step in steps:
            if step.context[0] == 0 or not step.fresh:
                continue
            row = step.item_row
            if self.keys[row, 0] == 0:
                self.keys[row, 0] = 1 + scramble(step.serial, 0)
            for index in range(-1, len(step.context)):
                code = _ANY if index < 0 else int(step.context[index])
                if index >= 0 and code == 0:
                    break
                self.totals[code] += 1
                for kind in range(2):
                    self.counts[_cell(code, self.keys[row, kind])] += self.keys[row, kind] != 0
                self.latest[code, self.turns[code]] = row + 1
                self.turns[code] = (self.turns[code] + 1) % _LATEST
            if self.totals[_ANY] >= _FULL:
                for table in (self.counts, self.totals):
                    for place in range(len(table)):
                        table[place] /= 2

    @kernel
    def retrieve(self, query: Query, selection: Selection, width: int) -> Rows:
        rows, count = np.empty(len(query.context) * _LATEST, np.int32), 0
        for code in query.context:
            for back in range(1, min(4 * width // len(query.context), _LATEST) + 1):
                row = self.latest[code, (int(self.turns[code]) - back) % _LATEST] - 1
                rows[count] = row
                count += row >= 0 and (len(selection.mask) == 0 or selection.mask[row])
        return rows[:count]

    @kernel
    def features(self, query: Query, candidates: Rows, out: Table) -> int:
        if len(query.context) == 0 or self.totals[_ANY] == 0:
            return 0
        for place in range(len(candidates)):
            for kind in range(2):
                key, lifts, shares = self.keys[np.uint32(candidates[place]), kind], ZERO, ZERO
                anywhere = self.counts[_cell(_ANY, key)] if key else ZERO
                for code in query.context[: len(query.context) * (anywhere > 0)]:
                    here, share = min(self.counts[_cell(code, key)], anywhere), self.totals[code] / self.totals[_ANY]
                    expected = anywhere * share
                    lifts += rough_log2((here + _PRIOR) / (expected + _PRIOR))
                    shares += rough_log2((here + _PRIOR / 8) / (expected + _PRIOR / 8))
                out[2 * kind, place], out[2 * kind + 1, place] = 0.7 * lifts, 0.35 * shares
        return 4


@inline
def _cell(code: int, key: int) -> int:
    return int(((np.int64(key) + np.int64(code) * 0x9E3779B1) * 0x2545F491 >> 20) & (_CELLS - 1))


class Context(Signal):
    """Lifts are shrunk towards none and the ranker learns their weight, so an idle context costs nothing."""

    priors: ClassVar = {
        "the item's lift": 0.8,
        "the item's lift, from few events": 0.1,
        "the category's lift": 0.4,
        "the category's lift, from few events": 0.0,
    }
    per_item = saved = ("keys",)
    uses_text = True

    def __init__(self, params: Params, config: Config) -> None:
        super().__init__(params, config)
        self.keys = np.zeros((0, 2), np.uint32)
        self._tables: dict[str, Array] = {
            "counts": np.zeros(_CELLS, np.float32),
            "totals": np.zeros(CONTEXT_CODES, np.float32),
            "latest": np.zeros((CONTEXT_CODES, _LATEST), np.int32),
            "turns": np.zeros(CONTEXT_CODES, np.int32),
        }

    def arrays(self) -> ContextArrays:
        return ContextArrays(self.keys, **self._tables)

    def set_terms(self, item_row: int, terms: Sequence[str]) -> None:
        self.keys[item_row, 1] = short_hash(terms[0]) if terms and terms[0][0] == "#" else 0

    def forget_items(self, gone: Array) -> None:
        super().forget_items(gone)
        if self._is_used():
            latest = self._tables["latest"]
            latest[np.append(False, gone)[latest]] = 0

    def state(self, users: int, items: int) -> State:
        return super().state(users, items) | (self._tables if self._is_used() else {})

    def restore(self, state: State) -> None:
        self._tables = {name: state.pop(name, blank) for name, blank in self._tables.items()}
        super().restore(state)

    def _is_used(self) -> bool:
        return bool(self._tables["totals"][_ANY])
