"""Flat arrays: a batch's sequences lie one after another, and offsets say where each begins."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A structured array and one of its rows. A kernel reads fields as attributes, which no type checker knows.
Structs: TypeAlias = Any
Struct: TypeAlias = Any


def offsets_of(lengths: Iterable[int]) -> NDArray[np.int64]:
    """(B,) lengths -> (B + 1,) offsets. For a list of sequences, pass `map(len, sequences)`."""
    if not isinstance(lengths, np.ndarray):
        return np.array([0, *accumulate(lengths)], np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(firsts: Ints, counts: Ints) -> NDArray[np.int64]:
    """Return the ranges from each first to first + count, joined into one array."""
    return np.arange(counts.sum()) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)
