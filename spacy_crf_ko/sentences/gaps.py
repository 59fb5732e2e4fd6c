"""The gaps where a sentence may begin, as units for a CRF.

Most gaps between words can't end a sentence, and get no unit. The others are described by the word
before (the anchor), the marks that trail it, and the word after, all from MeCab's analysis.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..features.units import Schema, Units
from ..kernels.compiling import int64, lean_kernel
from ..korean import analysis as unit
from ..korean.analysis import CHAR, GLYPH, KIND, Analysis, Offsets, Table
from ..korean.cleaning import BREAK, DIGIT, EMOJI, LETTER, LOWER, SPACE, SYLLABLE, SYMBOL, is_word
from ..korean.hangul import FIRST_SYLLABLE, TAILS
from ..korean.hashing import hash_text, mixed
from .quotations import UNPAIRED, closing, is_bracket

# gap: touching, spaced or on a new line; marks: all that trails the anchor; stop: the strongest of those;
# since: how far back the last stop is; setting: what stands before the anchor's word; last1 to prior_tag:
# the anchor's characters and morphemes; first1 to second: the next word's, or what follows its bracket.
_ATTRIBUTES = (
    *("gap", "marks", "last_mark", "stop", "since", "setting"),
    *("last1", "last2", "last3", "form", "tag", "word", "shape", "prior_form", "prior_tag"),
    *("first1", "first2", "next_form", "next_tag", "next_word", "next_shape", "next_last_tag", "second"),
    *("stop_before", "stop_after"),
)
GAPS = Schema.of((*_ATTRIBUTES, "gap_back", "gap_ahead", "start", "end"), {"gap": _ATTRIBUTES})
GAP, _MARKS, _LAST_MARK, _STOP, _SINCE, _SETTING = range(6)
_LAST1, _LAST2, _LAST3, _FORM, _TAG, _WORD, _SHAPE, _PRIOR_FORM, _PRIOR_TAG = range(6, 15)
_FIRST1, _FIRST2, _NEXT_FORM, _NEXT_TAG, _NEXT_WORD, _NEXT_SHAPE, _NEXT_LAST_TAG, _SECOND = range(15, 23)
_STOP_BEFORE, _STOP_AFTER, _BACK, _AHEAD, START, _END = range(23, 29)

TOUCHING, SPACED, NEW_LINE = range(1, 4)  # the values of `gap`
_NO_STOP, _FULL_STOP, _DOTS, _EXCLAIMED = range(4)  # of `stop`
_LINE_START = 4  # `setting` is this, or the stop before the anchor's word
_SHAPE_LENGTH, _LONGEST_FOOTNOTE = 5, 8
_TYPED_DOTS = (0x119E, 0x11A2)  # old vowels, which phone keypads give for one dot and for two

Roles = NDArray[np.uint8]  # by code point
# What a character can do at a gap, as flags.
_ENDS, _ENDS_UNSPACED, _IN_FOOTNOTE, _OPENS_ITEM, _OPENS, _OUTLINES = 1, 2, 4, 8, 16, 32


def _run(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


def _roles() -> Roles:
    roles = np.zeros(0x10000, np.uint8)
    for tail in "ㅁㅇ":  # 있음, 빠름; 좋아용, 했당
        roles[FIRST_SYLLABLE + TAILS.index(tail) : FIRST_SYLLABLE + 11172 : len(TAILS)] = _ENDS
    for role, characters in (
        (_ENDS, "다요죠까네지어아야자라니냐나래대데걸게군구고해봐줘워와돼오소세듯길든여져려쳐셔마가써서"),
        (_ENDS, "댜잉만뎅유염욬쥬죵삼듸뎈넼닼앜엌얔긔냬재쟤께퍼뻐러겨켜혀내끝중텐껄랴굿"),
        (_ENDS_UNSPACED, "다요죠음함"),
        (_OPENS_ITEM, "•※▲△▶▷►■□◆◇●○◎☞▪◦⇒" + _run("①", "⓿") + _run("❶", "➓") + _run("㈀", "㈛")),
        (_OUTLINES, "□■○●◦"),
        (_IN_FOOTNOTE, "0123456789,-–:*^)주"),
        (_OPENS, "-*#@\"'’“‘$₩" + _run("㉠", "㉻") + "㈜"),
    ):
        roles[list(map(ord, characters))] |= role
    return roles


ROLES = _roles()
# Nouns that look like verbs in -음, which would end a sentence in 아이 돌봄 서비스.
_NOUNS = "돌봄 나눔 알림 맞춤 모임 배움 쉼 울림 기다림 어울림 이음 채움 키움 지킴 살림 만남 꾸밈 묶음 모음"
_NOUNS += " 소음 방음 잡음 녹음 발음 볶음 수납함 보관함 사물함 우편함"
_VERBAL_NOUNS = np.array(list(map(hash_text, _NOUNS.split())))
# These words close a quotation, and so never begin a sentence: 대박! 이라고 했다.
_QUOTING = np.array([hash_text(start + rest) for start in ("", "이") for rest in ("라고", "라는", "라며")])
_GREETINGS = np.array(list(map(hash_text, ("안녕하세요", "안녕하십니까"))))
_LEANING_TAGS = np.array(
    list(map(hash_text, ("JKS", "JKG", "JKO", "JKB", "JX", "JC", "VCP+EF", "NNBC", "NR")))
)


def gap_units(analysis: Analysis) -> Units:
    """A unit for each gap that may be a boundary, and for each line's end, which is one."""
    rows = np.empty((len(analysis.table), len(GAPS.columns)), np.uint32)
    offsets = np.empty(len(analysis.offsets), np.int64)
    count = describe_gaps(analysis.table, analysis.offsets, ROLES, rows, offsets)
    return Units((), GAPS, rows[:count], offsets)


