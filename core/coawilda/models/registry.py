"""Finds a model by its name, and decides which models stored data may name."""

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from coawilda.config import Config
from coawilda.errors import InputError
lazy from coawilda.models.component import Component

_BUILT_IN = {
    "blend": "ranking.blend:Blend",
    "coawilda": "models.coawilda:CoAwilda",
    "colda": "models.coawilda:CoLda",
    "awilda": "models.coawilda:AwildaAlone",
    "isgd": "models.isgd:Isgd",
    "knn": "models.knn:Knn",
    "random": "models.random:Random",
    "popularity": "models.popularity:Popularity",
    "transition": "models.transition:Transition",
    "neighbours": "models.neighbours:Neighbours",
    "factor": "models.factor:Factor",
    "asymmetric": "models.asymmetric:Asymmetric",
    "svdpp": "models.svdpp:SvdPlusPlus",
    "batch": "models.batch:Batch",
    "batch-online": "models.batch:BatchOnline",
    "als": "models.als:Als",
}
MODEL_NAMES = tuple(_BUILT_IN)

_registered: dict[str, type[Component]] = {}
_allowed: set[str] = set()


def register_model(name: str, model: type[Component]) -> None:
    """Make a model of your own known by name, here and among the blend's `signals`."""
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is the name of a built-in model")
    _registered[name] = model


def allow_model(name: str) -> None:
    """Let a snapshot or a log import the model `module:Class`. Nothing is imported until one does."""
    _allowed.add(name)


def require_named(config: Config) -> None:
    """Refuse stored settings that would import a module which this process has not asked for, since that runs code.

    A model passes if it is built in, registered or allowed, or if its module has been imported already.
    """
    for name in model_names_in({"model": config.model, "params": config.params}):
        module, _, attribute = name.partition(":")
        is_imported = attribute in getattr(sys.modules.get(module), "__dict__", ())
        if attribute and not (name in _registered or name in _allowed or is_imported):
            raise InputError(
                f"the stored data asks for the model {name!r}, and importing it would run its code. If it is yours, "
                "name it with --model or in COAWILDA_ALLOWED_MODELS; in the library, import its module first"
            )


def model_names_in(settings: Mapping[str, Any]) -> list[str]:
    """The `model` of some settings, and the `signals` in its `params`."""
    return [str(settings.get("model", "")), *_signals(settings.get("params"))]


def _signals(params: object) -> Iterator[str]:
    """At any depth, since a signal may itself be a blend."""
    if isinstance(params, Mapping):
        if isinstance(signals := params.get("signals"), list | tuple):
            yield from map(str, signals)
        for value in params.values():
            yield from _signals(value)


def name_of(model: type[Component]) -> str:
    """A name under which `model_class` finds this class, also in another process if it can be imported there."""
    name = f"{model.__module__}:{model.__qualname__}"
    _registered[name] = model
    return name


def model_class(name: str) -> type[Component]:
    if name in _registered:
        return _registered[name]
    path = f"coawilda.{_BUILT_IN[name]}" if name in _BUILT_IN else name
    module, _, attribute = path.partition(":")
    if not (module and attribute):
        raise InputError(f"unknown model {name!r}: choose from {', '.join(MODEL_NAMES)}, or give module:Class")
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load the model {name!r}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Component)):
        raise InputError(f"{name!r} is not a subclass of coawilda.Model")
    return found


def build_model[Built: Component](model: type[Built], params: dict[str, Any], config: Config) -> Built:
    try:
        checked = model.Params(**params)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        known = ", ".join(model.Params.model_fields) or "none"
        raise InputError(f"bad parameters for {model.__name__} ({faults}). It takes: {known}") from None
    return model(checked, config)
