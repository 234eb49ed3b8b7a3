"""Operations on rows of factors and weights, written as vector instructions.

Rows are short and their width is a setting, and the compiler leaves such loops scalar, at several times the cost.
Tables are C-ordered float32 from `table`, whose padding is zero and stays so.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from coawilda.arrays import Floats

# No element passes this, so no product overflows, and no NaN can arise, however wild the learning rate.
LIMIT = 100.0

_LANES = 8
COLUMNS = 8 * _LANES  # as many as keep the processor's multipliers busy
_BLOCK = ir.VectorType(ir.FloatType(), _LANES)
_TABLE = types.float32[:, ::1]
_FLAGS = ("reassoc", "contract")


def table(dimension: int, rows: int = 0) -> Floats:
    return np.zeros((rows, -(-dimension // _LANES) * _LANES), np.float32)


def _row_dot(typing: Any, left: Any, left_row: Any, right: Any, right_row: Any) -> Any:
    """left[left_row] · right[right_row]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, count = _blocks(context, builder, *arguments[:2])
        right, _ = _blocks(context, builder, *arguments[2:])
        sums = cgutils.alloca_once(builder, _BLOCK)
        builder.store(_BLOCK(None), sums)
        with cgutils.for_range(builder, count) as loop:
            product = builder.fmul(_load(builder, left, loop.index), _load(builder, right, loop.index), flags=_FLAGS)
            builder.store(builder.fadd(builder.load(sums), product, flags=_FLAGS), sums)
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _BLOCK])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{_LANES}f32")
        return builder.call(add_up, [ir.FloatType()(-0.0), builder.load(sums)], fastmath=_FLAGS)

    return types.float32(_TABLE, types.intp, _TABLE, types.intp), generate


def _row_mix(typing: Any, target: Any, target_row: Any, keep: Any, source: Any, source_row: Any, scale: Any) -> Any:
    """target[target_row] ← keep × target[target_row] + scale × source[source_row], clipped to ±LIMIT"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, count = _blocks(context, builder, *arguments[:2])
        source, _ = _blocks(context, builder, *arguments[3:5])
        keep, scale = _spread(builder, arguments[2]), _spread(builder, arguments[5])
        with cgutils.for_range(builder, count) as loop:
            kept = builder.fmul(keep, _load(builder, target, loop.index), flags=_FLAGS)
            added = builder.fmul(scale, _load(builder, source, loop.index), flags=_FLAGS)
            mixed = builder.fadd(kept, added, flags=_FLAGS)
            for inside, bound in (("<", _BLOCK([LIMIT] * _LANES)), (">", _BLOCK([-LIMIT] * _LANES))):
                mixed = builder.select(builder.fcmp_ordered(inside, mixed, bound), mixed, bound)
            builder.store(mixed, builder.gep(target, [loop.index]), align=4)

    return types.void(_TABLE, types.intp, types.float32, _TABLE, types.intp, types.float32), generate


def _mix_columns(typing: Any, sums: Any, weights: Any, row: Any, bias: Any, matrix: Any) -> Any:
    """sums[row] ← bias + weights[row, : len(matrix)] @ matrix, which has COLUMNS columns"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, weights, row, bias, matrix = arguments
        wide = ir.VectorType(ir.FloatType(), COLUMNS)
        total = cgutils.alloca_once_value(builder, _spread(builder, bias, wide))
        height = builder.extract_value(context.make_array(_TABLE)(context, builder, matrix).shape, 0)
        with cgutils.for_range(builder, height) as loop:
            weight = _load(builder, _start(context, builder, weights, row)[0], loop.index)
            columns = _start(context, builder, matrix, loop.index)[0]
            values = builder.load(builder.bitcast(columns, wide.as_pointer()), align=4)
            product = builder.fmul(_spread(builder, weight, wide), values, flags=_FLAGS)
            builder.store(builder.fadd(builder.load(total), product, flags=_FLAGS), total)
        target = builder.bitcast(_start(context, builder, sums, row)[0], wide.as_pointer())
        builder.store(builder.load(total), target, align=4)

    return types.void(_TABLE, _TABLE, types.intp, types.float32, _TABLE), generate


def _start(context: Any, builder: Any, matrix: Any, row: Any) -> tuple[Any, Any]:
    """A row's address and width."""
    array = context.make_array(_TABLE)(context, builder, matrix)
    width = builder.extract_value(array.shape, 1)
    return builder.gep(array.data, [builder.mul(row, width)]), width


def _blocks(context: Any, builder: Any, matrix: Any, row: Any) -> tuple[Any, Any]:
    """A row's address and its number of blocks."""
    start, width = _start(context, builder, matrix, row)
    return builder.bitcast(start, _BLOCK.as_pointer()), builder.udiv(width, width.type(_LANES))


def _load(builder: Any, blocks: Any, index: Any) -> Any:
    return builder.load(builder.gep(blocks, [index]), align=4)


def _spread(builder: Any, number: Any, kind: Any = _BLOCK) -> Any:
    first = builder.insert_element(kind(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


# For kernels only.
row_dot: Callable[..., np.float32] = intrinsic(_row_dot)
row_mix: Callable[..., None] = intrinsic(_row_mix)
mix_columns: Callable[..., None] = intrinsic(_mix_columns)
