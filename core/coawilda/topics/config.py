"""Settings of the text pipeline."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from coawilda.text.languages import known_language


class TopicConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    language: Annotated[str, AfterValidator(known_language)] = Field(
        default="english", description="The main language, whose stemmer is used; `none` keeps every word whole."
    )
    count: int = Field(default=20, ge=2, le=200, description="The number of topics.")
    adaptive: bool = Field(default=True, description="Detect drift and retrain. Without it this is online LDA.")
    delta: float = Field(default=0.002, gt=0, lt=1, description="ADWIN's δ. Lower gives fewer and later alarms.")
    max_words: int = Field(default=50_000, ge=2_000, le=2_000_000, description="Past this, the rarest words go.")
    memory: int = Field(default=10_000, ge=100, le=10**9, description="Documents that online LDA averages over.")
