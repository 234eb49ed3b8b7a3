"""The settings that decide what a recommender learns."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from coawilda.data.event_types import plain_name
from coawilda.topics.config import TopicConfig


class Config(BaseModel):
    """Two recommenders with equal configs reach the same state from the same events."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str = Field(default="blend", description="A model's name, or `module:Class` for one of your own.")
    params: dict[str, Any] = Field(default={}, description="The model's own parameters.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seeds every random choice.")
    topics: TopicConfig = TopicConfig()
    feedback: dict[str, Annotated[float, Field(ge=-100, le=100)]] = Field(
        default={},
        max_length=200,
        description="Weights by interaction type, in place of the defaults. "
        "Zero is only recorded. Below zero also keeps the item out of the user's lists.",
    )
    rating_scale: tuple[float, float] = Field(default=(1, 5), description="The lowest and the highest rating.")
    max_age_hours: float | None = Field(default=None, gt=0, description="Older items are left out of every list.")
    trending_half_life_hours: float = Field(default=6, gt=0, description="How fast recent popularity fades.")
    max_users: int = Field(default=5_000_000, ge=16, lt=2**30, description="Past this, the idlest users go.")
    max_items: int = Field(default=2_000_000, ge=16, lt=2**30, description="Past this, dead and idle items go.")
    max_history: int = Field(default=1_000, ge=1, le=100_000, description="Interactions kept per user.")
    max_seen: int = Field(default=10_000, ge=1, le=1_000_000, description="Seen items remembered per user.")
    max_exposure: int = Field(default=500, ge=1, le=100_000, description="Shown items remembered per user.")
    max_event_ids: int = Field(default=1_000_000, ge=1, lt=2**30, description="Latest event ids checked for retries.")

    @field_validator("feedback")
    @classmethod
    def _never_liking(cls, given: dict[str, float]) -> dict[str, float]:
        weights = {name.lower(): weight for name, weight in given.items()}
        if any(weight > 0 for name, weight in weights.items() if plain_name(name) in ("dislike", "impression")):
            raise ValueError("dislike and impression cannot weigh more than 0")
        return weights

    @field_validator("rating_scale")
    @classmethod
    def _rising(cls, scale: tuple[float, float]) -> tuple[float, float]:
        if scale[0] >= scale[1]:
            raise ValueError("give the lowest rating and then the highest")
        return scale
