"""Where the log and its snapshots are kept."""

from pathlib import Path

from pydantic import BaseModel, Field, SecretStr


class StoreSettings(BaseModel):
    data_dir: Path = Field(default=Path("coawilda-data"), description="The folder of the SQLite store.")
    redis_url: SecretStr | None = Field(default=None, description="Keep the data in this Redis instead.")
    redis_prefix: str = Field(default="coawilda", pattern=r"^[\w.:/-]+$", description="Sets this deployment apart.")
    redis_sentinel_password: SecretStr | None = Field(default=None, description="The Sentinels' own password.")
    redis_replicas: int | None = Field(
        default=None, ge=0, description="Redis replicas that must confirm a write. By default, all that are connected."
    )
    redis_allow_loss: bool = Field(
        default=False, description="Use a Redis that has neither an append-only file nor a replica."
    )
    store_timeout_seconds: float = Field(default=3, ge=0.1, le=600, description="A silent store counts as down.")
