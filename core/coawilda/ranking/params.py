"""The blend's settings. The defaults are meant for every stream."""

from typing import Annotated, Any

from pydantic import Field

from coawilda.models.component import Params
from coawilda.models.parts.settings import searched
from coawilda.signals.registry import SIGNALS


class BlendParams(Params):
    signals: list[str] = Field(
        default=list(SIGNALS), min_length=1, description="Built-in signals, and the names of any models to add to them."
    )
    signal_params: dict[str, dict[str, Any]] = Field(default={}, description="The added models' parameters, by name.")
    rate: Annotated[float, searched(0.02, 0.5, "The learning rate of the weights.", gt=0, le=2)] = 0.12
    lesson_gap: int = Field(default=32, ge=1, description="The weights settle to learning from one step in this many.")
    factor_rate: Annotated[float, searched(0.2, 1.5, "The learning rate of item factors.", gt=0, le=2)] = 0.8
    covisit_fade: Annotated[float, searched(0.7, 1, "An item's say in co-visits, per step back.", ge=0.1, le=1)] = 0.99
    text_fade: Annotated[float, searched(0.5, 0.9, "An item's say in shared words, per step back.", ge=0, le=0.9)] = (
        0.88
    )
