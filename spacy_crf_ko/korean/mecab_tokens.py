"""From marks on cleaned characters to tokens that tile the text, as a Doc needs them."""

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import int64, kernel, lean_kernel
from .analysis import END, FIRST, JOINED, KIND, ONLY, PLACE, START, Analysis, Offsets, Table
from .cleaning import BREAK

Bounds = NDArray[np.int64]  # (2, T) each token's start and end; a gap between tokens is one " "


def mecab_tokens(analysis: Analysis, edges: NDArray[np.uint8] | None = None) -> tuple[Offsets, Bounds]:
    """MeCab's morphemes, cut also before each unit where the (N,) `edges` are not 0."""
    edges = np.zeros(len(analysis.table), np.uint8) if edges is None else edges
    return _mecab_tokens(analysis.table, analysis.offsets, analysis.typed, analysis.bases, edges)


@lean_kernel
def whitespace_token_start(table: Table, typed: NDArray[np.uint32], unit: int) -> int:
    """Where a whitespace unit's own token starts: its first " " belongs to the token before it."""
    start = int64(table[unit, START])
    return start + 1 if start > 0 and typed[start] == 32 else start


@kernel
def _mecab_tokens(
    table: Table, units: Offsets, typed: NDArray[np.uint32], bases: Offsets, edges: NDArray[np.uint8]
) -> tuple[Offsets, Bounds]:
    offsets, bounds = np.empty(len(units), np.int64), np.empty((2, len(typed)), np.int64)
    offsets[0] = count = 0
    for text in range(len(units) - 1):
        own = typed[bases[text] :]
        for i in range(units[text], units[text + 1]):
            start, place = int64(table[i, START]), table[i, PLACE]
            inside = table[i, JOINED] or (place != FIRST and place != ONLY)
            if table[i, KIND] <= BREAK:
                start = whitespace_token_start(table, own, i)
                if start == table[i, END]:
                    continue
            elif start > 0 and table[i - 1, KIND] > BREAK and inside and not edges[i]:
                bounds[1, count - 1] = table[i, END]
                continue
            elif start > 0 and table[i - 1, END] < start:  # a line break inside a word
                bounds[0, count], bounds[1, count] = table[i - 1, END], start
                count += 1
            bounds[0, count], bounds[1, count] = start, table[i, END]
            count += 1
        offsets[text + 1] = count
    return offsets, bounds[:, :count].copy()
