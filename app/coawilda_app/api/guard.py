"""Decides who may call a route without a token: holders of a key, or anyone but other sites' pages."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2s
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import SecretStr

from coawilda_app.api.errors import ApiError
from coawilda_app.api.settings import ApiSettings

Headers = dict[bytes, bytes]


class KeyGuard:
    """With either key set, every call needs a key. A browser never adds one by itself, so its origin is moot."""

    def __init__(self, read_key: SecretStr | None, write_key: SecretStr | None) -> None:
        self._read, self._write = (
            _digest(key.get_secret_value().encode()) if key else b"" for key in (read_key, write_key)
        )

    def admit(self, headers: Headers, writes: bool) -> None:
        given = _digest(headers.get(b"x-api-key") or credential(headers, b"bearer"))
        may_read, may_write = compare_digest(given, self._read), compare_digest(given, self._write)
        if not (may_read or may_write):
            message = "send a valid key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`"
            raise ApiError(401, message, headers={"www-authenticate": "Bearer"})
        if writes and not may_write:
            raise ApiError(403, "writes and users' data need the service's COAWILDA_WRITE_KEY, not the read key")


class KeylessGuard:
    """With no key, any program may call, but a web page may only if this service served it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {"localhost", *(name.strip().lower() for name in names)}
        self._is_ours = lru_cache(maxsize=16)(self._check_host)

    def admit(self, headers: Headers, writes: bool) -> None:
        host = headers.get(b"host")
        if host is not None and not self._is_ours(host):
            raise ApiError(403, "a service with no key does not answer to this name; see COAWILDA_ALLOWED_HOSTS")
        # Images, scripts and links carry no Origin, but they do say where they come from.
        site = headers.get(b"sec-fetch-site", b"none")
        if site not in (b"none", b"same-origin") or is_cross_origin(headers):
            raise ApiError(403, "a service with no key does not answer pages from other sites")

    def _check_host(self, host: bytes) -> bool:
        """A stranger can point their own name at us and so share our origin. They cannot do that with an address."""
        try:
            name = urlsplit(f"//{host.decode()}").hostname or "?"
            return name in self._names or bool(ip_address(name))
        except ValueError:
            return False


Guard = KeyGuard | KeylessGuard


def guard_for(settings: ApiSettings) -> Guard:
    if settings.has_key:
        return KeyGuard(settings.read_key, settings.write_key)
    return KeylessGuard([settings.host, *settings.allowed_hosts.split(",")])


def credential(headers: Headers, scheme: bytes) -> bytes:
    """What follows this scheme in the `Authorization` header, or nothing."""
    given, _, value = headers.get(b"authorization", b"").partition(b" ")
    return value.strip() if given.lower() == scheme else b""


def is_cross_origin(headers: Headers) -> bool:
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2] != headers.get(b"host")


def _digest(key: bytes) -> bytes:
    """Digests are equally long, so comparing them does not give away a key's length."""
    return blake2s(key).digest()
