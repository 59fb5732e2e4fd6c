"""Three Numba intrinsics for the look-up loop, which the compiler does not vectorise by itself."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import DTypeLike, NDArray

from ..crf.simd import intrinsic

BUCKET = 8  # 64-bit slots in a cache line
STRIP = 32  # columns summed at a time
_I32, _I64 = ir.IntType(32), ir.IntType(64)


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, with room after them for a strip to read past the end."""
    size = rows * columns * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64 + STRIP * 4, np.uint8)
    skip = -memory.ctypes.data % 64
    return memory[skip : skip + size].view(dtype).reshape(rows, columns)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _load(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)


def _spread(builder: Any, value: Any, width: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, width), None)
    one = builder.insert_element(empty, value, _I32(0))
    return builder.shuffle_vector(one, empty, ir.Constant(ir.VectorType(_I32, width), None))


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading the element at this flat index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), build


@intrinsic
def match_in_bucket(typing_context: Any, slots: Any, index: Any, key: Any) -> Any:
    """The low 24 bits of the slot, among `BUCKET` from a flat index, whose high 40 are `key`; else 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(_I64, BUCKET)
        bucket = _load(builder, _address(context, builder, slots, args[0], args[1]), vector)
        # XOR with the shifted key leaves the row in a matching slot, and 2**24 or more in any other.
        rest = builder.xor(bucket, _spread(builder, builder.shl(args[2], _I64(24)), BUCKET))
        name = f"llvm.vector.reduce.umin.v{BUCKET}i64"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_I64, [vector]), name)
        least = builder.call(function, [rest])
        return builder.select(builder.icmp_unsigned("<", least, _I64(1 << 24)), least, _I64(0))

    return types.int64(slots, types.int64, types.uint64), build


@intrinsic
def sum_strip(
    typing_context: Any, weights: Any, places: Any, unit: Any, column: Any, scale: Any, out: Any, index: Any
) -> Any:
    """out[index:][:STRIP] = scale * sum(weights.flat[place + column:][:STRIP] for place in places[unit])"""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        floats = ir.VectorType(ir.FloatType(), STRIP)
        stored = ir.VectorType(context.get_data_type(weights.dtype), STRIP)
        quantised = weights.dtype == types.int8
        summed = ir.VectorType(_I32, STRIP) if quantised else floats
        total = cgutils.alloca_once_value(builder, ir.Constant(summed, None))
        listed = context.make_array(places)(context, builder, args[1])
        count = builder.extract_value(listed.shape, 1)
        own = builder.gep(listed.data, [builder.mul(args[2], count)])
        with cgutils.for_range(builder, count) as loop:
            place = builder.add(builder.load(builder.gep(own, [loop.index])), args[3])
            row = _load(builder, _address(context, builder, weights, args[0], place), stored)
            add, row = (builder.add, builder.sext(row, summed)) if quantised else (builder.fadd, row)
            builder.store(add(builder.load(total), row), total)
        result = builder.sitofp(builder.load(total), floats) if quantised else builder.load(total)
        target = builder.bitcast(_address(context, builder, out, args[5], args[6]), floats.as_pointer())
        builder.store(builder.fmul(result, _spread(builder, args[4], STRIP)), target, align=1)

    return types.void(weights, places, types.int64, types.int64, types.float32, out, types.int64), build
