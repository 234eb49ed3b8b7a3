import os

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

VALUES = np.full(256, np.nan)
for pair in os.environ.get("KNOBS", "").split():
    k, v = pair.split("=")
    VALUES[int(k)] = float(v)
binding.add_symbol("coawilda_knobs", VALUES.ctypes.data)


@intrinsic
def _raw(typing, index):
    def gen(context, builder, sig, args):
        g = builder.module.globals.get("coawilda_knobs") or ir.GlobalVariable(
            builder.module, ir.ArrayType(ir.DoubleType(), 256), "coawilda_knobs"
        )
        return builder.load(builder.gep(g, [ir.IntType(64)(0), args[0]]))

    return types.float64(types.int64), gen


from numba.extending import overload


def knob(index, default):
    return default if np.isnan(VALUES[index]) else float(VALUES[index])


@overload(knob, jit_options={"forceinline": True})
def _ov(index, default):
    def impl(index, default):
        v = _raw(index)
        return float(default) if v != v else v

    return impl
