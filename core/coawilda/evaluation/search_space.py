"""The parameters that `tune` searches: those whose field has `json_schema_extra={"search": [low, high]}`."""

from collections.abc import Iterator
from typing import cast, get_args

from optuna.distributions import FloatDistribution, IntDistribution
from pydantic import BaseModel

Range = FloatDistribution | IntDistribution

_WIDE = 20  # a range that spans this factor is searched on a log scale


def search_space(params: BaseModel, prefix: str = "") -> Iterator[tuple[str, Range, object]]:
    """Each parameter's dotted name, its range and its present value."""
    for name, field in type(params).model_fields.items():
        value, extra = getattr(params, name), field.json_schema_extra
        if isinstance(value, BaseModel):
            yield from search_space(value, f"{prefix}{name}.")
        elif isinstance(extra, dict) and "search" in extra:
            bounds = cast("list[float]", extra["search"])
            yield prefix + name, _range(*bounds, whole=int in (field.annotation, *get_args(field.annotation))), value


def _range(low: float, high: float, *, whole: bool) -> Range:
    log = low > 0 and high / low >= _WIDE
    return IntDistribution(int(low), int(high), log=log) if whole else FloatDistribution(low, high, log=log)
