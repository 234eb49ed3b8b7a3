"""A run of float32 numbers as one value, which kernels add and multiply with vector instructions.

The compiler leaves short loops, and those with many running sums, scalar, at several times the cost. A width is a
constant power of two, which LLVM splits to suit the processor. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Lanes: TypeAlias = Any  # they exist only within kernels

_FLAGS = ("reassoc", "contract")
_INDEX = ir.IntType(32)


class _Typed(NamedTuple):
    """An argument, as numba types it and as LLVM holds it."""

    kind: Any
    value: Any


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"{width} lanes")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector(kind)))


def _vector(kind: _Lanes, element: Any = ir.FloatType()) -> Any:  # noqa: B008
    return ir.VectorType(element, kind.width)


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function for kernels from one that emits its instructions. `result` gives the type that it returns."""

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            parts = _unpacked(builder, _Typed(*signature.args, *arguments))
            return emit(context, builder, signature.return_type, *parts)

        def declare(typing: Any, *kinds: Any) -> Any:
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(prefer_literal=True)(declare)  # type: ignore[no-any-return]

    return register


def _unpacked(builder: Any, members: _Typed) -> list[_Typed]:
    return list(map(_Typed, members.kind, cgutils.unpack_tuple(builder, members.value)))


def _as_lanes(context: Any, builder: Any, kind: _Lanes, typed: _Typed) -> Any:
    """A number stands for itself in every lane."""
    source, value = typed
    if source == kind:
        return value
    first = builder.insert_element(_vector(kind)(None), context.cast(builder, value, source, types.float32), _INDEX(0))
    return builder.shuffle_vector(first, first, _vector(kind, _INDEX)(None))


def _address(context: Any, builder: Any, kind: _Lanes, array: _Typed, index: _Typed) -> Any:
    indices = _unpacked(builder, index) if isinstance(index.kind, types.BaseTuple) else [index]
    places = [context.cast(builder, part.value, part.kind, types.intp) for part in indices]
    fields = context.make_array(array.kind)(context, builder, array.value)
    first = cgutils.get_item_pointer(context, builder, array.kind, fields, places)
    return builder.bitcast(first, _vector(kind, first.type.pointee).as_pointer())


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{arguments[-1].type.count}f32")
    return builder.call(function, arguments, fastmath=_FLAGS)


@_operation(lambda array, index, width: _Lanes(width.literal_value))
def load(context: Any, builder: Any, kind: _Lanes, array: _Typed, index: _Typed, width: _Typed) -> Any:
    """load(array, index, width): the float32s or signed integers that start at an index."""
    values = builder.load(_address(context, builder, kind, array, index), align=1)
    return builder.sitofp(values, _vector(kind)) if isinstance(array.kind.dtype, types.Integer) else values


@_operation(lambda array, index, lanes: types.none)
def store(context: Any, builder: Any, kind: Any, array: _Typed, index: _Typed, lanes: _Typed) -> Any:
    """store(array, index, lanes): an array of integers gets the nearest ones."""
    address, values = _address(context, builder, lanes.kind, array, index), lanes.value
    if isinstance(array.kind.dtype, types.Integer):
        values = builder.fptosi(_llvm(builder, "rint", values.type, values), address.type.pointee)
    builder.store(values, address, align=1)
    return context.get_dummy_value()


@_operation(lambda number, width: _Lanes(width.literal_value))
def spread(context: Any, builder: Any, kind: _Lanes, number: _Typed, width: _Typed) -> Any:
    """spread(number, width)"""
    return _as_lanes(context, builder, kind, number)


@_operation(lambda *numbers: _Lanes(len(numbers)))
def lanes_of(context: Any, builder: Any, kind: _Lanes, *numbers: _Typed) -> Any:
    """lanes_of(first, second, ...)"""
    lanes = _vector(kind)(None)
    for place, (source, value) in enumerate(numbers):
        lanes = builder.insert_element(lanes, context.cast(builder, value, source, types.float32), _INDEX(place))
    return lanes


@_operation(lambda lanes: types.float32)
def total(context: Any, builder: Any, kind: Any, lanes: _Typed) -> Any:
    """total(lanes)"""
    return _llvm(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(-0.0), lanes.value)


def _lane_by_lane(emit: Callable[[Any, Any, Any], Any], *functions: Any) -> None:
    """Teaches Python's own `functions` to take lanes, on one side or both."""

    @_operation(lambda left, right: left if isinstance(left, _Lanes) else right)
    def apply(context: Any, builder: Any, kind: _Lanes, *sides: _Typed) -> Any:
        return emit(builder, *(_as_lanes(context, builder, kind, side) for side in sides))

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if _Lanes in (type(left), type(right)) else None

    for function in functions:
        overload(function, strict=False, jit_options={"forceinline": True})(choose)


_lane_by_lane(lambda builder, *sides: builder.fadd(*sides, flags=_FLAGS), operator.add, operator.iadd)
_lane_by_lane(lambda builder, *sides: builder.fsub(*sides, flags=_FLAGS), operator.sub, operator.isub)
_lane_by_lane(lambda builder, *sides: builder.fmul(*sides, flags=_FLAGS), operator.mul, operator.imul)
_lane_by_lane(lambda builder, *sides: builder.select(builder.fcmp_ordered(">", *sides), *sides), max)
_lane_by_lane(lambda builder, *sides: builder.select(builder.fcmp_ordered("<", *sides), *sides), min)
