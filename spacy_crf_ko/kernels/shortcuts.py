"""Numba's compiler without the work that our kernels don't need, which halves the first run's wait.

This is Numba's private API. Each docstring ends with the share of the compile time that is saved.
pyproject.toml caps Numba at the tested release, and tests/kernels fails if the API moves.
"""

import inspect
import operator
from collections.abc import Iterator
from typing import Any, ClassVar, cast

import numpy as np
from llvmlite import binding
from numba.core import cgutils, codegen, compiler, compiler_machinery, lowering, typed_passes, types
from numba.core.registry import cpu_target
from numba.cpython.builtins import do_minmax
from numba.np import arrayobj

from .simd import intrinsic

_SCALAR = types.Number | types.Boolean


class QuickCompiler(compiler.Compiler):
    """Compiles a kernel. Without a wrapper for Python, it is only a part of the kernels that call it."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        state = self.state
        state.flags.no_compile = is_part = state.flags.no_cpython_wrapper
        state.library = (_PartLibrary if is_part else _Library)(state.targetctx.codegen(), "kernel")
        state.library.enable_object_caching()
        state.typingctx = _RememberingTypes(state.typingctx)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        idle = {"nopython_rewrites", "with_lifting"}  # for arithmetic on whole arrays, and `with` blocks
        if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):
            idle.add("inline_closure_likes")
        pipeline.passes = [
            (_DirectLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step.name() not in idle
        ]
        return [pipeline]


def _extreme(beats: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return do_minmax(context, builder, signature.args, values, beats)

    return intrinsic(lambda typing, first, second: (typing.unify_types(first, second)(first, second), emit))


def _new_array(zeroed: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, shape = arrayobj._parse_empty_args(context, builder, signature, values)
        array = arrayobj._empty_nd_impl(context, builder, kind, shape)
        if zeroed:
            cgutils.memset(builder, array.data, builder.mul(array.itemsize, array.nitems), 0)
        return array._getvalue()

    def typed(_: Any, shape: Any, dtype: Any) -> Any:
        kind = types.Array(arrayobj.ty_parse_dtype(dtype), arrayobj.ty_parse_shape(shape), "C")
        return kind(shape, dtype), emit

    return intrinsic(typed)


_BUILT_IN: dict[Any, Any] = {
    max: _extreme(operator.gt),
    min: _extreme(operator.lt),
    np.empty: _new_array(zeroed=False),
    np.zeros: _new_array(zeroed=True),
}


def _built_in(function: Any, args: Any, keywords: Any) -> Any:
    """Write these calls in place, where Numba compiles a function for each set of argument types (12%)."""
    own = (
        isinstance(function, types.Function)
        and len(args) == 2
        and not keywords
        and _BUILT_IN.get(function.typing_key)
    )
    return cpu_target.typing_context.resolve_value_type(own) if own else function


class _RememberingTypes:
    """Numba's typing context, but it works out the type of each `a + b` or `a[i]` only once (10%)."""

    _known: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        function = _built_in(function, args, keywords)
        key = function, tuple(args), tuple(dict(keywords).items())
        signature = self._known.get(key) or self._context.resolve_function_type(function, args, keywords)
        # What returns an array must be compiled apart for the kernels that count references.
        if signature and isinstance(signature.return_type, _SCALAR):
            self._known[key] = signature
        return signature

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class _DirectElements(lowering.Lower):
    """Reads and writes an array's element in a few instructions, where Numba emits dozens (10%)."""

    def _element(self, array: Any, index: Any) -> Any:
        """The pointer to array[index], or None unless that is one number of a C-contiguous array."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if is_tuple else [index_kind]
        if self.context.enable_boundscheck or not (
            isinstance(kind, types.Array)
            and (kind.layout, kind.aligned, kind.ndim) == ("C", True, len(kinds))
            and isinstance(kind.dtype, _SCALAR)
            and all(isinstance(each, types.Integer) for each in kinds)
        ):
            return None
        fields, position = self.loadvar(array.name), self.context.data_model_manager[kind].get_field_position
        indices = self.loadvar(index.name)
        flat = cgutils.intp_t(0)
        for axis, value in enumerate(cgutils.unpack_tuple(builder, indices) if is_tuple else [indices]):
            size = builder.extract_value(fields, [position("shape"), axis])
            value = self.context.cast(builder, value, kinds[axis], types.intp)
            if kinds[axis].signed:  # a negative index counts from the end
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
        return super()._lower_call_normal(_built_in(function, given, call.kws), call, signature)

    def _owners(self, kind: Any, value: Any) -> Iterator[tuple[Any, Any]]:
        """Yield the parts of a value whose references are counted, without visiting any shape (5%)."""
        model = self.context.data_model_manager[kind]
        if not (self.context.enable_nrt and model.contains_nrt_meminfo()):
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

    def delvar(self, name: str) -> None:
        if self.context.data_model_manager[self.typeof(name)].contains_nrt_meminfo():
            super().delvar(name)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _DirectLowering(typed_passes.NativeLowering):
    _name = "spacy_crf_ko_lowering"
    lowering_class = _DirectElements


class _Library(codegen.JITCodeLibrary):
    """Only tidies each function before linking, as the whole kernel is optimised twice after it (10%)."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes = binding.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_simplify_cfg_pass()
                passes.add_instruction_combine_pass()
                passes.add_refprune_pass()
                passes.run(function, self._codegen._pass_builder())


class _PartLibrary(_Library):
    """Makes no machine code for a kernel inside another, as the caller's holds it too (15%)."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
