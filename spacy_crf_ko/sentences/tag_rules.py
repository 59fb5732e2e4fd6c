"""Sentence boundaries by rules over the tags, for pipelines whose tokenizer is MecabTokenizer.v1."""

from functools import cache

import numpy as np

from ..kernels.compiling import kernel
from ..korean.analysis import CHAR, KIND, LINE_END, START, Analysis, Table
from ..korean.cleaning import BREAK, EMOJI, LETTER, SYLLABLE
from ..korean.tagset import is_bound, is_ending, universal_pos
from ..morphology.tokens import SENTENCE_START, Longs, Tokens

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


def mark_by_tags(analysis: Analysis, tokens: Tokens) -> None:
    """Fill the tokens' row SENTENCE_START."""
    table, units, offsets = analysis.table, analysis.offsets, tokens.offsets
    described = np.zeros((len(tokens.readings), 3), np.int64)
    for column, end in ((1, 0), (2, -1)):
        roles = [tag_role(r.morphemes[end][1]) if r.morphemes else CONTENT for r in tokens.readings]
        described[:, column] = roles
    # In characters from the start of the batch:
    unit_starts = table[:, START] + np.repeat(analysis.bases[:-1], np.diff(units))
    starts, ends = tokens.bounds + np.repeat(analysis.bases[:-1], np.diff(offsets))
    described[:, 0] = unit_starts.searchsorted(starts, "right") - 1
    is_polite = np.isin(table[unit_starts.searchsorted(ends) - 1, CHAR], POLITE)
    described[(described[:, 2] == ENDING) & is_polite, 2] = FINAL_ENDING
    for text in range(len(offsets) - 1):
        own = slice(offsets[text], offsets[text + 1])
        _mark_text(table, units[text], units[text + 1], described[own], tokens.rows[SENTENCE_START, own])


@kernel
def _closing(table: Table, unit: int, last: int) -> int:
    """The unit that closes the quotation or bracket which this one opens, or -1."""
    code = table[unit, CHAR]
    if (code == 34 or code == 39) and (unit + 1 == last or table[unit + 1, KIND] <= BREAK):
        return -1
    for pair in range(len(_OPENERS)):
        if code == _OPENERS[pair]:
            for i in range(unit + 1, min(unit + _LONGEST_QUOTE, last)):
                if table[i, CHAR] == _CLOSERS[pair]:
                    return i
                if table[i, LINE_END]:
                    break
    return -1


@kernel
def _mark_text(table: Table, first: int, last: int, tokens: Longs, out: Longs) -> None:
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
            quoted_to = _closing(table, unit, last)
        trails = (role == SYMBOL or kind == LETTER or kind == EMOJI) and (quoted or unit > quoted_to)

        if after_break and table[unit - 1, LINE_END]:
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
