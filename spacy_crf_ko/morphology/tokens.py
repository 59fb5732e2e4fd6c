"""From the best path to tokens, each with its reading."""

from collections.abc import Callable, Sequence
from itertools import chain, compress
from operator import itemgetter, not_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.units import Units
from ..kernels.compiling import int64, kernel, lean_kernel
from ..korean.analysis import CHAR, END, KIND, START, Analysis, Table
from ..korean.cleaning import BREAK, SYLLABLE
from ..korean.mecab_tokens import Bounds, whitespace_token_start
from ..korean.tagset import SPACE_TAG, Morpheme, conjugates, universal_pos
from .nodes import END_ROW, START_ROW, Ints, Nodes

Longs = NDArray[np.int64]
Odds = NDArray[np.float64]
SENTENCE_START, _KEY, _FIRST_STEP, _END_STEP = range(2, 6)  # rows of `Tokens.rows`
CONTINUING, IDENTITY, PLAIN_TAG = range(3)  # rows of `Candidates.marks`
_MORPHEMES = itemgetter(0)  # of a Reading
_CACHED_READINGS = 50_000


class Reading(NamedTuple):
    """A token's analysis. An empty form or lemma stands for the token's own text."""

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
        return cls(morphemes, "+".join(tag for _, tag in morphemes), universal_pos(tag), lemma, label, id)


class Candidates(NamedTuple):
    """A batch's lattice, and how to read tokens from its M nodes."""

    nodes: Nodes
    # (3, M): whether a node continues the token before it; a number that is equal for equal morphemes;
    # and its tag if its one form and its lemma are the text itself, or else -1.
    marks: Ints
    slots: int  # positions for each unit
    spell_out: Callable[[str, list[int]], Reading]  # a token's reading, from the whole text and its nodes


class Path(NamedTuple):
    """The best way through a batch's nodes, in R runs that are a token each."""

    nodes: Ints  # may have room to spare
    runs: Longs  # (R + 1 or more,) where each starts in `nodes`
    odds: Odds  # (R,) its probability


class Tokens(NamedTuple):
    """T tokens of B texts. They tile each text but for single spaces."""

    offsets: Longs  # (B + 1,)
    # (6, T): first and end character; 1 or -1 for a sentence's start or not; the key; and where in
    # the path its nodes start and end, of which whitespace has none.
    rows: Longs
    confidences: NDArray[np.float32]  # (T,)
    readings: list[Reading]

    @property
    def bounds(self) -> Bounds:
        return self.rows[:2]

    @property
    def runs(self) -> Longs:
        return self.rows[_FIRST_STEP:]

    def packed(self, first: int, last: int) -> tuple[bytes, bytes, list[Any]]:
        """The bounds, confidences and morphemes of tokens first:last, as a Doc keeps them."""
        morphemes = list(map(_MORPHEMES, self.readings[first:last]))
        return self.rows[:2, first:last].tobytes(), self.confidences[first:last].tobytes(), morphemes

    @classmethod
    def join(cls, parts: Sequence[tuple[int, "Tokens"]], texts: int) -> "Tokens":
        """One batch from the (first text, tokens) of its windows."""
        if len(parts) == 1:
            return parts[0][1]
        offsets = np.zeros(texts + 1, np.int64)
        for first, part in parts:
            offsets[first + 1 : first + len(part.offsets)] += np.diff(part.offsets)
        _, rows, confidences, readings = zip(*(part for _, part in parts), strict=True)
        arrays = np.concatenate(rows, axis=1), np.concatenate(confidences)
        return cls(offsets.cumsum(), *arrays, list(chain(*readings)))


def places_of_none(values: list[Any]) -> list[int]:
    """Where a cache of values that are never empty had none. No Python runs for the others."""
    return [] if all(values) else list(compress(range(len(values)), map(not_, values)))


