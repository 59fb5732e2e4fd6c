"""Sixteen floats as one value inside a Numba kernel.

A row of tags is too short for the compiler's own loop vectoriser, so the kernels name their vectors.
LLVM maps them to whatever registers the processor has. Indices are flat and are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 16
CACHE_LINE = 64  # bytes
_HUGE_PAGE = 1 << 21
BUCKET = 8  # 64-bit slots in a cache line
ROW_BITS = 24  # a slot holds a key, and below it this many bits of a row's number
STRIP = 32  # columns that `sum_strip` adds at a time
_I32, _I64 = ir.IntType(32), ir.IntType(64)
# Kernels call an intrinsic without its first argument, which a type checker cannot know.
intrinsic: Callable[[Any], Any] = extending.intrinsic


def padded(count: int) -> int:
    """Round a number of floats up to whole vectors."""
    return -(-count // LANES) * LANES


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, with room after them for a strip to read past the end.

    A large table fills huge pages, which NumPy asks Linux for. Looking up a sentence is then 8% faster.
    """
    size = rows * columns * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE // 2 else CACHE_LINE
    memory = np.zeros(size + 2 * alignment + STRIP * 4, np.uint8)
    skip = -memory.ctypes.data % alignment
    return memory[skip : skip + size].view(dtype).reshape(rows, columns)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    """A C-contiguous copy in the memory of `aligned_zeros`."""
    copy = aligned_zeros(1, array.size, array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.dtype].get_value_type(), LANES))


def _lanes(element: Any, values: Any) -> Any:
    return ir.Constant(ir.VectorType(element, LANES), list(values))


def _broadcast(builder: Any, value: Any, width: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, width)(None))


def _bits(vector_type: Any) -> int:
    return 32 if vector_type.element == ir.FloatType() else 64


def _call(builder: Any, name: str, vector_type: Any, result: Any, arguments: list[Any]) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = name.format(f"v{LANES}f{_bits(vector_type)}")
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any, target: Any) -> Any:
    """A pointer to a value of the LLVM type `target` at a flat index of an array."""
    if array_type.layout != "C":
        raise TypeError("Vectors are read from C-contiguous arrays only.")
    data = context.data_model_manager[array_type].get(builder, array, "data")
    return builder.bitcast(builder.gep(data, [index]), target.as_pointer())


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """The pointer for (array, index, ...) and the type of vector that lies there."""
    vector_type = context.get_value_type(Vector(signature.args[0].dtype))
    return _pointer(context, builder, signature.args[0], arguments[0], arguments[1], vector_type), vector_type


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", _lanes(_I32, range(LANES)), _broadcast(builder, builder.trunc(count, _I32))
    )


