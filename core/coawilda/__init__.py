"""Real-time recommendations from item text and user interactions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coawilda.config import Config as Config
    from coawilda.events import Interaction as Interaction
    from coawilda.events import Item as Item
    from coawilda.models.base import Model as Model
    from coawilda.models.registry import allow_model as allow_model
    from coawilda.models.registry import register_model as register_model
    from coawilda.recommender import Recommender as Recommender

_HOMES = {
    "Config": "config",
    "Interaction": "events",
    "Item": "events",
    "Model": "models.base",
    "Recommender": "recommender",
    "allow_model": "models.registry",
    "register_model": "models.registry",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the client and `--help` do not wait for numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