class TokenReader:
    """Spelling out morphemes needs Python, so each distinct token is spelled once and remembered."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._as_typed = {key: Reading.of((("", tag),)) for key, tag in enumerate(tags)}
        self._as_typed[len(tags)] = Reading((), SPACE_TAG, universal_pos(SPACE_TAG), "")
        self._readings = dict(self._as_typed)

    def read(
        self, analysis: Analysis, first: int, units: Units, candidates: Candidates, path: Path
    ) -> Tokens:
        """A token for each run of the path, and for whitespace. `units` are of the texts from `first` on."""
        table, offsets = units.values, np.empty(len(units.offsets), np.int64)
        rows, confidences = np.empty((6, len(table)), np.int64), np.empty(len(table), np.float32)
        texts = (table, units.offsets, analysis.typed, analysis.bases, first)
        labels = (candidates.nodes.columns, candidates.marks, candidates.slots, len(self._as_typed) - 1)
        count = _cut_tokens(*texts, *labels, path.nodes, path.runs, path.odds, offsets, rows, confidences)
        rows, confidences = rows[:, :count].copy(), confidences[:count]
        keys = rows[_KEY].tolist()
        if len(self._readings) > _CACHED_READINGS:
            self._readings = dict(self._as_typed)
        known = self._readings
        readings = list(map(known.get, keys))
        for t in places_of_none(readings):
            if keys[t] not in known:
                text = analysis.texts[first + int(offsets.searchsorted(t, "right")) - 1]
                run = path.nodes[rows[_FIRST_STEP, t] : rows[_END_STEP, t]]
                known[keys[t]] = candidates.spell_out(text, run.tolist())
            readings[t] = known[keys[t]]
        return Tokens(offsets, rows, confidences, readings)  # type: ignore[arg-type]


def typed_form(text: str, rows: Table) -> str:
    """The text of some units, less a space after them. Syllables come back composed."""
    units = rows.tolist()
    return "".join(
        chr(unit[CHAR]) if unit[KIND] == SYLLABLE else text[unit[START] : unit[END]]
        for unit in units[: len(units) - (units[-1][KIND] <= BREAK)]
    )


@kernel
def _mixed(key: np.uint64, value: int) -> np.uint64:
    key = (key ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ key >> np.uint64(29)


@lean_kernel
def _cut_tokens(
    table: Table,
    unit_offsets: Longs,
    all_typed: NDArray[np.uint32],
    bases: Longs,
    first_text: int,
    nodes: Ints,
    marks: Ints,
    slots: int,
    whitespace_key: int,
    path: Ints,
    runs: Longs,
    odds: Odds,
    offsets: Longs,
    rows: Longs,
    confidences: NDArray[np.float32],
) -> int:
    """Fill `offsets`, `rows` and `confidences` as in `Tokens`. Returns the number of tokens."""
    starts, ends = nodes[START_ROW], nodes[END_ROW]
    offsets[0] = count = run = 0
    for text in range(len(unit_offsets) - 1):
        last_unit = unit_offsets[text + 1]
        typed = all_typed[bases[first_text + text] :]
        while run < len(odds) and starts[path[runs[run]]] < last_unit * slots:
            first, p = runs[run], runs[run + 1]
            unit = int64(starts[path[first]]) // slots
            key, as_typed = np.uint64(0x243F6A8885A308D3), True
            for step in range(first, p):
                as_typed &= marks[PLAIN_TAG, path[step]] >= 0
                key = _mixed(key, int64(marks[IDENTITY, path[step]]))
            end = int64(ends[path[p - 1]]) // slots
            spaced = table[end - 1, KIND] <= BREAK
            if end - spaced > unit:
                rows[0, count], rows[1, count] = table[unit, START], table[end - 1 - spaced, END]
                for i in range(unit, end - spaced):
                    as_typed &= table[i, KIND] != SYLLABLE or table[i, CHAR] == typed[table[i, START]]
                    as_typed &= table[i, KIND] != SYLLABLE or table[i, END] - table[i, START] == 1
                    key = _mixed(key, int64(table[i, CHAR]))
                for i in range(rows[0, count], rows[1, count]):
                    key = _mixed(key, int64(typed[i]))
                tag = marks[PLAIN_TAG, path[first]]
                rows[_KEY, count] = tag if as_typed else int64(key >> np.uint64(4) | np.uint64(1 << 20))
                rows[_FIRST_STEP, count], rows[_END_STEP, count], confidences[count] = first, p, odds[run]
                count += 1
            if spaced and whitespace_token_start(table, typed, end - 1) < table[end - 1, END]:
                rows[0, count], rows[1, count] = (
                    whitespace_token_start(table, typed, end - 1),
                    table[end - 1, END],
                )
                rows[_KEY, count], rows[_FIRST_STEP, count], rows[_END_STEP, count] = whitespace_key, p, p
                confidences[count] = 1
                count += 1
            run += 1
        offsets[text + 1] = count
    return count
