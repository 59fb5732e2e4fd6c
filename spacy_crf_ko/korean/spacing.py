"""Take a text's spaces out, say where a space may go, and put spaces back."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import int64, kernel
from .analysis import CHAR, END, KIND, START, Table
from .cleaning import BREAK, DIGIT, FOREIGN, HANJA, LETTER, LOWER, SYLLABLE, UPPER
from .hashing import Codes, to_codes, to_text
from .whole import whole_spans

FREE, JOIN, CUT = range(3)  # what may stand before a unit: anything, no space, or a word's boundary
_GAP = re.compile(r"(?<=\S) ++(?=\S)")  # indentation, and spaces beside tabs or line ends, are layout
_IN_NUMBERS = tuple(map(ord, ".,:/-~"))

Rules = NDArray[np.uint8]


def squeeze(text: str) -> str:
    return _GAP.sub("", text)


class Unspaced(NamedTuple):
    """MeCab's reading of a text without its spaces, and where each of the N units stands in the text."""

    text: str
    typed: Codes
    table: Table
    starts: NDArray[np.int64]  # (N,)
    gaps: NDArray[np.int64]  # (N,) how many spaces were typed before the unit

    @classmethod
    def at(cls, text: str, squeezed: str, table: Table) -> "Unspaced":
        """Find in the text each unit of `table`, which is MeCab's reading of `squeeze(text)`."""
        typed = to_codes(text)
        return cls(text, typed, table, *_locate(typed, to_codes(squeezed), table))

    def rules(self, trust_spaces: bool) -> Rules:
        """Return (N,) whether a space before each unit is FREE, or there must be a JOIN or a CUT.

        Without `trust_spaces`, a typed space is free only if it touches Hangul and no address or hashtag.
        """
        rules = _rules(self.table, self.gaps, trust_spaces)
        for span in whole_spans(self.text):
            first, end = np.searchsorted(self.starts, span).tolist()
            rules[first + 1 : end][rules[first + 1 : end] == FREE] = JOIN
            if self.text[slice(*span)].strip("0123456789.,"):
                for edge in (first, end):
                    if edge < len(rules) and self.gaps[edge]:
                        rules[edge] = CUT
        return rules

    def spaced(self, begins_word: NDArray[np.bool_]) -> str:
        return to_text(_spaced(self.typed, self.table, self.starts, self.gaps, begins_word))


@kernel
def _locate(typed: Codes, squeezed: Codes, table: Table) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    starts, gaps = np.empty(len(table), np.int64), np.empty(len(table), np.int64)
    position = 0
    for unit in range(len(table)):
        for i in range(table[unit, START], table[unit, END]):
            before = position
            while typed[position] != squeezed[i]:
                position += 1
            if i == table[unit, START]:
                starts[unit], gaps[unit] = position, position - before
            position += 1
    return starts, gaps


@kernel
def _is_korean(kind: int) -> bool:
    return kind in (SYLLABLE, LETTER, HANJA)


@kernel
def _is_alphanumeric(kind: int) -> bool:
    return kind in (DIGIT, UPPER, LOWER, FOREIGN)


@kernel
def _links_digits(table: Table, i: int) -> bool:
    """Whether unit i is the colon of 3:30, or the like."""
    return (
        0 < i < len(table) - 1
        and table[i - 1, KIND] == DIGIT
        and table[i + 1, KIND] == DIGIT
        and int64(table[i, CHAR]) in _IN_NUMBERS
    )


@kernel
def _rules(table: Table, gaps: NDArray[np.int64], trust_spaces: bool) -> Rules:
    rules = np.full(len(table), CUT, np.uint8)
    for i in range(1, len(table)):
        before, kind = int64(table[i - 1, KIND]), int64(table[i, KIND])
        if min(before, kind) <= BREAK:
            continue
        if gaps[i]:
            if not trust_spaces and (_is_korean(before) or _is_korean(kind)):
                rules[i] = FREE
        elif _is_alphanumeric(before) and _is_alphanumeric(kind):
            rules[i] = JOIN
        else:
            rules[i] = JOIN if _links_digits(table, i) or _links_digits(table, i - 1) else FREE
    return rules


@kernel
def _spaced(
    typed: Codes,
    table: Table,
    starts: NDArray[np.int64],
    gaps: NDArray[np.int64],
    begins_word: NDArray[np.bool_],
) -> Codes:
    spaced = np.empty(len(typed) + len(table), np.uint32)
    size = 0
    for unit in range(len(table)):
        if begins_word[unit]:
            between_letters = unit > 0 and min(table[unit - 1, KIND], table[unit, KIND]) > BREAK
            for _ in range(max(gaps[unit], int64(between_letters))):
                spaced[size] = 32
                size += 1
        end = starts[unit + 1] - gaps[unit + 1] if unit + 1 < len(table) else len(typed)
        for i in range(starts[unit], end):
            spaced[size] = typed[i]
            size += 1
    return spaced[:size]
