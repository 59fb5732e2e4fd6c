"""Weigh all that speaks for and against a word's being a name: two models, its shape and its company.

The weights are those of a logistic regression, which scripts/fit_name_evidence.py fits on held-out text.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import int64, lean_kernel
from ..korean.analysis import FIRST, FORM, KIND, LAST, MIDDLE, ONLY, PLACE, SENSE, TAG, Table
from ..korean.cleaning import BREAK, DIGIT, HANJA, SYLLABLE
from ..korean.hashing import Codes, hash_text
from .name_judge import (
    COMMON,
    FOREIGN,
    GIVEN,
    GOODS,
    HEADWORD,
    LONGEST,
    TITLE,
    Spans,
    bundled_judge,
    facts_of,
)

WEIGHTS = Path(__file__).with_name("name_evidence.npz")
EVIDENCE = (
    "constant",
    "judge's log odds",
    "judge's log odds above 0",
    "entity model's log odds",
    "entity model's log odds above 0",
    "chance of being a place or an organisation",
    "one syllable",
    "over three syllables",
    "not Hangul",
    "one Latin letter",
    "an ordinary word",
    "an ordinary word that nobody is called",
    "a surname and a given name",
    "how common that given name is",
    "a given name",
    "part of a foreign name",
    "a person in MeCab's dictionary",
    "a proper noun to MeCab",
    "starts inside a word",
    "ends inside a word, before no particle or title",
    "starts a longer ordinary word",
    "starts or ends with an ordinary word, and is no Korean name",
    "a word of shopping",
    "opens its line before a space, and is no Korean name",
    "fills a field, and has a surname",
    "fills a field, and is an ordinary word",
    "a rare word of three syllables with a surname, between roles, marks or identifiers",
    "a particle follows",
    "a colon follows",
    "the topic of the next word",
    "the next word is one of shopping",
    "a title follows",
    "one letter, and a title follows",
    "a title or a role comes before, and it is a rare word",
    "it is a title or a role",
    "a cue asks for a name",
    "an identifier follows",
    "identifiers near, and it is a rare word with a surname",
    "identifiers near, and it is another rare word",
    "identifiers near, and it is a Korean name",
    "names on its line",
    "listed with a name",
    "the topic of its line",
    "the summed topics of its line",
    "the topic of its line, and it is no Korean name",
    "words of shopping on its line",
    "words of shopping near, and no identifier",
)

# For each unit, the entity model's probability that a name holds it, starts with it and ends with it, and
# that a place or an organisation holds it.
Chances = NDArray[np.float32]  # (N, 4)
HOLDS, STARTS, ENDS, OTHER = range(4)
SIGN, CUED = 1, 2  # marks on a unit: other personal information starts here; a name is expected here
TOPIC_SLOTS, TOPIC_STEP = 1 << 16, 1 / 16

_JUDGE_FLOOR, _MODEL_FLOOR = -6.0, 0.02  # a span that both models put lower is not weighed
_LETTER_FLOOR = 0.15  # the entity model's, for one syllable or another script, of which it doubts many
_CLEAR_JUDGE, _CLEAR_MODEL = 2.0, 0.8  # a name so clear speaks for others
_NEAR, _TOPIC_REACH = 150, 60  # units
_MOST_NEIGHBOURS = 40  # spans that are looked at on each side
_LONGEST = 20  # units of one word of a name
_LONGEST_TITLE = 4
_PARTICLES = tuple(map(hash_text, ("JKS", "JKO", "JKG", "JKB", "JKV", "JX", "JC", "VCP")))
_PROPER_NOUN, _PERSON = hash_text("NNP"), hash_text("인명")
# The columns of a text's running totals, which count what stands before each unit.
_TOPIC_SUM, _TOPIC_WORDS, _SHOPPING, _SIGNS, _LINES = range(5)


class _Text(NamedTuple):
    """One text of N units."""

    table: Table
    codes: Codes
    chances: Chances
    marks: NDArray[np.uint8]  # (N + 1,)
    totals: NDArray[np.int32]  # (N + 1, 5)


class Scales(NamedTuple):
    """What is fitted."""

    weights: NDArray[np.float32]  # (EVIDENCE,)
    # By a morpheme's hash, what it adds to the log odds that its sentence names a person, in `TOPIC_STEP`s.
    topics: NDArray[np.int8]  # (TOPIC_SLOTS,)


@cache
def bundled_scales() -> Scales:
    with np.load(WEIGHTS) as arrays:
        return Scales(**arrays)


def evidence(
    table: Table, codes: Codes, chances: Chances, marks: NDArray[np.uint8], topics: NDArray[np.int8]
) -> tuple[Spans, NDArray[np.float32]]:
    """The S words of one text that either model could take for a name, and their (S, EVIDENCE) values.

    A span has a third number, where its mask would end: a doubtful one that cuts a word takes the rest of it.
    """
    judge, totals = bundled_judge(), np.empty((len(table) + 1, 5), np.int32)
    text = _Text(table, codes, chances, marks, totals)
    judged, scores = judge.names(table, codes, _JUDGE_FLOOR)
    spans = np.empty((_LONGEST * len(table), 3), np.int32)
    opinions = np.empty((len(spans), 2), np.float32)
    count = _candidates(text, judged, scores, spans, opinions)
    rows = np.empty((count, len(EVIDENCE)), np.float32)
    if count:
        _describe(text, judge.words, topics, spans[:count], opinions, rows)
    return spans[:count], rows


@lean_kernel
def _kind(table: Table, unit: int) -> int:
    return int64(table[unit, KIND]) if 0 <= unit < len(table) else BREAK


@lean_kernel
def _candidates(
    text: _Text, judged: Spans, scores: NDArray[np.float32], spans: Spans, opinions: NDArray[np.float32]
) -> int:
    """Merge the judge's spans with the entity model's words, by start. Returns their number.

    A row of `opinions` has the judge's log odds and the entity model's probability.
    """
    table, chances, count, listed = text.table, text.chances, 0, 0
    for start in range(len(table)):
        chance = chances[start, HOLDS if _kind(table, start - 1) <= BREAK else STARTS]
        for end in range(start + 1, start + _LONGEST + 1):
            is_pending = listed < len(judged) and judged[listed, 0] == start
            if _kind(table, end - 1) <= BREAK or (chance < _MODEL_FLOOR and not is_pending):
                break
            if end - 1 > start:
                chance = min(chance, chances[end - 1, HOLDS] - chances[end - 1, STARTS])
            whole = min(chance, chances[end - 1, HOLDS if _kind(table, end) <= BREAK else ENDS])
            is_judged = is_pending and judged[listed, 1] == end
            floor = _MODEL_FLOOR if table[start, KIND] == SYLLABLE and end - start > 1 else _LETTER_FLOOR
            if is_judged or (whole >= floor and SYLLABLE <= table[start, KIND] <= HANJA):
                spans[count, 0], spans[count, 1] = start, end
                opinions[count, 0], opinions[count, 1] = scores[listed] if is_judged else _JUDGE_FLOOR, whole
                count += 1
                listed += is_judged
    return count


@lean_kernel
def _is_ordinary(facts: int) -> bool:
    return facts & HEADWORD != 0 or facts & COMMON > 1


@lean_kernel
def _is_clear(opinions: NDArray[np.float32], span: int) -> bool:
    return opinions[span, 0] >= _CLEAR_JUDGE or opinions[span, 1] >= _CLEAR_MODEL


@lean_kernel
def _add_up(text: _Text, words: NDArray[np.uint32], topics: NDArray[np.int8]) -> None:
    """Fill the text's running totals."""
    table, totals = text.table, text.totals
    topic_sum = topic_words = shopping = signs = lines = goods_end = 0
    for unit in range(len(table) + 1):
        for column, total in enumerate((topic_sum, topic_words, shopping, signs, lines)):
            totals[unit, column] = total
        signs, lines = signs + (text.marks[unit] != 0), lines + (_kind(table, unit) == BREAK)
        if _kind(table, unit) != SYLLABLE or not (table[unit, PLACE] == FIRST or table[unit, PLACE] == ONLY):
            continue
        topic = int64(topics[table[unit, FORM] % TOPIC_SLOTS])
        topic_sum, topic_words = topic_sum + topic, topic_words + (topic != 0)
        for end in range(unit + 1, unit + LONGEST):
            if unit < goods_end or _kind(table, end - 1) != SYLLABLE:
                break
            is_whole = table[end - 1, PLACE] == LAST or table[end - 1, PLACE] == ONLY
            if is_whole and facts_of(words, text.codes, unit, end) & GOODS:
                shopping, goods_end = shopping + 1, end