@lean_kernel
def describe_gaps(table: Table, units: Offsets, roles: Roles, rows: Table, offsets: Offsets) -> int:
    """Fill `rows` and `offsets` as in `Units`. Returns the number of rows."""
    offsets[0] = count = 0
    for text in range(len(units) - 1):
        first, last = units[text], units[text + 1]
        anchor = previous = closer = int64(-1)  # `previous` is the last unit that is not whitespace
        marks = last_mark = stop = role = int64(0)
        gap, setting, stopped_at, in_aside = int64(NEW_LINE), int64(_LINE_START), first, False
        reference_end, is_outline = first, False
        for i in range(first, last):
            code, kind = int64(table[i, CHAR]), int64(table[i, KIND])
            if kind <= BREAK:
                gap = NEW_LINE if table[i, unit.LINE_END] or previous < 0 else SPACED
                continue
            kind = SYMBOL if code in _TYPED_DOTS else kind
            role_before, role = role, int64(roles[code]) if code < len(roles) else int64(0)
            # Text from a report may have a whole outline on one line: □ 배경 ○ 고용이 줄어듦 ○ 격차가 커짐
            is_bullet = role & _OUTLINES != 0 and i + 1 < last and table[i + 1, KIND] == SPACE
            role = role if is_bullet else role & ~_OUTLINES
            is_outline = is_bullet if gap == NEW_LINE else is_outline
            if is_bullet and is_outline and gap == SPACED and i > closer:
                gap = NEW_LINE
            if i > closer and i >= reference_end and anchor >= 0:
                is_stopped = stop != _NO_STOP and table[anchor, KIND] == SYLLABLE
                end = _end_of_reference(table, i, first, last) if gap == SPACED else i
                if gap == TOUCHING and stop == _FULL_STOP and table[anchor, CHAR] == ord("다"):
                    end = _end_of_footnote(table, i, last, roles)
                if end > i and _stands_apart(table, end, last):
                    reference_end = end
                elif gap == SPACED and is_stopped:  # these begin a sentence as surely as a new line does
                    is_link = end > i and kind != SYMBOL and table[min(end, last - 1), KIND] != SYMBOL
                    is_item = role & _OPENS_ITEM and stop == _FULL_STOP and i + 2 < last
                    gap = NEW_LINE if is_link or is_item or _is_bracketed_item(table, i, last) else gap
            if i < reference_end:  # it trails the words before it, which alone say whether a sentence ends
                previous, gap, role = i, TOUCHING, _ENDS
                continue
            if i > closer:
                closer = closing(table, i, first, last) if kind == SYMBOL else UNPAIRED
                in_aside = closer != UNPAIRED and is_bracket(code)
                opens = closer != UNPAIRED or role >= _OPENS_ITEM or _is_lettered_item(table, i, last)
                if in_aside and table[closer - 1, CHAR] == ord(".") and table[closer - 2, KIND] == SYLLABLE:
                    opens = False  # a whole sentence in brackets is a remark on the one before
                if previous >= 0 and (
                    gap == NEW_LINE
                    or (
                        anchor >= 0
                        and _may_begin(table, i, previous, last, role, role_before, opens, in_aside)
                    )
                ):
                    row = rows[count]
                    row[GAP], row[_MARKS], row[_LAST_MARK], row[_STOP] = gap, marks, last_mark, stop
                    row[_SINCE], row[_SETTING] = int64(math.log2(i - stopped_at + 1)), setting
                    _describe_anchor(table, max(anchor, first), first, row)
                    _describe_next(table, i, closer if in_aside else i, last, row)
                    count += 1
            if gap == NEW_LINE:
                anchor, marks, last_mark, stop, setting, stopped_at = -1, 0, 0, _NO_STOP, _LINE_START, i

            if in_aside and i < closer:
                pass
            elif is_word(kind) or (kind == LETTER and anchor < 0):
                if anchor >= 0 and gap != TOUCHING:
                    setting = stop
                if stop != _NO_STOP and table[anchor, KIND] == SYLLABLE:
                    stopped_at = i
                anchor, marks, last_mark, stop = i, 0, 0, _NO_STOP
            else:
                mark = kind if kind == EMOJI else code
                if in_aside:  # which stands for its bracket and its last character
                    inner = int64(table[i - 1, KIND])
                    mark = mixed(code, inner if is_word(inner) else table[i - 1, CHAR])
                if mark != last_mark or table[max(i - 2, first), CHAR] != code:  # ㅋㅋㅋㅋ is ㅋㅋ
                    marks = mixed(marks, mark * 2 + (gap != TOUCHING and anchor == previous))
                last_mark, stop = mark, _stronger_stop(stop, code)
            previous, gap = i, TOUCHING
        _link(rows[offsets[text] : count], mixed(mixed(0, table[anchor, GLYPH]), stop) if anchor >= 0 else 0)
        offsets[text + 1] = count
    return count


