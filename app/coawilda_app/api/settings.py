"""Where the service listens, and who may call it."""

import re
from ipaddress import ip_address
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from coawilda_app.claims import SECRET_LENGTH

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::\d+)?")
_DEFAULT_PORT = re.compile(r"(http://.*):80|(https://.*):443")


class ApiSettings(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)  # the input holds the keys

    host: str = Field(default="127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(default=8000, ge=0, le=65535, description="The port to listen on.")
    read_key: SecretStr | None = Field(default=None, description="Allows reads. Set alone, it leaves writes closed.")
    write_key: SecretStr | None = Field(default=None, description="Allows writes and reads.")
    allow_no_key: bool = Field(default=False, description="Listen beyond loopback although no key is set.")
    allowed_hosts: str = Field(
        default="",
        description="Comma-separated names by which a service with no key may be called, "
        "besides `localhost` and IP addresses.",
    )
    keep_alive_seconds: int = Field(
        default=620,
        ge=1,
        description="How long an idle connection is kept. Keep it above your load balancer's time, "
        "or that will reuse a connection just as the service closes it.",
    )
    token_secret: SecretStr | None = Field(
        default=None, description="Checks the tokens that your server signs for browsers. At least 32 characters."
    )
    allowed_origins: str = Field(
        default="", description="Comma-separated origins, such as `https://shop.example`, whose pages may use tokens."
    )
    token_rate: int = Field(default=600, ge=1, description="Requests and events a minute for one user's tokens.")
    live_quality: bool = Field(default=True, description="Rank a sample of interactions before learning from them.")

    @property
    def has_key(self) -> bool:
        return self.read_key is not None or self.write_key is not None

    @property
    def origins(self) -> list[str]:
        return self.allowed_origins.split(",") if self.allowed_origins else []

    @field_validator("allowed_origins")
    @classmethod
    def _as_browsers_send_them(cls, text: str) -> str:
        origins = [origin.strip().lower().removesuffix("/") for origin in text.split(",") if origin.strip()]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("an origin is a scheme and a host with no path or wildcard, such as https://shop.example")
        return ",".join(url[1] or url[2] if (url := _DEFAULT_PORT.fullmatch(name)) else name for name in origins)

    @field_validator("token_secret")
    @classmethod
    def _is_hard_to_guess(cls, secret: SecretStr | None) -> SecretStr | None:
        text = secret.get_secret_value().strip() if secret else ""
        if 0 < len(text) < SECRET_LENGTH:
            raise ValueError(f"this needs at least {SECRET_LENGTH} characters; `openssl rand -hex 32` makes a good one")
        return SecretStr(text) if text else None

    @field_validator("read_key", "write_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("a key must be printable ASCII")
        return SecretStr(text) if text else None

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if self.read_key is not None and self.read_key == self.write_key:
            raise ValueError("the read key must differ from the write key; to use one key, set only the write key")
        if self.token_secret is not None and self.token_secret == self.read_key:
            raise ValueError("the token secret must differ from the read key, because a token can write")
        if self.origins and self.token_secret is None:
            raise ValueError("pages from COAWILDA_ALLOWED_ORIGINS call with tokens, so set COAWILDA_TOKEN_SECRET too")
        if not (self.has_key or self.allow_no_key or _is_loopback(self.host)):
            raise ValueError(
                f"listening on {self.host} with no key would let anyone read and change the data: "
                "set COAWILDA_WRITE_KEY (and COAWILDA_READ_KEY), or COAWILDA_ALLOW_NO_KEY=true"
            )
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
