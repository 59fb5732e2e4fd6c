"""Sentence boundaries from the tags, so that text without full stops is split too."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import lean_kernel
from ..korean.analysis import CHAR, END, KIND, START, Table
from ..korean.cleaning import BREAK, EMOJI, LETTER, SYLLABLE
from ..korean.tagset import is_bound, is_ending, universal_pos

CONTENT, SYMBOL, BOUND, ENDING, FINAL_ENDING = range(5)
POLITE = tuple(map(ord, "요죠"))  # an ending that closes with one of these is final, whatever its tag
_OPENERS, _CLOSERS = tuple(map(ord, "\"'“‘([<「『〈《")), tuple(map(ord, "\"'”’)]>」』〉》"))
_STOPS, _COMMAS = tuple(map(ord, ".?!…。")), tuple(map(ord, ",:/"))
_BULLETS = tuple(map(ord, "-*#@•※▲△▶▷■□◆◇●○"))
_LONGEST_QUOTE = 300
_HA, _YO, _DA = map(ord, "하요다")


@cache
def tag_role(tag: str) -> int:
    if tag.upper() == "EF":
        return FINAL_ENDING
    if universal_pos(tag) in ("PUNCT", "SYM"):
        return SYMBOL
    if is_ending(tag):
        return ENDING
    return BOUND if is_bound(tag) else CONTENT


def sentence_starts(
    table: Table, units: Any, typed: Any, bases: Any, first: int, offsets: Any, starts: Any, readings: Any
) -> NDArray[np.int64]:
    """(T,) spaCy's SENT_START for the finished tokens of the texts from `first` on."""
    tokens, marks = np.zeros((len(starts), 3), np.int64), np.empty(len(starts), np.int64)
    for column, end in ((1, 0), (2, -1)):
        tokens[:, column] = [tag_role(r.morphemes[end][1]) if r.morphemes else CONTENT for r in readings]
    for t in np.flatnonzero(tokens[:, 2] == ENDING):
        if readings[t].morphemes[-1][0].endswith(("요", "죠")):
            tokens[t, 2] = FINAL_ENDING
    for text in range(len(offsets) - 1):
        own, low, high = slice(*offsets[text : text + 2]), units[text], units[text + 1]
        tokens[own, 0] = low + table[low:high, START].searchsorted(starts[own], "right") - 1
        mark_sentences(table, typed[bases[first + text] :], low, high, tokens[own], marks[own])
    return marks


@lean_kernel
def _ends_line(table: Table, typed: NDArray[np.uint32], unit: int) -> bool:
    for i in range(table[unit, START], table[unit, END]):
        if 10 <= typed[i] <= 13 or typed[i] == 0x85 or typed[i] == 0x2028 or typed[i] == 0x2029:
            return True
    return False


@lean_kernel
def _closing(table: Table, typed: NDArray[np.uint32], unit: int, last: int) -> int:
    """The unit that closes the quotation or bracket which this one opens, or -1."""
    code = table[unit, CHAR]
    if (code == 34 or code == 39) and (unit + 1 == last or table[unit + 1, KIND] <= BREAK):
        return -1
    for pair in range(len(_OPENERS)):
        if code == _OPENERS[pair]:
            for i in range(unit + 1, min(unit + _LONGEST_QUOTE, last)):
                if table[i, CHAR] == _CLOSERS[pair]:
                    return i
                if table[i, KIND] == BREAK and _ends_line(table, typed, i):
                    break
    return -1


@lean_kernel
def mark_sentences(
    table: Table,
    typed: NDArray[np.uint32],
    first: int,
    last: int,
    tokens: NDArray[np.int64],
    out: NDArray[np.int64],
) -> None:
    """Write spaCy's SENT_START for one text, which is units first:last.

    `tokens` is (T, 3): each token's first unit, and the roles of its first and last tags.
    """
    ended = stopped = begun = False  # after a final ending or a stop; after a stop; after any word
    quoted_to = -1
    for t in range(len(tokens)):
        unit, role = tokens[t, 0], tokens[t, 1]
        code, kind = table[unit, CHAR], table[unit, KIND]
        out[t] = 1 if t == 0 else -1
        if kind <= BREAK:
            continue
        spaced = unit == first or table[unit - 1, KIND] <= BREAK
        after_break = unit > first and table[unit - 1, KIND] == BREAK
        quoted = unit <= quoted_to
        if not quoted and role == SYMBOL:
            quoted_to = _closing(table, typed, unit, last)
        trails = (role == SYMBOL or kind == LETTER or kind == EMOJI) and (quoted or unit > quoted_to)

        if after_break and _ends_line(table, typed, unit - 1):
            starts = True
        elif quoted or trails:
            starts = after_break and not quoted and code in _BULLETS
        elif role == SYMBOL:  # an opening bracket
            starts = ended and spaced
        else:
            quotes = code == _HA and not after_break  # 좋다 하더라
            before = table[unit - 1]
            set_off = spaced or before[KIND] != SYLLABLE or before[CHAR] in POLITE or before[CHAR] == _DA
            starts = after_break or (ended and role == CONTENT and set_off and not quotes)
        if starts and begun:
            out[t] = 1
            ended = stopped = False
        begun = True

        if not trails:
            polite = code == _YO and ended and not spaced  # 요 after a final ending
            ended, stopped = tokens[t, 2] == FINAL_ENDING or polite, False
        elif code in _STOPS:
            stopped |= ended or code == 63 or code == 33 or (not spaced and table[unit - 1, CHAR] in _CLOSERS)
            ended |= stopped
        elif code in _COMMAS or (unit == quoted_to and not stopped):
            ended = False
