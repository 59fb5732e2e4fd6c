"""From the best path to tokens, each with its reading."""

from collections.abc import Sequence
from itertools import chain, compress
from operator import not_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.units import Units
from ..jit import int64, kernel
from ..korean.analysis import CHAR, END, KIND, START, Analysis, Table
from ..korean.cleaning import BREAK, SYLLABLE
from ..korean.spelling import Label, Morpheme, join_pieces
from ..korean.tagset import SPACE_TAG, conjugates, universal_pos
from ..korean.tokens import Bounds, whitespace_token_start
from .inventory import AS_TYPED, CONTINUES, Inventory
from .nodes import NO_LABEL, Ints, Nodes
from .sentences import ENDING, FINAL_ENDING, POLITE, mark_sentences, tag_role

Longs = NDArray[np.int64]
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


class Tokens(NamedTuple):
    """T tokens of B texts. They tile each text but for single spaces."""

    offsets: Longs  # (B + 1,)
    bounds: Bounds  # (2, T) characters
    sentence_starts: Longs  # (T,) 1 or -1
    runs: Longs  # (2, T) where in the path its nodes start and end; whitespace has none
    keys: list[int]  # equal for equal readings
    readings: list[Reading]

    @classmethod
    def join(cls, parts: Sequence[tuple[int, "Tokens"]], texts: int) -> "Tokens":
        """One batch from the (first text, tokens) of its windows."""
        if len(parts) == 1:
            return parts[0][1]
        offsets = np.zeros(texts + 1, np.int64)
        for first, part in parts:
            offsets[first + 1 : first + len(part.offsets)] += np.diff(part.offsets)
        _, bounds, sentence_starts, runs, keys, readings = zip(*(part for _, part in parts), strict=True)
        arrays = (np.concatenate(columns, axis=-1) for columns in (bounds, sentence_starts, runs))
        return cls(offsets.cumsum(), *arrays, list(chain(*keys)), list(chain(*readings)))  # type: ignore[call-arg,arg-type]


def places_of_none(values: Sequence[object]) -> list[int]:
    """Where a cache of values that are never empty had none. No Python runs for the others."""
    return list(compress(range(len(values)), map(not_, values)))


class TokenReader:
    """Spelling out morphemes needs Python, so each distinct token is spelled once and remembered."""

    def __init__(self, inventory: Inventory, user_labels: Sequence[tuple[Label, str, str]]) -> None:
        self._inventory, self._user_labels = inventory, user_labels
        self._roles = np.array([tag_role(tag) for tag in inventory.tags], np.int64)
        self._as_typed = {key: Reading.of((("", tag),)) for key, tag in enumerate(inventory.tags)}
        self._as_typed[len(inventory.tags)] = Reading((), SPACE_TAG, universal_pos(SPACE_TAG), "")
        self._readings = dict(self._as_typed)

    def read(self, analyses: Sequence[Analysis], units: Units, nodes: Nodes, path: Ints) -> Tokens:
        typed = analyses[0].typed if len(analyses) == 1 else np.concatenate([a.typed for a in analyses])
        offsets, rows = _cut_tokens(
            units.values, units.offsets, typed, *nodes[:5], path, self._inventory.table, self._roles
        )
        keys = rows[3].tolist()
        if len(self._readings) > _CACHED_READINGS:
            self._readings = dict(self._as_typed)
        known = self._readings
        readings = list(map(known.get, keys))
        for t in places_of_none(readings):
            if keys[t] not in known:
                text = analyses[int(offsets.searchsorted(t, "right")) - 1].text
                known[keys[t]] = self._spell_out(text, units.values, nodes, path[rows[4, t] : rows[5, t]])
            readings[t] = known[keys[t]]
        return Tokens(offsets, rows[:2], rows[2], rows[4:6], keys, readings)  # type: ignore[arg-type]

    def _spell_out(self, text: str, table: Table, nodes: Nodes, run: Ints) -> Reading:
        parts, entity = [], ("", "")
        inventory = self._inventory.labels
        for m in run.tolist():
            index = int(nodes.labels[m])
            if index < len(inventory):
                label = inventory[index]
            else:
                label, *entity = self._user_labels[index - len(inventory)]  # type: ignore[assignment]
            pieces = label.pieces
            if not label.char:
                rows = table[nodes.starts[m] : nodes.ends[m]].tolist()
                form = "".join(
                    chr(r[CHAR]) if r[KIND] == SYLLABLE else text[r[START] : r[END]]
                    for r in rows[: len(rows) - (rows[-1][KIND] <= BREAK)]
                )
                pieces = ((form, pieces[0][1]),)
            parts.append((label.continues, pieces))
        return Reading.of(join_pieces(parts), *entity)


