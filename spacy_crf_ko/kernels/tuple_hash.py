"""A hash of several integers inside a Numba kernel. Saved models depend on it."""

from typing import Any

from llvmlite import ir
from numba import types

from .simd import intrinsic

_I64 = ir.IntType(64)
_ODD = 0x9E3779B97F4A7C15


@intrinsic
def hashed(_: Any, numbers: Any) -> Any:
    """A 63-bit hash of a tuple of integers and booleans, of any length. A kernel would compile for each."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = _I64(0)
        for place, kind in enumerate(numbers):
            number = context.cast(builder, builder.extract_value(arguments[0], place), kind, types.int64)
            total = builder.add(total, builder.mul(number, _I64(pow(_ODD, place + 1, 1 << 63))))
        total = builder.mul(builder.xor(total, builder.lshr(total, _I64(32))), _I64(_ODD % (1 << 63)))
        return builder.lshr(builder.xor(total, builder.lshr(total, _I64(32))), _I64(1))

    return types.int64(numbers), emit
