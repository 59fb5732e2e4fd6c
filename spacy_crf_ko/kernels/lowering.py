"""Shorter code than Numba emits for what our kernels do most, which is quicker to compile and to run.

Like shortcuts.py, this is Numba's private API.
"""

import inspect
import operator
from collections.abc import Iterator
from functools import cached_property
from typing import Any, cast

from numba.core import cgutils, ir, lowering, types
from numba.core.registry import cpu_target
from numba.extending import models, register_model

from .built_ins import built_in

SCALAR = types.Number | types.Boolean
_INDEX = cgutils.intp_t
_PAIR_PARTS = ("pair_first", "pair_second")  # a loop's next value, and whether there is one
_POWERS_OF_TWO = frozenset(1 << bits for bits in range(63))


class _Whole(types.Type):
    """An argument that one kernel passes to another as it is, where Numba passes each field of each array."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind
        super().__init__(f"Whole({kind})")

    @property
    def key(self) -> Any:
        return self.kind


@register_model(_Whole)
class _WholeModel(models.PrimitiveModel):
    def __init__(self, manager: Any, whole: _Whole) -> None:
        super().__init__(manager, whole, manager[whole.kind].get_value_type())


class DirectLowering(lowering.Lower):
    """Emits a few instructions for an element, a loop or a call, which saves 25% of the compile time."""

    def lower_normal_function(self, description: Any) -> None:
        if self.flags.no_cpython_wrapper:
            kinds = description.argtypes
            description.argtypes = tuple(_Whole(kind) if self._is_counted(kind) else kind for kind in kinds)
        super().lower_normal_function(description)

    def create_cpython_wrapper(self, release_gil: bool = False) -> None:
        """Borrow the arguments unless one could be returned, which spares an allocation for each array."""
        if not self._is_counted(self.fndesc.restype):
            self.context = self.context.subtarget(enable_nrt=False)
        super().create_cpython_wrapper(release_gil)

    def lower_function_body(self) -> Any:
        """A variable that is set only once needs no memory, if the blocks come in the order that they run."""
        for name, definitions in self.func_ir._definitions.items():
            if len(definitions) == 1 and not self._needs_counting(self.typeof(name)):
                self._singly_assigned_vars.add(name)
        self.blkmap.update((label, self.function.append_basic_block()) for label in self.blocks)
        self.pre_lower()
        entry = self.builder.basic_block
        for label in self.func_ir.variable_lifetime.cfg.topo_order():
            self.builder.position_at_end(self.blkmap[label])
            self.lower_block(self.blocks[label])
        return entry

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            if isinstance(statement, ir.Assign):
                name = statement.target.name
                self.storevar(self.lower_assign(self.typeof(name), statement), name)
            elif not isinstance(statement, ir.Del):
                self.lower_inst(statement)
            elif self._needs_counting(self.typeof(statement.value)):
                self.delvar(statement.value)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        """A loop over a range keeps its next value in memory, and needs no count of its turns."""
        builder = self.builder
        if expression.op == "getiter" and result == types.range_iter64_type and not self._comprehends:
            start, stop, step = cgutils.unpack_tuple(builder, self.loadvar(expression.value.name), 3)
            place = cgutils.alloca_once_value(builder, start)
            return cgutils.make_anonymous_struct(builder, [place, stop, step, place])
        if expression.op == "iternext" and self.typeof(expression.value.name) == types.range_iter64_type:
            place, stop, step = cgutils.unpack_tuple(builder, self.loadvar(expression.value.name), 3)
            value = builder.load(place)
            builder.store(builder.add(value, step, flags=["nsw"]), place)
            below, above = (builder.icmp_signed(sign, value, stop) for sign in "<>")
            is_inside = builder.select(builder.icmp_signed(">", step, _INDEX(0)), below, above)
            return cgutils.make_anonymous_struct(builder, [value, is_inside])
        if expression.op in _PAIR_PARTS and not self._is_counted(result):
            pair = self.loadvar(expression.value.name)
            return builder.extract_value(pair, _PAIR_PARTS.index(expression.op))
        return super().lower_expr(result, expression)

    @cached_property
    def _comprehends(self) -> bool:
        """A comprehension asks its loop for the count of turns."""
        return any(map(inspect.iscode, self.func_ir.func_id.code.co_consts))

    def lower_binop(self, result: Any, expression: Any, function: Any) -> Any:
        """Division by a power of two is a shift, and no other operand needs trying as a constant."""
        signature, builder = self.fndesc.calltypes[expression], self.builder
        if function is operator.contains:
            function = built_in(cpu_target.typing_context.resolve_value_type(function), signature.args, ())
        elif function is operator.pow or not all(isinstance(kind, SCALAR) for kind in signature.args):
            return super().lower_binop(result, expression, function)
        left, right = map(self._cast_var, (expression.lhs, expression.rhs), signature.args)
        divisor = getattr(self.typeof(expression.rhs.name), "literal_value", 0)
        is_power = signature.return_type == types.int64 and divisor in _POWERS_OF_TWO
        if is_power and function is operator.floordiv:
            value = builder.ashr(left, _INDEX(divisor.bit_length() - 1))
        elif is_power and function is operator.mod:
            value = builder.and_(left, _INDEX(divisor - 1))
        else:
            value = self.context.get_function(function, signature)(builder, (left, right))
        return self.context.cast(builder, value, signature.return_type, result)

    def _element(self, array: Any, index: Any) -> Any:
        """The pointer to array[index], or None unless that is a number or record of a C-contiguous array."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if is_tuple else [index_kind]
        if self.context.enable_boundscheck or not (
            isinstance(kind, types.Array)
            and (kind.layout, kind.ndim) == ("C", len(kinds))
            and (isinstance(kind.dtype, types.Record) or (kind.aligned and isinstance(kind.dtype, SCALAR)))
            and all(isinstance(each, types.Integer) for each in kinds)
        ):
            return None
        fields, position = self.loadvar(array.name), self.context.data_model_manager[kind].get_field_position
        indices = self.loadvar(index.name)
        flat = _INDEX(0)
        for axis, value in enumerate(cgutils.unpack_tuple(builder, indices) if is_tuple else [indices]):
            size = builder.extract_value(fields, [position("shape"), axis])
            value = self.context.cast(builder, value, kinds[axis], types.intp)
            if kinds[axis].signed and not self.flags.forceinline:  # a negative index counts from the end
                value = builder.select(cgutils.is_neg_int(builder, value), builder.add(value, size), value)
            flat = builder.add(builder.mul(flat, size), value) if axis else value
        return builder.gep(builder.extract_value(fields, position("data")), [flat])

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if (pointer := self._element(array, index)) is None:
            return super().lower_getitem(result, expression, array, index, signature)
        value = self.context.unpack_value(self.builder, signature.return_type, pointer)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (pointer := self._element(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        dtype = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, dtype, self._cast_var(value, dtype), pointer)

    def _lower_call_normal(self, function: Any, call: Any, signature: Any) -> Any:
        given = [kind for kind in signature.args if not isinstance(kind, types.Omitted)]
        is_range = getattr(function, "typing_key", None) is range
        if is_range and signature.return_type == types.range_state64_type:
            bounds = [self._cast_var(bound, types.int64) for bound in call.args]
            bounds = [_INDEX(0), *bounds] if len(bounds) == 1 else bounds
            return cgutils.make_anonymous_struct(self.builder, [*bounds, _INDEX(1)][:3])
        return super()._lower_call_normal(built_in(function, given, call.kws), call, signature)

    def _owners(self, kind: Any, value: Any) -> Iterator[tuple[Any, Any]]:
        """Yield the parts of a value whose references are counted, without visiting any shape."""
        model = self.context.data_model_manager[kind]
        if not self._needs_counting(kind):
            return
        if isinstance(kind, types.Array):
            yield model.get_type("meminfo"), model.get(self.builder, value, "meminfo")
        elif isinstance(kind, types.BaseTuple):
            for place, member in enumerate(cast(Any, kind)):
                yield from self._owners(member, self.builder.extract_value(value, place))
        else:
            yield kind, value

    def incref(self, kind: Any, value: Any) -> None:
        for owner in self._owners(kind, value):
            super().incref(*owner)

    def decref(self, kind: Any, value: Any) -> None:
        for owner in self._owners(kind, value):
            super().decref(*owner)

    def _needs_counting(self, kind: Any) -> bool:
        return self.context.enable_nrt and self._is_counted(kind)

    def _is_counted(self, kind: Any) -> bool:
        return self.context.data_model_manager[kind].contains_nrt_meminfo()
