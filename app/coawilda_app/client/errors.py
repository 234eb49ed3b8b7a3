"""A call that failed."""

from collections.abc import Sequence

from coawilda_app.client.answers import Receipt
from coawilda_app.detail import Detail


class ServiceError(OSError):
    """The service refused a call, or did not answer it in spite of retries. Then `status` is None."""

    def __init__(self, message: str, status: int | None = None, code: str = "", details: Sequence[Detail] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code
        self.details = list(details)
        self.written = Receipt()  # the batches of this call that were stored before it failed
