"""One table per text: a row for each cleaned character, with MeCab's reading of it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import int64, kernel
from .cleaning import BREAK, DIGIT, LOWER, SPACE, SYLLABLE, UPPER, clean
from .hangul import FIRST_SYLLABLE
from .hashing import Codes, hash_codes, to_codes, to_text
from .mecab import DEFAULT_BINDING, parser
from .whole import whole_spans

Table = NDArray[np.uint32]  # (N, len(COLUMNS))

# docs/entities.md describes each attribute. A link is the distance to the neighbouring character,
# morpheme or word, or 0 where a break or the text's edge comes first.
CHAR_ATTRIBUTES = (
    "char",
    "glyph",
    "kind",
    "lead",
    "vowel",
    "tail",
    "place",
    "word_place",
    "part",
    "part_tag",
)
MORPHEME_ATTRIBUTES = ("form", "tag", "sense", "reading", "length", "ending")
WORD_ATTRIBUTES = ("word", "prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "stem", "head", "last_tag")
_LINKS = ("char_back", "char_ahead", "morpheme_back", "morpheme_ahead", "word_back", "word_ahead")
COLUMNS = (*CHAR_ATTRIBUTES, *MORPHEME_ATTRIBUTES, *WORD_ATTRIBUTES, *_LINKS, "joined", "start", "end")
CHAR, GLYPH, KIND, LEAD, VOWEL, TAIL, PLACE, WORD_PLACE, PART, PART_TAG = range(10)
FORM, TAG, SENSE, READING, LENGTH, ENDING = range(10, 16)
WORD, PREFIX1, PREFIX2, PREFIX3, SUFFIX1, SUFFIX2, STEM, HEAD, LAST_TAG = range(16, 25)
CHAR_BACK, CHAR_AHEAD, MORPHEME_BACK, MORPHEME_AHEAD, WORD_BACK, WORD_AHEAD = range(25, 31)
JOINED, START, END = range(31, 34)  # JOINED: this unit and the one before are in one URL, number...
WIDTH = len(COLUMNS)

FIRST, MIDDLE, LAST, ONLY = range(1, 5)  # places; whitespace has 0
WINDOW = 8192  # a longer text is worked on in parts, cut at a break or else at twice this length
_LONGEST_RUN = 24  # of letters and digits; MeCab cuts a longer one into single characters
_PIECE = 256  # MeCab's time is quadratic in a run of letters, digits or symbols


class Analysis(NamedTuple):
    text: str
    typed: Codes  # the text's code points
    binding: str
    table: Table


def analyse(text: str, binding: str = DEFAULT_BINDING) -> Analysis:
    typed, codes, kinds, bounds = clean(text)
    cleaned, parse = to_text(codes), parser(binding)
    table = np.zeros((len(codes), WIDTH), np.uint32)
    first, outputs = 0, []
    for start, end in pairwise(_cut_pieces(kinds).tolist()):
        outputs.append(parse(cleaned[start:end]))
        if end == len(codes) or end - first >= WINDOW * (1 if cleaned[end - 1] == "\n" else 2):
            _tabulate(table, codes, kinds, bounds, first, end, to_codes("".join(outputs)))
            first, outputs = end, []
    for start, end in whole_spans(cleaned):
        table[start + 1 : end, JOINED] = 1
    return Analysis(text, typed, binding, table)


@kernel
def _cut_pieces(kinds: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Where to cut the text for MeCab: after each break, and at a space within every `_PIECE` units."""
    cuts = np.zeros(len(kinds) + 2, np.int64)
    count, after_space = 1, 0
    for i in range(1, len(kinds)):
        if kinds[i - 1] == SPACE:
            after_space = i
        if kinds[i - 1] == BREAK:
            cuts[count] = i
            count += 1
        elif i - cuts[count - 1] >= _PIECE:
            cuts[count] = after_space if after_space > cuts[count - 1] else i
            count += 1
    cuts[count] = len(kinds)
    return cuts[: count + 1]


@kernel
def _place(i: int, start: int, end: int) -> int:
    if i == start:
        return ONLY if end - start == 1 else FIRST
    return LAST if i == end - 1 else MIDDLE


@kernel
def _tabulate(
    table: Table, codes: Codes, kinds: NDArray[np.uint8], bounds: Codes, first: int, end: int, output: Codes
) -> None:
    """Fill rows first:end from MeCab's output for them. No link leads out of them."""
    table, codes, kinds, bounds = table[first:end], codes[first:end], kinds[first:end], bounds[first:]
    size, run = len(codes), 0
    for i in range(size):
        code, kind = int64(codes[i]), kinds[i]
        table[i, CHAR], table[i, KIND], table[i, START], table[i, END] = code, kind, bounds[i], bounds[i + 1]
        table[i, GLYPH] = 48 if kind == DIGIT else code + 32 if kind == UPPER and code < 128 else code
        if kind == SYLLABLE:
            index = code - FIRST_SYLLABLE
            table[i, LEAD], table[i, VOWEL] = index // 588 + 1, index // 28 % 21 + 1
            table[i, TAIL] = index % 28 + 1
        run = run + 1 if DIGIT <= kind <= LOWER else 0
        if run > _LONGEST_RUN:
            for j in range(i if run > _LONGEST_RUN + 1 else i - _LONGEST_RUN + 1, i + 1):
                table[j, JOINED] = 1
        if kind != BREAK:
            table[i, CHAR_BACK] = i > 0 and kinds[i - 1] != BREAK
            table[i, CHAR_AHEAD] = i < size - 1 and kinds[i + 1] != BREAK
    is_nominal = _read_morphemes(table, codes, output)
    _describe_words(table, codes, is_nominal)
    _link(table, int64(PLACE), int64(MORPHEME_BACK))
    _link(table, int64(WORD_PLACE), int64(WORD_BACK))


