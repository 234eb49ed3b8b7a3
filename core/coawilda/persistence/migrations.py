"""Brings the facts of an older snapshot into today's form."""

import time

import numpy as np

from coawilda.config import Config
from coawilda.data.catalogue import DELETED, HIDDEN, ITEM, LIVE
from coawilda.data.clock import CLOCK
from coawilda.data.exposure import ITEM_EXPOSURE, SHOWN_ITEM
from coawilda.data.facts import TOTALS, Facts
from coawilda.data.feedback import Feedback
from coawilda.data.histories import PAST_EVENT, SEEN_ITEM
from coawilda.data.ids import short_hash
from coawilda.data.tombstones import Tombstones
from coawilda.data.users import USER
from coawilda.kernels.arrays import Array, State
from coawilda.persistence.records import as_lists, converted, owners_of, pairs_of
from coawilda.persistence.reweighing import sum_up_again
from coawilda.scenarios.registry import Scenarios

_AGREEING = 5  # fewer events than this that are later than the old clock are strays


def restored_facts(config: Config, version: int, state: State) -> Facts:
    facts = Facts(config)
    facts.restore(_from_format_1(config, state) if version == 1 else state)
    if version == 1:  # types such as `refund` have gained a meaning
        sum_up_again(facts)
    return facts


def _from_format_1(config: Config, old: State) -> State:
    """Format 1 kept histories in order of arrival, with impressions among them, and no times for seen items."""
    feedback = Feedback(config)
    codes = np.array([feedback.code(name, None) for name in old["types"]], np.uint16)
    histories, seen = old["users"]["histories"], old["users"]["seen"]
    users, items = len(histories["lengths"]), len(old["catalogue"]["table"])

    events, owners = converted(histories["values"], PAST_EVENT), owners_of(histories["lengths"])
    order = np.argsort(events["time"], kind="stable")
    events, owners = events[order], owners[order]
    had = converted(seen["values"], SEEN_ITEM)
    events["type"], had["type"] = codes[events["type"]], codes[had["type"]]
    feedback.table["events"] = np.bincount(events["type"], minlength=len(feedback.table))
    is_shown = feedback.table["is_impression"][events["type"]]

    table = np.zeros(users, USER)
    table["active"], table["key"] = old["users"]["active"], _keys(old["users"]["ids"])
    catalogue, totals = _catalogue(old["catalogue"], events), converted(old["totals"], TOTALS)
    totals["impressions"], totals["has_catalogue"] = is_shown.sum(), catalogue["table"]["is_posted"].any()
    return {
        "catalogue": catalogue,
        "users": {
            "ids": old["users"]["ids"],
            "table": table,
            "histories": as_lists(events[~is_shown], owners[~is_shown], users),
            "seen": {"lengths": seen["lengths"], "values": had},
            "shown": _shown(events[is_shown], owners[is_shown], users),
        },
        "item_exposure": np.zeros(items, ITEM_EXPOSURE),
        "feedback": feedback.state(),
        "event_ids": old["event_ids"],
        "erasures": Tombstones().state(),
        "scenarios": Scenarios().state(),
        "clock": _clock(old["clock"], events["time"]),
        "totals": totals,
    }


def _shown(impressions: Array, owners: Array, users: int) -> State:
    """Each user's last impression of each item, with how many there were. They are given in order of time."""
    _, from_the_end, counts = np.unique(pairs_of(impressions, owners)[::-1], return_index=True, return_counts=True)
    order = np.argsort(-from_the_end)
    places = len(impressions) - 1 - from_the_end[order]
    shown = converted(impressions[places], SHOWN_ITEM)
    shown["count"] = counts[order].clip(0, 65535)
    return as_lists(shown, owners[places], users)


def _catalogue(old: State, events: Array) -> State:
    table = converted(old["table"], ITEM)
    described = {row: item for row, item in enumerate(old["descriptions"]) if item is not None}
    dates = {row: item["timestamp"] for row, item in described.items() if item.get("timestamp") is not None}
    table["key"], table["published"] = _keys(old["ids"]), -np.inf
    table["published"][list(dates)] = list(dates.values())
    table["is_posted"][list(described)] = _has_catalogue(table, described, events)
    table["moderation"] = np.where(np.isin(table["status"], (HIDDEN, DELETED)), table["status"], 0)
    return old | {"table": table, "evicted": Tombstones().state()}


def _has_catalogue(table: Array, described: dict[int, State], events: Array) -> bool:
    """Format 1 did not tell a posted item from one that was only patched, such as to hide it.

    If a few patches passed for a catalogue, a site that has none would get empty lists. A patch leaves an item with
    no words, or dated by an interaction.
    """
    if 2 * len(described) >= np.count_nonzero(np.isin(table["status"], (LIVE, HIDDEN))):
        return True
    dated = set(events["item_row"][events["time"] == table["born"][events["item_row"]]].tolist())
    return any(
        any(map(item.get, ("title", "text", "categories")))
        and not (row in dated and item.get("timestamp") == table["born"][row])
        for row, item in described.items()
    )


def _clock(old: Array, times: Array) -> Array:
    """A backfill could pull the old clock back, and a fast client could push it into the future. `times` are sorted."""
    clock, today, now = np.zeros(1, CLOCK), time.time(), old["now"][0]
    if len(past := times[times <= today]):
        latest = past[-min(_AGREEING, len(past))]
        now = max(now, latest) if now <= today else past[-1]
    clock["now"] = clock["present"] = clock["latest"] = now
    clock["is_set"], clock["count"] = old["count"] > 0, min(old["count"][0], len(times))
    return clock


def _keys(ids: State) -> list[int]:
    return [short_hash(name) if name else 0 for name in ids["names"]]
