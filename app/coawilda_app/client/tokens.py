"""Signs the token with which one user's web page calls the service."""

import time

import jwt

from coawilda.data.values import to_id
from coawilda.errors import InputError
from coawilda_app.claims import ALGORITHM, AUDIENCE, LONGEST_SECONDS, SECRET_LENGTH


def sign_token(secret: str, user_id: str | int, seconds: float = 900) -> str:
    """A token that lasts `seconds`. `secret` is the service's `token_secret`; the service is not called."""
    if len(secret := secret.strip()) < SECRET_LENGTH:
        raise InputError(f"the token secret has at least {SECRET_LENGTH} characters")
    if not 1 <= seconds <= LONGEST_SECONDS:
        raise InputError(f"a token lasts from 1 to {LONGEST_SECONDS:,} seconds")
    claims = {"sub": to_id(user_id), "aud": AUDIENCE, "exp": round(time.time() + seconds)}
    return jwt.encode(claims, jwt.Key.load(secret, ALGORITHM))
