"""The user dictionary. Its words join the lattice as nodes, scored by the model and a bonus."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..features.table import Floats
from ..formats.user_words import UserWord, model_tag
from ..kernels.compiling import lean_kernel
from ..korean.analysis import KIND, Table
from ..korean.cleaning import BREAK, SYLLABLE, clean
from ..korean.conjugation import stem_shapes
from ..korean.conventions import neutral
from ..korean.hashing import to_text
from ..korean.spelling import Label
from ..korean.tagset import conjugates, is_ending, universal_pos
from .inventory import CONTINUES, LAST_PART, LEFT, RIGHT, Inventory
from .matching import Spelling, Spellings
from .nodes import NO_LABEL, Edges, Ints, Nodes, node_end, opens_word

LONGEST_WORD = 200
# By length, up to 5: how much of the model's doubt about its tag a word is forgiven, and the bonus
# for each character. A short word is often part of another, so it must be plausible where it stands.
_ALLOWANCE = np.array([0, 0, 2, 10, 24, 1000], np.float32)
_BONUS = np.array([0, 0.5, 3, 3, 3, 3], np.float32)
_PATTERN_WEIGHT = 50.0  # what a regular expression matches is no accident


def checked_word(entry: UserWord, tags: Sequence[str]) -> UserWord:
    """The entry with single spaces, and its tag as the model spells it."""
    try:
        pattern = entry.pattern()
    except re.error as error:
        raise InputError(f"{entry.word} is not a regular expression: {error}") from None
    word = (
        entry.word if pattern else " ".join(entry.word.replace("\u200b", " ").replace("\ufeff", " ").split())
    )
    if not pattern and not (0 < len(word) <= LONGEST_WORD and clean(word).kinds.max() > BREAK):
        raise InputError(f"a word has 1 to {LONGEST_WORD} characters, not {len(word)}")
    if not math.isfinite(entry.weight):
        raise InputError(f"the weight of {word!r} is not a number")
    tag = entry.tag or next((tag for tag in tags if universal_pos(tag) == "PROPN"), "NNP")
    tag = model_tag(tag, tags)
    if pattern and conjugates(tag):
        raise InputError(f"the regular expression {word} has the tag {tag}, but it can't conjugate")
    morphemes = tuple((form, model_tag(tag, tags)) for form, tag in entry.morphemes)
    for used in (tag, *(tag for _, tag in morphemes)):
        if used not in tags:
            raise InputError(
                f"{word!r} has the tag {used!r}, which is not one of the model's: {' '.join(tags)}"
            )
    return entry._replace(word=word, tag=tag, weight=float(entry.weight), morphemes=morphemes)


class UserDictionary:
    """Each entry has one variant or more: a spelling, and the morphemes that it stands for.

    Other threads may be matching while words are added. So no array is ever changed: new ones replace
    the old, and `spellings` does so all at once and last.
    """

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.spellings = Spellings.none()  # by variant
        self._rows = np.zeros((0, 6), np.int32)
        self._weights = np.zeros(0, np.float32)
        self.variants: list[tuple[Label, str, str]] = []  # with the entity label and the id
        families = [tag[0].upper() if not conjugates(tag) else "V" for tag in inventory.tags]
        self._families = np.array([ord(family) for family in families], np.int32)
        self._endings: dict[str, set[str]] = {}  # the tags that an ending fused into a stem can have
        for label in inventory.labels:
            if len(label.pieces) == 2 and conjugates(label.pieces[0][1]) and is_ending(label.pieces[1][1]):
                self._endings.setdefault(neutral(label.pieces[1][0], "E")[0], set()).add(label.pieces[1][1])

    def add(self, entries: Sequence[UserWord]) -> None:
        spellings, rows, weights = [], [], []
        described: dict[tuple[str, ...], list[int]] = {}
        for entry in entries:
            pattern, guides_spacer = entry.pattern(), entry.weight >= 0 and not entry.is_literal
            for spelling, label in self._variants(entry, to_text(clean(entry.word).codes)):
                tags = tuple(tag for _, tag in label.pieces)
                if tags not in described:
                    described[tags] = self._inventory.describe(label)
                    if not is_ending(tags[-1]):  # which may go on in the next syllable, as ㅂ니다 does
                        described[tags][RIGHT] += 2 * len(self._inventory.tags) + 2
                spellings.append(Spelling(pattern or spelling, entry.is_loose, guides_spacer))
                rows.append(described[tags])
                weights.append(entry.weight + (_PATTERN_WEIGHT if pattern else 0))
                self.variants.append((label, entry.label, entry.id))
        self._rows = np.concatenate([self._rows, np.array(rows, np.int32)])
        self._weights = np.append(self._weights, np.array(weights, np.float32))
        self.spellings = self.spellings.extended(spellings)

    def _variants(self, entry: UserWord, word: str) -> list[tuple[str, Label]]:
        if entry.morphemes:
            return [(word, Label(False, entry.morphemes, word))]
        if entry.is_loose and not conjugates(entry.tag):  # so that its lemma is the same however it is spaced
            return [(word, Label(False, ((entry.word, entry.tag),), word))]
        if not conjugates(entry.tag):
            return [(word, Label(False, (("", entry.tag),)))]
        stem = word.removesuffix("다") or word
        variants = []
        for spelling, ending in stem_shapes(stem):
            fused = [((ending, tag),) for tag in sorted(self._endings.get(neutral(ending, "E")[0], ()))]
            variants += [
                (spelling, Label(False, ((stem, entry.tag), *rest), spelling))
                for rest in (fused if ending else [()])
            ]
        return variants

    def match(self, table: Table, offsets: NDArray[np.int64], edges: Edges) -> Ints:
        """(matches, 3): first unit, end unit and variant, sorted by first unit. Flags them in `edges`."""
        return self.spellings.match(table, offsets, edges)

    def extend(self, nodes: Nodes, matches: Ints, table: Table, scores: Floats, transitions: Floats) -> Nodes:
        """The nodes, and among them one for each match."""
        columns = np.empty((5, len(nodes.scores) + len(matches)), np.int32)
        node_scores = np.empty(columns.shape[1], np.float32)
        model = (self._inventory.table, self._families, transitions)
        _merge(
            table,
            scores,
            nodes.columns,
            nodes.scores,
            *model,
            matches,
            self._rows,
            self._weights,
            _ALLOWANCE,
            _BONUS,
            columns,
            node_scores,
        )
        return Nodes(columns, node_scores)


@lean_kernel
def _merge(
    table: Table,
    scores: Floats,
    nodes: Ints,
    node_scores: Floats,
    labels: Ints,
    families: Ints,
    transitions: Floats,
    matches: Ints,
    rows: Ints,
    weights: Floats,
    allowance: Floats,
    bonus: Floats,
    out: Ints,
    out_scores: Floats,
) -> None:
    """Score each match and write it, in order, among the nodes.

    A word scores as the best nodes inside it do. It pays in full for beginning where the model
    sees no boundary, and in part for characters that the model reads as another kind of word.
    """
    starts, ends, left, right, node_labels = (
        nodes[0][: len(node_scores)],
        nodes[1],
        nodes[2],
        nodes[3],
        nodes[4],
    )
    count = k = 0
    for m in range(len(starts)):
        while k < len(matches) and matches[k, 0] <= starts[m]:
            start, end, variant = matches[k, 0], matches[k, 1], matches[k, 2]
            family, length = families[rows[variant, LEFT] // 3], min(end - start, len(bonus) - 1)
            inside = doubt = np.float32(0)
            beginning, previous, n = np.float32(-np.inf), -1, m
            while n < len(starts) and starts[n] < end:
                unit, best, akin = starts[n], n, np.float32(-20)
                while n < len(starts) and starts[n] == unit:
                    best = n if node_scores[n] > node_scores[best] else best
                    if (
                        node_labels[n] == NO_LABEL
                        or table[unit, KIND] != SYLLABLE
                        or families[left[n] // 3] == family
                    ):
                        akin = max(akin, node_scores[n])
                    if unit == start and left[n] % 3 != CONTINUES:
                        beginning = max(beginning, node_scores[n])
                    n += 1
                doubt += akin
                if previous >= 0:
                    inside += max(transitions[right[previous], left[best]], np.float32(0))
                previous = best
            score = min(beginning, doubt + allowance[length]) + inside + bonus[length] * (end - start) - 0.5
            ending = (
                scores[end - 1, rows[variant, LAST_PART]]
                - scores[end - 1, labels[max(node_labels[previous], 0), LAST_PART]]
            )
            out[0, count], out[1, count], out[4, count] = start, node_end(table, end), len(labels) + variant
            out[2, count] = rows[variant, LEFT] + opens_word(table, start)
            out[3, count] = rows[variant, RIGHT] | (end - start > 1)
            out_scores[count] = score + weights[variant] + (min(ending, 0) / 2 if family == 86 else 0)
            count += 1
            k += 1
        out[0, count], out[1, count], out[2, count], out[3, count] = starts[m], ends[m], left[m], right[m]
        out[4, count], out_scores[count] = node_labels[m], node_scores[m]
        count += 1