@kernel
def _read_morphemes(table: Table, codes: Codes, output: Codes) -> NDArray[np.uint8]:
    """Read lines of `surface<TAB>tag,sense,final,reading,type,first tag,last tag,expression`."""
    is_nominal = np.zeros(len(codes), np.uint8)
    fields = np.empty(9, np.int64)  # where each field starts, and one past the line's end
    position = cursor = 0
    while cursor < len(output):
        line = cursor
        while output[cursor] != 9 and output[cursor] != 10:
            cursor += 1
        length, count = cursor - line, 0
        while output[cursor] != 10:
            if count < 8 and (output[cursor] == 44 or output[cursor] == 9):
                fields[count] = cursor + 1
                count += 1
            cursor += 1
        cursor += 1
        if count == 0:  # "EOS"
            continue
        for k in range(count, 9):
            fields[k] = cursor

        while position < len(codes) and codes[position] != output[line]:
            position += 1
        start, end = position, min(position + length, len(codes))
        position = end
        form, tag = hash_codes(codes, start, end), hash_codes(output, fields[0], fields[1] - 1)
        known = output[fields[3]] != 42
        sense = hash_codes(output, fields[1], fields[2] - 1) if known else 1
        inflected = output[fields[4]] == 73  # "Inflect", not "Compound", "Preanalysis" or "*"
        reading = hash_codes(output, fields[7], cursor - 1) if inflected else 1
        for i in range(start, end):
            table[i, PLACE] = _place(i, start, end)
            table[i, FORM], table[i, TAG], table[i, SENSE], table[i, READING] = form, tag, sense, reading
            table[i, LENGTH], table[i, ENDING] = min(length, 7), table[end - 1, GLYPH]
            table[i, PART], table[i, PART_TAG] = form, table[i, PLACE]
            is_nominal[i] = output[fields[0]] == 78 or (
                output[fields[0]] == 83 and output[fields[0] + 1] == 76
            )

        # A compound lists its parts: 삼성/NNG/*+전자/NNG/*
        item = fields[7]
        while not inflected and item < cursor - 2 and start < end:
            slash = item
            while slash < cursor - 4 and output[slash] != 47:
                slash += 1
            stop = min(start + slash - item, end)
            part, part_tag = hash_codes(codes, start, stop), hash_codes(output, slash + 1, slash + 4)
            for i in range(start, stop):
                table[i, PART], table[i, PART_TAG] = part, part_tag + _place(i, start, stop)
            start, item = stop, slash + 1
            while item < cursor and output[item - 1] != 43:
                item += 1
    return is_nominal


@kernel
def _describe_words(table: Table, codes: Codes, is_nominal: NDArray[np.uint8]) -> None:
    start = 0
    for end in range(len(codes) + 1):
        if end < len(codes) and table[end, KIND] > BREAK:
            continue
        if start < end:
            head = np.uint32(1)
            for i in range(start, end):
                if is_nominal[i]:
                    head = table[i, FORM]
            table[start, WORD] = hash_codes(codes, start, end)
            for n in range(1, 4):
                table[start, WORD + n] = hash_codes(codes, start, min(start + n, end))
            for n in range(1, 3):
                table[start, PREFIX3 + n] = hash_codes(codes, max(end - n, start), end)
            table[start, STEM], table[start, HEAD] = table[start, FORM], head
            table[start, LAST_TAG] = table[end - 1, TAG]
            for i in range(start, end):
                table[i, WORD_PLACE] = _place(i, start, end)
                for column in range(WORD, LAST_TAG + 1):
                    table[i, column] = table[start, column]
        start = end + 1


@kernel
def _link(table: Table, place: int, back: int) -> None:
    """Fill columns `back` and `back + 1` with links between the stretches that column `place` marks."""
    size = len(table)
    for direction in range(2):
        opens = FIRST if direction == 0 else LAST
        neighbour = latest = -1
        for step in range(size):
            i = step if direction == 0 else size - 1 - step
            here = table[i, place]
            if table[i, KIND] == BREAK:
                neighbour = latest = -1
            elif here == 0 or here == opens or here == ONLY:
                neighbour = latest
            if neighbour >= 0:
                table[i, back + direction] = step - neighbour
            if here:
                latest = step
