"""A text's lines as units for a CRF, which says whether each one ends or was only wrapped.

The attributes need no MeCab, since MeCab is to read the text with its wraps undone.
"""

from collections.abc import Sequence

import numpy as np

from ..features.units import Schema, Units
from ..kernels.arrays import Bools
from ..kernels.compiling import int64, kernel, lean_kernel
from ..korean.analysis import Analysis, Layout, Wrap, analyse_all
from ..korean.cleaning import (
    BREAK,
    DIGIT,
    EMOJI,
    HANJA,
    LETTER,
    SYLLABLE,
    SYMBOL,
    UPPER,
    Cleaned,
    clean,
    is_line_break,
    is_word,
)
from ..korean.hashing import Codes, mixed
from .labeller import bundled_labeller

# first1 to indent describe how a line begins, and last1 to trailing how it ends; signs: its tabs, colons
# and the like. The rest count neighbours that are wider, about as wide or equal, or that end in a particle.
_ATTRIBUTES = (
    *("first1", "first2", "first3", "first_word", "opening", "indent"),
    *("last1", "last2", "last3", "last_word", "closing", "trailing", "signs"),
    *("length", "wider", "far_wider", "alike", "equal", "dangling", "neighbours", "may"),
)
_SIZES = ("characters", "columns", "word_characters", "word_columns")  # of the line and its first word
_COLUMNS = (*_ATTRIBUTES, *_SIZES, "line_back", "line_ahead", "start", "end", "style")
LINES = Schema.of(_COLUMNS, {"line": _ATTRIBUTES})
_FIRST1, _FIRST2, _FIRST3, _FIRST_WORD, _OPENING, _INDENT = range(6)
_LAST1, _LAST2, _LAST3, _LAST_WORD, _CLOSING, _TRAILING, _SIGNS = range(6, 13)
_LENGTH, _WIDER, _FAR_WIDER, _ALIKE, _EQUAL, _DANGLING, _NEIGHBOURS = range(13, 20)
MAY, _CHARACTERS, _WIDTH, _WORD_CHARACTERS, _WORD_WIDTH = range(20, 25)
_BACK, _AHEAD, START, END, _STYLE = range(25, 30)  # START:END is the whitespace after the line
# The flags of `style`: a full stop after Hangul; laughter, emoji or dots; a mark or digit that opens it.
_STOPPED, _CHATTY, _ITEM = 1, 2, 4

ENDS, WRAPS, SPLITS_WORD = range(3)  # a line's labels; `may` is the last one that it can have
# By label. Running two lines together by mistake does more harm than missing a wrap.
_CAUTION = np.array([0, 0.7, 1.4], np.float32)
_LIKE_CHAT = 2.0  # more caution, for each way in which a line looks like a message
_MESSAGE_WIDTH = 48  # columns; narrower lines are often alike by chance
_NARROWEST = 16  # columns; no text is wrapped narrower
_WINDOW = 6  # the lines on either side that show where the margin is
_SIGN_CODES = np.array(list(map(ord, ":|,[/")))  # of tables, forms and chat logs
_FLOURISHES = tuple(map(ord, ".!?~^;"))  # when doubled
# A line that ends in one of these is seldom complete.
_PARTICLES = np.array(list(map(ord, "을를은는의에과와로이가며한된")))


def analyse_laid_out(texts: Sequence[str], binding: str, layout: Layout) -> Analysis:
    """MeCab's analysis, in which a wrapped line goes on in the next if the layout allows it."""
    return analyse_all(texts, binding, layout, find_wraps(texts) if layout is Layout.WRAPPED else ())


