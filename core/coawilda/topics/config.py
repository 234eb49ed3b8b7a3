"""Settings of the text pipeline."""

from pydantic import BaseModel, ConfigDict, Field


class TopicConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    language: str = Field(default="english", description="Chooses stop words and the Snowball stemmer.")
    count: int = Field(default=20, ge=2, le=200, description="The number of topics.")
    adaptive: bool = Field(default=True, description="Detect drift and retrain. Without it this is online LDA.")
