"""Numba's compiler without the work that our kernels don't need, which halves the first run's wait.

This is Numba's private API. Each docstring ends with the share of the compile time that is saved.
pyproject.toml caps Numba at the tested release, and tests/kernels fails if the API moves.
"""

import inspect
from typing import Any, ClassVar

from llvmlite import binding
from numba.core import codegen, compiler, compiler_machinery, typed_passes, types

from .built_ins import built_in
from .lowering import SCALAR, DirectLowering
from .simd import Vector

_PLAIN = SCALAR | types.Record | types.RangeType | types.RangeIteratorType | types.NoneType | Vector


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
            idle |= {"inline_closure_likes", "ir_processing"}
        if not self.state.flags.nrt:
            idle.add("ir_legalization")  # it marks where each reference is given up
        pipeline.passes = [
            (_LoweringPass if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step.name() not in idle
        ]
        return [pipeline]


class _RememberingTypes:
    """Numba's typing context, but it works out the type of each `a + b` or `a[i]` only once (10%)."""

    _known: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        function = built_in(function, args, keywords)
        key = function, tuple(args), tuple(dict(keywords).items())
        signature = self._known.get(key) or self._context.resolve_function_type(function, args, keywords)
        # What returns an array must be compiled apart for the kernels that count references.
        if signature and isinstance(signature.return_type, _PLAIN):
            self._known[key] = signature
        return signature

    def resolve_setitem(self, *args: Any) -> Any:
        if args not in self._known or not isinstance(args[-1], SCALAR):
            self._known[args] = self._context.resolve_setitem(*args)
        return self._known[args]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _LoweringPass(typed_passes.NativeLowering):
    _name = "spacy_crf_ko_lowering"
    lowering_class = DirectLowering


class _Library(codegen.JITCodeLibrary):
    """Only tidies each function before linking, and optimises the whole kernel once after it (10%)."""

    def _optimize_final_module(self) -> None:
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = True
        tuning.loop_unrolling = tuning.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes = binding.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_simplify_cfg_pass()
                passes.add_instruction_combine_pass()  # which lets the next see the counts that cancel
                passes.add_refprune_pass()
                passes.run(function, self._codegen._pass_builder())


class _PartLibrary(_Library):
    """Makes no machine code for a kernel inside another, as the caller's holds it too (15%)."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
