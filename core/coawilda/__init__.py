"""Real-time recommendations from item text and user interactions."""

# Lazy, so that the client and `--help` do not wait for numba.
lazy from coawilda.config import Config
lazy from coawilda.events import Interaction, Item
lazy from coawilda.models.base import Model
lazy from coawilda.models.registry import allow_model, register_model
lazy from coawilda.recommender import Recommender

__all__ = ["Config", "Interaction", "Item", "Model", "Recommender", "allow_model", "register_model"]
