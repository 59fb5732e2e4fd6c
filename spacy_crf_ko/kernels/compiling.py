"""The one way that this package compiles a function with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import registry, types, typing
from numba.core.imputils import user_function

from .cache import KernelCache
from .shortcuts import QuickCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# The cast for kernels, where mixing signed and unsigned integers would give a float.
int64: Callable[[Any], int] = cast(Any, np.int64)
# Sums may be reordered, which lets loops vectorise; infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_INTERPRETED = numba.config.DISABLE_JIT  # type: ignore[attr-defined]
_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk if possible.

    Returning an array to Python costs a microsecond or more, so what runs for every text fills its arguments.
    A kernel may call other kernels, but not itself, and cannot `print` or `try`.
    """
    return function if _INTERPRETED else cast(Function, Kernel(function, _nrt=True))


def lean_kernel(function: Function) -> Function:
    """Compile a `kernel` that neither makes nor returns an array, without counting references to arrays.

    This is Numba's private `_nrt` option, so use it only where it pays. A kernel that passes arrays to
    another in a loop runs 1.2 to 2.2 times as fast, and those of the bundled pipeline compile 15% sooner.
    """
    return function if _INTERPRETED else cast(Function, Kernel(function, _nrt=False))


def inner_kernel(function: Function) -> Function:
    """Compile a `lean_kernel` into the body of the one that calls it, which spares copying its arguments.

    An element's index must not be negative here. Not testing for that makes a loop a tenth faster.
    """
    return function if _INTERPRETED else cast(Function, Kernel(function, _nrt=False, forceinline=True))


class Kernel(registry.CPUDispatcher):
    """A compiled function. Where another kernel calls it, it is compiled only as a part of that one.

    Like shortcuts.py, this rests on Numba's private API, to shorten the first run.
    """

    _compiler: Any

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        options |= _OPTIONS
        super().__init__(function, targetoptions=options, pipeline_class=QuickCompiler)
        self._cache = KernelCache(function)
        self._parts: dict[tuple[Any, ...], Any] = {}  # by the types of the arguments

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        parameters, args = self._compiler.fold_argument_types(args, keywords)
        args = tuple(map(types.unliteral, args))  # else each constant argument is compiled on its own
        if args not in self._parts:
            options = self.targetoptions | {"no_cpython_wrapper": True}
            compiler = type(self._compiler)(self.py_func, self.targetdescr, options, {}, QuickCompiler)
            part = self._parts[args] = compiler.compile(args, None)
            self.targetctx._defns[part.fndesc].append(user_function(part.fndesc, [part.library]), args)
        name = self.py_func.__name__
        return typing.make_concrete_template(name, name, [self._parts[args].signature]), parameters, args, {}

    def get_overload(self, args: Any) -> Any:
        return self._parts[args].fndesc