def _greater(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", second, first), second, first)


def _lesser(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", second, first), second, first)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments)[0], align=4)

    return Vector(array.dtype)(array, types.intp), emit


def _partial_load(rest: float) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, kind = _address(context, builder, signature, arguments)
        operands = [
            pointer,
            _I32(4),
            _first_lanes(builder, arguments[2]),
            _lanes(kind.element, [rest] * LANES),
        ]
        return _call(builder, "llvm.masked.load.{}.p0", kind, kind, operands)

    def typed(_: Any, array: Any, index: Any, count: Any) -> Any:
        return Vector(array.dtype)(array, types.intp, types.intp), emit

    return intrinsic(typed)


# (array, index, count): these read at most `count` floats, and put -inf or 0 in the other lanes.
load_first = _partial_load(-math.inf)
load_first_or_zero = _partial_load(0.0)


@intrinsic
def load_repeated(_: Any, array: Any, index: Any) -> Any:
    """One float of the array in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, kind = _address(context, builder, signature, arguments)
        return _broadcast(builder, builder.load(builder.bitcast(pointer, kind.element.as_pointer())))

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def repeated(_: Any, like: Any, value: Any) -> Any:
    """A number in every lane, at the precision of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, arguments[1])

    return Vector(like.dtype)(like, like.dtype), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments)[0], align=4)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def store_first(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """Writes at most `count` floats."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, kind = _address(context, builder, signature, arguments)
        operands = [arguments[2], pointer, _I32(4), _first_lanes(builder, arguments[3])]
        _call(builder, "llvm.masked.store.{}.p0", kind, ir.VoidType(), operands)

    return types.void(array, types.intp, Vector(array.dtype), types.intp), emit


@intrinsic
def exp(_: Any, vector: Any) -> Any:
    """e^x to full precision for x <= 0; results near the underflow limit become 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (x,) = arguments
        kind, bits = x.type, _bits(x.type)
        lowest, degree, bias, mantissa = (-85.0, 7, 127, 23) if bits == 32 else (-700.0, 13, 1023, 52)

        def constant(value: float, element: Any = kind.element) -> Any:
            return _lanes(element, [value] * LANES)

        def multiply_add(*operands: Any) -> Any:
            return _call(builder, "llvm.fmuladd.{}", kind, kind, list(operands))

        # e^x = 2^n e^r with |r| <= ln(2) / 2, where a short Taylor series is exact.
        in_twos = builder.fmul(_greater(builder, constant(lowest), x), constant(1 / math.log(2)))
        n = _call(builder, "llvm.rint.{}", kind, kind, [in_twos])
        r = multiply_add(n, constant(-math.log(2)), x)
        series = constant(1 / math.factorial(degree))
        for power in reversed(range(degree)):
            series = multiply_add(series, r, constant(1 / math.factorial(power)))
        integer = ir.IntType(bits)
        exponent = builder.add(builder.fptosi(n, ir.VectorType(integer, LANES)), constant(bias, integer))
        result = builder.fmul(
            series, builder.bitcast(builder.shl(exponent, constant(mantissa, integer)), kind)
        )
        return builder.select(builder.fcmp_ordered("<", x, constant(lowest)), constant(0.0), result)

    return vector(vector), emit


def _lane_by_lane(combine: Callable[..., Any]) -> Any:
    def typed(_: Any, first: Any, second: Any) -> Any:
        return first(first, first), lambda context, builder, signature, values: combine(builder, *values)

    return intrinsic(typed)


def _across_lanes(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        for distance in (8, 4, 2, 1):
            partners = _lanes(_I32, [lane ^ distance for lane in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, _I32(0))

    def typed(_: Any, vector: Any) -> Any:
        return vector.dtype(vector), emit

    return intrinsic(typed)


maximum = _lane_by_lane(_greater)
minimum = _lane_by_lane(_lesser)
largest = _across_lanes(_greater)
total = _across_lanes(ir.IRBuilder.fadd)


@intrinsic
def first_lane_with(_: Any, vector: Any, wanted: Any) -> Any:
    """The first lane in which two vectors are equal, or LANES if there is none."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("==", *arguments), ir.IntType(LANES))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), _I64)

    return types.int64(vector, vector), emit


def _define_operator(function: Any, combine: Callable[..., Any]) -> None:
    @type_callable(function)
    def typed(_: Any) -> Any:
        return lambda first, second: first if isinstance(first, Vector) and first == second else None

    lower_builtin(function, Vector, Vector)(
        lambda context, builder, signature, values: combine(builder, *values)
    )


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading the element at this flat index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _pointer(context, builder, array, args[0], args[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), emit


@intrinsic
def match_in_bucket(_: Any, slots: Any, index: Any, key: Any) -> Any:
    """Return the row stored with `key` among the `BUCKET` slots from a flat index on, or 0 for none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(_I64, BUCKET)
        bucket = builder.load(_pointer(context, builder, slots, args[0], args[1], vector), align=1)
        # XOR with the shifted key leaves the row in a matching slot, and a larger number in any other.
        rest = builder.xor(bucket, _broadcast(builder, builder.shl(args[2], _I64(ROW_BITS)), BUCKET))
        name = f"llvm.vector.reduce.umin.v{BUCKET}i64"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_I64, [vector]), name)
        least = builder.call(function, [rest])
        return builder.select(builder.icmp_unsigned("<", least, _I64(1 << ROW_BITS)), least, _I64(0))

    return types.int64(slots, types.int64, types.uint64), emit


@intrinsic
def sum_strip(
    _: Any, weights: Any, places: Any, unit: Any, column: Any, scale: Any, out: Any, index: Any
) -> Any:
    """Sum `STRIP` columns of a unit's rows of float32 or int8 weights, and store them scaled.

    out[index:][:STRIP] = scale * sum(weights.flat[place + column:][:STRIP] for place in places[unit])
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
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
            row = builder.load(_pointer(context, builder, weights, args[0], place, stored), align=1)
            add, row = (builder.add, builder.sext(row, summed)) if quantised else (builder.fadd, row)
            builder.store(add(builder.load(total), row), total)
        result = builder.sitofp(builder.load(total), floats) if quantised else builder.load(total)
        target = _pointer(context, builder, out, args[5], args[6], floats)
        builder.store(builder.fmul(result, _broadcast(builder, args[4], STRIP)), target, align=1)

    return types.void(weights, places, types.int64, types.int64, types.float32, out, types.int64), emit
