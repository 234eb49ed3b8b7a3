"""Finds a model by its name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from coawilda.config import Config
from coawilda.errors import InputError

if TYPE_CHECKING:
    from coawilda.models.base import Model

_BUILT_IN = {
    "blend": "blend.model:Blend",
    "coawilda": "coawilda:CoAwilda",
    "colda": "coawilda:CoLda",
    "awilda": "coawilda:AwildaAlone",
    "isgd": "isgd:Isgd",
    "knn": "knn:Knn",
    "random": "random:Random",
    "popularity": "popularity:Popularity",
    "transition": "transition:Transition",
    "neighbours": "neighbours:Neighbours",
    "factor": "factor:Factor",
    "asymmetric": "asymmetric:Asymmetric",
    "svdpp": "svdpp:SvdPlusPlus",
    "batch": "batch:Batch",
    "batch-online": "batch:BatchOnline",
    "als": "als:Als",
}
MODEL_NAMES = tuple(_BUILT_IN)

_registered: dict[str, type["Model"]] = {}


def register_model(name: str, model: type["Model"]) -> None:
    """Make a model of your own known by name, here and among the blend's `signals`."""
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is the name of a built-in model")
    _registered[name] = model


def name_of(model: type["Model"]) -> str:
    """A name under which `model_class` finds this class, also in another process if it can be imported there."""
    name = f"{model.__module__}:{model.__qualname__}"
    _registered[name] = model
    return name


def model_class(name: str) -> type["Model"]:
    from coawilda.models.base import Model

    if name in _registered:
        return _registered[name]
    path = f"coawilda.models.{_BUILT_IN[name]}" if name in _BUILT_IN else name
    module, _, attribute = path.partition(":")
    if not (module and attribute):
        raise InputError(f"unknown model {name!r}: choose from {', '.join(MODEL_NAMES)}, or give module:Class")
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load the model {name!r}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise InputError(f"{name!r} is not a subclass of coawilda.Model")
    return found


def build_model(model: type["Model"], params: dict[str, Any], config: Config) -> "Model":
    try:
        checked = model.Params(**params)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        known = ", ".join(model.Params.model_fields) or "none"
        raise InputError(f"bad parameters for {model.__name__} ({faults}). It takes: {known}") from None
    return model(checked, config)
