"""A tally of the rows that the service would not take."""

import re
from collections import Counter

from coawilda.data.messages import rows_with, shown
from coawilda_app.client import Refusal

_MAX_REASONS = 20


class Refusals:
    """Counts refused rows by reason, and keeps an example of each. Give `add` to the client as `on_refused`."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self.item_ids: set[str] = set()

    def __len__(self) -> int:
        return self._counts.total()

    def add(self, refusal: Refusal) -> None:
        detail, row = refusal.details[0], refusal.row
        message = re.sub(r"^\S*\d\S* is ", "it is ", detail.message)  # rows differ in the value, not in the reason
        reason = f"a bad {detail.field or 'size'} ({message})"
        if not reason.isprintable() or (reason not in self._examples and len(self._examples) >= _MAX_REASONS):
            reason = "another fault"
        self._counts[reason] += 1
        self.item_ids.add(row.get("item_id", ""))
        names = (f"{name} {shown(row[name])}" for name in ("user_id", "item_id", "timestamp") if name in row)
        self._examples.setdefault(reason, ", ".join(names))

    def lines(self) -> list[str]:
        return [f"  refused {rows_with(rows, why, self._examples[why])}" for why, rows in self._counts.most_common()]
