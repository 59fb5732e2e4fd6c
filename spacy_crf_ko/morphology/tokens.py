"""From the best path to tokens, each with its reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import inner_kernel
from ..kernels.tuple_hash import hashed
from ..korean.analysis import CHAR, END, KIND, START, Table
from ..korean.cleaning import BREAK, SYLLABLE
from ..korean.hashing import Codes
from ..korean.mecab_tokens import Bounds, whitespace_token_start
from ..korean.tagset import SPACE_TAG, Morpheme, conjugates, universal_pos
from .nodes import END_ROW, HEAD_ROW, PLAIN_TAG_ROW, START_ROW, TAIL_ROW, Ints

Longs = NDArray[np.int64]
Odds = NDArray[np.float64]
Texts = tuple[Table, Longs, Codes, Longs]  # the units and their offsets; the code points and theirs
TokenArrays = tuple[Longs, Longs, NDArray[np.float32]]  # the first fields of `Tokens`, with room to spare
WHITESPACE_KEY, _HASHED = -1, 1 << 20
SENTENCE_START, KEY, FIRST_STEP, END_STEP, TOKEN_ROWS = range(2, 7)  # rows of `Tokens.rows`
_TAG = itemgetter(1)  # of a morpheme


@dataclass(slots=True, eq=False)  # hashed by identity, which is quick
class Reading:
    """An analysis that many tokens share. An empty form or lemma stands for the token's own text."""

    morphemes: tuple[Morpheme, ...]
    tag: str
    pos: str
    lemma: str
    label: str = ""  # the entity label and the canonical id of a user word
    id: str = ""

    @classmethod
    def of(cls, morphemes: tuple[Morpheme, ...], label: str = "", id: str = "") -> "Reading":
        form, tag = morphemes[0]
        lemma = form + "다" if conjugates(tag) else form
        return cls(morphemes, "+".join(map(_TAG, morphemes)), universal_pos(tag), lemma, label, id)


class Path(NamedTuple):
    """The best way through a batch's nodes, in R runs that are a token each."""

    nodes: Ints  # may have room to spare
    runs: Longs  # (R + 1 or more,) where each starts in `nodes`
    odds: Odds  # (R,) its probability


WHITESPACE = Reading((), SPACE_TAG, universal_pos(SPACE_TAG), "")


@dataclass(slots=True)
class Tokens:
    """T tokens of B texts. They tile each text but for single spaces."""

    offsets: Longs  # (B + 1,)
    # (TOKEN_ROWS, T): first and end character; 1 or -1 for a sentence's start or not; the key; and where in
    # the path its nodes start and end, of which whitespace has none.
    rows: Longs
    confidences: NDArray[np.float32]  # (T,)
    readings: list[Reading]

    @property
    def bounds(self) -> Bounds:
        return self.rows[:2]

    @property
    def runs(self) -> Longs:
        return self.rows[FIRST_STEP:]

    def packed(self, first: int, last: int) -> tuple[bytes, bytes, list[Any]]:
        """The bounds, confidences and morphemes of tokens first:last, as a Doc keeps them."""
        morphemes = [reading.morphemes for reading in self.readings[first:last]]
        bounds = self.rows[0, first:last].tobytes() + self.rows[1, first:last].tobytes()
        return bounds, self.confidences[first:last].tobytes(), morphemes

    @classmethod
    def join(cls, parts: Sequence[tuple[int, "Tokens"]], texts: int) -> "Tokens":
        """One batch from the (first text, tokens) of its windows."""
        if len(parts) == 1:
            return parts[0][1]
        offsets = np.zeros(texts + 1, np.int64)
        for first, part in parts:
            offsets[first + 1 : first + len(part.offsets)] += np.diff(part.offsets)
        rows = np.concatenate([part.rows for _, part in parts], axis=1)
        confidences = np.concatenate([part.confidences for _, part in parts])
        return cls(offsets.cumsum(), rows, confidences, list(chain(*(part.readings for _, part in parts))))


def typed_form(text: str, rows: Table) -> str:
    """The text of some units, less a space after them. Syllables come back composed."""
    units = rows.tolist()
    return "".join(
        chr(unit[CHAR]) if unit[KIND] == SYLLABLE else text[unit[START] : unit[END]]
        for unit in units[: len(units) - (units[-1][KIND] <= BREAK)]
    )


@inner_kernel
def cut_tokens(texts: Texts, nodes: Ints, slots: int, path: Path, found: TokenArrays) -> int:
    """Write a token for each run of the path, and for whitespace. Returns the number of tokens.

    `nodes` are the lattice's columns. A key is equal for equal readings: the tag of a token that reads as it
    is typed, WHITESPACE_KEY, or else a hash.
    """
    (table, unit_offsets, all_typed, bases), (steps, runs, odds) = texts, path
    offsets, rows, confidences = found
    offsets[0] = count = run = 0
    for text in range(len(unit_offsets) - 1):
        typed = all_typed[bases[text] :]
        while run < len(odds) and nodes[START_ROW, steps[runs[run]]] < unit_offsets[text + 1] * slots:
            first, last = runs[run], runs[run + 1]
            unit, end = nodes[START_ROW, steps[first]] // slots, nodes[END_ROW, steps[last - 1]] // slots
            key, as_typed = 0, True
            for step in range(first, last):
                as_typed &= nodes[PLAIN_TAG_ROW, steps[step]] >= 0
                key = hashed((key, nodes[HEAD_ROW, steps[step]], nodes[TAIL_ROW, steps[step]]))
            spaced = table[end - 1, KIND] <= BREAK
            if end - spaced > unit:
                rows[0, count], rows[1, count] = table[unit, START], table[end - 1 - spaced, END]
                for i in range(unit, end - spaced):
                    is_composed = (table[i, CHAR] == typed[table[i, START]]) & (
                        table[i, END] - table[i, START] == 1
                    )
                    as_typed &= (table[i, KIND] != SYLLABLE) | is_composed
                    key = hashed((key, table[i, CHAR]))
                for i in range(rows[0, count], rows[0 if as_typed else 1, count]):
                    key = hashed((key, typed[i]))
                rows[KEY, count] = nodes[PLAIN_TAG_ROW, steps[first]] if as_typed else key >> 4 | _HASHED
                rows[FIRST_STEP, count], rows[END_STEP, count], confidences[count] = first, last, odds[run]
                count += 1
            start = whitespace_token_start(table, typed, end - 1)
            if spaced and start < table[end - 1, END]:
                rows[0, count], rows[1, count], rows[KEY, count] = start, table[end - 1, END], WHITESPACE_KEY
                rows[FIRST_STEP, count], rows[END_STEP, count], confidences[count] = last, last, 1
                count += 1
            run += 1
        offsets[text + 1] = count
    return count
