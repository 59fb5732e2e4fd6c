"""The labels that a corpus taught, and the arrays through which the kernels see them.

A label's score is the sum of three of the emitter's columns: how it starts, the tag that it ends
with if it holds several morphemes, and which of the syllable's spellings it is.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..korean.cleaning import MARK, clean
from ..korean.conventions import check_tags
from ..korean.spelling import Label
from ..korean.tagset import conjugates

# Columns of `Inventory.table`, and of a user word's row.
FIRST_PART, LAST_PART, SPELLING_PART, LEFT, RIGHT, AS_TYPED = range(6)
# A left state is ENTRANCES * tag + one of these. A right state is 2 * tag + (1 unless a lone first piece).
# Then comes a state for breaks, and for right states, from 2 * tags + 2, the same again but closed.
ENTRANCES = 3
CONTINUES, BEGINS, BEGINS_WORD = range(ENTRANCES)
KINDS_FROM = 0x10000  # candidate lists are by code point below this, and then by kind of character

_SPELLINGS = 4  # columns; a syllable's rarer spellings with the same tags share the last
_OPEN_SHARE = 0.12  # a plain label seen on this share of a kind's characters may go on any of them
_COLUMNS = 64  # a cache line of 8-bit weights: the rarer continuations and last tags share columns to fit
_FEWEST_OWN = 12  # of those that keep a column, however many tags there are


def learn_inventory(counts: Mapping[tuple[str, Label], int], min_count: int) -> dict[str, Any]:
    """The JSON form of an inventory, from how often each cleaned character had each label."""
    totals: Counter[Label] = Counter()
    chars: dict[Label, str] = defaultdict(str)
    for (char, label), count in sorted(counts.items()):
        if count >= min_count:
            totals[label] += count
            chars[label] += char
    parts: Counter[str] = Counter()
    for label, count in totals.items():
        parts.update(dict.fromkeys(_part_names(label), count))
    columns = [
        *sorted(part for part in parts if part.startswith("B-")),
        "I-*",
        "+*",
        "+",
        *map(str, range(_SPELLINGS)),
    ]
    others = [part for part, _ in parts.most_common() if part not in columns]
    return {
        "tags": sorted({tag for _, label in counts for _, tag in label.pieces}),
        "columns": columns + others[: max(_COLUMNS - len(columns), _FEWEST_OWN)],
        "spellings": [
            [label.continues, label.pieces, chars[label], bool(label.char)]
            for label, _ in totals.most_common()
        ],
    }


def _part_names(label: Label) -> tuple[str, str]:
    first = ("I-" if label.continues else "B-") + label.pieces[0][1]
    return first, "+" + label.pieces[-1][1] if len(label.pieces) > 1 else "+"


class Inventory:
    def __init__(self, saved: Mapping[str, Any]) -> None:
        self.tags: list[str] = saved["tags"]
        self.tag_ids = {tag: index for index, tag in enumerate(self.tags)}
        self.columns: list[str] = saved["columns"]
        self._column_ids = {name: index for index, name in enumerate(self.columns)}
        self.labels = [
            Label(continues, tuple(map(tuple, pieces)), chars if special else "")
            for continues, pieces, chars, special in saved["spellings"]
        ]
        self._ids = {label: index for index, label in enumerate(self.labels)}

        rivals: Counter[tuple[Any, ...]] = Counter()
        rows = []
        for label in self.labels:  # the most frequent first
            row = self.describe(label)
            if label.char:
                rivals[rival := (label.char, *row[:2])] += 1
                row[SPELLING_PART] += min(rivals[rival], _SPELLINGS - 1)
            rows.append(row)
        self.table = np.array(rows, np.int32).reshape(-1, 6)
        self.candidate_offsets, self.candidates = self._list_candidates(
            [entry[2] for entry in saved["spellings"]]
        )

    def label_ids(self, labels: Sequence[Label]) -> list[int]:
        """-1 for a spelling that is not in the inventory, or a tag that it divides more finely (MM)."""
        ids = [self._ids.get(label, -1) for label in labels]
        if -1 in ids:
            check_tags({tag for label in labels for _, tag in label.pieces}, self.tags)
        return ids

    def describe(self, label: Label) -> list[int]:
        """A row of `table`."""
        first, last = _part_names(label)
        first_tag, last_tag = label.pieces[0][1], label.pieces[-1][1]
        columns = self._column_ids
        return [
            columns.get(first, columns["I-*"]),
            columns.get(last, columns["+*"]),
            columns["0"],
            ENTRANCES * self.tag_ids[first_tag] + (CONTINUES if label.continues else BEGINS),
            2 * self.tag_ids[last_tag] + (label.continues or len(label.pieces) > 1),
            not label.char and not conjugates(first_tag),  # its form and its lemma are the text itself
        ]

    def allowed_transitions(self) -> NDArray[np.bool_]:
        """(2 * tags + 1, 3 * tags + 1); the last state stands for a break or the text's edge."""
        right, left = np.ogrid[: 2 * len(self.tags) + 1, : ENTRANCES * len(self.tags) + 1]
        return (
            (left % ENTRANCES != CONTINUES)
            | (left // ENTRANCES == right // 2)
            | (left == ENTRANCES * len(self.tags))
        )

    def _list_candidates(self, seen_on: list[str]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """(offsets, labels): each character's candidates, or an empty range where its kind's apply."""
        lists: dict[int, set[int]] = defaultdict(set)
        for label, chars in enumerate(seen_on):
            for char in chars:
                lists[ord(char)].add(label)
        of_kind: dict[int, list[int]] = defaultdict(list)
        for code in lists:
            of_kind[clean(chr(code)).kinds[0]].append(code)
        anywhere = {i for i, label in enumerate(self.labels) if not label.char}
        by_code: dict[int, set[int]] = {}
        for kind in range(MARK + 1):
            spread = Counter(label for code in of_kind[kind] for label in lists[code] & anywhere)
            open_labels = {
                label for label, count in spread.items() if count >= _OPEN_SHARE * len(of_kind[kind])
            }
            if all(self.labels[label].continues for label in open_labels):
                open_labels = anywhere
            by_code |= {code: lists[code] | open_labels for code in of_kind[kind] if code < KINDS_FROM}
            by_code[KINDS_FROM + kind] = open_labels
        sizes = np.zeros(KINDS_FROM + MARK + 2, np.int32)
        sizes[[code + 1 for code in by_code]] = list(map(len, by_code.values()))
        candidates = [label for code in sorted(by_code) for label in sorted(by_code[code])]
        return sizes.cumsum(dtype=np.int32), np.array(candidates, np.int32)