@lean_kernel
def _around(text: _Text, column: int, first: int, start: int, end: int, last: int) -> int:
    """One of the totals over first:start and end:last."""
    totals = text.totals
    return int64(totals[last, column] - totals[end, column] + totals[start, column] - totals[first, column])


@lean_kernel
def _line(text: _Text, start: int, end: int) -> tuple[int, int]:
    """The bounds of a span's line, or of as much of it as is within reach."""
    first, last, lines = start, end, text.totals[start, _LINES]
    while first > max(start - _TOPIC_REACH, 0) and text.totals[first - 1, _LINES] == lines:
        first -= 1
    while last < min(end + _TOPIC_REACH, len(text.table)) and text.totals[last + 1, _LINES] == lines:
        last += 1
    return first, last


@lean_kernel
def _whole_end(text: _Text, facts: NDArray[np.uint32], start: int, end: int) -> int:
    """The span's end, or that of the morpheme which it cuts, if that makes an ordinary word."""
    table, first, stop = text.table, end - 1, end
    while stop < min(start + LONGEST, len(table)) and FIRST <= table[stop - 1, PLACE] <= MIDDLE:
        stop += 1
    while first > start and table[first, PLACE] == MIDDLE:
        first -= 1
    known = facts_of(facts, text.codes, start, stop) | facts_of(facts, text.codes, first, stop)
    return stop if _is_ordinary(known) else end


