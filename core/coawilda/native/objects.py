"""Lets compiled code read and assign the attributes of ordinary Python objects.

It holds only the object's address and looks an attribute up at each use, so it never sees a table that has since been
replaced. That takes about 50 ns: read attributes before a loop, not in it.
"""

import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core import cgutils, imputils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import NativeValue, box, intrinsic, models, overload, register_model, unbox

_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64, type(None): types.none}
_examples: list[object] = []  # the object whose method is being compiled


class Instance(types.Type):  # type: ignore[misc]
    """An object of a class or of any subclass. `path` is the attributes that lead to it from a method's `self`."""

    def __init__(self, owner: type, path: tuple[str, ...] | None = None) -> None:
        self.owner, self.path = owner, path
        place = "" if path is None else " at " + ".".join(("self", *path))
        super().__init__(f"{owner.__module__}.{owner.__qualname__}{place}")

    def can_convert_to(self, typing: Any, other: Any) -> Any:
        fits = isinstance(other, Instance) and issubclass(self.owner, other.owner)
        return numba.core.typeconv.Conversion.safe if fits else None

    def attribute(self, name: str) -> Any:
        """The type that the class declares for it, or else the type of its value, which must then never change."""
        if declared := get_type_hints(self.owner, include_extras=True).get(name):
            return type_of(declared)
        assert self.path is not None, f"{self.owner.__name__} does not declare {name}"
        path = (*self.path, name)
        value = reduce(getattr, path, _examples[-1])
        return Instance(type(value), path) if hasattr(value, "__dict__") else numba.typeof(value)


class Instances(types.Type):  # type: ignore[misc]
    """A list of objects. It has a length and takes an index."""

    def __init__(self, member: Instance) -> None:
        self.member = member
        super().__init__(f"list of {member}")


def type_of(annotation: Any) -> Any:
    """An array has one dimension, unless it is annotated with `arrays.Layout`."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        is_laid_out = isinstance(getattr(parts[1], "dtype", None), np.dtype)
        return _array(*parts[1]) if is_laid_out else type_of(parts[0])
    if origin in (Union, UnionType):
        return types.Optional(type_of(parts[0]))
    if origin is np.ndarray:
        return _array(np.dtype(get_args(parts[1])[0]), 1)
    if origin is list:
        return Instances(type_of(parts[0]))
    if origin is tuple:
        return types.BaseTuple.from_types([type_of(part) for part in parts])
    if issubclass(annotation, tuple):
        fields = get_type_hints(annotation, include_extras=True).values()
        return types.BaseTuple.from_types([type_of(field) for field in fields], annotation)
    return _SCALARS.get(annotation) or Instance(annotation)


def _array(dtype: np.dtype[Any], dimensions: int) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C")


@contextmanager
def typed_like(example: object) -> Iterator[None]:
    """Within this, undeclared attributes of `self` have the types that they have in `example`."""
    with global_compiler_lock:
        _examples.append(example)
        try:
            yield
        finally:
            _examples.pop()


def made_once(context: Any, builder: Any, make: Callable[..., object], *arguments: object) -> Any:
    """The object that `make(*arguments)` returns when the code first gets here. Code on disk can hold no address."""
    python = context.get_python_api(builder)
    slot = cgutils.add_global_variable(builder.module, python.pyobj, builder.module.get_unique_name("made_once"))
    slot.linkage, slot.initializer = "internal", python.pyobj(None)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(slot))):
        recipe = (python.unserialize(python.serialize_object(part)) for part in (make, arguments))
        builder.store(checked(context, builder, python.call(*recipe)), slot)
    return builder.load(slot)


def checked(context: Any, builder: Any, result: Any) -> Any:
    """The result of a call into Python. If there is none, its exception goes on to our caller."""
    raise_if(context, builder, cgutils.is_null(builder, result))
    return result


def raise_if(context: Any, builder: Any, has_failed: Any) -> None:
    with cgutils.if_unlikely(builder, has_failed):
        context.call_conv.return_exc(builder)


def to_native(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Takes over the reference to `value`."""
    python = context.get_python_api(builder)
    native = python.to_native_value(kind, value)
    python.decref(value)
    raise_if(context, builder, native.is_error)
    return native.value


def to_python(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    context.nrt.incref(builder, kind, value)  # boxing uses up a reference
    boxed = context.get_python_api(builder).from_native_value(kind, value, context.get_env_manager(builder))
    return checked(context, builder, boxed)


# An object's reference is borrowed, so whoever holds it must go on doing so while compiled code runs.
for _kind in (Instance, Instances):
    register_model(_kind)(models.OpaqueModel)
    unbox(_kind)(lambda kind, value, boxing: NativeValue(value))
imputils.lower_cast(Instance, Instance)(lambda context, builder, source, target, value: value)


@box(Instance)  # type: ignore[untyped-decorator]
def _box(kind: Instance, value: Any, boxing: Any) -> Any:
    boxing.pyapi.incref(value)
    return value


@imputils.lower_getattr_generic(Instance)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, kind: Instance, instance: Any, name: str) -> Any:
    value = context.get_python_api(builder).object_getattr(instance, made_once(context, builder, sys.intern, name))
    return to_native(context, builder, kind.attribute(name), checked(context, builder, value))


@imputils.lower_setattr_generic(Instance)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    python, value = context.get_python_api(builder), to_python(context, builder, signature.args[1], arguments[1])
    status = python.object_setattr(arguments[0], made_once(context, builder, sys.intern, name), value)
    python.decref(value)
    raise_if(context, builder, cgutils.is_not_null(builder, status))


@intrinsic  # type: ignore[untyped-decorator]
def _length(typing: Any, members: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_python_api(builder).list_size(*arguments)

    return types.intp(members), generate


@intrinsic  # type: ignore[untyped-decorator]
def _member(typing: Any, members: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return checked(context, builder, context.get_python_api(builder).list_getitem(*arguments))

    return members.member(members, types.intp), generate


@overload(len, strict=False)  # type: ignore[untyped-decorator]
def _len(members: Any) -> Any:
    return (lambda members: _length(members)) if isinstance(members, Instances) else None


@overload(operator.getitem, strict=False)  # type: ignore[untyped-decorator]
def _getitem(members: Any, index: Any) -> Any:
    return (lambda members, index: _member(members, index)) if isinstance(members, Instances) else None
