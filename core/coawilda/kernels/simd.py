"""SIMD vectors: a run of float32 numbers as one value, which kernels add and multiply with single instructions.

The compiler leaves short loops, and those with many running sums, scalar, at several times the cost. A width is a
constant power of two, which LLVM splits to suit the processor. Each operation is a numba `intrinsic`, given with the
NumPy expression that stands in for it when compiling is turned off.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from coawilda.kernels.jit import IS_COMPILING

type Vector = Any  # they exist only within kernels

FLAGS = 64  # that `flag_bits` reads

_FAST_MATH = ("reassoc", "contract")
_INDEX = ir.IntType(32)


class _Typed(NamedTuple):
    """An argument, as numba types it and as LLVM holds it."""

    kind: Any
    value: Any


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"float32x{width}")


register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _llvm_type(kind)))


def _llvm_type(kind: _VectorType, element: Any = ir.FloatType()) -> Any:  # noqa: B008
    return ir.VectorType(element, kind.width)


def _operation(
    result: Callable[..., Any], interpreted: Callable[..., Any]
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function for kernels from one that emits its instructions. `result` gives the type that it returns."""

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            parts = _unpacked(builder, _Typed(*signature.args, *arguments))
            return emit(context, builder, signature.return_type, *parts)

        def declare(typing: Any, *kinds: Any) -> Any:
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(prefer_literal=True)(declare) if IS_COMPILING else interpreted

    return register


def _unpacked(builder: Any, members: _Typed) -> list[_Typed]:
    return list(map(_Typed, members.kind, cgutils.unpack_tuple(builder, members.value), strict=True))


def _broadcast(context: Any, builder: Any, kind: _VectorType, typed: _Typed) -> Any:
    """A number stands for itself in every lane."""
    source, value = typed
    if source == kind:
        return value
    first = builder.insert_element(
        _llvm_type(kind)(None), context.cast(builder, value, source, types.float32), _INDEX(0)
    )
    return builder.shuffle_vector(first, first, _llvm_type(kind, _INDEX)(None))


def _address(context: Any, builder: Any, kind: _VectorType, array: _Typed, index: _Typed) -> Any:
    indices = _unpacked(builder, index) if isinstance(index.kind, types.BaseTuple) else [index]
    places = [context.cast(builder, part.value, part.kind, types.intp) for part in indices]
    fields = context.make_array(array.kind)(context, builder, array.value)
    is_checked = context.enable_boundscheck
    if is_checked:
        last = [*places[:-1], builder.add(places[-1], places[-1].type(kind.width - 1))]
        cgutils.get_item_pointer(context, builder, array.kind, fields, last, boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, array.kind, fields, places, boundscheck=is_checked)
    return builder.bitcast(first, _llvm_type(kind, first.type.pointee).as_pointer())


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{arguments[-1].type.count}f32")
    return builder.call(function, arguments, fastmath=_FAST_MATH)


def _part(array: Any, index: Any, width: int) -> Any:
    *rows, start = index if isinstance(index, tuple) else (index,)
    return array[(*rows, slice(start, start + width))]


def _store_part(array: Any, index: Any, vector: Any) -> None:
    _part(array, index, len(vector))[:] = np.rint(vector) if array.dtype.kind == "i" else vector


@_operation(lambda array, index, width: _VectorType(width.literal_value), lambda *at: _part(*at).astype(np.float32))
def load(context: Any, builder: Any, kind: _VectorType, array: _Typed, index: _Typed, width: _Typed) -> Any:
    """load(array, index, width): the float32s or signed integers that start at an index."""
    values = builder.load(_address(context, builder, kind, array, index), align=1)
    return builder.sitofp(values, _llvm_type(kind)) if isinstance(array.kind.dtype, types.Integer) else values


@_operation(lambda array, index, vector: types.none, _store_part)
def store(context: Any, builder: Any, kind: Any, array: _Typed, index: _Typed, vector: _Typed) -> Any:
    """store(array, index, vector): an array of integers gets the nearest ones."""
    address, values = _address(context, builder, vector.kind, array, index), vector.value
    if isinstance(array.kind.dtype, types.Integer):
        values = builder.fptosi(_llvm(builder, "rint", values.type, values), address.type.pointee)
    builder.store(values, address, align=1)
    return context.get_dummy_value()


@_operation(lambda number, width: _VectorType(width.literal_value), lambda x, n: np.full(n, x, np.float32))
def spread(context: Any, builder: Any, kind: _VectorType, number: _Typed, width: _Typed) -> Any:
    """spread(number, width)"""
    return _broadcast(context, builder, kind, number)