def find_wraps(texts: Sequence[str]) -> list[Wrap]:
    numbers = [number for number, text in enumerate(texts) if "\n" in text and "\n" in text.strip()]
    if not numbers:
        return []
    lines, labeller = line_units([texts[number] for number in numbers]), bundled_labeller("lines", LINES)
    scores = np.where(possible_labels(lines), labeller.scores(lines) - _CAUTION, np.float32(-np.inf))
    scores[:, ENDS] += _LIKE_CHAT * _signs_of_chat(lines.values)
    labels = labeller.best(lines, scores)
    owners = np.repeat(numbers, np.diff(lines.offsets))
    columns = owners, lines.values[:, START], lines.values[:, END], labels == SPLITS_WORD
    return list(map(Wrap, *(column[labels != ENDS].tolist() for column in columns)))


@kernel
def _signs_of_chat(rows: Codes) -> Codes:
    """(N,) how many signs a line has where no margin shows: no full stop near it, and chatty marks."""
    signs = np.zeros(len(rows), np.uint32)
    for line in range(len(rows)):
        if rows[line, MAY] and (rows[line, _ALIKE] < 2 or rows[line, _WIDTH] < _MESSAGE_WIDTH):
            near, first, last = int64(rows[line, _STYLE]), line, line
            while first > line - 2 and rows[first, _BACK]:
                first -= 1
                near |= rows[first, _STYLE] & ~_CHATTY
            while last < line + 4 and rows[last, _AHEAD]:
                last += 1
                near |= rows[last, _STYLE] & (_STOPPED | _CHATTY if last == line + 1 else _STOPPED)
            signs[line] = int64(near & (_STOPPED | _ITEM) == 0) + int64(near & _CHATTY > 0)
    return signs


def line_units(texts: Sequence[str]) -> Units:
    return Units.stack((), LINES, [_describe_lines(clean(text)) for text in texts])


def possible_labels(lines: Units) -> Bools:
    """(N, 3) whether each line can have each label. One before a blank line, for example, always ends."""
    return np.arange(SPLITS_WORD + 1) <= lines.values[:, MAY, None]


@kernel
def _describe_lines(text: Cleaned) -> Codes:
    """(lines, columns) for the lines that are not blank."""
    size, breaks = len(text.codes), 0
    for code in text.typed:
        breaks += is_line_break(code)
    rows = np.zeros((breaks + 1, len(_COLUMNS)), np.uint32)
    count = start = indent = int64(0)
    for i in range(size + 1):
        if i < size and text.kinds[i] != BREAK:
            continue
        low, high = int64(text.bounds[i]), int64(text.bounds[min(i + 1, size)])
        newlines = trailing = next_indent = int64(0)
        for k in range(low, high):
            code = text.typed[k]
            if is_line_break(code):
                is_second_half = code == 10 and k > low and text.typed[k - 1] == 13
                newlines, next_indent = newlines + (0 if is_second_half else 1 if code in (10, 13) else 2), 0
            elif newlines:
                next_indent += 1
            else:
                trailing += 1
        if i == size or newlines or i == 0 or i == size - 1:
            if start < i:
                row = rows[count]
                _describe_line(text, start, i, indent, row)
                row[START], row[END], row[_TRAILING] = low, high, min(trailing, 2)
                row[_BACK], row[_AHEAD] = count > 0, i < size - 1
                if newlines == 1 and i < size - 1 and row[_WIDTH] >= _NARROWEST:
                    # A mark, a lone letter or an emoji could become a part of the unit before it.
                    stands_alone = is_word(text.kinds[i + 1]) or text.codes[i + 1] < 128
                    row[MAY] = SPLITS_WORD if stands_alone and not trailing else WRAPS
                count += 1
            start, indent = i + 1, next_indent if newlines else trailing
    for line in range(count):
        _compare(rows[:count], line)
    return rows[:count]


