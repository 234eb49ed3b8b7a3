"""What the columns of a catalogue mean: variants, moderation and attributes."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import chain, groupby
from typing import Any
from unicodedata import normalize

from msgspec.json import decode

from coawilda.data.attributes import BUILT_IN, MAX_LIST_LENGTH, MAX_STRING_LENGTH
from coawilda.data.messages import counted
from coawilda.datasets.columns import Fields, among, snake_case
from coawilda.datasets.database import literal
from coawilda.datasets.rows import Rows
from coawilda.datasets.table import Table
from coawilda.errors import InputError
from coawilda.events import Item

ITEMS_AT_ONCE = 2_048

_STATUSES = ("status", "post_status", "visibility", "visibility_in_catalog", "catalog_visibility")
_UNLISTED = "draft|private|hidden|search|archived|unlisted|unpublished|pending|trash|deleted|inactive|disabled"
# The read key shows attributes, so a shop's private columns stay out, as do the names that filters keep for themselves.
_NO_ATTRIBUTE = rf"costs?(_|$)|margin|supplier|password|e_?mail|download|purchase_note|^meta_|^({'|'.join(BUILT_IN)}|)$"
# An attribute's type is the one that suits all of its values. Ids and barcodes stay text.
_TYPE = rf"""CASE WHEN key IN ('price', 'stock') THEN 'number'
    WHEN max(length(value)) > {MAX_STRING_LENGTH} OR max(len(split(value, ','))) > {MAX_LIST_LENGTH} THEN 'too long'
    WHEN key SIMILAR TO '(option|attribute)_?\d+_value' OR bool_or(regexp_matches(value, '^\[.*\]$|\S\|\S')) THEN 'list'
    WHEN bool_and(lower(value) SIMILAR TO if(key SIMILAR TO 'i[sn]_.*', 'true|false|0|1|backorder', 'true|false'))
    THEN 'boolean' WHEN NOT key SIMILAR TO '(.*_)?(sku|id)'
    AND bool_and(value SIMILAR TO '-?((0|[1-9]\d{{0,10}})(\.\d+|,\d\d?)?|\.\d+)') THEN 'number' ELSE 'text' END"""
_READINGS = {
    "number": "to_number(replace(p.value, ',', '.'))",
    "list": r"to_list(p.value, if(p.key LIKE 'attribute%', ', ', '\|'))",
    "boolean": "NOT is_false(p.value)",
    "text": "p.value",
}


class ItemRows(Rows):
    """Gives one item for each product, however many rows its variants take."""

    def _interpret(self, table: Table, fields: Fields, values: dict[str, str]) -> None:
        def cells(*names: str) -> list[str]:
            return [table[name] for name in among(table.columns, names)]

        if len(cells("property", "value")) == 2:
            raise InputError("it has a row for each property of an item; pivot it to a column for each")
        if snake_case(fields["item"][0]) == "sku" and cells("id"):  # WooCommerce's SKU is optional
            values["item"] = f"coalesce({values['item']}, {cells('id')[0]})"
        values["aliases"] = f"[{', '.join(cells('variant_sku', 'sku', 'variants.sku', 'id'))}]::VARCHAR[]"
        kind, parent = cells("type", "parent") if len(cells("type", "parent")) == 2 else ("''", "''")
        values["parent"] = f"CASE WHEN {kind} LIKE 'variation%' THEN replace({parent}, 'id:', '') END"
        values["variant"] = f"{values.get('title', 'NULL')} IS NULL OR {values['parent']} NOTNULL OR _line_number > 1"
        # Anything that is not plainly false hides an item: showing it by mistake does more harm.
        hides = [f"NOT is_false(present({cell}))" for cell in cells(*fields.get("hidden", ()))]
        hides += [f"is_false({cell})" for cell in cells(*fields.get("visible", ()))]
        hides += [f"lower({cell}) SIMILAR TO '{_UNLISTED}'" for cell in cells(*_STATUSES)]
        values |= {"hidden": f"list_bool_or([{', '.join(hides)}])"} if hides else {}
        if "attribute" not in self._chosen:
            others = (name for name in table.columns if name not in chain(*fields.values()))
            fields["attribute"] = [name for name in others if not re.search(_NO_ATTRIBUTE, snake_case(name))][:400]
        named = {snake_case(name)[:200]: f"present({table[name]})" for name in fields.get("attribute", ())}
        named |= {field: values[field] for field in ("price", "stock", "brand") if field in fields}
        self.fields |= {f"attributes.{name}" for name in named}
        pairs = ", ".join(f"({literal(key)}, {value})" for key, value in named.items())
        is_flat = r"NOT regexp_matches(p.value, '^(\[?\{|\[\]$)')"
        values["pairs"] = f"[p FOR p IN [{pairs}]::STRUCT(key VARCHAR, value VARCHAR)[] IF {is_flat}]"

    @property
    def aliases(self) -> str:
        """The other ids, such as its variants' SKUs, by which a row may mean a `product`."""
        known = f"SELECT unnest(aliases) AS alias, item FROM {self.table} WHERE fault IS NULL"
        return f"""(SELECT alias, min(item) AS product FROM ({known}) ANTI JOIN {self.table} AS t ON alias = t.item
            GROUP BY alias HAVING count(DISTINCT item) = 1)"""

    def sort(self) -> None:
        run, table = self._database.run, self.table
        run(f"UPDATE {table} SET parent = product FROM {self.aliases} WHERE parent = alias")
        run(f"UPDATE {table} SET item = parent WHERE parent NOTNULL")
        self._skip("item IS NULL", "no item id")
        self._check()
        dates = f"(SELECT item AS product, max(seconds) AS latest FROM {self.usable} WHERE NOT variant GROUP BY item)"
        run(f"UPDATE {table} SET seconds = latest FROM {dates} WHERE variant AND item = product")
        pairs = f"(SELECT DISTINCT * FROM (SELECT unnest(pairs, recursive := true) FROM {self.usable}))"
        types = run(f"SELECT {_TYPE} AS type, key FROM {pairs} GROUP BY key ORDER BY key")
        keys = {kind: [key for found, key in types if found == kind] for kind in (*_READINGS, "too long")}
        cases = " ".join(f"WHEN p.key IN {literal(keys[kind])} THEN to_json({sql})" for kind, sql in _READINGS.items())
        self._sorted = self._database.store_sorted(
            f"""item, seconds, variant, title, nullif(concat_ws(chr(10), teaser, text), ''), categories, tags, expiry,
                to_object(metadata), nullif(attributes, '[]'), hidden::BOOL AND parent IS NULL,
                to_json(map_from_entries([(p.key, CASE {cases} END) FOR p IN pairs])) AS typed""",
            f"{self.usable} JOIN (SELECT item, min(position) AS first FROM {table} GROUP BY item) USING (item)",
            order="seconds, first, position",
            size="strlen(concat(item, title, text, categories, metadata)) + 100 * len(pairs)",
        )
        counts = "count(*), count(DISTINCT (item, seconds)), count(*) FILTER (hidden::BOOL AND parent IS NULL)"
        rows, self.count, hidden = self._database.row(f"SELECT {counts} FROM {self.usable}")
        self.say(rows > self.count, f"{counted(rows - self.count, 'row')} merged into another of the same item")
        self.say(hidden, f"{counted(hidden, 'item')} hidden, as the file marks")
        self.notes += [f"  attributes ({kind}): {', '.join(names)}" for kind, names in keys.items() if names]

    def __iter__(self) -> Iterator[Item]:
        batches = self._database.columns(self._sorted, ITEMS_AT_ONCE)
        for _, group in groupby((row for batch in batches for row in zip(*batch, strict=True)), lambda row: row[:2]):
            yield _item(list(group))


