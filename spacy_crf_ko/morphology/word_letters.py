"""How each character of a batch may be read: as typed, and in a doubtful place as a misspelling.

Spelling by sound moves a consonant into the next syllable, so a correction of 머 in 머거 to 먹 leaves 거 to
be read as 어. A *position* is therefore a unit and one of `SLOTS` first letters: `unit * SLOTS + slot`.
Slot 0 is the letter as typed.

Between two syllables that look well spelled, the gate of word_nodes.py may also rule out a cut.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.arrays import Structs
from ..kernels.compiling import inner_kernel, int64, kernel
from ..kernels.simd import prefetch
from ..kernels.tuple_hash import hashed
from ..korean.analysis import (
    CHAR,
    CHAR_BACK,
    FORM,
    JOINED,
    KIND,
    LEAD,
    LENGTH,
    PART_TAG,
    PLACE,
    TAG,
    TAIL,
    VOWEL,
    WORD_PLACE,
    Table,
)
from ..korean.cleaning import BREAK, DIGIT, FOREIGN, LETTER, LOWER, SYLLABLE, SYMBOL, UPPER
from ..korean.hangul import FIRST_SYLLABLE, TAILS, VOWELS
from ..korean.misspelling import WORD_END
from .nodes import AT_USER_WORD, FREE, Edges, Ints
from .word_list import trigram_bit
from .word_tables import WordTables
from .word_weights import Features, summed

SLOTS, CUT_SLOTS = 4, 3
WAY = np.dtype(
    [
        ("code", "<u4"),  # the character that is meant
        ("fault", "<u2"),  # which kind of misspelling that is, or 0 for none
        ("slot", "<u2"),  # in which the next unit is then read
    ]
)
NEVER, MAY, MUST = range(3)  # be cut
_VOWELS, _TAILS = len(VOWELS), len(TAILS)
_CAUTION = 0.5  # ruling out a cut loses more than turning away one node does
_AHEAD = 10  # units, which gives a trigram's bit time to arrive from memory
_MOST_WAYS = 512  # of one unit
_PAIRED = tuple(map(ord, "\"'()[]“”‘’"))  # each is a token of its own, while !!! and ㅋㅋㅋ are one


class Letters(NamedTuple):
    """The ways to read N units."""

    firsts: Ints  # (N * SLOTS + 1,) a position is read as ways[firsts[position]:firsts[position + 1]]
    ways: Structs
    cuts: NDArray[np.uint8]  # (N + 1,) whether a token NEVER, MAY or MUST begin at a unit
    features: Features  # (N, CUT_SLOTS) by which the gate judges a cut before a unit, or zeros


@kernel
def read_letters(model: WordTables, table: Table, edges: Edges) -> Letters:
    size, room = len(table), 4 * len(table) + _MOST_WAYS
    firsts, cuts = np.empty(size * SLOTS + 1, np.int32), np.empty(size + 1, np.uint8)
    while True:
        letters = Letters(firsts, np.empty(room, WAY), cuts, np.zeros((size, CUT_SLOTS), np.uint32))
        if _read_letters(model, table, edges, np.empty((2, SLOTS), np.int64), letters):
            return letters
        room *= 4


@inner_kernel
def run_kind(table: Table, unit: int) -> int:
    """The kind of a character, with capitals counted as other letters."""
    return LOWER if table[unit, KIND] == UPPER else int64(table[unit, KIND])


@inner_kernel
def _cut(table: Table, edges: Edges, unit: int) -> int:
    kind, code = run_kind(table, unit), table[unit, CHAR]
    if not table[unit, CHAR_BACK] or edges[unit] % AT_USER_WORD != FREE:
        return MUST
    if kind <= BREAK or table[unit - 1, KIND] <= BREAK:
        return MUST
    in_run = DIGIT <= kind <= FOREIGN and kind == run_kind(table, unit - 1)
    repeats = (kind == LETTER or kind == SYMBOL) and code == table[unit - 1, CHAR] and code not in _PAIRED
    return NEVER if table[unit, JOINED] or in_run or repeats else MAY


@inner_kernel
def _describe_cut(table: Table, unit: int, features: Features) -> None:
    before, place = unit - 1, table[unit, PLACE]
    features[unit, 0] = hashed((14, table[before, CHAR], table[unit, CHAR], place, table[unit, TAG]))
    features[unit, 1] = hashed(
        (15, table[before, FORM], table[unit, FORM], table[before, CHAR], table[before, WORD_PLACE])
    )
    features[unit, 2] = hashed(
        (16, table[before, TAG], table[unit, TAG], place, table[unit, LENGTH], table[unit, PART_TAG])
    )


@inner_kernel
def _read_letters(model: WordTables, table: Table, edges: Edges, leads: Ints, letters: Letters) -> bool:
    """Fill the `letters`, or return False if they don't fit. `leads` is room for two units' slots."""
    size, (firsts, ways, cuts, features), was_plain = len(table), letters, False
    trigrams, vowels, junctions = model.trigrams, model.vowel_fixes, model.junction_fixes
    count, slots = 0, 1
    cuts[size] = MUST
    for unit in range(size):
        if count + _MOST_WAYS > len(ways):
            return False
        cuts[unit] = _cut(table, edges, unit)
        code, here, there = int64(table[unit, CHAR]), unit % 2, 1 - unit % 2
        goes_on = unit + 1 < size and table[unit + 1, CHAR_BACK] != 0 and table[unit + 1, KIND] == SYLLABLE
        if unit + _AHEAD < size:
            later = unit + _AHEAD
            bit = trigram_bit(
                int64(table[later - 2, CHAR]), int64(table[later - 1, CHAR]), int64(table[later, CHAR])
            )
            prefetch(trigrams, bit >> 3)
        is_doubtful = False
        if table[unit, KIND] == SYLLABLE and not table[unit, JOINED]:
            before = int64(table[unit - 1, CHAR]) if table[unit, CHAR_BACK] else 0
            bit = trigram_bit(before, code, int64(table[unit + 1, CHAR]) if goes_on else 0)
            is_doubtful = trigrams[bit >> 3] >> (bit & 7) & 1 == 0
        is_plain = table[unit, KIND] == SYLLABLE and not is_doubtful
        if is_plain and was_plain and cuts[unit] == MAY and edges[unit] == FREE:
            _describe_cut(table, unit, features)
            for slot in range(CUT_SLOTS):
                prefetch(model.gate, int64(features[unit, slot]) & len(model.gate) - 1)
        was_plain = is_plain
        if slots == 1 and not is_doubtful:
            ways[count].code, ways[count].fault, ways[count].slot = code, 0, 0
            for slot in range(SLOTS):
                firsts[unit * SLOTS + slot] = count + (slot > 0)
            count += 1
            continue
        vowel, tail = int64(table[unit, VOWEL]) - 1, int64(table[unit, TAIL]) - 1
        leads[here, 0] = int64(table[unit, LEAD]) - 1
        leads[there, 0] = next_lead = int64(table[unit + 1, LEAD]) - 1 if goes_on else WORD_END
        next_slots = 1
        for slot in range(SLOTS):
            firsts[unit * SLOTS + slot] = count
            if slot == 0:
                ways[count].code, ways[count].fault, ways[count].slot = code, 0, 0
                count += 1
            if slot >= slots or not (slot or is_doubtful):
                continue
            lead = leads[here, slot]
            for v in range(vowels.shape[2]):
                for j in range(junctions.shape[2]):
                    meant_vowel = vowels[lead, vowel, v]
                    meant_tail, meant_lead = (
                        junctions[tail, next_lead, j, 0],
                        junctions[tail, next_lead, j, 1],
                    )
                    if meant_vowel < 0 or meant_tail < 0:
                        break
                    meant = (lead * _VOWELS + meant_vowel) * _TAILS + meant_tail
                    if slot + v + j == 0 or not model.syllables[meant]:
                        continue
                    after = 0
                    while after < next_slots and leads[there, after] != meant_lead:
                        after += 1
                    if after < SLOTS:
                        leads[there, after], next_slots = meant_lead, max(next_slots, after + 1)
                        of_vowel = hashed((vowel, meant_vowel)) if v else 0
                        of_tail = (
                            hashed((tail, meant_tail, next_lead if after else -int64(goes_on))) if j else 0
                        )
                        ways[count].code, ways[count].slot = FIRST_SYLLABLE + meant, after
                        ways[count].fault = of_vowel ^ of_tail | (v + j > 0)
                        count += 1
        slots = next_slots
    firsts[size * SLOTS] = count
    for unit in range(size):
        score = summed(model.gate, features, unit, CUT_SLOTS) * model.gate_scale
        is_unlikely = (features[unit, 0] != 0) & (score < model.gate_floor - _CAUTION)
        cuts[unit] = NEVER if is_unlikely else cuts[unit]
    return True
