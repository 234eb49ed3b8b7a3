"""Parameters that several models have, with the ranges that are allowed and those that `tune` searches."""

from typing import Annotated, Any

from pydantic import Field

from coawilda.steps import MOST_NEGATIVES


def searched(low: float, high: float, description: str, **limits: Any) -> Any:
    return Field(description=description, json_schema_extra={"search": [low, high]}, **limits)


Dimension = Annotated[int, searched(4, 64, "The length of each factor.", ge=1, le=256)]
Rate = Annotated[float, searched(0.005, 0.5, "The learning rate, η.", gt=0, le=1)]
Penalty = Annotated[float, searched(0.0001, 0.2, "The weight λ of a factor's squared length in the loss.", ge=0, le=1)]
Spread = Annotated[float, searched(0.005, 0.3, "The standard deviation of a new factor's elements.", ge=1e-6, le=10)]
Negatives = Annotated[int, searched(5, 90, "Items drawn as zeros for each event.", ge=0, le=MOST_NEGATIVES)]
Decay = Annotated[float, searched(0.5, 0.98, "γ: what an item's weight keeps for each later item.", ge=0, le=1)]
Neighbourhood = Annotated[
    int, searched(20, 1000, "The strongest partners that each item is sure to keep.", ge=1, le=5000)
]
StoredEvents = Annotated[int, Field(ge=1, le=50_000_000, description="Only this many of the latest events are kept.")]
Period = Annotated[float, Field(ge=0.001, le=1e6, description="Hours of stream time between retrainings.")]
Passes = Annotated[int, searched(1, 15, "Passes over the stored events in each retraining.", ge=1, le=100)]
Pace = Annotated[int, Field(ge=1, le=100_000, description="Stored events that a retraining visits in one step.")]
BothWays = Annotated[bool, Field(description="Count a pair for its later item too, and not only for its earlier one.")]
