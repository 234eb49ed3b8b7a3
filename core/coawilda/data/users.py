"""Users: what each did lately, and the longer list of items that each has had."""

import numpy as np

from coawilda.data.ids import Ids
from coawilda.kernels.arrays import Array, Floats, Rows, State, grown
from coawilda.kernels.jit import inline, kernel
from coawilda.kernels.ragged import Lists, Ragged, push, values_of

# Both oldest first. Seen items are distinct, and keep the type that speaks most strongly.
PAST_EVENT = np.dtype([("item_row", np.int32), ("type", np.uint16), ("time", np.float64)])
SEEN_ITEM = np.dtype([("item_row", np.int32), ("type", np.uint16)])


class Users:
    def __init__(self) -> None:
        self.ids = Ids()
        self.active = np.zeros(0, np.int64)  # the stream position of each one's last event; 0 for a free row
        self.histories = Ragged(PAST_EVENT)
        self.seen = Ragged(SEEN_ITEM)

    def reserve(self, rows: int) -> None:
        self.active = grown(self.active, rows)
        self.histories.reserve(rows)
        self.seen.reserve(rows)

    def release(self, rows: Rows) -> None:
        self.ids.release(rows)
        self.active[rows] = 0
        self.histories.clear(rows)
        self.seen.clear(rows)

    def idlest(self, count: int) -> Rows:
        rows = np.flatnonzero(self.active)
        return rows[np.argsort(self.active[rows], kind="stable")[:count]].astype(np.int32)

    def absorb(self, row: int, source: int, weights: Floats, max_history: int, max_seen: int) -> None:
        """Add the past of `source` to that of `row`."""
        events = np.concatenate([self.histories[row], self.histories[source]])
        events = events[np.argsort(events["time"], kind="stable")][-max_history:]
        self.histories.assign(row, events)
        # Whoever was active last has the later say in what is recent.
        earlier, later = sorted((row, source), key=self.active.item)
        incoming = self.seen[later].copy()
        self.seen.assign(row, self.seen[earlier].copy())
        self.seen.make_room(12 * (max_seen + len(incoming) + 4))  # the sum of every move as the list grows
        _see_all(self.seen.lists, row, incoming, weights, max_seen)
        self.active[row] = self.active[later]

    def state(self) -> State:
        rows = len(self.ids.names)
        return {
            "ids": self.ids.state(),
            "active": self.active[:rows],
            "histories": self.histories.state(rows),
            "seen": self.seen.state(rows),
        }

    def restore(self, state: State) -> None:
        self.ids = Ids(state["ids"]["names"], state["ids"]["free"].tolist())
        self.active = state["active"]
        self.histories.restore(state["histories"])
        self.seen.restore(state["seen"])


@kernel
def place_of(seen: Array, item_row: int) -> int:
    """Where an item stands in a seen list, or -1."""
    for place in range(len(seen) - 1, -1, -1):
        if seen[place].item_row == item_row:
            return place
    return -1


@inline
def see(lists: Lists, user_row: int, item_row: int, kind: int, weights: Floats, limit: int) -> float:
    """Put an item last in a user's seen list, and return by how much their liking of it grew.

    A dislike replaces any type, and only something stronger than it replaces a dislike.
    """
    seen = values_of(lists, user_row)
    place = place_of(seen, item_row)
    weight, liking = weights[kind], 0.0
    if place < 0:
        last = lists.values[push(lists, user_row, limit)]
    else:
        before = weights[seen[place].type]
        liking = max(before, 0.0)
        if 0 <= weight <= abs(before):
            kind, weight = seen[place].type, before
        for later in range(place + 1, len(seen)):
            seen[later - 1] = seen[later]
        last = seen[len(seen) - 1]
    last.item_row, last.type = item_row, kind
    return max(float(weight) - liking, 0.0)


@kernel
def _see_all(lists: Lists, user_row: int, entries: Array, weights: Floats, limit: int) -> None:
    for entry in entries:
        see(lists, user_row, entry.item_row, entry.type, weights, limit)


@kernel
def latest_liked(seen: Array, weights: Floats, typical: float, item_rows: Rows, strengths: Floats) -> int:
    """Fill the short history that models read, newest first, and return its length."""
    length = 0
    for place in range(len(seen) - 1, -1, -1):
        if length == len(item_rows):
            break
        weight = weights[seen[place].type]
        if weight > 0:
            item_rows[length], strengths[length] = seen[place].item_row, weight / typical
            length += 1
    return length
