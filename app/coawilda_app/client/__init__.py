"""A typed client for the service. Importing it loads neither the service nor the models."""

from coawilda_app.client.answers import (
    Drift,
    ItemList,
    ListedItem,
    PastInteraction,
    Receipt,
    Recommendations,
    ShownItem,
    Stats,
    TypeStats,
    UserExport,
)
from coawilda_app.client.client import Client
from coawilda_app.client.errors import ServiceError
from coawilda_app.client.tokens import sign_token
from coawilda_app.client.writer import Refusal
from coawilda_app.detail import Detail

__all__ = [
    "Client",
    "Detail",
    "Drift",
    "ItemList",
    "ListedItem",
    "PastInteraction",
    "Receipt",
    "Recommendations",
    "Refusal",
    "ServiceError",
    "ShownItem",
    "Stats",
    "TypeStats",
    "UserExport",
    "sign_token",
]
