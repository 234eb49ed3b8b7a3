"""The forms in which callers name data and models."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

from pydantic import ValidationError

from coawilda.config import Config
from coawilda.datasets.stream import Stream
from coawilda.errors import InputError
from coawilda.models.base import Model
from coawilda.models.registry import build_model, model_class, name_of
from coawilda.models.trending import Trending
lazy from coawilda.datasets.reader import read_stream  # DuckDB is slow to import

type ModelChoice = str | Config | type[Model]
type ModelChoices = ModelChoice | Iterable[ModelChoice] | Mapping[str, ModelChoice] | None
type OnProgress = Callable[[str, float], None]

BASELINE = "trending"


def to_stream(source: object, items: object = None) -> Stream:
    """`source` is a Stream, a path or a data frame of interactions; `items` is a path or a data frame."""
    if isinstance(source, Stream):
        if items is not None:
            raise InputError("a Stream already holds its items")
        return source

    if isinstance(source, str | PathLike):
        return read_stream(source, items=items)
    return read_stream(interactions=source, items=items)


def to_configs(models: ModelChoices, settings: Mapping[str, Any] | None = None) -> dict[str, Config]:
    """A checked config for each model, under a label of its own.

    A name in `settings` is a parameter (`rate`), which goes to every model that has it; one model's parameter
    (`factor.rate`); or a field of `Config` (`seed`, `topics.count`).
    """
    if isinstance(models, Mapping):
        configs = {str(label): _to_config(model) for label, model in models.items()}
    else:
        several = models if isinstance(models, Iterable) and not isinstance(models, str | Config) else [models]
        configs = _labelled([_to_config(model) for model in several])
    if not configs:
        raise InputError("name at least one model")
    for name, value in (settings or {}).items():
        paths = {label: path for label, config in configs.items() if (path := _path(config, name))}
        if not paths:
            known = {field for config in configs.values() for field in model_class(config.model).Params.model_fields}
            raise InputError(f"no setting is named {name!r}. The parameters are: {', '.join(sorted(known)) or 'none'}")
        configs |= {label: _with_value(configs[label], path, value) for label, path in paths.items()}
    for config in configs.values():  # a mistake in the last must not wait for the others to run
        build_model(model_class(config.model), config.params, config)
    return configs


def baseline_for(config: Config) -> dict[str, Config]:
    """The trending list under the same settings, with its label."""
    return {BASELINE: config.model_copy(update={"model": name_of(Trending), "params": {}})}


def _with_value(config: Config, path: Iterable[str], value: object) -> Config:
    """A copy of `config` that holds `value` at a path such as ("params", "rate")."""
    *tables, name = path
    table = fields = config.model_dump()
    for key in tables:
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise InputError(f"{key} is a single setting, so it has no {name!r}")
    table[name] = value
    try:
        return Config.model_validate_json(json.dumps(fields, default=str))
    except ValidationError as error:
        raise InputError(f"{'.'.join([*tables, name])}: {error.errors()[0]['msg']}") from None


def _to_config(model: ModelChoice | None) -> Config:
    if model is None:
        return Config()
    if isinstance(model, Config):
        return model
    if isinstance(model, str):
        return Config(model=model)
    if isinstance(model, type):
        return Config(model=name_of(model))
    raise InputError(f"a model is a name, a Config or a subclass of Model, not a {type(model).__name__}")


def _labelled(configs: list[Config]) -> dict[str, Config]:
    uses: Counter[str] = Counter()
    labelled = {}
    for config in configs:
        uses[config.model] += 1
        labelled[config.model if uses[config.model] == 1 else f"{config.model} ({uses[config.model]})"] = config
    return labelled


def _path(config: Config, name: str) -> list[str]:
    """Where a setting lies in this config. Empty if it is not this model's."""
    path = name.removeprefix(f"{config.model}.").split(".")
    if path[0] in model_class(config.model).Params.model_fields:
        return ["params", *path]
    return path if path[0] in Config.model_fields and path[0] != "model" else []
