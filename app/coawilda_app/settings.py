"""Every setting. A flag beats a COAWILDA_* variable, which beats the config file."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr, ValidationError, ValidatorFunctionWrapHandler, field_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from coawilda.config import Config
from coawilda.errors import InputError
from coawilda_app.api.settings import ApiSettings
from coawilda_app.store.settings import StoreSettings

_STORES = {"data_dir", "redis_url"}


class Settings(BaseSettings, ApiSettings, StoreSettings, Config):
    """The fields of `Config` only say what was asked for. `wanted_config` gives what is to be served."""

    model_config = SettingsConfigDict(
        env_prefix="COAWILDA_", env_nested_delimiter="__", env_ignore_empty=True, hide_input_in_errors=True
    )

    config: Path | None = Field(default=None, description="A TOML file of settings.")
    language: str | None = Field(default=None, description="Short for `topics.language`.")
    workers: int = Field(default=1, ge=1, le=256, description="Processes, each with a copy of the model.")
    snapshot_seconds: float = Field(default=300, gt=0, description="The longest time between a write and a snapshot.")
    max_queued_events: int = Field(default=50_000, ge=1, description="Past this many waiting, writes get 503.")

    _file_describes_model: bool = PrivateAttr(default=False)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Only `load_settings` reads the environment, because it has rules for sources that disagree."""
        return (init_settings,)

    @field_validator("feedback", mode="wrap")
    @classmethod
    def _only_named_types(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> dict[str, float]:
        """Default weights must not take the place of stored ones."""
        weights = validate(given)
        return {name.lower(): weights[name.lower()] for name in given}

    def wanted_config(self, stored: Config | None = None) -> Config:
        """Flags and variables change only what they name. A file with any model setting describes the whole model."""
        base = (Config() if stored is None or self._file_describes_model else stored).model_dump()
        named = self.model_dump(include=set(Config.model_fields), exclude_unset=True)
        if self.language is not None:
            named = _overlay(named, {"topics": {"language": self.language}})
        if named.get("model", base["model"]) != base["model"]:
            base["params"] = {}  # they were another model's
        with _as_input_error():
            return Config.model_validate(_overlay(base, named))


def load_settings(**flags: Any) -> Settings:
    """Settings from all three sources. A flag that is None was not given."""
    with _as_input_error():
        values, filed = _gather(flags)
        settings = Settings(**values)
    settings._file_describes_model = not filed.keys().isdisjoint(Config.model_fields)
    return settings


def load_store_settings(**flags: Any) -> StoreSettings:
    """Likewise, for commands that serve nothing and so need no keys."""
    with _as_input_error():
        return StoreSettings.model_validate(_gather(flags)[0])


def read_config(path: Path) -> Config:
    """The model that a config file describes. Its service settings, and the environment, play no part."""
    values = _read_file(path)
    with _as_input_error(f"{path}: "):
        return Config.model_validate({name: values[name] for name in Config.model_fields if name in values})


def _gather(flags: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values of all sources together, and those of the file."""
    variables = EnvSettingsSource(Settings)()
    given = {name: value for name, value in flags.items() if value is not None}
    path = given.get("config", variables.get("config"))
    filed = _read_file(Path(path)) if path else {}
    return _override(_override(filed, variables), given), filed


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
    """`base` with `changes`. Tables are merged key by key."""
    merged = base | changes
    for name, change in changes.items():
        if isinstance(change, dict) and isinstance(base.get(name), dict):
            merged[name] = base[name] | change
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
