"""A call that failed."""

from collections.abc import Sequence

from msgspec import Struct

from coawilda_app.client.answers import Receipt


class Detail(Struct, frozen=True):
    """One bad value. `row` counts from 0 among all the rows of the call, however they were batched."""

    row: int | None
    field: str | None
    message: str

    def __str__(self) -> str:
        row = None if self.row is None else f"row {self.row}"
        return ": ".join(filter(None, (row, self.field, self.message)))


class ServiceError(OSError):
    """The service refused a call, or did not answer it in spite of retries. Then `status` is None."""

    def __init__(self, message: str, status: int | None = None, code: str = "", details: Sequence[Detail] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code
        self.details = list(details)
        self.written = Receipt()  # the batches of this call that were stored before it failed
