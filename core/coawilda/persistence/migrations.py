"""Brings the facts of an older snapshot into today's form."""

import numpy as np

from coawilda.config import Config
from coawilda.data.catalogue import DELETED, HIDDEN, ITEM
from coawilda.data.clock import CLOCK
from coawilda.data.exposure import ITEM_EXPOSURE, SHOWN_ITEM
from coawilda.data.facts import TOTALS, Facts
from coawilda.data.feedback import Feedback
from coawilda.data.histories import PAST_EVENT, SEEN_ITEM, sum_up_users
from coawilda.data.ids import short_hash
from coawilda.data.tombstones import Tombstones
from coawilda.data.users import USER
from coawilda.kernels.arrays import Array, State
from coawilda.scenarios.registry import Scenarios


def restored_facts(config: Config, version: int, state: State) -> Facts:
    facts = Facts(config)
    facts.restore(_from_format_1(config, state) if version == 1 else state)
    if version == 1:  # types such as `refund` have gained a meaning
        sum_up_users(facts.arrays().histories, np.arange(len(facts.users.ids.names), dtype=np.int32))
    return facts


def _from_format_1(config: Config, old: State) -> State:
    """Format 1 kept histories in order of arrival, with impressions among them, and no times for seen items."""
    feedback = Feedback(config)
    codes = np.array([feedback.code(name, None) for name in old["types"]], np.uint16)
    histories, seen = old["users"]["histories"], old["users"]["seen"]
    users, items = len(histories["lengths"]), len(old["catalogue"]["table"])

    events, owners = _converted(histories["values"], PAST_EVENT), _owners(histories)
    events["type"] = codes[events["type"]]
    order = np.lexsort((events["time"], owners))
    events, owners = events[order], owners[order]
    feedback.table["events"] = np.bincount(events["type"], minlength=len(feedback.table))
    is_shown = feedback.table["is_impression"][events["type"]]

    had, had_owners = _converted(seen["values"], SEEN_ITEM), _owners(seen)
    had["type"] = codes[had["type"]]
    pairs, latest, _ = _latest_by_pair(events[~is_shown], owners[~is_shown])
    found = np.searchsorted(pairs, _pairs(had, had_owners))
    is_found = np.append(pairs, -1)[found] == _pairs(had, had_owners)
    had["time"][is_found] = latest["time"][found[is_found]].clip(0, 2**32 - 1)
    order = np.lexsort((had["time"], had_owners))

    pairs, latest, counts = _latest_by_pair(events[is_shown], owners[is_shown])
    shown = np.zeros(len(pairs), SHOWN_ITEM)
    shown["item_row"], shown["time"] = latest["item_row"], latest["time"].clip(0, 2**32 - 1)
    shown["count"] = counts.clip(0, 65535)
    shown_order = np.lexsort((shown["time"], pairs >> 32))

    table = np.zeros(users, USER)
    table["active"], table["key"] = old["users"]["active"], _keys(old["users"]["ids"])
    catalogue, totals = _catalogue(old["catalogue"]), _converted(old["totals"], TOTALS)
    totals["impressions"], totals["has_catalogue"] = is_shown.sum(), catalogue["table"]["is_posted"].any()
    return {
        "catalogue": catalogue,
        "users": {
            "ids": old["users"]["ids"],
            "table": table,
            "histories": _lists(events[~is_shown], owners[~is_shown], users),
            "seen": _lists(had[order], had_owners, users),
            "shown": _lists(shown[shown_order], pairs >> 32, users),
        },
        "item_exposure": np.zeros(items, ITEM_EXPOSURE),
        "feedback": feedback.state(),
        "event_ids": old["event_ids"],
        "erasures": Tombstones().state(),
        "scenarios": Scenarios().state(),
        "clock": _clock(old["clock"], events["time"]),
        "totals": totals,
    }


def _catalogue(old: State) -> State:
    table, described = (
        _converted(old["table"], ITEM),
        np.array([item is not None for item in old["descriptions"]], bool),
    )
    table["key"], table["published"] = _keys(old["ids"]), -np.inf
    table["is_posted"][: len(described)] = described
    table["published"][: len(described)] = [
        -np.inf if item is None or item.get("timestamp") is None else item["timestamp"] for item in old["descriptions"]
    ]
    table["moderation"] = np.where(np.isin(table["status"], (HIDDEN, DELETED)), table["status"], 0)
    return old | {"table": table, "evicted": Tombstones().state()}


def _clock(old: Array, times: Array) -> Array:
    """A backfill could pull the old clock back, so it is set to no earlier than nearly all events."""
    clock = np.zeros(1, CLOCK)
    now = max(old["now"][0], np.quantile(times, 0.99, method="lower") if len(times) else -np.inf)
    clock["now"] = clock["present"] = clock["latest"] = now
    clock["is_set"], clock["count"] = old["count"] > 0, min(old["count"][0], len(times))
    return clock


def _converted(old: Array, dtype: np.dtype[np.record]) -> Array:
    """The fields that both have are copied, and the rest are zero."""
    new = np.zeros(len(old), dtype)
    for name in set(old.dtype.names or ()) & set(dtype.names or ()):
        new[name] = old[name]
    return new


def _owners(lists: State) -> Array:
    return np.repeat(np.arange(len(lists["lengths"])), lists["lengths"])


def _pairs(records: Array, owners: Array) -> Array:
    return owners << 32 | records["item_row"]  # type: ignore[no-any-return]


def _latest_by_pair(events: Array, owners: Array) -> tuple[Array, Array, Array]:
    """Each pair of a user and an item, in order, with its last event and how many it has."""
    pairs, places, counts = np.unique(_pairs(events, owners)[::-1], return_index=True, return_counts=True)
    return pairs, events[::-1][places], counts


def _lists(values: Array, owners: Array, users: int) -> State:
    return {"lengths": np.bincount(owners, minlength=users), "values": values}


def _keys(ids: State) -> list[int]:
    return [short_hash(name) if name else 0 for name in ids["names"]]
