"""Keeps a recommender equal to what a store's log says, on the event loop."""

from coawilda_app.engine.engine import Engine
from coawilda_app.engine.status import EngineStatus
from coawilda_app.engine.writes import Receipt, Unavailable

__all__ = ["Engine", "EngineStatus", "Receipt", "Unavailable"]
