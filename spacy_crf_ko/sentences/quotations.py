"""Pair quotation marks and brackets. No sentence ends between a pair."""

import numpy as np

from ..kernels.compiling import int64, lean_kernel
from ..korean.analysis import CHAR, KIND, LINE_END, Table
from ..korean.cleaning import BREAK, DIGIT, LOWER, SYLLABLE

UNPAIRED = -1
_BRACKETS = ("()", "[]", "【】", "〔〕")
# Writers mix straight and curly marks.
_QUOTES = ('""”', "''’", '“”"', "‘’'", "``", "<>", "「」", "『』", "〈〉", "《》")
_OPENERS, _CLOSERS, _OTHER_CLOSERS = (
    np.array([ord(pair[i]) for pair in _BRACKETS + _QUOTES]) for i in (0, 1, -1)
)
_BRACKET_PAIRS = len(_BRACKETS)
_YEAR_MARKS, _AFTER_YEAR = (ord("'"), ord("‘")), (ord("년"), ord("."))
_LONGEST = 300  # units; a mark with no partner this near is taken for a stray one


@lean_kernel
def _pair(code: int) -> int:
    """The number of the pair that this character opens, or UNPAIRED."""
    for pair in range(len(_OPENERS)):
        if code == _OPENERS[pair]:
            return pair
    return UNPAIRED


@lean_kernel
def is_bracket(code: int) -> bool:
    return 0 <= _pair(code) < _BRACKET_PAIRS


@lean_kernel
def closing(table: Table, opener: int, first: int, last: int) -> int:
    """The unit that closes what `opener` opens, or UNPAIRED. The text is units first:last."""
    code = int64(table[opener, CHAR])
    pair = _pair(code)
    if pair == UNPAIRED or opener + 1 == last:
        return UNPAIRED
    is_straight = code == _CLOSERS[pair]
    after_latin_or_digit = opener > first and DIGIT <= table[opener - 1, KIND] <= LOWER  # Wendy's, 6'2"
    if is_straight and (after_latin_or_digit or table[opener + 1, KIND] <= BREAK):
        return UNPAIRED
    if opener > first and table[opener - 1, CHAR] == ord(":") and table[opener + 1, KIND] <= BREAK:  # :(
        return UNPAIRED
    is_year = code in _YEAR_MARKS and opener + 3 < last and table[opener + 3, CHAR] in _AFTER_YEAR
    is_year = is_year and table[opener + 2, KIND] == DIGIT  # '23년 quotes no whole sentences
    depth = 1
    for i in range(opener + 1, min(opener + _LONGEST, last)):
        if table[i, LINE_END] or (is_year and table[i, KIND] == BREAK):
            break
        if table[i, CHAR] == _CLOSERS[pair] or table[i, CHAR] == _OTHER_CLOSERS[pair]:
            before, after = int64(table[i - 1, KIND]), int64(table[i + 1, KIND] if i + 1 < last else BREAK)
            if pair >= _BRACKET_PAIRS:
                if DIGIT <= before <= LOWER and DIGIT <= after <= LOWER:  # an apostrophe
                    continue
                if before <= BREAK and SYLLABLE <= after <= LOWER:  # it opens: '23년 … '24년
                    break
            depth -= 1
            if depth == 0:
                return i
        elif table[i, CHAR] == code:
            depth += 1
    return UNPAIRED