@lean_kernel
def _other_names(
    spans: Spans, opinions: NDArray[np.float32], own: int, first: int, last: int
) -> tuple[int, int]:
    """How many other clear names start in first:last, and the units between a span and the nearest."""
    names, nearest = 0, _NEAR
    for step in (-1, 1):
        for other in range(own + step, own + step * _MOST_NEIGHBOURS, step):
            if not (0 <= other < len(spans) and first <= spans[other, 0] < last):
                break
            gap = int64(max(spans[own, 0] - spans[other, 1], spans[other, 0] - spans[own, 1]))
            if gap >= 0 and _is_clear(opinions, other):
                names, nearest = names + 1, min(nearest, gap)
    return names, nearest


@lean_kernel
def _starts_title(text: _Text, words: NDArray[np.uint32], unit: int) -> bool:
    """Whether a title such as 씨 or 과장 starts at a unit, or after the 전 of a former one."""
    table = text.table
    if unit + 2 < len(table) and text.codes[unit] == ord("전") and text.codes[unit + 1] == ord(" "):
        unit += 2
    for end in range(unit + 1, min(unit + _LONGEST_TITLE, len(table)) + 1):
        is_whole = table[end - 1, PLACE] == LAST or table[end - 1, PLACE] == ONLY
        if (is_whole or end > unit + 1) and facts_of(words, text.codes, unit, end) & TITLE:
            return True
    return False


@lean_kernel
def _is_edge(table: Table, unit: int, step: int) -> bool:
    """Whether a line ends or a mark such as a comma stands at a unit, or after a space there."""
    kind = _kind(table, unit + step * (_kind(table, unit) < BREAK))
    return kind == BREAK or kind > HANJA


