"""From marks on cleaned characters to tokens that tile the text, as a Doc needs them."""

import numpy as np
from numpy.typing import NDArray

from ..jit import int64, kernel
from .analysis import END, FIRST, JOINED, KIND, ONLY, PLACE, START, Analysis, Table
from .cleaning import BREAK

Bounds = NDArray[np.int64]  # (2, T) each token's start and end; a gap between tokens is one " "


def mecab_tokens(analysis: Analysis) -> Bounds:
    return _mecab_tokens(analysis.table, analysis.typed)


@kernel
def whitespace_token_start(table: Table, typed: NDArray[np.uint32], unit: int) -> int:
    """Where a whitespace unit's own token starts: its first " " belongs to the token before it."""
    start = int64(table[unit, START])
    return start + 1 if start > 0 and typed[start] == 32 else start


@kernel
def _mecab_tokens(table: Table, typed: NDArray[np.uint32]) -> Bounds:
    bounds = np.empty((2, len(table)), np.int64)
    count = 0
    for i in range(len(table)):
        start, place = int64(table[i, START]), table[i, PLACE]
        if table[i, KIND] <= BREAK:
            start = whitespace_token_start(table, typed, i)
            if start == table[i, END]:
                continue
        elif (
            i > 0 and table[i - 1, KIND] > BREAK and (table[i, JOINED] or (place != FIRST and place != ONLY))
        ):
            bounds[1, count - 1] = table[i, END]
            continue
        bounds[0, count], bounds[1, count] = start, table[i, END]
        count += 1
    return bounds[:, :count]
