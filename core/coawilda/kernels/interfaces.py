"""Interfaces that kernels and the interpreter call alike.

An interface is a named tuple: an object's `state`, and then its methods, which take that state first. With Python
methods the interpreter can call it. With compiled ones a kernel can too, through numba's first-class functions. That
compiles each method once, where a direct call would have numba optimise it again within every caller.
"""

import warnings
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numba
from numba.core.errors import NumbaExperimentalFeatureWarning

from coawilda.kernels.jit import IS_COMPILING, callback
from coawilda.kernels.structs import Planned

# By method: an example of what it returns, and examples of its arguments after the state.
Examples = Mapping[str, tuple[object, tuple[object, ...]]]

warnings.filterwarnings("ignore", "First-class function", NumbaExperimentalFeatureWarning)


def interpreted[Interface: tuple[Any, ...]](interface: type[Interface], state: object) -> Interface:
    return interface(state, *(getattr(type(state), name) for name in _methods(interface)))  # type: ignore[arg-type]


def compiled[Interface: tuple[Any, ...]](
    interface: type[Interface], state: Any, examples: Callable[[], Examples], defaults: object = None
) -> Interface:
    """`state` is a struct. A method that its class lacks is taken from `defaults`."""
    owner = type(state.fields if IS_COMPILING else state)
    functions = [getattr(owner, name, None) or getattr(defaults, name) for name in _methods(interface)]
    if IS_COMPILING and "methods" in vars(state):  # looking them up by numba's types is slow
        functions = state.methods
    elif IS_COMPILING:
        kind, make = numba.typeof(state), state.plan.add_callback if isinstance(state, Planned) else _callback
        functions = [make(getattr(each, "py_func", each), _signature(each, kind, examples)) for each in functions]
        state.methods = functions
    return interface(state, *functions)


@cache
def _signature(function: Any, state: Any, examples: Callable[[], Examples]) -> Any:
    result, arguments = examples()[function.__name__]
    return numba.typeof(result)(state, *map(numba.typeof, arguments))


_callback = cache(callback)


def _methods(interface: Any) -> tuple[str, ...]:
    return interface._fields[1:]  # type: ignore[no-any-return]
