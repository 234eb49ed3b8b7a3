"""Where the service listens, and who may call it."""

from ipaddress import ip_address
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator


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
    live_quality: bool = Field(default=True, description="Rank a sample of interactions before learning from them.")

    @property
    def has_key(self) -> bool:
        return self.read_key is not None or self.write_key is not None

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
