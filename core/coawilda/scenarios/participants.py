"""What each user has added to the running A/B tests: enough to count them once, and to take it out again."""

import math
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, msgpack

from coawilda.data.event_types import IMPRESSION, Family, meaning_of, plain_name, undone_by
from coawilda.data.ids import short_hash
from coawilda.events import Interaction
from coawilda.kernels.arrays import State
from coawilda.scenarios.assignment import user_hash
from coawilda.scenarios.experiment import CLICKS, LISTS, SHOWN_CLICKS, SHOWN_USERS, USERS, VALUE, Arm
from coawilda.scenarios.statistics import GROUPS
from coawilda.scenarios.tags import arm_number_in

MAX_BYTES = 256 << 20  # past this, the idlest users are forgotten, and what they did stays in the totals
_BYTES_PER_USER = 200  # the id, and Python's own
_FORGOTTEN_AT_ONCE = 1000
_RECENT = 200  # lists, and clicks, remembered for each user
_ATTRIBUTION_SECONDS = 7 * 86400
_LARGEST_VALUE = 1e12  # so that sums stay finite

_LOOKING = ("view", "click")  # any other type is a conversion
_UNPAID = (IMPRESSION, "view", "cart", "bookmark")  # their `value` is a price that nobody has paid


class _Click(NamedTuple):
    list_key: int
    item_key: int
    arm_number: int
    time: float


class _Record(Struct, array_like=True, gc=False):
    amounts: dict[int, dict[int, float]] = {}  # by arm number, then by metric
    lists: dict[int, int] = {}  # the arm number of each list that was shown, by its key, latest last
    clicks: list[_Click] = []


_decode = msgpack.Decoder(_Record).decode


