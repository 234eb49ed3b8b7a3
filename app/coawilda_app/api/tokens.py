"""Tokens that a site's server signs for one user, so that a web page can call the service without holding a key."""

import math
import re
import time
from collections import OrderedDict
from functools import lru_cache
from hashlib import blake2s
from typing import Any

import jwt
from msgspec.structs import replace

from coawilda.data.values import to_id
from coawilda.events import IMPRESSION, Interaction
from coawilda_app.api import limits
from coawilda_app.api.errors import ApiError
from coawilda_app.api.guard import Headers, credential, is_cross_origin
from coawilda_app.api.settings import ApiSettings
from coawilda_app.claims import ALGORITHM, AUDIENCE, LONGEST_SECONDS

BY_VISITOR = "by_visitor"  # a key that marks a list request which came with a token

_JWT = re.compile(rb"[\w-]{10,}\.[\w-]{10,}\.[\w-]*")
_IN_QUERY = re.compile(rb"(?:^|&)access_token=([^&]*)")
_TYPES = ("view", "click", IMPRESSION)
_SHOWN_ITEM_COST = 0.1
_CLOCK_SKEW_SECONDS = 300  # by which the signer's clock may be ahead of ours
_TRACKED_USERS = 100_000


class RateLimiter:
    """A token bucket for each user, which holds one minute's allowance. A request may overdraw it once."""

    def __init__(self, per_minute: int) -> None:
        self._seconds_per_unit = 60 / per_minute
        self._full_at: OrderedDict[int, float] = OrderedDict()  # by the hash of the id, least recent first

    def admit(self, user_id: str) -> None:
        wait = self._full_at.get(hash(user_id), -math.inf) + self._seconds_per_unit - 60 - time.monotonic()
        if wait > 0:
            raise ApiError(429, "this user has called too often", headers={"retry-after": str(math.ceil(wait))})
        self.charge(user_id, 1)

    def charge(self, user_id: str, units: float) -> None:
        full_at = max(self._full_at.pop(hash(user_id), -math.inf), time.monotonic())
        self._full_at[hash(user_id)] = full_at + units * self._seconds_per_unit
        if len(self._full_at) > _TRACKED_USERS:
            self._full_at.popitem(last=False)


class Visitor:
    """The user of a valid token. Its methods confine a request to what a token allows."""

    def __init__(self, user_id: str, limiter: RateLimiter) -> None:
        self.user_id = user_id
        self._limiter = limiter

    def own_list(self, request: dict[str, Any]) -> dict[str, Any]:
        self._check_user(request.get("user_id") or self.user_id)
        if request.get("n", 0) > limits.TOKEN_LIST_LENGTH:
            raise ApiError(403, f"with a token, `n` is at most {limits.TOKEN_LIST_LENGTH}")
        return request | {"user_id": self.user_id, BY_VISITOR: True}

    def own_interactions(self, interactions: list[Interaction]) -> list[Interaction]:
        cost = 0.0
        for event in interactions:
            self._check_user(event.user_id)
            if event.type not in _TYPES or event.rating is not None or event.value is not None:
                raise ApiError(403, f"a token posts only the types {', '.join(_TYPES)}, with no rating or value")
            cost += _SHOWN_ITEM_COST * (len(event.item_ids) or 1) if event.type == IMPRESSION else 1
        self._limiter.charge(self.user_id, cost)
        # A page's clock cannot be trusted, so its events count at their receipt.
        return [replace(event, timestamp=None, event_id=self._scoped(event.event_id)) for event in interactions]

    def _check_user(self, user_id: str) -> None:
        if user_id != self.user_id:
            raise ApiError(403, "this token is for another user")

    def _scoped(self, event_id: str | None) -> str | None:
        """Otherwise a page could use up the id of someone else's coming event, which would then count as a retry."""
        if event_id is None:
            return None
        return blake2s(f"{len(self.user_id)}:{self.user_id}{event_id}".encode(), digest_size=16).hexdigest()


class TokenGuard:
    """Checks a request's token, its page's origin and its user's rate."""

    def __init__(self, secret: str, settings: ApiSettings) -> None:
        self._key = jwt.Key.load(secret, ALGORITHM)
        self._origins = {origin.encode() for origin in settings.origins}
        self._limiter = RateLimiter(settings.token_rate)
        self._claims = lru_cache(maxsize=1024)(self._verify)

    def admit(self, headers: Headers, query: bytes) -> tuple[Visitor | None, bytes]:
        """The token's user, or None if the request has no token; and the query without the token."""
        if in_query := _IN_QUERY.search(query):  # `sendBeacon` can set no header
            token, query = in_query[1], query[: in_query.start()] + query[in_query.end() :]
        elif not _JWT.fullmatch(token := credential(headers, b"bearer")):
            return None, query
        user_id, expires = self._claims(token)
        seconds_left = expires - time.time()
        if seconds_left <= 0:
            raise _unauthorized("it has expired")
        if seconds_left > LONGEST_SECONDS + _CLOCK_SKEW_SECONDS:
            raise _unauthorized(f"`exp` is in Unix seconds, at most {LONGEST_SECONDS // 3600} hours ahead")
        is_foreign = is_cross_origin(headers) and headers.get(b"sec-fetch-site") != b"same-origin"
        if is_foreign and headers[b"origin"] not in self._origins:
            raise ApiError(403, "this page's origin is not among the service's COAWILDA_ALLOWED_ORIGINS")
        self._limiter.admit(user_id)
        return Visitor(user_id, self._limiter), query

    def _verify(self, token: bytes) -> tuple[str, int]:
        """The user and the expiry. Many libraries add `iat`, which must not fail a signer whose clock is ahead."""
        try:
            claims = jwt.decode(
                token,
                self._key,
                audience=AUDIENCE,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["sub", "exp"], "verify_sub": False, "verify_iat": False},
            )
            user_id = to_id(claims["sub"])
        except (jwt.InvalidTokenError, ValueError) as error:
            raise _unauthorized(str(error)) from None
        if len(user_id) > limits.ID_LENGTH:
            raise _unauthorized(f"`sub` has more than {limits.ID_LENGTH:,} characters")
        return user_id, int(claims["exp"])


def token_guard_for(settings: ApiSettings) -> TokenGuard | None:
    return TokenGuard(settings.token_secret.get_secret_value(), settings) if settings.token_secret else None


def _unauthorized(reason: str) -> ApiError:
    headers = {"www-authenticate": 'Bearer error="invalid_token"'}
    return ApiError(401, f"the token is not valid: {reason}", headers=headers)
