"""What a user can tell the reader. The command line has a flag for each."""

from collections.abc import Sequence
from typing import Literal, TypedDict

DateOrder = Literal["dmy", "mdy", "ymd"]


class ReadOptions(TypedDict, total=False):
    """Needed only where the usual column names and spellings do not apply. Each file uses the columns that it has."""

    user_column: str | Sequence[str]
    session_column: str | Sequence[str]
    item_column: str | Sequence[str]
    time_column: str | Sequence[str]  # two in one file are a date and a time of day
    type_column: str | Sequence[str]
    event_id_column: str | Sequence[str]
    rating_column: str | Sequence[str]
    quantity_column: str | Sequence[str]
    price_column: str | Sequence[str]
    value_column: str | Sequence[str]
    context_column: str | Sequence[str]
    title_column: str | Sequence[str]
    text_column: str | Sequence[str]  # several in one file are joined
    categories_column: str | Sequence[str]  # likewise
    attribute_column: str | Sequence[str]
    default_type: str
    rating_scale: tuple[float, float]  # the file's lowest and highest possible rating
    ratings_as_likes: bool
    date_order: DateOrder
    date_format: str  # a strptime pattern, "unix" or "spreadsheet"
    encoding: str
