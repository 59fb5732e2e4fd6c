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
from ..korean.analysis import CHAR, FIRST, FORM, KIND, LAST, LENGTH, MIDDLE, ONLY, PLACE, TAG, Table
from ..korean.cleaning import BREAK, HANJA, SYLLABLE
from ..korean.hashing import Codes, hash_text
from .name_judge import COMMON, GIVEN, HEADWORD, LONGEST, Spans, bundled_judge, facts_of

WEIGHTS = Path(__file__).with_name("name_evidence.npz")
EVIDENCE = (
    "constant",
    "judge's log odds",
    "judge's log odds above 0",
    "entity model's log odds",
    "entity model's log odds above 0",
    "chance of being a place or an organisation",
    "one syllable",
    "not Hangul",
    "an ordinary word",
    "a surname and a given name",
    "a given name",
    "starts inside a word",
    "ends inside a word, before no particle or 씨",
    "a word of shopping",
    "opens its line before a space, and is no Korean name",
    "a particle follows",
    "a colon follows",
    "the topic of the next word",
    "the next word is one of shopping",
    "씨, 님 or the like follows",
    "one letter, and 씨, 님 or the like follows",
    "a cue asks for a name",
    "identifiers near, and it has several letters",
    "identifiers near, and it is a Korean name",
    "names on its line",
    "the topic of its line",
    "the topic of its line, and it is no Korean name",
    "words of shopping on its line",
)

# For each unit, the entity model's probability that a name holds it, starts with it and ends with it, and
# that a place or an organisation holds it.
Chances = NDArray[np.float32]  # (N, 4)
HOLDS, STARTS, ENDS, OTHER = range(4)
SIGN, CUED = 1, 2  # marks on a unit: other personal information starts here; a name is expected here
TOPIC_SLOTS, TOPIC_STEP, SHOPPING = 1 << 16, 1 / 8, -128

_JUDGE_FLOOR, _MODEL_FLOOR = -6.0, 0.02  # a span that both models put lower is not weighed
_LETTER_FLOOR = 0.15  # the entity model's, for one syllable or another script, of which it doubts many
_CLEAR_JUDGE, _CLEAR_MODEL = 2.0, 0.8  # a name so clear speaks for others
_NEAR, _TOPIC_REACH = 150, 60  # units
_MOST_NEIGHBOURS = 40  # spans that are looked at on each side
_LONGEST = 20  # units of one word of a name
_HONORIFICS = tuple(map(ord, "씨님군양쌤"))


class _Text(NamedTuple):
    """One text of N units."""

    table: Table
    codes: Codes
    chances: Chances
    marks: NDArray[np.uint8]  # (N,)


class Scales(NamedTuple):
    """What is fitted."""

    weights: NDArray[np.float32]  # (EVIDENCE,)
    # By a morpheme's hash, the log of how much more often it stands in sentences that name a person than
    # in others, in steps of `TOPIC_STEP`. A word of shopping has `SHOPPING` instead.
    topics: NDArray[np.int8]  # (TOPIC_SLOTS,)


class _Words(NamedTuple):
    """What is known of words, and the hashes of the tags of particles."""

    facts: NDArray[np.uint32]
    topics: NDArray[np.int8]
    particles: NDArray[np.uint32]


@cache
def _particles() -> NDArray[np.uint32]:
    return np.array(
        [hash_text(tag) for tag in ("JKS", "JKO", "JKG", "JKB", "JKV", "JX", "JC", "VCP")], np.uint32
    )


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
    judge, text = bundled_judge(), _Text(table, codes, chances, marks)
    judged, scores = judge.names(table, codes, _JUDGE_FLOOR)
    spans = np.empty((_LONGEST * len(table), 3), np.int32)
    opinions = np.empty((len(spans), 2), np.float32)
    count = _candidates(text, judged, scores, spans, opinions)
    rows = np.empty((count, len(EVIDENCE)), np.float32)
    _describe(text, _Words(judge.words, topics, _particles()), spans[:count], opinions, rows)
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
def _topic(table: Table, topics: NDArray[np.int8], unit: int) -> int:
    """That of the morpheme which starts at a unit."""
    starts = unit < len(table) and (table[unit, PLACE] == FIRST or table[unit, PLACE] == ONLY)
    return int64(topics[table[unit, FORM] % TOPIC_SLOTS]) if starts else 0


