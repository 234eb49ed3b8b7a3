"""What must change for a service's catalogue to equal a file."""

import json
from collections import Counter
from collections.abc import Container, Iterable
from typing import Any

from msgspec import UNSET

from coawilda.data.messages import counted, listed, shown
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.events import Item, ItemPatch

_EXAMPLES = 5
# An item's fields, and the reader's names for the columns that fill each.
_FIELDS = {
    "title": {"title"},
    "text": {"text", "teaser"},
    "categories": {"categories", "tags"},
    "expires_at": {"expires_at"},
    "hidden": {"hidden"},
}


class SyncPlan:
    """How a service's items differ from a file's, in the fields that the file has columns for."""

    def __init__(self, held: Iterable[Item], stream: Stream) -> None:
        wanted = {event.item_id: event for event in stream if isinstance(event, Item)}
        self._columns = set(stream.catalogue_fields)
        self._attributes = {
            name.removeprefix("attributes.") for name in self._columns if name.startswith("attributes.")
        }
        self._attributes.update(name for item in wanted.values() for name in item.attributes or ())
        self._skipped_rows = stream.skipped
        self.held = 0
        self.changed: list[ItemPatch] = []
        self.removed: list[str] = []
        for item in held:
            self.held += 1
            if item.item_id not in wanted:
                self.removed.append(item.item_id)
            elif changes := self._changes(item, wanted.pop(item.item_id)):
                self.changed.append(ItemPatch(item.item_id, imported=True, **changes))
        self.added = [ItemPatch(name, imported=True, **self._changes(None, item)) for name, item in wanted.items()]

    def describe(self) -> list[str]:
        fields = Counter(name for patch in self.changed for name in _names(patch))
        counts = f"{len(self.added):,} to add, {len(self.changed):,} to change, {len(self.removed):,} to remove"
        lines = [f"{counts}, {self.held - len(self.changed) - len(self.removed):,} unchanged"]
        for verb, ids in (("add", _ids(self.added)), ("change", _ids(self.changed)), ("remove", self.removed)):
            lines += [f"  {verb}: {listed(ids, _EXAMPLES)}"] if ids else []
        if fields:
            lines.append(
                "  fields: " + ", ".join(f"{shown(name)} of {count:,}" for name, count in fields.most_common(20))
            )
        return lines

    def check_removals(self) -> None:
        """A cut-off download or a changed id column must not empty a shop."""
        if 2 * len(self.removed) > self.held:
            cause = f"this would remove {len(self.removed):,} of the catalogue's {counted(self.held, 'item')}"
        elif self.removed and self._skipped_rows:
            cause = (
                f"the file has rows that could not be read, and this would remove {counted(len(self.removed), 'item')}"
            )
        else:
            return
        raise InputError(
            f"{cause}, so nothing was changed. If that is meant, pass --force; to keep them, --keep-missing"
        )

    def moderated(self, held: Iterable[Item], refused: Container[str]) -> list[str]:
        """Given the catalogue afterwards, says where an editor's word prevailed over the file's."""
        hidden = {item.item_id: item.hidden for item in held}
        taken = [patch for patch in self.added + self.changed if patch.item_id not in refused]
        kept = {
            "deleted": [patch.item_id for patch in taken if patch.item_id not in hidden],
            "hid": [patch.item_id for patch in taken if patch.hidden is False and hidden.get(patch.item_id)],
        }
        return [
            f"  kept out {counted(len(ids), 'item')} that an editor {did}: {listed(ids, _EXAMPLES)}"
            for did, ids in kept.items()
            if ids
        ]

    def _changes(self, held: Item | None, wanted: Item) -> dict[str, Any]:
        changes = {
            field: getattr(wanted, field)
            for field, columns in _FIELDS.items()
            if columns & self._columns and (held is None or getattr(held, field) != getattr(wanted, field))
        }
        if wanted.timestamp is not None and (held is None or held.timestamp != wanted.timestamp):
            changes["timestamp"] = wanted.timestamp
        if "metadata" in self._columns and (held is None or _parsed(held.metadata) != _parsed(wanted.metadata)):
            changes["metadata"] = wanted.metadata
        before, after = (held and held.attributes) or {}, wanted.attributes or {}
        names = after.keys() | (before.keys() if "attributes" in self._columns else before.keys() & self._attributes)
        if differing := {name: after.get(name) for name in sorted(names) if before.get(name) != after.get(name)}:
            changes["attributes"] = differing
        return changes


def _parsed(metadata: str | None) -> object:
    return json.loads(metadata or "{}")


def _ids(patches: Iterable[ItemPatch]) -> list[str]:
    return [patch.item_id for patch in patches]


def _names(patch: ItemPatch) -> list[str]:
    fields = [name for name in (*_FIELDS, "timestamp", "metadata") if getattr(patch, name) is not UNSET]
    return fields + list(patch.attributes or ())