@kernel
def _mixed(key: np.uint64, value: int) -> np.uint64:
    key = (key ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ key >> np.uint64(29)


@kernel
def _cut_tokens(
    table: Table,
    unit_offsets: Longs,
    all_typed: NDArray[np.uint32],
    starts: Ints,
    ends: Ints,
    left: Ints,
    right: Ints,
    node_labels: Ints,
    path: Ints,
    labels: Ints,
    roles: Longs,
) -> tuple[Longs, Longs]:
    """(B + 1,) offsets, and (6, T): start, end, sentence start, key, first and end place in the path."""
    offsets = np.zeros(len(unit_offsets), np.int64)
    rows, described = np.empty((6, len(table)), np.int64), np.empty((len(table), 3), np.int64)
    count = p = base = 0
    for text in range(len(unit_offsets) - 1):
        first_unit, last_unit = unit_offsets[text], unit_offsets[text + 1]
        length = int64(table[last_unit - 1, END]) if last_unit > first_unit else 0
        typed = all_typed[base : base + length]
        base += length
        while p < len(path) and starts[path[p]] < last_unit:
            first, unit = p, int64(starts[path[p]])
            key, as_typed = np.uint64(0x243F6A8885A308D3), True
            while True:
                label = node_labels[path[p]]
                as_typed &= 0 <= label < len(labels) and labels[label, AS_TYPED] != 0
                key = _mixed(key, int64(label))
                p += 1
                if p == len(path) or node_labels[path[p]] == NO_LABEL or left[path[p]] % 3 != CONTINUES:
                    break
            end = int64(ends[path[p - 1]])
            spaced = table[end - 1, KIND] <= BREAK
            if end - spaced > unit:
                rows[0, count], rows[1, count] = table[unit, START], table[end - 1 - spaced, END]
                for i in range(unit, end - spaced):
                    as_typed &= table[i, KIND] != SYLLABLE or table[i, CHAR] == typed[table[i, START]]
                    as_typed &= table[i, KIND] != SYLLABLE or table[i, END] - table[i, START] == 1
                    key = _mixed(key, int64(table[i, CHAR]))
                for i in range(rows[0, count], rows[1, count]):
                    key = _mixed(key, int64(typed[i]))
                tag = left[path[first]] // 3
                rows[3, count] = tag if as_typed else int64(key >> np.uint64(4) | np.uint64(1 << 20))
                rows[4, count], rows[5, count] = first, p
                described[count, 0], described[count, 1] = unit, roles[tag]
                described[count, 2] = roles[right[path[p - 1]] // 2 % (len(roles) + 1)]
                if described[count, 2] == ENDING and table[end - 1 - spaced, CHAR] in POLITE:
                    described[count, 2] = FINAL_ENDING
                count += 1
            if spaced and whitespace_token_start(table, typed, end - 1) < table[end - 1, END]:
                rows[0, count], rows[1, count] = (
                    whitespace_token_start(table, typed, end - 1),
                    table[end - 1, END],
                )
                rows[3, count], rows[4, count], rows[5, count] = len(roles), p, p
                described[count, 0] = end - 1
                count += 1
        done = offsets[text]
        mark_sentences(table, typed, first_unit, last_unit, described[done:count], rows[2][done:count])
        offsets[text + 1] = count
    return offsets, rows[:, :count].copy()
