"""User words in the syllable lattice, where each is a node that is scored by the model and a bonus."""

from typing import NamedTuple

import numpy as np

from ..features.table import Floats
from ..kernels.compiling import lean_kernel
from ..korean.analysis import KIND, Table
from ..korean.cleaning import SYLLABLE
from ..korean.conventions import neutral
from ..korean.tagset import conjugates, is_ending
from .dictionary import UserDictionary
from .inventory import CONTINUES, ENTRANCES, LAST_PART, LEFT, RIGHT, Inventory
from .nodes import (
    END_ROW,
    LABEL_ROW,
    LEFT_ROW,
    MATCH_END,
    MATCH_START,
    MATCH_VARIANT,
    NO_LABEL,
    RIGHT_ROW,
    START_ROW,
    Ints,
    Nodes,
    node_end,
    opens_word,
)

# By length, up to 5: how much of the model's doubt about its tag a word is forgiven, and the bonus
# for each character. A short word is often part of another, so it must be plausible where it stands.
_ALLOWANCE = np.array([0, 0, 2, 10, 24, 1000], np.float32)
_BONUS = np.array([0, 0.5, 3, 3, 3, 3], np.float32)
_GREATEST_DOUBT = np.float32(-20)  # of one character
_VERBS = ord("V")  # their family. That of any other tag is its first letter.


class _Model(NamedTuple):
    labels: Ints  # the inventory's table
    families: Ints  # by tag
    transitions: Floats
    rows: Ints  # the same table for the dictionary's variants
    weights: Floats


class SyllableWords:
    """A user dictionary, with its variants described as the inventory's labels are."""

    def __init__(self, inventory: Inventory) -> None:
        endings: dict[str, set[str]] = {}
        for _, pieces, _ in inventory.labels:
            if len(pieces) == 2 and conjugates(pieces[0][1]) and is_ending(pieces[1][1]):
                endings.setdefault(neutral(pieces[1][0], "E")[0], set()).add(pieces[1][1])
        self.dictionary, self._inventory = UserDictionary(endings), inventory
        self._families = np.array(
            [_VERBS if conjugates(tag) else ord(tag[0].upper()) for tag in inventory.tags], np.int32
        )
        self._described = inventory.table[:0], np.zeros(0, np.float32)

    def _rows_and_weights(self) -> tuple[Ints, Floats]:
        """Other threads may be decoding, so the arrays are replaced and never changed."""
        rows, weights = self._described
        if added := self.dictionary.variants[len(rows) :]:
            new = np.array([self._inventory.describe(label) for label, _, _ in added], np.int32)
            # Nothing continues a user word but the rest of an ending, as 니다 does after ㅂ.
            is_closed = [not is_ending(label.pieces[-1][1]) for label, _, _ in added]
            new[is_closed, RIGHT] += 2 * len(self._inventory.tags) + 2
            rows = np.concatenate([rows, new])
            self._described = rows, weights = rows, np.array(self.dictionary.weights[: len(rows)], np.float32)
        return rows, weights

    def extend(self, nodes: Nodes, matches: Ints, table: Table, scores: Floats, transitions: Floats) -> Nodes:
        """The nodes, and among them one for each match."""
        count = len(nodes.scores) + len(matches)
        merged = Nodes(np.empty((len(nodes.columns), count), np.int32), np.empty(count, np.float32))
        model = _Model(self._inventory.table, self._families, transitions, *self._rows_and_weights())
        _merge(table, scores, *nodes, model, matches, *merged)
        return merged


@lean_kernel
def _merge(
    table: Table,
    scores: Floats,
    nodes: Ints,
    node_scores: Floats,
    model: _Model,
    matches: Ints,
    out: Ints,
    out_scores: Floats,
) -> None:
    """Score each match and write it, in order, among the nodes.

    A word scores as the best nodes inside it do. It pays in full for beginning where the model
    sees no boundary, and in part for characters that the model reads as another kind of word.
    """
    starts, ends, node_labels = nodes[START_ROW][: len(node_scores)], nodes[END_ROW], nodes[LABEL_ROW]
    left, right = nodes[LEFT_ROW], nodes[RIGHT_ROW]
    labels, families, transitions, rows, weights = model
    count = k = 0
    for m in range(len(starts)):
        while k < len(matches) and matches[k, MATCH_START] <= starts[m]:
            start, end, variant = matches[k, MATCH_START], matches[k, MATCH_END], matches[k, MATCH_VARIANT]
            family, length = families[rows[variant, LEFT] // ENTRANCES], min(end - start, len(_BONUS) - 1)
            inside = doubt = np.float32(0)
            beginning, previous, n = np.float32(-np.inf), -1, m
            while n < len(starts) and starts[n] < end:
                unit, best, akin = starts[n], n, _GREATEST_DOUBT
                while n < len(starts) and starts[n] == unit:
                    best = n if node_scores[n] > node_scores[best] else best
                    if (
                        node_labels[n] == NO_LABEL
                        or table[unit, KIND] != SYLLABLE
                        or families[left[n] // ENTRANCES] == family
                    ):
                        akin = max(akin, node_scores[n])
                    if unit == start and left[n] % ENTRANCES != CONTINUES:
                        beginning = max(beginning, node_scores[n])
                    n += 1
                doubt += akin
                if previous >= 0:
                    inside += max(transitions[right[previous], left[best]], np.float32(0))
                previous = best
            score = min(beginning, doubt + _ALLOWANCE[length]) + inside + _BONUS[length] * (end - start) - 0.5
            ending = (
                scores[end - 1, rows[variant, LAST_PART]]
                - scores[end - 1, labels[max(node_labels[previous], 0), LAST_PART]]
            )
            out[START_ROW, count], out[END_ROW, count], out[LABEL_ROW, count] = (
                start,
                node_end(table, end),
                len(labels) + variant,
            )
            out[LEFT_ROW, count] = rows[variant, LEFT] + opens_word(table, start)
            out[RIGHT_ROW, count] = rows[variant, RIGHT] | (end - start > 1)
            out_scores[count] = score + weights[variant] + (min(ending, 0) / 2 if family == _VERBS else 0)
            count += 1
            k += 1
        out[START_ROW, count], out[END_ROW, count], out[LEFT_ROW, count], out[RIGHT_ROW, count] = (
            starts[m],
            ends[m],
            left[m],
            right[m],
        )
        out[LABEL_ROW, count], out_scores[count] = node_labels[m], node_scores[m]
        count += 1