@lean_kernel
def _describe(
    text: _Text,
    words: NDArray[np.uint32],
    topics: NDArray[np.int8],
    spans: Spans,
    opinions: NDArray[np.float32],
    rows: NDArray[np.float32],
) -> None:
    """Fill each span's row, in the order of `EVIDENCE`, and the end of its mask."""
    table, codes, chances, units = text.table, text.codes, text.chances, len(text.table)
    _add_up(text, words, topics)
    for number in range(len(spans)):
        start, end = int64(spans[number, 0]), int64(spans[number, 1])
        size = end - start
        judge = min(float(opinions[number, 0]), -_JUDGE_FLOOR)
        chance = min(max(float(opinions[number, 1]), _MODEL_FLOOR / 4), 0.99)
        model = math.log(chance / (1 - chance))

        is_hangul, whole = table[start, KIND] == SYLLABLE, facts_of(words, codes, start, end)
        has_surname = facts_of(words, codes, start, start + 1) & GIVEN != 0
        given = facts_of(words, codes, start + 1, end) & GIVEN if size == 3 and has_surname else 0
        is_given = size > 1 and whole & GIVEN != 0
        is_korean = given != 0 or (is_given and not _is_ordinary(whole))
        is_rare = size > 1 and not _is_ordinary(whole)
        parts = longer = 0
        for cut in range(start + 1, end - 1):
            parts |= facts_of(words, codes, start, cut + 1) | facts_of(words, codes, cut, end)
        for stop in range(end + 1, min(end + 3, units) + 1):
            longer |= facts_of(words, codes, start, stop)

        following = end + (_kind(table, end) < BREAK)
        after = min(following + 1, units)
        is_particle = following < units and int64(table[following, TAG]) in _PARTICLES
        is_titled = _starts_title(text, words, following)
        before = 0
        for unit in range(max(start - _LONGEST_TITLE - 1, 0), start - 2):
            before |= facts_of(words, codes, unit, start - 1)
        runs_on = _kind(table, end) == SYLLABLE and not (is_particle or is_titled)
        opens, closes = _is_edge(table, start - 1, -1), _is_edge(table, end, 1)
        is_signed = _around(text, _SIGNS, end, end, end, min(end + 3, units)) > 0
        is_field = opens and closes
        is_framed = (opens or before & TITLE != 0 or _kind(table, start - 2) == DIGIT) and (
            closes or is_titled or is_signed
        )

        first, last = _line(text, start, end)
        near_first, near_last = max(start - _NEAR, 0), min(end + _NEAR, units)
        signs = min(_around(text, _SIGNS, near_first, end, end, near_last), 2)
        names, nearest = _other_names(spans, opinions, number, first, last)
        topic_sum = TOPIC_STEP * _around(text, _TOPIC_SUM, first, start, end, last)
        topic = topic_sum / (_around(text, _TOPIC_WORDS, first, start, end, last) + 2)
        shopping = _around(text, _SHOPPING, near_first, start, end, near_last)
        inside = (
            1.0,
            judge,
            max(judge, 0.0),
            model,
            max(model, 0.0),
            1.0 * chances[start, OTHER],
            1.0 * (size == 1 and is_hangul),
            1.0 * (size > 3),
            1.0 * (not is_hangul),
            1.0 * (not is_hangul and size == 1),
            1.0 * _is_ordinary(whole),
            1.0 * (_is_ordinary(whole) and not (given or whole & (GIVEN | FOREIGN))),
            1.0 * (given != 0),
            given / GIVEN,
            1.0 * is_given,
            1.0 * (whole & FOREIGN != 0),
            1.0 * (table[start, SENSE] == _PERSON),
            1.0 * (table[start, TAG] == _PROPER_NOUN and size > 1),
            1.0 * (_kind(table, start - 1) == SYLLABLE),
            1.0 * runs_on,
            1.0 * (longer & HEADWORD != 0 and size > 1),
            1.0 * (parts & HEADWORD != 0 and not is_korean),
            1.0 * (whole & GOODS != 0),
        )
        around = (
            1.0 * (_kind(table, start - 1) == BREAK and following > end and not is_korean),
            1.0 * (is_field and has_surname and 1 < size < 4),
            1.0 * (is_field and _is_ordinary(whole)),
            1.0 * (is_framed and is_rare and has_surname and size == 3),
            1.0 * is_particle,
            1.0 * (following < units and codes[following] == ord(":")),
            TOPIC_STEP * _around(text, _TOPIC_SUM, end, end, following, after),
            1.0 * _around(text, _SHOPPING, end, end, following, after),
            1.0 * is_titled,
            1.0 * (is_titled and size == 1),
            1.0 * (before & TITLE != 0 and is_rare),
            1.0 * (whole & TITLE != 0 and size > 1),
            1.0 * (text.marks[start] == CUED),
            1.0 * (has_surname and size > 1 and is_signed),
            signs / 2 * (is_rare and has_surname),
            signs / 2 * (is_rare and not has_surname),
            signs / 2 * is_korean,
            min(names, 2) / 2,
            1.0 * (nearest <= 2 and is_field and size > 1),
            2 * topic,
            min(max(topic_sum / 4, -1.0), 1.0),
            2 * topic * (not is_korean),
            min(_around(text, _SHOPPING, first, start, end, last), 2) / 2,
            min(shopping, 3) / 3 * (signs == 0),
        )
        for column, value in enumerate(inside + around):
            rows[number, column] = value
        may_cut = runs_on and not _is_clear(opinions, number)
        spans[number, 2] = _whole_end(text, words, start, end) if may_cut else end
