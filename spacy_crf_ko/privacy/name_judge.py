"""A small model that tells a person's name from an ordinary word, by its syllables and its neighbours.

It is a logistic regression over hashed features of a whole span, which scripts/train_name_judge.py fits.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import int64, lean_kernel
from ..kernels.tuple_hash import hashed
from ..korean.analysis import (
    FIRST,
    FORM,
    GLYPH,
    KIND,
    LAST,
    LENGTH,
    ONLY,
    PLACE,
    SENSE,
    TAG,
    TAIL,
    Table,
)
from ..korean.cleaning import BREAK, HANJA, SYLLABLE
from ..korean.hashing import Codes, hash_codes, hash_text, to_codes

WEIGHTS = Path(__file__).with_name("name_judge.npz")
SLOTS = 1 << 19  # that the features are hashed into
FEATURES = 58  # of each span
WEIGHT_STEP = 1 / 24  # a weight is a byte
LONGEST = 7  # syllables

# The word list holds a byte of facts about each string. The first two are grades from 0 to 3.
COMMON, GIVEN = 3, 3 << 2  # how often it is an ordinary word; a given name or, for one syllable, a surname
RARE_GIVEN = 1 << 2
HEADWORD, FOREIGN = 1 << 4, 1 << 5  # whether it is in the dictionary; part of a foreign or stage name
GOODS, TITLE = 1 << 6, 1 << 7  # whether it is a word of shopping, food or lodging; a title, role or relative
FACTS = 0xFF

_UNKNOWN = 1  # the sense of a word that MeCab lacks
_MOST_SKIPPED = 6  # spaces and punctuation between a span and its neighbour
Spans = NDArray[np.int32]  # (S, 2) first and end unit


class Judge(NamedTuple):
    """The model's arrays."""

    words: NDArray[np.uint32]  # an open hash table; an entry is a string's hash, with its facts as last byte
    weights: NDArray[np.int8]  # (SLOTS,)
    proper_noun: int  # the hash of the tag NNP

    def facts(self, word: str) -> int:
        return facts_of(self.words, to_codes(word), 0, len(word))

    def names(self, table: Table, codes: Codes, floor: float) -> tuple[Spans, NDArray[np.float32]]:
        """The spans of N units whose log odds of being a name reach `floor`, and those log odds."""
        room = LONGEST * len(table)
        spans, scores = np.empty((room, 2), np.int32), np.empty(room, np.float32)
        count = _judge_spans(table, codes, *self, floor, np.empty(FEATURES, np.int32), spans, scores)
        return spans[:count], scores[:count]

    def features(self, table: Table, codes: Codes, spans: Spans) -> NDArray[np.int32]:
        """(S, FEATURES) the slots of each span's features, for training."""
        slots = np.empty((len(spans), FEATURES), np.int32)
        for (start, end), row in zip(spans.tolist(), slots, strict=True):
            _describe(table, codes, self.words, start, end, row)
        return slots


@cache
def bundled_judge() -> Judge:
    with np.load(WEIGHTS) as arrays:
        return Judge(arrays["words"], arrays["weights"], hash_text("NNP"))


def word_table(facts: dict[str, int], size: int) -> NDArray[np.uint32]:
    """A `Judge`'s word list. `size` is a power of two, well above the number of words."""
    table = np.zeros(size, np.uint32)
    for word, known in facts.items():
        key = place = hash_text(word)
        while table[place % size]:
            place += 1
        table[place % size] = key & ~FACTS | known
    return table


@lean_kernel
def _look_up(words: NDArray[np.uint32], key: int) -> int:
    place = key & (len(words) - 1)
    while words[place]:
        if (int64(words[place]) ^ key) <= FACTS:
            return int64(words[place]) & FACTS
        place = (place + 1) & (len(words) - 1)
    return 0


@lean_kernel
def facts_of(words: NDArray[np.uint32], codes: Codes, start: int, end: int) -> int:
    return _look_up(words, hash_codes(codes, start, min(end, len(codes))))


