"""Lists by date, as a yardstick in A/B tests and for "just in" boxes."""

import numpy as np

from coawilda.data.facts import Facts
from coawilda.kernels.arrays import NO_ROWS, Floats, Rows
from coawilda.pipeline.query import Request
from coawilda.steps import Query

_KEPT = 4096
_MOST_ADDED = 4096


class Newest:
    """It keeps the newest rows from its last scan, and scans again only when many have been added or any redated."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._rows, self._scanned, self._redatings = NO_ROWS, 0, -1
        self._cutoff = np.inf  # no other row that was scanned is newer than this

    def prepare(self, query: Query) -> None:
        pass

    def retrieve(self, query: Query, request: Request, width: int) -> Rows:
        catalogue = self._facts.catalogue
        born = catalogue.table["born"][: query.item_rows]
        if catalogue.redatings != self._redatings or not 0 <= len(born) - self._scanned <= _MOST_ADDED:
            self._rows = np.argpartition(born, -min(_KEPT, len(born)))[-_KEPT:].astype(np.int32)
            self._scanned, self._redatings, self._cutoff = len(born), catalogue.redatings, born[self._rows].min()
        rows = np.concatenate([self._rows, np.arange(self._scanned, len(born), dtype=np.int32)])
        return rows[born[rows] >= self._cutoff] if width < _KEPT else NO_ROWS

    def score(self, query: Query, request: Request, candidates: Rows) -> Floats:
        """Minus the log of the age in hours, so that a boost counts as making an item that many times younger."""
        hours = (query.now - self._facts.catalogue.table["born"][candidates]) / 3600
        return np.arcsinh(-hours).astype(np.float32)  # type: ignore[no-any-return]
