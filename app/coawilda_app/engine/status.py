"""What the engine reports about itself."""

from msgspec import Struct


class EngineStatus(Struct):
    store: str
    store_up: bool = False
    head: int = 0
    applied: int = 0
    lag: int = 0
    queued: int = 0  # events
    snapshot_time: float | None = None
    snapshot_bytes: int = 0
    snapshot_failures: int = 0
    snapshots: int = 0  # taken by this process
    retraining_seconds: float = 0.0
    last_retraining_seconds: float | None = None
    log: str = ""  # tells one log from another, as after an import
    rollbacks: int = 0  # times that the store was found to have lost entries
