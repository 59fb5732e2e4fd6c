"""A table with a row for each cleaned character of some texts, and MeCab's reading of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.arrays import offsets_of
from ..kernels.compiling import int64, kernel, lean_kernel
from .cleaning import (
    BREAK,
    DIGIT,
    ERASED,
    KINDS,
    LOWER,
    PLAIN,
    SPACE,
    SYLLABLE,
    UPPER,
    code_points,
    is_line_break,
    write_units,
)
from .hangul import FIRST_SYLLABLE
from .hashing import Codes, hash_codes, to_codes, to_text
from .mecab import DEFAULT_BINDING, parser
from .whole import whole_spans

Table = NDArray[np.uint32]  # (N, len(COLUMNS))
Offsets = NDArray[np.int64]  # (B + 1,) text b has offsets[b]:offsets[b + 1]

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
_PLACING = ("joined", "start", "end", "line_end")
COLUMNS = (*CHAR_ATTRIBUTES, *MORPHEME_ATTRIBUTES, *WORD_ATTRIBUTES, *_LINKS, *_PLACING)
CHAR, GLYPH, KIND, LEAD, VOWEL, TAIL, PLACE, WORD_PLACE, PART, PART_TAG = range(10)
FORM, TAG, SENSE, READING, LENGTH, ENDING = range(10, 16)
WORD, PREFIX1, PREFIX2, PREFIX3, SUFFIX1, SUFFIX2, STEM, HEAD, LAST_TAG = range(16, 25)
CHAR_BACK, CHAR_AHEAD, MORPHEME_BACK, MORPHEME_AHEAD, WORD_BACK, WORD_AHEAD = range(25, 31)
JOINED, START, END = range(31, 34)  # JOINED: this unit and the one before are in one URL, number...
LINE_END = 34  # this unit is whitespace that ends a line, and is no mere wrap
WIDTH = len(COLUMNS)

FIRST, MIDDLE, LAST, ONLY = range(1, 5)  # places; whitespace has 0
WINDOW = 8192  # a longer text is worked on in parts, cut at a break or else at twice this length
_LONGEST_RUN = 24  # of letters and digits; MeCab cuts a longer one into single characters
_PIECE = 256  # MeCab's time is quadratic in a run of letters, digits or symbols
_AT_ONCE = 512  # units whose output from MeCab fits in the processor's cache


class Layout(Enum):
    """What a line break means, and how sentences are found. The tokenizer has this as a setting."""

    WRAPPED = "wrapped"  # a line may go on in the next; CRFs say which do, and find the sentences
    LINES = "lines"  # every line ends a sentence; a CRF finds those inside it
    RULES = "rules"  # every line ends a sentence; rules over the tags find those inside it


class Wrap(NamedTuple):
    """Whitespace with a line break that is there only because the line was full."""

    text: int  # its number in the batch
    start: int
    end: int
    is_in_word: bool  # else it stands for a space


@dataclass(slots=True)
class Analysis:
    """Of B texts. START and END count from each text's own beginning."""

    texts: Sequence[str]
    binding: str
    table: Table
    offsets: Offsets  # into the table
    typed: Codes  # the texts' code points
    bases: Offsets  # into those
    layout: Layout = Layout.LINES
    wraps: Sequence[Wrap] = ()  # in order

    @property
    def text(self) -> str:
        (text,) = self.texts
        return text

    @classmethod
    def join(cls, parts: Sequence["Analysis"]) -> "Analysis":
        """From analyses of one text each."""
        if len(parts) == 1:
            return parts[0]
        tables, typed = [part.table for part in parts], [part.typed for part in parts]
        texts = [part.text for part in parts]
        return cls(
            texts,
            parts[0].binding,
            np.concatenate(tables),
            offsets_of(map(len, tables)),
            np.concatenate(typed),
            offsets_of(map(len, typed)),
            parts[0].layout,
            [wrap._replace(text=text) for text, part in enumerate(parts) for wrap in part.wraps],
        )


def analyse(text: str, binding: str = DEFAULT_BINDING) -> Analysis:
    return analyse_all([text], binding)


def analyse_all(
    texts: Sequence[str],
    binding: str = DEFAULT_BINDING,
    layout: Layout = Layout.LINES,
    wraps: Sequence[Wrap] = (),
) -> Analysis:
    """The texts are read as if their `wraps` had never been made."""
    typed, bases = code_points(texts), offsets_of(map(len, texts))
    table, offsets = np.zeros((len(typed), WIDTH), np.uint32), np.empty(len(bases), np.int64)
    codes, pieces = np.empty(len(typed), np.uint32), np.empty((len(typed), 3), np.int64)
    flowed = typed.copy() if wraps else typed
    for text, start, end, is_in_word in wraps:
        flowed[bases[text] + start : bases[text] + end] = ERASED if is_in_word else ord(" ")
    size, count = _describe_characters(flowed, bases, PLAIN, KINDS, table, offsets, codes, pieces)
    cleaned, parse = to_text(codes[:size]), parser(binding)
    first, outputs = 0, []
    for start, end, is_cut_off in pieces[:count].tolist():
        outputs.append(parse(cleaned[start:end]))
        if is_cut_off and (end == size or end - first >= _AT_ONCE):
            _tabulate(table, codes, first, end, to_codes("".join(outputs)))
            first, outputs = end, []
    for first, last in pairwise(offsets.tolist()):
        for start, end in whole_spans(cleaned[first:last]):
            table[first + start + 1 : first + end, JOINED] = 1
    return Analysis(texts, binding, table[:size], offsets, typed, bases, layout, wraps)