def _item(rows: list[tuple[Any, ...]]) -> Item:
    """Of an item's own rows the last one counts. Its variants, marked in the third column, fill in what that lacks."""
    own, variants = [row for row in rows if not row[2]], [row for row in rows if row[2]]
    rows = own[-1:] + variants if own else variants[-1:]
    filled = reduce(lambda old, new: tuple(b if a is None else a for a, b in zip(old, new, strict=True)), rows)
    item, seconds, _, title, text, categories, tags, expiry, metadata, given, _, _ = filled
    attributes = _merged([decode(typed) for *_, typed in rows]) | (json.loads(given) if given else {})
    attributes = {name: tuple(v) if isinstance(v, list) else v for name, v in attributes.items() if v is not None}
    described = normalize("NFC", title or ""), normalize("NFC", text or ""), _categories(categories, tags)
    return Item(item, *described, seconds, expiry, any(hidden for *_, hidden, _ in rows), metadata, attributes or None)


@lru_cache(4096)
def _categories(*lists: str | None) -> tuple[str, ...]:
    """`Clothing > Hats` is in each of its levels too."""
    written = (name.replace("\x1f", ",") for names in lists for name in json.loads(names or "[]") if name)
    names = (normalize("NFC", level.strip()) for name in written for level in (name, *name.split(" > ")))
    return tuple(name for name in dict.fromkeys(names) if name not in ("", "(no genres listed)"))


def _merged(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """A product has its variants' lowest price, all their stock and all their options. Otherwise the first row wins."""
    values: dict[str, list[Any]] = {}
    for row in rows:
        for key, value in row.items():
            if option := re.fullmatch(r"((?:option|attribute)_?\d+)_(name|value|visible|global|default)", key):
                name = row.get(f"{option[1]}_name") or rows[0].get(f"{option[1]}_name") or option[1]
                key = snake_case(str(name)) if option[2] == "value" and value != ["Default Title"] else ""
            if value is not None and key not in ("", *BUILT_IN):
                values.setdefault(key, []).append(int(value) if isinstance(value, float) and value % 1 == 0 else value)
    merged = {key: found[0] for key, found in values.items()}
    for key, found in values.items():
        if all(isinstance(value, list) for value in found):
            merged[key] = list(dict.fromkeys(filter(None, chain(*found))))
        elif key in ("price", "stock") and not any(isinstance(value, list) for value in found):
            merged[key] = min(found) if key == "price" else sum(found)
    return merged