@lean_kernel
def _describe_line(text: Cleaned, start: int, end: int, indent: int, row: Codes) -> None:
    codes, kinds = text.codes, text.kinds
    characters, width, signs = indent, indent, int64(0)
    style = int64(
        _ITEM if kinds[start] == SYMBOL or kinds[start] == DIGIT or codes[start] == ord("ㅇ") else 0
    )
    for i in range(start, end):
        if kinds[i] <= BREAK:
            length = int64(text.bounds[i + 1] - text.bounds[i])
            characters, width = characters + length, width + length
            signs |= (length > 2 or text.typed[text.bounds[i]] == 9) | (kinds[i] == BREAK) << 1
            continue
        characters, width = characters + 1, width + (2 if kinds[i] == SYLLABLE or kinds[i] == HANJA else 1)
        if characters - indent == row[_WORD_CHARACTERS] + 1:
            row[_WORD_CHARACTERS], row[_WORD_WIDTH] = characters - indent, width - indent
        if i > start:
            is_doubled = codes[i] == codes[i - 1] and codes[i] in _FLOURISHES
            style |= _CHATTY if is_doubled or kinds[i] == LETTER or kinds[i] == EMOJI else 0
            style |= _STOPPED if codes[i] == ord(".") and kinds[i - 1] == SYLLABLE else 0
        if kinds[i] == SYMBOL:
            for sign in range(len(_SIGN_CODES)):
                signs |= (codes[i] == _SIGN_CODES[sign]) << (sign + 2)
    row[_CHARACTERS], row[_WIDTH], row[_SIGNS], row[_INDENT] = characters, width, signs, min(indent, 2)
    row[_LENGTH], row[_STYLE] = int64(3 * np.log2(width)), style
    row[_DANGLING] = 0
    for particle in _PARTICLES:
        row[_DANGLING] |= codes[end - 1] == particle

    # The same attributes from either end: three characters, the word, and its shape.
    for side in range(2):
        column = _LAST1 if side else _FIRST1
        letters = word = shape = last_kind = int64(0)
        in_word, shaped = True, 0
        for step in range(12):
            i = end - 1 - step if side else start + step
            code, kind = (int64(codes[i]), int64(kinds[i])) if start <= i < end else (int64(10), int64(BREAK))
            code = 32 if kind <= BREAK else 48 if kind == DIGIT else code
            letters = mixed(letters, code)
            if step < 3:
                row[column + step] = letters
            in_word = in_word and kind > BREAK
            if in_word:
                word = letters
                kind = code if kind == SYMBOL else UPPER if kind == UPPER + 1 else kind
                if shaped < 3 and (kind != last_kind or step == 1):
                    shape, shaped = mixed(shape, kind), shaped + 1
                last_kind = kind
        row[column + 3], row[column + 4] = word, shape


@lean_kernel
def _compare(rows: Codes, line: int) -> None:
    """Say how a line's width stands among its neighbours', by characters or by columns."""
    row, following = rows[line], rows[min(line + 1, len(rows) - 1)]
    characters, width = int64(row[_CHARACTERS]), int64(row[_WIDTH])
    # A line that is longer than this one with the next word shows that there was room for the word.
    with_word, width_with_word = characters + following[_WORD_CHARACTERS], width + following[_WORD_WIDTH]
    longer = broader = far_wider = alike = same_characters = same_width = dangling = count = int64(0)
    for k in range(max(line - _WINDOW, 0), min(line + _WINDOW + 1, len(rows))):
        if k != line:
            other_characters, other_width = int64(rows[k, _CHARACTERS]), int64(rows[k, _WIDTH])
            is_alike = 7 * abs(other_width - width) <= width + 28
            longer += other_characters > with_word
            broader += other_width > width_with_word
            far_wider += 10 * other_width > 11 * width_with_word and 10 * other_characters > 11 * with_word
            same_characters += abs(other_characters - characters) <= 1
            same_width += abs(other_width - width) <= 1
            alike, dangling, count = alike + is_alike, dangling + (is_alike & rows[k, _DANGLING]), count + 1
    row[_WIDER], row[_FAR_WIDER] = min(longer, broader, 3), min(far_wider, 3)
    row[_ALIKE], row[_EQUAL] = min(alike, 5), min(max(same_characters, same_width), 6)
    row[_NEIGHBOURS] = min(count, 5)
    row[_DANGLING] |= min(dangling, 3) << 1
