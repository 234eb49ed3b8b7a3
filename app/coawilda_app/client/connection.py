"""One request, repeated until it is answered."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx
import msgspec
from msgspec import Struct

from coawilda.errors import InputError
from coawilda_app.client.errors import ServiceError
from coawilda_app.detail import Detail

_PASSING_STATUSES = {408, 429, 502, 503, 504}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


class Reply(NamedTuple):
    body: bytes
    is_repeat: bool  # an earlier try may have taken effect

    def decode[Answer](self, shape: type[Answer]) -> Answer:
        try:
            return msgspec.json.decode(self.body, type=shape)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ServiceError(f"the answer is not one that a coawilda service gives: {error}") from None


class _Problem(Struct):
    code: str
    message: str
    details: list[Detail] = []


class _ErrorAnswer(Struct):
    error: _Problem


class Connection:
    def __init__(self, url: str, key: str | None, timeout: float, transport: httpx.BaseTransport | None) -> None:
        address = _parse_url(url)
        headers = {"content-type": "application/json"}
        if key := (key or "").strip():
            if not (key.isascii() and key.isprintable()):  # httpx's own error would quote the key
                raise InputError("a key must be printable ASCII")
            # A password in the URL, for a proxy in front, takes the Authorization header.
            headers |= {"x-api-key": key} if address.userinfo else {"authorization": f"Bearer {key}"}
        self._name = str(address.copy_with(userinfo=b"")).rstrip("/")
        is_local = address.host in ("localhost", "127.0.0.1", "::1")  # which no proxy from the environment can reach
        self._http = httpx.Client(
            base_url=address, headers=headers, timeout=timeout, transport=transport, trust_env=not is_local
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        *,
        retry_seconds: float,
        query: Mapping[str, Any] | None = None,
        body: bytes | None = None,
    ) -> Reply:
        """Every route is safe to repeat, provided that interactions have event ids."""
        is_repeat, pause, deadline = False, _FIRST_PAUSE, None
        while True:
            try:
                response = self._http.request(method, path, params=query, content=body)
            except httpx.InvalidURL as error:
                raise InputError(f"the request cannot be sent: {error}") from None
            except httpx.RequestError as error:
                failure = ServiceError(f"no answer from {self._name}: {str(error) or type(error).__name__}")
                asked_wait = 0.0
                is_repeat |= not isinstance(error, _NEVER_SENT)
            else:
                if response.is_success:
                    return Reply(response.content, is_repeat)
                failure, asked_wait = self._refusal(response), _retry_after(response)
                if response.status_code not in _PASSING_STATUSES:
                    raise failure
                is_repeat |= response.status_code >= 500
            deadline = deadline or time.monotonic() + retry_seconds
            left = deadline - time.monotonic()
            if left <= asked_wait:
                raise failure
            # The jitter keeps many clients from coming back at the same moment.
            time.sleep(min(asked_wait + pause * random.uniform(0.5, 1), left))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _refusal(self, response: httpx.Response) -> ServiceError:
        status = response.status_code
        try:
            problem = msgspec.json.decode(response.content, type=_ErrorAnswer).error
        except msgspec.DecodeError, UnicodeError:  # from a proxy, or another kind of server
            return ServiceError(f"{self._name} answered {status} {httpx.codes.get_reason_phrase(status)}", status)
        return ServiceError(problem.message, status, problem.code, problem.details)


def _parse_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    raise InputError("the service's URL must look like http://127.0.0.1:8000")


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    if value.isdecimal():
        return float(value)
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return 0