@kernel
def _describe_characters(
    typed: Codes,
    bases: Offsets,
    plain: Codes,
    kind_of: NDArray[np.uint8],
    table: Table,
    offsets: Offsets,
    codes: Codes,
    pieces: NDArray[np.int64],
) -> tuple[int, int]:
    """Fill what needs no MeCab, and cut the cleaned `codes` for it. Returns how many units and pieces.

    A piece is its start, its end, and whether no link crosses that end. It ends after a break, or
    at a space within `_PIECE` units.
    """
    kinds, bounds = np.empty(len(typed), np.uint8), np.empty(len(typed) + 1, np.uint32)
    offsets[0] = count = 0
    for text in range(len(bases) - 1):
        first = offsets[text]
        given = typed[bases[text] : bases[text + 1]]
        offsets[text + 1] = last = first + write_units(
            given, plain, kind_of, codes[first:], kinds[first:], bounds
        )
        piece = after_space = window = first
        run = 0
        for i in range(first, last):
            code, kind = int64(codes[i]), kinds[i]
            table[i, CHAR], table[i, KIND] = code, kind
            table[i, START], table[i, END] = bounds[i - first], bounds[i - first + 1]
            if kind == BREAK or given[table[i, END] - 1] == ERASED:
                for k in range(int64(table[i, START]), int64(table[i, END])):
                    table[i, LINE_END] |= is_line_break(given[k])
                    table[i, END] -= given[k] == ERASED
            table[i, GLYPH] = 48 if kind == DIGIT else code + 32 if kind == UPPER and code < 128 else code
            if kind == SYLLABLE:
                index = code - FIRST_SYLLABLE
                table[i, LEAD], table[i, VOWEL] = index // 588 + 1, index // 28 % 21 + 1
                table[i, TAIL] = index % 28 + 1
            run = run + 1 if DIGIT <= kind <= LOWER else 0
            if run > _LONGEST_RUN:
                for j in range(i if run > _LONGEST_RUN + 1 else i - _LONGEST_RUN + 1, i + 1):
                    table[j, JOINED] = 1
            if i > first and kind != BREAK and kinds[i - 1] != BREAK:
                table[i, CHAR_BACK] = table[i - 1, CHAR_AHEAD] = 1

            after_space = i + 1 if kind == SPACE else after_space
            closes = kind == BREAK or i + 1 == last
            if closes or i + 1 - piece >= _PIECE:
                end = after_space if after_space > piece and not closes else i + 1
                if end - window >= (WINDOW if closes else 2 * WINDOW):
                    window = end
                pieces[count, 0], pieces[count, 1], pieces[count, 2] = piece, end, closes or window == end
                piece = end
                count += 1
    for p in range(count - 1):
        if pieces[p, 2]:
            end = pieces[p, 1]
            table[end, CHAR_BACK] = table[end - 1, CHAR_AHEAD] = table[end, JOINED] = 0
    return offsets[len(offsets) - 1], count


@kernel
def _place(i: int, start: int, end: int) -> int:
    if i == start:
        return ONLY if end - start == 1 else FIRST
    return LAST if i == end - 1 else MIDDLE


@kernel
def _tabulate(table: Table, codes: Codes, first: int, end: int, output: Codes) -> None:
    """Fill rows first:end, which no link leads out of, from MeCab's output for them."""
    table, codes = table[first:end], codes[first:end]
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


@lean_kernel
def _describe_words(table: Table, codes: Codes, is_nominal: NDArray[np.uint8]) -> None:
    start = 0
    for end in range(1, len(codes) + 1):
        if table[end - 1, KIND] <= BREAK:
            start = end
        elif not table[end - 1, CHAR_AHEAD] or table[end, KIND] <= BREAK:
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
            start = end


@lean_kernel
def _link(table: Table, place: int, back: int) -> None:
    """Fill columns `back` and `back + 1` with links between the stretches that column `place` marks."""
    size = len(table)
    for direction in range(2):
        opens = FIRST if direction == 0 else LAST
        neighbour = latest = -1
        for step in range(size):
            i = step if direction == 0 else size - 1 - step
            here = table[i, place]
            if not table[i, CHAR_BACK + direction]:
                neighbour = latest = -1
            elif here == 0 or here == opens or here == ONLY:
                neighbour = latest
            if neighbour >= 0:
                table[i, back + direction] = step - neighbour
            if here:
                latest = step