@lean_kernel
def _link(rows: Table, last_stop: int) -> None:
    """Link one text's gaps, and tell each how the nearest punctuated sentence or line on either side ends."""
    for side in range(2):
        nearest = int64(last_stop if side else 0)
        for step in range(len(rows)):
            row = rows[len(rows) - 1 - step if side else step]
            row[_STOP_BEFORE + side], row[_BACK + side] = nearest, step > 0
            if row[_STOP] != _NO_STOP or row[GAP] == NEW_LINE:
                nearest = mixed(row[_LAST1], row[_STOP])


@lean_kernel
def _end_of_reference(table: Table, i: int, first: int, last: int) -> int:
    """Where a link, a mail address or a note such as <개정 2021. 3. 5.> at unit i ends, or else i."""
    is_note = table[i, CHAR] == ord("<")
    end, is_reference = max(closing(table, i, first, last), i) + 1 if is_note else i + 1, False
    while end < last and table[end, unit.JOINED]:
        end += 1
    for k in range(i + 1, end):
        code, before = int64(table[k, CHAR]), int64(table[k - 1, CHAR])
        if is_note:
            is_reference |= code == ord(".") and table[k - 1, KIND] == DIGIT and end - k <= 4
        else:
            is_reference |= code == ord("/") or code == ord("@") or (code == ord(".") and before == ord("w"))
    return end if is_reference else i


@lean_kernel
def _end_of_footnote(table: Table, i: int, last: int, roles: Roles) -> int:
    """Where a footnote mark with no brackets, such as 2,3 or *, that begins at unit i ends, or else i."""
    end = digits = i
    while (
        end < min(last, i + _LONGEST_FOOTNOTE) and roles[min(table[end, CHAR], len(roles) - 1)] & _IN_FOOTNOTE
    ):
        digits = digits if table[end, KIND] == DIGIT else end + 1
        end += 1
        if end - digits > 2:  # a year or an amount
            return i
    return i if table[end - 1, KIND] == SYLLABLE else end


@lean_kernel
def _stands_apart(table: Table, end: int, last: int) -> bool:
    """Whether whitespace follows what ends at `end`, and no particle or counter leans on it."""
    if end + 1 >= last or table[end, unit.LINE_END]:
        return True
    is_apart = table[end, KIND] <= BREAK
    for tag in _LEANING_TAGS:
        is_apart &= table[end + 1, unit.TAG] != tag
    return is_apart


@lean_kernel
def _is_bracketed_item(table: Table, i: int, last: int) -> bool:
    """(1), (12), (a) or (가), with more of its line to come."""
    if i + 5 >= last or table[i, CHAR] != ord("("):
        return False
    kind = int64(table[i + 1, KIND])
    end = i + 2 + (kind == DIGIT and table[i + 2, KIND] == DIGIT)
    is_counter = DIGIT <= kind <= LOWER or (table[i + 1, unit.VOWEL] == 1 and table[i + 1, unit.TAIL] == 1)
    return is_counter and table[end, CHAR] == ord(")") and table[end + 1, KIND] == SPACE


@lean_kernel
def _stronger_stop(stop: int, code: int) -> int:
    if code == ord("?") or code == ord("!"):
        return _EXCLAIMED
    if code == ord("…") or (code == ord(".") and stop == _FULL_STOP):
        return max(stop, _DOTS)
    return max(stop, _FULL_STOP) if code == ord(".") or code == ord("。") else stop


