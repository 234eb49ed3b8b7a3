"""Every setting. A flag beats a COAWILDA_* variable, which beats the config file."""

import os
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_origin

from pydantic import BaseModel, Field, PrivateAttr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from coawilda.config import Config
from coawilda.data.event_types import plain_name
from coawilda.errors import InputError
from coawilda.models.registry import allow_model, model_names_in
from coawilda_app.api.settings import ApiSettings
from coawilda_app.store.settings import StoreSettings

_STORES = {"data_dir", "redis_url"}
_PREFIX = "COAWILDA_"
_CLIENT_VARIABLES = {"COAWILDA_URL"}
# For a Service named `coawilda` or `coawilda-anything`, Kubernetes sets these in every pod of the namespace.
_KUBERNETES_VARIABLE = re.compile(
    r"\w+_(SERVICE_HOST=|SERVICE_PORT(_\w+)?=|PORT=(TCP|UDP|SCTP)://|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?=)"
)
_RESET = "default"  # as the value of a model setting, it drops the stored one


class Settings(BaseSettings, ApiSettings, StoreSettings, Config):
    """The settings of a service, from `load_settings`.

    The fields of `Config` only say what was asked for. `wanted_config` gives what is to be served.
    """

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_nested_delimiter="__", env_ignore_empty=True, hide_input_in_errors=True
    )

    config: Path | None = Field(default=None, description="A TOML file of settings.")
    language: str | None = Field(default=None, description="Short for `topics.language`.")
    allowed_models: str = Field(
        default="", description="Comma-separated `module:Class` names that stored data may import, besides `model`."
    )
    workers: int = Field(default=1, ge=1, le=256, description="Processes, each with a copy of the model.")
    snapshot_seconds: float = Field(default=300, gt=0, description="The longest time between a write and a snapshot.")
    max_queued_events: int = Field(default=50_000, ge=1, description="Past this many waiting, writes get 503.")

    _asked: dict[str, Any] | None = PrivateAttr(default=None)  # model settings as given, with no default filled in

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Only `load_settings` reads the environment, because it has rules for sources that disagree."""
        return (init_settings,)

    @field_validator("workers")
    @classmethod
    def _one_on_windows(cls, workers: int) -> int:
        if workers > 1 and sys.platform == "win32":
            raise ValueError(
                "Windows runs one worker only; for more, use WSL, a container, or several services on Redis"
            )
        return workers

    def wanted_config(self, stored: Config | None = None) -> Config:
        """The stored model settings, changed only where a flag, a variable or the file names one."""
        base = (stored or Config()).model_dump()
        asked = self._asked
        if asked is None:
            asked = self.model_dump(include=set(Config.model_fields), exclude_unset=True)
        model = asked.get("model", base["model"])
        if (Config().model if model == _RESET else model) != base["model"]:
            base["params"] = {}  # they were another model's
        # A type that is named again, in whatever spelling, loses its stored weight.
        renamed = set(map(plain_name, asked["feedback"])) if isinstance(asked.get("feedback"), dict) else set()
        base["feedback"] = {
            name: weight for name, weight in base["feedback"].items() if plain_name(name) not in renamed
        }
        with _as_input_error():
            return Config.model_validate(_without_resets(_overlay(base, asked)))

    def allow_models(self) -> None:
        """Let stored data import the models that these settings name."""
        _allow_models(self.model_dump(include={"model", "params", "allowed_models"}))


def load_settings(**flags: Any) -> Settings:
    """Settings from all three sources. A flag that is None was not given."""
    with _as_input_error():
        values = _gather(flags)
        asked = _model_settings(values)
        others = {name: value for name, value in values.items() if name not in asked}
        settings = Settings(**others, **_without_resets(asked))
    settings._asked = asked
    return settings


def load_store_settings(**flags: Any) -> StoreSettings:
    """Likewise, for commands that serve nothing and so need no keys. It also allows the models that they name."""
    with _as_input_error():
        values = _gather(flags)
        _allow_models(values)
        return StoreSettings.model_validate(values)


def read_config(path: Path) -> Config:
    """The model that a config file describes. Its service settings, and the environment, play no part."""
    values = _read_file(path)
    with _as_input_error(f"{path}: "):
        return Config.model_validate(_without_resets(_model_settings(values)))


def _gather(flags: dict[str, Any]) -> dict[str, Any]:
    """The values of all sources together."""
    variables = _read_variables()
    given = {name: value for name, value in flags.items() if value is not None}
    path = given.get("config", variables.get("config"))
    return _override(_override(_read_file(Path(path)) if path else {}, variables), given)


def _read_variables() -> dict[str, Any]:
    """A misspelt name is refused, because the setting that it was meant for may be a key."""
    variables = EnvSettingsSource(Settings)()
    known = [_PREFIX + name.upper() for name in Settings.model_fields]
    tables = tuple(f"{_PREFIX}{name.upper()}__" for name in Settings.model_fields if _is_table(name))
    for spelling, value in os.environ.items():
        name = spelling.upper()
        if not value or not name.startswith(_PREFIX) or name in _CLIENT_VARIABLES:
            continue
        if _KUBERNETES_VARIABLE.match(f"{name}={value.upper()}"):
            variables.pop(name.removeprefix(_PREFIX).lower(), None)
        elif name not in known and not name.startswith(tables):
            guess = "".join(f": did you mean {match}?" for match in get_close_matches(name, known, n=1, cutoff=0.8))
            raise InputError(f"the environment variable {spelling} is not a setting{guess}")
    return variables


def _is_table(name: str) -> bool:
    field = Settings.model_fields[name]
    return get_origin(field.annotation) is dict or isinstance(field.default, BaseModel)


def _model_settings(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in Config.model_fields}


def _without_resets(table: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in table.items() if value != _RESET}
    return {name: _without_resets(value) if isinstance(value, dict) else value for name, value in kept.items()}


def _allow_models(values: dict[str, Any]) -> None:
    for name in (*model_names_in(values), *str(values.get("allowed_models", "")).split(",")):
        allow_model(name.strip())


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    if unknown := values.keys() - (Settings.model_fields.keys() - {"config"}):
        raise InputError(f"{path}: unknown settings {sorted(unknown)}")
    return _override({}, values)


def _override(weaker: dict[str, Any], source: dict[str, Any]) -> dict[str, Any]:
    if source.keys() >= _STORES:
        raise InputError("name a data folder or a Redis URL, not both")
    values = _overlay(weaker, source)
    if "data_dir" in source:
        values["redis_url"] = None
    if "model" in source and source["model"] != weaker.get("model", source["model"]):
        values["params"] = source.get("params", {})
    if "language" in values:
        return _overlay(values, {"topics": {"language": values.pop("language")}})
    return values


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes`. Tables are merged key by key, at any depth."""
    merged = base | changes
    for name, change in changes.items():
        if isinstance(change, dict) and isinstance(base.get(name), dict):
            merged[name] = _overlay(base[name], change)
    return merged


@contextmanager
def _as_input_error(context: str = "") -> Iterator[None]:
    """One line that names each bad setting, but never its value, which may be a secret."""
    try:
        yield
    except SettingsError as error:
        raise InputError(f"{error}: a table in a variable is written as JSON") from None
    except ValidationError as error:
        faults = (
            ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))))
            for fault in error.errors()
        )
        raise InputError(context + "; ".join(faults)) from None
