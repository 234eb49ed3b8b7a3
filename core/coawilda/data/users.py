"""Users: what each did, the items that each has had, and those that each was shown."""

import numpy as np

from coawilda.config import Config
from coawilda.data.exposure import SHOWN_ITEM
from coawilda.data.histories import PAST_EVENT, SEEN_ITEM
from coawilda.data.ids import Ids, short_hash
from coawilda.kernels.arrays import Array, Rows, State, grown, record_type
from coawilda.kernels.ragged import Ragged

USER = record_type(
    [
        ("active", "i8"),  # the stream position of their last event; 0 for a free row
        ("key", "u4"),  # a hash of their id
        ("list_key", "u4"),  # tells the last list that they were shown
        ("list_length", "u4"),  # how much of it has been reported
        ("clicked_list", "u4"),  # the hash of the last `recommendation_id` that they clicked
    ]
)
_SAMPLE_STEP = 101


class Users:
    """The tables that have a row for each user."""

    def __init__(self) -> None:
        self.ids = Ids()
        self.table = np.zeros(0, USER)
        self.histories, self.seen, self.shown = Ragged(PAST_EVENT), Ragged(SEEN_ITEM), Ragged(SHOWN_ITEM)
        self.lists = {"histories": self.histories, "seen": self.seen, "shown": self.shown}

    def reserve(self, rows: int) -> None:
        self.table = grown(self.table, rows)
        for lists in self.lists.values():
            lists.reserve(rows)

    def open(self, row: int, user_id: str) -> None:
        self.table[row] = (0, short_hash(user_id), 0, 0, 0)

    def release(self, rows: Rows) -> None:
        self.ids.release(rows)
        self.table[rows] = 0
        for lists in self.lists.values():
            lists.clear(rows)

    def idlest(self, count: int) -> Rows:
        active = self.table["active"][: len(self.ids.names)]
        rows = np.flatnonzero(active <= _bound_of_least(active, count))
        rows = rows[active[rows] > 0]
        if len(rows) < count:  # the sample misled
            rows = np.flatnonzero(active)
        idlest = rows[np.argpartition(active[rows], min(count, len(rows) - 1))[:count]]
        return np.sort(idlest).astype(np.int32)

    def absorb(self, row: int, source: int, config: Config) -> None:
        """Add the past of `source` to that of `row`. The seen items must then be summed up again."""
        events, seen, shown = (_in_time_order(lists[row], lists[source]) for lists in self.lists.values())
        self.histories.assign(row, events[-config.max_history :])
        self.seen.assign(row, seen[_latest_of_each(seen)][-config.max_seen :])
        _, groups = np.unique(shown["item_row"], return_inverse=True)
        shown["count"] = np.minimum(np.bincount(groups, shown["count"]), 65535)[groups]
        self.shown.assign(row, shown[_latest_of_each(shown)][-config.max_exposure :])
        self.table["active"][row] = self.table["active"][[row, source]].max()

    def state(self) -> State:
        rows = len(self.ids.names)
        lists = {name: lists.state(rows) for name, lists in self.lists.items()}
        return {"ids": self.ids.state(), "table": self.table[:rows], **lists}

    def restore(self, state: State) -> None:
        self.ids = Ids(state["ids"]["names"], state["ids"]["free"].tolist())
        self.table = state["table"].view(USER)
        for name, lists in self.lists.items():
            lists.restore(state[name])


def _bound_of_least(active: Array, count: int) -> int:
    """Going by a sample, about twice `count` users were last active up to this position. It saves sorting them all."""
    sample = np.sort(active[::_SAMPLE_STEP])
    place = int(np.searchsorted(sample, 1)) + 2 * count // _SAMPLE_STEP + 8
    return int(sample[min(place, len(sample) - 1)])


def _in_time_order(first: Array, second: Array) -> Array:
    both = np.concatenate([first, second])
    return both[np.argsort(both["time"], kind="stable")]


def _latest_of_each(entries: Array) -> Array:
    """The place of each item's last entry, in order."""
    _, from_the_end = np.unique(entries["item_row"][::-1], return_index=True)
    return np.sort(len(entries) - 1 - from_the_end)