@lean_kernel
def _line_topic(table: Table, topics: NDArray[np.int8], start: int, end: int) -> tuple[float, int]:
    """The mean topic of the words around a span on its line, and how many of them are of shopping."""
    total = count = shopping = 0
    for step in (-1, 1):
        first = start - 1 if step < 0 else end
        for unit in range(first, first + step * _TOPIC_REACH, step):
            if _kind(table, unit) == BREAK:
                break
            topic = _topic(table, topics, unit)
            shopping += topic == SHOPPING
            if topic and topic != SHOPPING:
                total, count = total + topic, count + 1
    return TOPIC_STEP * total / (count + 2), shopping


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
def _company(text: _Text, spans: Spans, opinions: NDArray[np.float32], own: int) -> tuple[int, int]:
    """How many identifiers are near a span, and how many clear names on its line. Two are enough."""
    start, end = int64(spans[own, 0]), int64(spans[own, 1])
    first, last = max(start - _NEAR, 0), min(end + _NEAR, len(text.table))
    signs, line_start, line_end = 0, first, last
    for unit in range(first, last):
        signs += text.marks[unit] != 0
        if text.codes[unit] == ord("\n"):
            line_start, line_end = (unit, line_end) if unit < start else (line_start, min(line_end, unit))
    names = 0
    for step in (-1, 1):
        for other in range(own + step, own + step * _MOST_NEIGHBOURS, step):
            if not (0 <= other < len(spans) and line_start <= spans[other, 0] < line_end):
                break
            names += _is_clear(opinions, other) and (spans[other, 1] <= start or spans[other, 0] >= end)
    return min(signs, 2), min(names, 2)


@lean_kernel
def _describe(
    text: _Text,
    known: _Words,
    spans: Spans,
    opinions: NDArray[np.float32],
    rows: NDArray[np.float32],
) -> None:
    """Fill each span's row, in the order of `EVIDENCE`, and the end of its mask."""
    table, codes, chances, words = text.table, text.codes, text.chances, known.facts
    for number in range(len(spans)):
        start, end = int64(spans[number, 0]), int64(spans[number, 1])
        size, last = end - start, end - 1
        judge = min(float(opinions[number, 0]), -_JUDGE_FLOOR)
        chance = min(max(float(opinions[number, 1]), _MODEL_FLOOR / 4), 0.99)
        model = math.log(chance / (1 - chance))

        is_hangul, whole = table[start, KIND] == SYLLABLE, facts_of(words, codes, start, end)
        has_surname = facts_of(words, codes, start, start + 1) & GIVEN != 0
        given = facts_of(words, codes, start + 1, end) & GIVEN if size == 3 and has_surname else 0
        is_given = size > 1 and whole & GIVEN != 0
        is_whole = table[last, PLACE] == LAST or table[last, PLACE] == ONLY
        following = end + (_kind(table, end) < BREAK)
        tag = int64(table[following, TAG]) if following < len(table) else 0
        is_particle = is_honorific = False
        for particle in known.particles:
            is_particle |= tag == particle
        if following < len(table) and table[following, PLACE] == ONLY:
            for honorific in _HONORIFICS:
                is_honorific |= table[following, CHAR] == honorific
        runs_on = _kind(table, end) == SYLLABLE and not (is_particle or is_honorific)
        signs, on_line = _company(text, spans, opinions, number)
        is_korean = given != 0 or (is_given and not _is_ordinary(whole))
        next_topic = _topic(table, known.topics, following)
        topic, shopping = _line_topic(table, known.topics, start, end)
        inside = (
            1.0,
            judge,
            max(judge, 0.0),
            model,
            max(model, 0.0),
            1.0 * chances[start, OTHER],
            1.0 * (size == 1 and is_hangul),
            1.0 * (not is_hangul),
            1.0 * _is_ordinary(whole),
            1.0 * (given != 0),
            1.0 * is_given,
            1.0 * (_kind(table, start - 1) == SYLLABLE),
            1.0 * runs_on,
            1.0
            * (is_whole and table[start, LENGTH] == size and _topic(table, known.topics, start) == SHOPPING),
        )
        around = (
            1.0 * (_kind(table, start - 1) == BREAK and following > end and not is_korean),
            1.0 * is_particle,
            1.0 * (following < len(table) and codes[following] == ord(":")),
            TOPIC_STEP * next_topic * (next_topic != SHOPPING),
            1.0 * (next_topic == SHOPPING),
            1.0 * is_honorific,
            1.0 * (is_honorific and size == 1),
            1.0 * (text.marks[start] == CUED),
            signs / 2 * (size > 1),
            signs / 2 * is_korean,
            on_line / 2,
            topic,
            topic * (not is_korean),
            min(shopping, 2) / 2,
        )
        for column, value in enumerate(inside + around):
            rows[number, column] = value
        may_cut = runs_on and not _is_clear(opinions, number)
        spans[number, 2] = _whole_end(text, words, start, end) if may_cut else end