@lean_kernel
def _judge_spans(
    table: Table,
    codes: Codes,
    words: NDArray[np.uint32],
    weights: NDArray[np.int8],
    proper_noun: int,
    floor: float,
    slots: NDArray[np.int32],
    spans: Spans,
    scores: NDArray[np.float32],
) -> int:
    """Score each run of syllables that could be a name, and keep the likely. Returns their number."""
    count = 0
    for start in range(len(table)):
        if table[start, KIND] != SYLLABLE:
            continue
        has_surname = facts_of(words, codes, start, start + 1) & GIVEN != 0
        opens_morpheme = table[start, PLACE] == FIRST or table[start, PLACE] == ONLY
        is_proper = table[start, TAG] == proper_noun or table[start, SENSE] == _UNKNOWN
        opens_word = start == 0 or table[start - 1, KIND] != SYLLABLE
        if not (opens_word or (opens_morpheme and (has_surname or is_proper))):
            continue
        is_frequent = not is_proper and facts_of(words, codes, start, start + 2) & COMMON > 1
        for end in range(start + 1, min(start + LONGEST, len(table)) + 1):
            if table[end - 1, KIND] != SYLLABLE:
                break
            length = end - start
            closes_morpheme = table[end - 1, PLACE] == LAST or table[end - 1, PLACE] == ONLY
            if length == 1:
                is_possible = has_surname and opens_word
            elif length <= 3:
                is_possible = opens_word or is_proper or length == 3
            else:
                is_possible = closes_morpheme and (is_proper or (length == 4 and has_surname and opens_word))
            if not is_possible:
                continue
            # Most spans are a frequent word, or start with one and not with a surname.
            if not facts_of(words, codes, start, end) & (GIVEN | FOREIGN) and (
                (is_frequent and (length > 3 or not has_surname))
                or facts_of(words, codes, start, end) & COMMON == COMMON
            ):
                continue
            _describe(table, codes, words, start, end, slots)
            total = 0
            for slot in slots:
                total += weights[slot]
            if total * WEIGHT_STEP >= floor:
                spans[count, 0], spans[count, 1], scores[count] = start, end, total * WEIGHT_STEP
                count += 1
    return count


@lean_kernel
def _at(table: Table, unit: int, column: int) -> int:
    """A unit's attribute. Past the text's edge and at a line's end it is 0."""
    if unit < 0 or unit >= len(table) or table[unit, KIND] == BREAK:
        return 0
    return int64(table[unit, column])


@lean_kernel
def _is_letter(table: Table, unit: int) -> bool:
    return 0 <= unit < len(table) and SYLLABLE <= table[unit, KIND] <= HANJA


@lean_kernel
def _neighbour(table: Table, unit: int, step: int) -> tuple[int, int, int, int, int]:
    """The first letter from `unit` on, a hash of the marks before it, and hashes of 1, 2 and 3 letters."""
    marks = 0
    for _ in range(_MOST_SKIPPED):
        glyph = _at(table, unit, GLYPH)
        if not glyph or _is_letter(table, unit):
            break
        if glyph != ord(" ") or not marks:
            marks = glyph if marks <= ord(" ") else hashed((marks, glyph))
        unit += step
    one = two = three = _at(table, unit, GLYPH)
    if one and _is_letter(table, unit + step):
        two = three = hashed((one, _at(table, unit + step, GLYPH)))
        if _is_letter(table, unit + 2 * step):
            three = hashed((two, _at(table, unit + 2 * step, GLYPH)))
    return unit, marks, one, two, three


@lean_kernel
def _next_word(table: Table, unit: int, step: int) -> int:
    """A hash of the two nearest letters of the word beyond the one that `unit` is in."""
    for _ in range(2 * LONGEST):
        if not _is_letter(table, unit):
            return _neighbour(table, unit, step)[3]
        unit += step
    return 0


