"""Compiled methods, and calls to methods from compiled code.

A call finds its method by the object's class, as in Python. If that method is compiled, the call skips the interpreter.
If not, it is an ordinary Python call. So one compiled loop drives our models and users' alike.
"""

from collections.abc import Callable
from functools import cache, cached_property, wraps
from inspect import isfunction
from inspect import signature as parameters_of
from typing import Any, cast, get_type_hints

import numpy as np
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing import templates
from numba.np.numpy_support import as_dtype

from coawilda.kernels.jit import Function, kernel
from coawilda.native.objects import Instance, checked, made_once, to_native, to_python, type_of, typed_like


def compiled(function: Function) -> Function:
    """Compile a method on its first call, for the types in its annotations. It checks no bounds.

    It may use the attributes of `self` and of what that holds, and call any of their annotated methods by position.
    """
    method = _Method(function)

    @wraps(function)
    def call(self: object, *arguments: Any, **named: Any) -> object:
        if named:
            arguments = parameters_of(function).bind(self, *arguments, **named).args[1:]
        for index, conform in method.arrays:
            arguments = (*arguments[:index], conform(arguments[index]), *arguments[index + 1 :])
        return (method.code or method.compile(self)).entry_point(self, *arguments)

    call.method = method  # type: ignore[attr-defined]
    return cast(Function, call)


def compile_methods(instance: object) -> None:
    """Compile or load all of an object's compiled methods now, rather than at their first calls."""
    for name in dir(type(instance)):
        _code_of(instance, name)


def _code_of(instance: object, name: str) -> Any:
    """None for a method in Python. That includes a wrapper around a compiled one, although it copies its attributes."""
    function: Any = getattr(type(instance), name, None)
    if getattr(function, "__code__", None) is not _COMPILED:
        return None
    return function.method.code or function.method.compile(instance)


class _Method:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._owner_name = function, function.__qualname__.split(".")[0]
        self._kernel: Any = kernel(function)
        self.code: Any = None

    @cached_property
    def arrays(self) -> list[tuple[int, Callable[[Any], Any]]]:
        kinds = enumerate(_signature(self._function).args)
        return [(index, _conformer(kind)) for index, kind in kinds if isinstance(kind, types.Array)]

    def compile(self, example: object) -> Any:
        owner, declared = self._function.__globals__[self._owner_name], _signature(self._function)
        signature = declared.return_type(Instance(owner, ()), *declared.args)
        with typed_like(example):
            self._kernel.compile(signature)
        self.code = self._kernel.overloads[signature.args]
        return self.code


@cache
def _signature(function: Callable[..., Any]) -> Any:
    """Without `self`."""
    *arguments, result = map(type_of, get_type_hints(function, include_extras=True).values())
    return templates.signature(result, *arguments)


def _conformer(kind: Any) -> Callable[[Any], Any]:
    """Gives an array from Python the declared type and layout, on which compiled code relies blindly."""
    array = getattr(kind, "type", kind)  # of an optional one
    if not isinstance(array, types.Array):
        return lambda value: value
    dtype = as_dtype(array.dtype)

    def conform(value: Any) -> Any:
        if value is None and array is not kind:
            return None
        conformed = np.asarray(value, dtype, order="C")
        if conformed.ndim != array.ndim:
            raise ValueError(f"expected an array of {array.ndim} dimension(s), not one of shape {conformed.shape}")
        return conformed

    return conform


class _CallSite:
    """A method as its callers know it, and where each class keeps its machine code."""

    def __init__(self, owner: type, name: str) -> None:
        self._name, self._signature = name, _signature(getattr(owner, name))
        self._conform = _conformer(self._signature.return_type)
        self.addresses: dict[type, int] = {}  # 0 for a method in Python

    def bind(self, instance: object) -> int:
        code, address = _code_of(instance, self._name), 0
        if code and _signature(getattr(type(instance), self._name)) == self._signature:
            address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
        self.addresses[type(instance)] = address
        return address

    def __call__(self, instance: object, *arguments: object) -> object:
        return self._conform(getattr(instance, self._name)(*arguments))


_COMPILED = compiled(lambda self: None).__code__
_site = cache(_CallSite)


# Compiled code gets hold of a call site through these, which can be pickled by name.
def _addresses(owner: type, name: str) -> dict[type, int]:
    return _site(owner, name).addresses


def _caller(owner: type, name: str) -> _CallSite:
    return _site(owner, name)


@templates.infer_getattr
class _Members(templates.AttributeTemplate):  # type: ignore[misc]
    key = Instance

    def generic_resolve(self, kind: Instance, name: str) -> Any:
        function = getattr(kind.owner, name, None)
        if not isfunction(function):
            return kind.attribute(name)
        signature = _signature(function).replace(recvr=kind)
        template = templates.make_concrete_template(name, _lowering(kind.owner, name), [signature])
        return types.BoundFunction(template, kind)


@cache
def _lowering(owner: type, name: str) -> tuple[type, str]:
    """Registers how to call this method, and returns its key."""

    @imputils.lower_builtin((owner, name), types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, owner, name, arguments[0])
        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        with builder.if_else(cgutils.is_not_null(builder, address), likely=True) as (is_compiled, is_python):
            with is_compiled:
                builder.store(_call_compiled(context, builder, address, signature, arguments), result)
            with is_python:
                site = made_once(context, builder, _caller, owner, name)
                builder.store(_call_python(context, builder, site, signature, arguments), result)
        return builder.load(result)

    return owner, name


def _address(context: Any, builder: Any, owner: type, name: str, instance: Any) -> Any:
    python, addresses = context.get_python_api(builder), made_once(context, builder, _addresses, owner, name)
    its_class = python.get_type(instance)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, python.dict_getitem(addresses, its_class))):
        site = made_once(context, builder, _caller, owner, name)
        python.decref(checked(context, builder, python.call_method(site, "bind", [instance])))
    return python.long_as_voidptr(python.dict_getitem(addresses, its_class))


def _call_compiled(context: Any, builder: Any, address: Any, signature: Any, arguments: Any) -> Any:
    convention, result, kinds = context.call_conv, signature.return_type, signature.args
    function = builder.bitcast(address, convention.get_function_type(result, kinds).as_pointer())
    status, value = convention.call_function(builder, function, result, kinds, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return imputils.fix_returning_optional(context, builder, signature, status, value)


def _call_python(context: Any, builder: Any, site: Any, signature: Any, arguments: Any) -> Any:
    python = context.get_python_api(builder)
    boxed = [to_python(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]
    result = python.call_function_objargs(site, boxed)
    for argument in boxed:
        python.decref(argument)
    return to_native(context, builder, signature.return_type, checked(context, builder, result))
