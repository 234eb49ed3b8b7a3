"""The part of an error that the service sends and the client reads."""

from msgspec import Struct


class Detail(Struct, frozen=True):
    """One bad value. `row` counts from 0 among the items or interactions of a call, and is null elsewhere."""

    row: int | None
    field: str | None
    message: str

    def __str__(self) -> str:
        row = None if self.row is None else f"row {self.row}"
        return ": ".join(filter(None, (row, self.field, self.message)))