@lean_kernel
def _describe(
    table: Table, codes: Codes, words: NDArray[np.uint32], start: int, end: int, slots: NDArray[np.int32]
) -> None:
    """Fill the (FEATURES,) slots of one span."""
    size, last = min(end - start, 5), end - 1
    first, final = int64(codes[start]), int64(codes[last])
    second = int64(codes[min(start + 1, last)])
    whole, surname = facts_of(words, codes, start, end), facts_of(words, codes, start, start + 1) & GIVEN
    rest = facts_of(words, codes, start + 1, end) if size > 2 else 0
    stem = facts_of(words, codes, start, last) if size > 2 else 0
    longer = facts_of(words, codes, start, end + 1) if _is_letter(table, end) else -1
    tag, sense = int64(table[start, TAG]), int64(table[start, SENSE])
    last_tag, last_place = int64(table[last, TAG]), int64(table[last, PLACE])
    reading = hashed((tag, sense, int64(table[start, LENGTH])))
    # A coarse class of the span, so that a neighbour can count differently beside a word and a rare string.
    is_named = (rest if size == 3 and surname else whole) & (GIVEN | FOREIGN) != 0
    sort = 8 * min(size, 4) + 4 * (whole & (COMMON | HEADWORD) > 1) + 2 * is_named + (surname != 0)

    left, left_marks, left1, left2, left3 = _neighbour(table, start - 1, -1)
    right, right_marks, right1, right2, right3 = _neighbour(table, end, 1)
    before, after = hashed((left_marks, left2)), hashed((right_marks, right2))
    edges = hashed((left_marks if left1 else -1, right_marks if right1 else -1))
    is_closed = int64(table[last, TAIL] > 1)  # particles agree with a last consonant
    particle = hashed((right_marks, right1, int64(right1 == right2)))
    left_tag = hashed((left_marks, _at(table, left, TAG)))
    right_tag = hashed((right_marks, _at(table, right, TAG), _at(table, right, PLACE)))
    inside = (
        sort,
        hashed((size, first)),
        hashed((size, second)),
        hashed((size, final)),
        hashed((size, int64(codes[max(last - 1, start)]))),
        hashed((size, first, second)),
        hashed((int64(codes[max(last - 1, start)]), final)) if size > 1 else 0,
        hash_codes(codes, start, end),
        hashed((size, whole)),
        hashed((size, surname, rest)),
        hashed((size, stem, rest)),
        hashed((size, whole, surname)),
        hashed((size, stem & (COMMON | HEADWORD), final)),
        hashed((sort, stem, longer)),
        hashed((size, whole, longer)),
        hashed((size, reading)),
        hashed((sort, reading, last_place)),
        hashed((size, reading, last_tag, last_place)),
        hashed((size, int64(table[last, FORM]), last_tag)),
        hashed((size, int64(table[start, FORM]))),
        hashed((sort, last_tag, int64(table[last, SENSE]))),
        hashed((sort, edges)),
    )
    around = (
        hashed((left_marks, left1)),
        before,
        left2,
        left3,
        hashed((before, sort)),
        hashed((left2, size)),
        hashed((left_marks, sort)),
        left_tag,
        hashed((left_tag, sort)),
        hashed((_at(table, left, FORM), int64(left_marks != 0))),
        hashed((_at(table, left, SENSE), left_marks, size)),
        _next_word(table, left, -1) if left1 else 0,
        hashed((right_marks, right1)),
        after,
        hashed((right_marks, right3)),
        hashed((after, size)),
        hashed((after, sort)),
        hashed((right2, int64(size == 1))),
        hashed((right_marks, sort)),
        hashed((particle, is_closed)),
        hashed((particle, sort)),
        hashed((after, is_closed)),
        right_tag,
        hashed((right_tag, sort)),
        hashed((_at(table, right, FORM), right_marks, int64(size == 1))),
        hashed((_at(table, right, SENSE), right_marks, size)),
        _next_word(table, right, 1) if right1 else 0,
        hashed((particle, _next_word(table, right, 1) if right1 else 0)),
    )
    together = (
        hashed((final, particle)),
        hashed((final, right_marks, int64(size))),
        hashed((left2, particle)),
        hashed((left2, edges, size)),
        hashed((left_tag, right_tag)),
        hashed((left1, after)),
        hashed((whole, size, particle)),
        hashed((reading, size, edges)),
    )
    for number, value in enumerate(inside + around + together):
        slots[number] = hashed((value, number)) & (SLOTS - 1)
