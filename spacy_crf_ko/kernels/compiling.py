"""The one way that this package compiles a function with Numba."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# The cast for kernels, where mixing signed and unsigned integers would give a float.
int64: Callable[[Any], int] = cast(Any, np.int64)
# Sums may be reordered, which lets loops vectorise; infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk if possible.

    Returning an array to Python costs a microsecond, so what runs for every text fills its arguments.
    """
    return _compiled(function, _nrt=True)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that neither makes nor returns an array, and so need not count references to any."""
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):
    """Says once why the first call is slow."""

    said = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("spacy_crf_ko"):
            self.said = True
            print("spacy_crf_ko: compiling kernels for this machine (first use only)...", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