@_operation(lambda *numbers: _VectorType(len(numbers)), lambda *numbers: np.array(numbers, np.float32))
def vector_of(context: Any, builder: Any, kind: _VectorType, *numbers: _Typed) -> Any:
    """vector_of(first, second, ...)"""
    vector = _llvm_type(kind)(None)
    for place, (source, value) in enumerate(numbers):
        vector = builder.insert_element(vector, context.cast(builder, value, source, types.float32), _INDEX(place))
    return vector


@_operation(lambda vector: types.float32, lambda vector: np.float32(vector.sum()))
def total(context: Any, builder: Any, kind: Any, vector: _Typed) -> Any:
    """total(vector)"""
    return _llvm(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(-0.0), vector.value)


@_operation(lambda vector: vector, np.sqrt)
def square_root(context: Any, builder: Any, kind: Any, vector: _Typed) -> Any:
    """square_root(vector)"""
    return _llvm(builder, "sqrt", vector.value.type, vector.value)


def _prefetch(context: Any, builder: Any, array: _Typed, index: _Typed, unit: Any = None) -> Any:
    bytes_at, data = ir.IntType(8).as_pointer(), context.make_array(array.kind)(context, builder, array.value).data
    start = data if unit is None else builder.bitcast(data, unit.as_pointer())
    address = builder.bitcast(
        builder.gep(start, [context.cast(builder, index.value, index.kind, types.intp)]), bytes_at
    )
    signature = ir.FunctionType(ir.VoidType(), [bytes_at, _INDEX, _INDEX, _INDEX])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # to read, into the nearest cache, as data
    return context.get_dummy_value()


@_operation(lambda array, index: types.none, lambda array, index: None)
def prefetch(context: Any, builder: Any, kind: Any, array: _Typed, index: _Typed) -> Any:
    """prefetch(array, index): start to fetch an element from memory, by its flat index. Any is safe."""
    return _prefetch(context, builder, array, index)


@_operation(lambda array, offset: types.none, lambda array, offset: None)
def prefetch_byte(context: Any, builder: Any, kind: Any, array: _Typed, offset: _Typed) -> Any:
    """prefetch_byte(array, offset): likewise, by an offset in bytes."""
    return _prefetch(context, builder, array, offset, ir.IntType(8))


@_operation(lambda word: types.int64, lambda word: (int(word) & -int(word)).bit_length() - 1)
def trailing_zeros(context: Any, builder: Any, kind: Any, word: _Typed) -> Any:
    """trailing_zeros(word): the place of the lowest set bit, in an integer that has one."""
    return builder.cttz(context.cast(builder, word.value, word.kind, types.int64), ir.IntType(1)(1))


def _packed_flags(flags: Any, start: int) -> Any:
    return np.packbits(_part(flags, start, FLAGS), bitorder="little").view("<u8")[0]


@_operation(lambda flags, start: types.uint64, _packed_flags)
def flag_bits(context: Any, builder: Any, kind: Any, flags: _Typed, start: _Typed) -> Any:
    """flag_bits(flags, start): the booleans that start at an index, as the bits of one number, lowest first."""
    values = builder.load(_address(context, builder, _VectorType(FLAGS), flags, start), align=1)
    return builder.bitcast(builder.icmp_unsigned("!=", values, values.type(None)), ir.IntType(FLAGS))


def _elementwise(emit: Callable[[Any, Any, Any], Any], interpreted: Callable[..., Any]) -> Callable[..., Any]:
    """An operation on two vectors, or on a vector and a number."""

    @_operation(lambda left, right: left if isinstance(left, _VectorType) else right, interpreted)
    def apply(context: Any, builder: Any, kind: _VectorType, *sides: _Typed) -> Any:
        return emit(builder, *(_broadcast(context, builder, kind, side) for side in sides))

    return apply


def _add_operators(emit: Callable[[Any, Any, Any], Any], *operators: Any) -> None:
    apply = _elementwise(emit, operators[0])

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if _VectorType in (type(left), type(right)) else None

    for function in operators:
        overload(function, strict=False, jit_options={"forceinline": True})(choose)


maximum = _elementwise(lambda builder, *sides: builder.select(builder.fcmp_ordered(">", *sides), *sides), np.maximum)
minimum = _elementwise(lambda builder, *sides: builder.select(builder.fcmp_ordered("<", *sides), *sides), np.minimum)
exceeds = _elementwise(  # 1 or 0
    lambda builder, *sides: builder.uitofp(builder.fcmp_ordered(">", *sides), sides[0].type), np.greater
)
_add_operators(lambda builder, *sides: builder.fadd(*sides, flags=_FAST_MATH), operator.add, operator.iadd)
_add_operators(lambda builder, *sides: builder.fsub(*sides, flags=_FAST_MATH), operator.sub, operator.isub)
_add_operators(lambda builder, *sides: builder.fmul(*sides, flags=_FAST_MATH), operator.mul, operator.imul)
_add_operators(lambda builder, *sides: builder.fdiv(*sides, flags=_FAST_MATH), operator.truediv)
