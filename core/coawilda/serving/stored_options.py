"""A scenario as users write it, checked and turned into its event."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict

import msgspec
from msgspec import Meta, msgpack

from coawilda.data.values import to_id
from coawilda.errors import InputError
from coawilda.events import Scenario, Variant
from coawilda.filters.table import AttributeTable
from coawilda.pipeline.lists import ID_LISTS
from coawilda.pipeline.rules import NO_RULES

MAX_SCENARIOS = 1000
MAX_VARIANTS = 20
MAX_NAME_LENGTH = 100
MAX_BYTES = 1 << 20

_ROUNDING = 0.011  # so that three shares of 0.33 add up to 1

_Fraction = Annotated[float, Meta(ge=0, le=1)]


class _Options(TypedDict, total=False):
    """The options that can be stored. `Rules` checks those that it reads."""

    n: Annotated[int, Meta(ge=1, le=1000)]
    filter: Any
    boost: Any
    pin: Any
    distinct: Any
    diversity: Any
    category: list[str | int] | str | int
    exclude_category: list[str | int] | str | int
    exclude: list[str | int] | str | int
    seen_types: list[str] | str
    include_seen: bool
    only_seen: bool
    explore: _Fraction
    ranker: Literal["model", "trending", "newest", "external"]
    context: dict[str, str]
    explain: bool
    metadata: bool  # for the service


class _Variant(msgspec.Struct, forbid_unknown_fields=True):
    share: _Fraction
    options: Any = None


def to_scenario(name: object, options: object, variants: object, attributes: AttributeTable | None) -> Scenario:
    """With `attributes`, its rules may name only attributes that some item has."""
    variants = {} if variants is None else variants
    if not isinstance(variants, Mapping) or len(variants) > MAX_VARIANTS:
        raise InputError(f"variants: expected an object of at most {MAX_VARIANTS} names, each with its share")
    scenario = Scenario(
        _name(name),
        _options("options", options, attributes),
        {_name(key): _variant(f"variants.{key}", variant, attributes) for key, variant in variants.items()},
    )
    total = sum(variant.share for variant in scenario.variants.values())
    if variants and abs(total - 1) > _ROUNDING:
        raise InputError(f"variants: the shares must add up to 1, not {total:g}")
    try:
        stored = msgpack.encode(scenario)
    except (TypeError, OverflowError, UnicodeError) as error:
        raise InputError(f"a scenario holds only plain JSON values, with integers of 64 bits: {error}") from None
    if len(stored) > MAX_BYTES:
        raise InputError(f"a scenario takes at most {MAX_BYTES >> 20} MiB")
    return msgpack.decode(stored, type=Scenario)  # a copy, and just as other replicas will read it


def _name(given: object) -> str:
    if not isinstance(given, str) or not 0 < len(given) <= MAX_NAME_LENGTH or not given.isprintable():
        raise InputError(
            f"a scenario's or variant's name is 1 to {MAX_NAME_LENGTH} printable characters: {given!r:.40}"
        )
    return given


def _variant(path: str, given: object, attributes: AttributeTable | None) -> Variant:
    try:
        variant = given if isinstance(given, Variant) else msgspec.convert(given, _Variant)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}") from None
    return Variant(variant.share, _options(f"{path}.options", variant.options, attributes))


def _options(path: str, given: object, attributes: AttributeTable | None) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{path}: expected an object of list options, not {given!r:.40}")
    named = {name: value for name, value in (given or {}).items() if value is not None}
    for name in named:
        if name not in _Options.__optional_keys__:
            raise InputError(f"{path}: {name!r:.40} is not one of {', '.join(_Options.__annotations__)}")
    try:
        options: dict[str, Any] = {**msgspec.convert(named, _Options)}
        for name in options.keys() & ID_LISTS:
            options[name] = list(map(to_id, options[name] if isinstance(options[name], list) else [options[name]]))
        NO_RULES.with_options(options, attributes)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{path}: {error}") from None
    return options
