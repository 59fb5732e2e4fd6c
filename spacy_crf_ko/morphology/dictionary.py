"""The user dictionary. Its words join the lattice as nodes, scored by the model and a bonus."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..features.index import KeyIndex, Slots, find_row
from ..features.table import Floats
from ..features.templates import Keys
from ..formats.user_words import UserWord, model_tag
from ..kernels.compiling import kernel, lean_kernel
from ..korean.analysis import CHAR, JOINED, KIND, Table
from ..korean.cleaning import BREAK, SYLLABLE, clean
from ..korean.conjugation import stem_shapes
from ..korean.conventions import neutral
from ..korean.hashing import Codes, to_codes, to_text
from ..korean.spelling import Label
from ..korean.tagset import conjugates, is_ending, universal_pos
from .inventory import CONTINUES, LAST_PART, LEFT, RIGHT, Inventory
from .nodes import AT_USER_WORD, FIXED_EDGE, NO_LABEL, Edges, Ints, Nodes, node_end, opens_word

LONGEST_WORD = 200
# By length, up to 5: how much of the model's doubt about its tag a word is forgiven, and the bonus
# for each character. A short word is often part of another, so it must be plausible where it stands.
_ALLOWANCE = np.array([0, 0, 2, 10, 24, 1000], np.float32)
_BONUS = np.array([0, 0.5, 3, 3, 3, 3], np.float32)


def checked_word(entry: UserWord, tags: Sequence[str]) -> UserWord:
    """The entry with single spaces, and its tag as the model spells it."""
    word = " ".join(entry.word.replace("\u200b", " ").replace("\ufeff", " ").split())
    if not 0 < len(word) <= LONGEST_WORD:
        raise InputError(f"a word has 1 to {LONGEST_WORD} characters, not {len(word)}")
    if not math.isfinite(entry.weight):
        raise InputError(f"the weight of {word!r} is not a number")
    tag = entry.tag or next((tag for tag in tags if universal_pos(tag) == "PROPN"), "NNP")
    tag = model_tag(tag, tags)
    morphemes = tuple((form, model_tag(tag, tags)) for form, tag in entry.morphemes)
    for used in (tag, *(tag for _, tag in morphemes)):
        if used not in tags:
            raise InputError(
                f"{word!r} has the tag {used!r}, which is not one of the model's: {' '.join(tags)}"
            )
    return entry._replace(word=word, tag=tag, weight=float(entry.weight), morphemes=morphemes)


class UserDictionary:
    """Every prefix of every spelling is a key, so that matching stops as soon as it can.

    Other threads may be matching while words are added. So no array is ever changed: new ones replace
    the old, and those for matching do so all at once and last.
    """

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        # The keys; by key row, the last variant that is spelled so; by variant, the one before it.
        self._spellings = KeyIndex(), np.full(1, -1, np.int32), np.zeros(0, np.int32)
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
            for spelling, label in self._variants(entry, to_text(clean(entry.word).codes)):
                tags = tuple(tag for _, tag in label.pieces)
                if tags not in described:
                    described[tags] = self._inventory.describe(label)
                    if not is_ending(tags[-1]):  # which may go on in the next syllable, as ㅂ니다 does
                        described[tags][RIGHT] += 2 * len(self._inventory.tags) + 2
                spellings.append(spelling)
                rows.append(described[tags])
                weights.append(entry.weight)
                self.variants.append((label, entry.label, entry.id))
        ends = np.array(list(accumulate(map(len, spellings))), np.int64)
        index, latest, earlier = self._spellings
        index, first = index.copy(), len(earlier)
        key_rows = index.add(_prefix_keys(to_codes("".join(spellings)), ends))[ends - 1]
        latest = np.append(latest, np.full(index.size + 1 - len(latest), -1, np.int32))
        earlier = np.append(earlier, np.empty(len(rows), np.int32))
        for variant, row in enumerate(key_rows.tolist(), first):
            earlier[variant], latest[row] = latest[row], variant
        self._rows = np.concatenate([self._rows, np.array(rows, np.int32)])
        self._weights = np.append(self._weights, np.array(weights, np.float32))
        self._spellings = index, latest, earlier

    def _variants(self, entry: UserWord, word: str) -> list[tuple[str, Label]]:
        if entry.morphemes:
            return [(word, Label(False, entry.morphemes, word))]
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
        index, latest, earlier = self._spellings
        return _match(table, offsets, edges, index.slots, latest, earlier)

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


@kernel
def _extend_key(key: np.uint64, code: int) -> np.uint64:
    code = 32 if code == 10 else code  # a word's space also matches a line break
    return max(
        ((key << np.uint64(21) ^ key ^ np.uint64(code)) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(24),
        np.uint64(1),
    )


@kernel
def _prefix_keys(codes: Codes, ends: NDArray[np.int64]) -> Keys:
    keys = np.empty(len(codes), np.uint64)
    start = 0
    for end in ends:
        key = np.uint64(0)
        for i in range(start, end):
            keys[i] = key = _extend_key(key, codes[i])
        start = end
    return keys


@kernel
def _match(
    table: Table, offsets: NDArray[np.int64], edges: Edges, slots: Slots, latest: Ints, earlier: Ints
) -> Ints:
    size = len(table)
    matches, count = np.empty((size + 8, 3), np.int32), 0
    text = 0
    for start in range(size):
        while offsets[text + 1] <= start:
            text += 1
        if table[start, KIND] <= BREAK or table[start, JOINED]:
            continue
        key, end = np.uint64(0), start
        while end < offsets[text + 1] and (end == start or edges[end] % AT_USER_WORD != FIXED_EDGE):
            key = _extend_key(key, table[end, CHAR])
            row = find_row(slots, key)
            if row == 0:
                break
            end += 1
            variant = latest[row] if end == size or not table[end, JOINED] else -1
            if variant >= 0:
                for unit in range(start, min(node_end(table, end) + 1, offsets[text + 1])):
                    edges[unit] |= AT_USER_WORD
            while variant >= 0:
                if count == len(matches):
                    matches = np.concatenate((matches, matches))
                matches[count, 0], matches[count, 1], matches[count, 2] = start, end, variant
                count += 1
                variant = earlier[variant]
    return matches[:count]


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