@lean_kernel
def _is_lettered_item(table: Table, i: int, last: int) -> bool:
    """ㄱ. or ㄴ), where other letters such as ㅋㅋ trail the sentence before."""
    if table[i, KIND] != LETTER or i + 2 >= last or table[i + 2, KIND] > BREAK:
        return False
    return table[i, CHAR] <= ord("ㅇ") and (table[i + 1, CHAR] == ord(".") or table[i + 1, CHAR] == ord(")"))


@lean_kernel
def _may_begin(
    table: Table, i: int, previous: int, last: int, role: int, role_before: int, opens: bool, is_aside: bool
) -> bool:
    kind, before = int64(table[i, KIND]), int64(table[previous, KIND])
    if not (opens or is_word(kind)) or table[i, CHAR] in _TYPED_DOTS or table[i, unit.JOINED]:
        return False
    if table[previous, CHAR] == ord("|") or role_before & _OUTLINES:  # the next cell of a row, or an item
        return False
    if previous + 1 < i:
        if table[previous, CHAR] == ord(","):
            return table[max(previous - 1, 0), CHAR] == ord(",")
        for noun in _VERBAL_NOUNS:
            if table[previous, unit.WORD] == noun and not opens:
                return False
        for word in _QUOTING:
            if table[i, unit.WORD] == word:
                return False
        for word in _GREETINGS:
            if table[previous, unit.WORD] == word and _is_addressee(table, i, last):
                return False
        is_flagged = bool(role_before & _ENDS or role & _OPENS_ITEM or table[previous, unit.JOINED])
        return is_flagged or not is_word(before)
    if before == SYLLABLE:
        opens_morpheme = table[i, unit.PLACE] == unit.FIRST or table[i, unit.PLACE] == unit.ONLY
        return bool(role_before & _ENDS_UNSPACED) and kind == SYLLABLE and opens_morpheme
    return not is_word(before) and not is_aside and role_before < _OPENS_ITEM and kind != LETTER


@lean_kernel
def _is_addressee(table: Table, i: int, last: int) -> bool:
    """Whether the word at unit i is one such as 여러분 or 고객님, with no particle."""
    while i + 1 < last and table[i + 1, KIND] == SYLLABLE:
        i += 1
    return table[i, CHAR] == ord("님") or table[i, CHAR] == ord("분")


@lean_kernel
def _shape(table: Table, start: int, last: int) -> int:
    """A hash of a word's first characters: marks as they are, the others by kind, and the line's end."""
    shape = int64(1)
    for i in range(start, min(start + _SHAPE_LENGTH, last)):
        kind = int64(table[i, KIND])
        if kind <= BREAK:
            return mixed(shape, table[i, unit.LINE_END] == 0)
        shape = mixed(shape, table[i, CHAR] if kind == SYMBOL else kind)
    return mixed(shape, start + _SHAPE_LENGTH < last)


@lean_kernel
def _describe_anchor(table: Table, anchor: int, first: int, row: Table) -> None:
    suffix = int64(0)
    for back in range(3):
        row[_LAST1 + back] = suffix = mixed(
            suffix, table[anchor - back, GLYPH] if anchor - back >= first else 32
        )
    prior, start = anchor - table[anchor, unit.MORPHEME_BACK], anchor
    while start > max(first, anchor - 2 * _SHAPE_LENGTH) and table[start - 1, KIND] > BREAK:
        start -= 1
    word = int64(0)
    for i in range(start, anchor + 1):
        word = mixed(word, table[i, GLYPH])
    row[_FORM], row[_TAG], row[_WORD] = table[anchor, unit.FORM], table[anchor, unit.TAG], word
    row[_PRIOR_FORM], row[_PRIOR_TAG] = table[prior, unit.FORM], table[prior, unit.TAG]
    row[_SHAPE] = _shape(table, start, anchor + 1)


@lean_kernel
def _describe_next(table: Table, i: int, end: int, last: int, row: Table) -> None:
    """The word that begins at unit i. `end` is i, or closes the bracket that it opens."""
    row[START], row[_END] = table[i, unit.START], table[i, unit.END]
    row[_FIRST1] = table[i, GLYPH]
    row[_FIRST2] = mixed(table[i, GLYPH], table[i + 1, GLYPH] if i + 1 < last else 10)
    row[_NEXT_FORM], row[_NEXT_TAG] = table[i, unit.FORM], table[i, unit.TAG]
    row[_NEXT_WORD], row[_NEXT_LAST_TAG] = table[i, unit.WORD], table[i, unit.LAST_TAG]
    row[_NEXT_SHAPE] = _shape(table, i, last)
    if end > i:
        row[_SECOND] = _shape(table, end + 1, min(end + 2, last))
    else:
        row[_SECOND] = table[i + table[i, unit.MORPHEME_AHEAD], unit.TAG]