class Participants:
    """Turns interactions into the sums of the arms. Records are kept encoded, which takes a fraction of the memory."""

    def __init__(self, arms: Mapping[int, Arm]) -> None:
        """`arms` are those of the running tests, by number. Its owner keeps it up to date."""
        self._arms = arms
        self._records: dict[str, bytes] = {}  # the idlest first
        self._bytes = 0

    def observe(self, event: Interaction, weight: float, time: float) -> None:
        list_id = event.recommendation_id or ""
        arm = self._arm_of(list_id) if list_id else None
        if arm is None and event.user_id not in self._records:
            return
        kind = meaning_of(event.type)
        is_conversion = kind != IMPRESSION and kind not in _LOOKING
        if arm is None and not is_conversion:
            return
        user, list_key, item_key = self._user(event.user_id), short_hash(list_id), short_hash(event.item_id)
        if arm is not None and kind == IMPRESSION:
            user.add_list(arm, list_key)
        elif arm is not None and weight > 0:
            user.add_click(_Click(list_key, item_key, arm.number, time))
        value = _money(event.value, kind, weight)
        if is_conversion or value:
            for credited in user.credited_arms(arm, item_key, time):
                if is_conversion:
                    user.add(credited, credited.experiment.conversion_metric(plain_name(event.type), event.type), 1)
                if value:
                    user.add(credited, VALUE, value)
        self._store(event.user_id, user.record)

    def forget_user(self, user_id: str) -> None:
        if user_id in self._records:
            self._user(user_id).withdraw()
            self._drop(user_id)

    def forget_item(self, user_id: str, item_id: str) -> None:
        """The counts stay, since they name no item."""
        if user_id in self._records:
            record = self._user(user_id).record
            record.clicks = [click for click in record.clicks if click.item_key != short_hash(item_id)]
            self._store(user_id, record)

    def merge_users(self, user_id: str, source_id: str) -> None:
        """What the source did stays with the variant that it was shown."""
        if source_id in self._records and source_id != user_id:
            user, source = self._user(user_id), self._user(source_id)
            self.forget_user(source_id)
            user.absorb(source.record)
            self._store(user_id, user.record)

    def state(self) -> State:
        return {"user_ids": list(self._records), "records": list(self._records.values())}

    def restore(self, state: State) -> None:
        self._records = dict(zip(state["user_ids"], state["records"], strict=True))
        self._bytes = sum(map(_size, self._records, self._records.values(), strict=True))

    def clear(self) -> None:
        self._records, self._bytes = {}, 0

    def _arm_of(self, list_id: str) -> Arm | None:
        arm = self._arms.get(arm_number_in(list_id))
        return arm if arm and list_id.endswith(arm.tag) else None

    def _user(self, user_id: str) -> _User:
        stored = self._records.get(user_id)
        return _User(_decode(stored) if stored else _Record(), user_hash("", user_id, GROUPS), self._arms)

    def _store(self, user_id: str, record: _Record) -> None:
        self._drop(user_id)
        if record.amounts:
            self._records[user_id] = encoded = msgpack.encode(record)
            self._bytes += _size(user_id, encoded)
        if self._bytes > MAX_BYTES:
            for idle_id in list(islice(self._records, min(_FORGOTTEN_AT_ONCE, len(self._records) // 16 + 1))):
                for number in _decode(self._records[idle_id]).amounts.keys() & self._arms.keys():
                    self._arms[number].experiment.has_forgotten_users = True
                self._drop(idle_id)

    def _drop(self, user_id: str) -> None:
        if encoded := self._records.pop(user_id, None):
            self._bytes -= _size(user_id, encoded)


class _User:
    """A decoded record. Whatever is added to it is added to the arms' sums too."""

    def __init__(self, record: _Record, group: int, arms: Mapping[int, Arm]) -> None:
        self.record, self._group, self._arms = record, group, arms
        if not record.amounts.keys() <= arms.keys():  # a test has ended
            record.amounts = {number: amounts for number, amounts in record.amounts.items() if number in arms}
            record.lists = {key: number for key, number in record.lists.items() if number in arms}
            record.clicks = [click for click in record.clicks if click.arm_number in arms]

    def add(self, arm: Arm, metric: int, amount: float) -> None:
        if arm.number not in self.record.amounts:
            others = [self._arms[number] for number in self.record.amounts]
            self.record.amounts[arm.number] = {}
            if not any(other.experiment is arm.experiment and other.variant == arm.variant for other in others):
                self.add(arm, USERS, 1)
        amounts = self.record.amounts[arm.number]
        if metric == LISTS and LISTS not in amounts:
            self.add(arm, SHOWN_USERS, 1)
        amounts[metric] = amounts.get(metric, 0) + amount
        arm.add(metric, self._group, amount)

    def add_list(self, arm: Arm, list_key: int) -> None:
        lists = self.record.lists
        if list_key not in lists:
            lists[list_key] = arm.number
            self.add(arm, LISTS, 1)
            if early_clicks := sum(click.list_key == list_key for click in self.record.clicks):
                self.add(arm, SHOWN_CLICKS, early_clicks)
            if len(lists) > _RECENT:
                del lists[next(iter(lists))]

    def add_click(self, click: _Click) -> None:
        if not any(known[:2] == click[:2] for known in self.record.clicks):
            self.record.clicks = [*self.record.clicks, click][-_RECENT:]
            self.add(self._arms[click.arm_number], CLICKS, 1)
            if click.list_key in self.record.lists:
                self.add(self._arms[click.arm_number], SHOWN_CLICKS, 1)

    def credited_arms(self, named: Arm | None, item_key: int, time: float) -> list[Arm]:
        """In each test: the arm that the event names, or else the last from which the user clicked the item."""
        arms = [
            self._arms[click.arm_number]
            for click in self.record.clicks
            if click.item_key == item_key and abs(time - click.time) <= _ATTRIBUTION_SECONDS
        ]
        return list({arm.experiment: arm for arm in [*arms, named] if arm is not None}.values())

    def withdraw(self) -> None:
        for number, amounts in self.record.amounts.items():
            for metric, amount in amounts.items():
                self._arms[number].add(metric, self._group, -amount)

    def absorb(self, other: _Record) -> None:
        """Its recent lists and clicks are added one by one, since both users may have reported the same ones."""
        older = {number: dict(amounts) for number, amounts in other.amounts.items()}
        for list_key, number in other.lists.items():
            older[number][LISTS] -= 1
            self.add_list(self._arms[number], list_key)
        for click in other.clicks:
            older[click.arm_number][CLICKS] -= 1
            if click.list_key in other.lists:
                older[click.arm_number][SHOWN_CLICKS] -= 1
            self.add_click(click)
        for number, amounts in older.items():
            for metric, amount in amounts.items():
                if amount and metric not in (USERS, SHOWN_USERS):
                    self.add(self._arms[number], metric, amount)


def _money(value: float | None, kind: str, weight: float) -> float:
    """A return or a refund counts against the total, whichever sign it was sent with."""
    if not value or math.isnan(value) or kind in _UNPAID:
        return 0
    if undone_by(kind) == Family.PURCHASE:
        value = -abs(value)
    elif weight < 0 or undone_by(kind):
        return 0
    return max(min(float(value), _LARGEST_VALUE), -_LARGEST_VALUE)


def _size(user_id: str, encoded: bytes) -> int:
    return _BYTES_PER_USER + len(user_id) + len(encoded)
