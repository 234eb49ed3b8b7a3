"""Which of a file's columns holds what."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from coawilda.datasets.options import ReadOptions

# Names are in order of preference, and compared without case, spaces or punctuation.
_USER = """user_id user customer_id customer person_id visitor_id member_id client_id reader_id reviewer_id account_id
    uid username visitor session_id"""
_ITEM = """item_id item product_id movie_id content_id article_id news_id post_id book_id track_id song_id video_id
    document_id doc_id stock_code sku asin isbn iid product article"""
_TIME = """timestamp event_timestamp event_time datetime time ts unix_time unix_review_time occurred_at event_date date
    invoice_date order_date purchase_date transaction_date created_at created"""
_TITLE = "title headline item_title product_title movie_title item_name product_name"
_CATEGORIES = "categories category genres genre product_category category_name category_code section tags"


@dataclass(frozen=True)
class Kind:
    """What a file lists, and the usual column names for each of its fields."""

    name: str
    required: tuple[str, ...]
    usual_names: Mapping[str, str]


ITEMS = Kind(
    "items",
    required=("item",),
    usual_names={
        "item": f"{_ITEM} id",
        "time": f"timestamp published_at published publish_date publication_date pub_date release_date {_TIME}",
        "title": f"{_TITLE} name",
        "text": "text body content description product_description abstract summary overview plot",
        "categories": _CATEGORIES,
        "expires_at": "expires_at",
        "hidden": "hidden",
        "metadata": "metadata",
    },
)
INTERACTIONS = Kind(
    "interactions",
    required=("user", "item"),
    usual_names={
        "user": _USER,
        "item": _ITEM,
        "time": _TIME,
        "type": "event_type interaction_type feedback_type type event action event_name behavior behaviour",
        "event_id": "event_id interaction_id",
    },
)
# Without an items file, the interactions may describe their items. There, `name` or `text` would be the user's.
DESCRIBED_INTERACTIONS = Kind(
    "interactions",
    required=INTERACTIONS.required,
    usual_names={
        **INTERACTIONS.usual_names,
        "title": f"{_TITLE} description",
        "text": "item_description product_description description",
        "categories": _CATEGORIES,
    },
)

_JOINED = ("time", "text", "categories")
_NO_COLUMN = "none"

Fields = dict[str, list[str]]  # the columns that each field is read from


class Columns:
    """Matches columns to fields: by the user's word where there is one, and otherwise by the usual names."""

    def __init__(self, options: ReadOptions) -> None:
        given: Mapping[str, Any] = options
        self._chosen = {
            option.removesuffix("_column"): [str(names)] if isinstance(names, str | int) else list(map(str, names))
            for option, names in given.items()
            if option.endswith("_column")
        }

    @property
    def by_number(self) -> bool:
        return any(name.isdecimal() for names in self._chosen.values() for name in names)

    def is_off(self, field: str) -> bool:
        return _NO_COLUMN in self._chosen.get(field, ())

    def match(self, kind: Kind, names: Iterable[str]) -> Fields:
        free = list(names)
        fields: Fields = {}

        def take(field: str, found: list[str]) -> None:
            if found:
                fields[field] = found if field in _JOINED else found[:1]
                free[:] = [name for name in free if name not in fields[field]]

        for field in kind.usual_names:
            take(field, _among(free, self._chosen.get(field, ())))
        for field, usual in kind.usual_names.items():
            if field not in fields and not self.is_off(field):
                found = _among(free, usual.split())[:1]
                if field == "time" and found == _among(free, ["time"]):
                    found = _among(free, ["date", "time"])
                take(field, found)
        return {field: fields[field] for field in kind.usual_names if field in fields}

    def absent(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """Each flag and value that names none of these columns."""
        return [
            (flag(field), name)
            for field, chosen in self._chosen.items()
            for name in chosen
            if name != _NO_COLUMN and not _among(names, [name])
        ]


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}-column"


def _among(names: Sequence[str], wanted: Iterable[str]) -> list[str]:
    plain = {_plain(name): name for name in reversed(names)}
    found = (name if name in names else plain.get(_plain(name)) for name in wanted)
    return list(dict.fromkeys(name for name in found if name))


@lru_cache(4096)
def _plain(name: str) -> str:
    """`User ID`, `userId` and `user_id (required)` are one name."""
    return re.sub(r"\(.*\)|[^\w\x00]|_", "", unicodedata.normalize("NFKC", name)).casefold()
