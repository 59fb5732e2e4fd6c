"""Find the spellings and regular expressions of a user dictionary among a batch's units."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ..features.index import KeyIndex, Slots, find_row
from ..features.templates import Keys
from ..kernels.compiling import int64, kernel
from ..korean.analysis import CHAR, JOINED, KIND, Offsets, Table
from ..korean.cleaning import BREAK
from ..korean.hashing import Codes, to_codes, to_text
from .nodes import AT_USER_WORD, FIXED_EDGE, Edges, Ints, node_end, opens_word

_EARLIER, _GAPS, _IS_LOOSE = range(3)  # the columns of `Spellings.rows`
_GAP_BITS = 62
DISTINCTIVE = 4  # letters; a shorter entry, spaced in another way, is likely to be other words
_IN_A_RUN = re.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]")


class Spelling(NamedTuple):
    """One way to write an entry: cleaned text, or a regular expression for cleaned text."""

    text: str | re.Pattern[str]
    is_loose: bool = False  # whether it matches however the text spaces it
    guides_spacer: bool = True


class Spellings(NamedTuple):
    """V spellings, numbered in the order they came. Nothing here ever changes, so threads can share it.

    Every prefix of a spelling's letters is a key, so that matching stops as soon as it can.
    """

    listed: tuple[Spelling, ...]
    patterns: tuple[tuple[int, re.Pattern[str]], ...]  # with their numbers
    keys: KeyIndex
    latest: Ints  # by a key's row: the last spelling with just those letters, or -1
    rows: Ints  # (V, 3): the one before it with the same letters, a bit for each space, and `is_loose`

    @classmethod
    def none(cls) -> "Spellings":
        return cls((), (), KeyIndex(), np.full(1, -1, np.int32), np.zeros((0, 3), np.int64))

    def extended(self, new: Sequence[Spelling]) -> "Spellings":
        first = len(self.listed)
        numbered = [(number, spelling.text) for number, spelling in enumerate(new, first)]
        patterns = tuple((number, text) for number, text in numbered if not isinstance(text, str))
        words = {number: text.split() for number, text in numbered if isinstance(text, str)}
        letters = list(map("".join, words.values()))
        keys, ends = self.keys.copy(), np.array(list(accumulate(map(len, letters))), np.int64)
        key_rows = keys.add(_prefix_keys(to_codes("".join(letters)), ends))[ends - 1]
        latest = np.append(self.latest, np.full(keys.size + 1 - len(self.latest), -1, np.int32))
        rows = np.concatenate([self.rows, np.zeros((len(new), 3), np.int64)])
        rows[first:, _IS_LOOSE] = [spelling.is_loose for spelling in new]
        for (number, parts), row in zip(words.items(), key_rows.tolist(), strict=True):
            rows[number, _EARLIER], latest[row] = latest[row], number
            for place in accumulate(map(len, parts[:-1])):
                rows[number, _GAPS] |= 1 << place % _GAP_BITS
        return Spellings((*self.listed, *new), self.patterns + patterns, keys, latest, rows)

    def match(self, table: Table, offsets: Offsets, edges: Edges) -> Ints:
        """(matches, 3): first unit, end unit and spelling, sorted by first unit. Flags them in `edges`."""
        matches = _match(table, offsets, edges, self.keys.slots, self.latest, self.rows)
        if self.patterns and (more := list(self._match_patterns(table, offsets, edges))):
            matches = np.concatenate([matches, np.array(more, np.int32)])
            matches = matches[matches[:, 0].argsort(kind="stable")]
        return matches

    def _match_patterns(self, table: Table, offsets: Offsets, edges: Edges) -> Iterator[tuple[int, int, int]]:
        """A match is dropped if it crosses a break or a fixed edge, or cuts a run of letters and digits."""
        cleaned = to_text(table[:, CHAR])
        for first, last in pairwise(offsets.tolist()):
            text = cleaned[first:last]
            for number, pattern in self.patterns:
                for found in pattern.finditer(text):
                    word = found[0].strip()
                    start = found.start() + found[0].index(word)
                    if (
                        not word
                        or "\n" in word
                        or any(_IN_A_RUN.match(text, i) for i in (start, start + len(word)))
                    ):
                        continue
                    start, end = first + start, first + start + len(word)
                    is_joined = table[start, JOINED] or (end < last and table[end, JOINED])
                    if not is_joined and FIXED_EDGE not in edges[start + 1 : end] % AT_USER_WORD:
                        edges[start : min(node_end(table, end) + 1, last)] |= AT_USER_WORD
                        yield start, end, number


@kernel
def _extend_key(key: np.uint64, code: int) -> np.uint64:
    return max(
        ((key << np.uint64(21) ^ key ^ np.uint64(code)) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(24),
        np.uint64(1),
    )


@kernel
def _prefix_keys(codes: Codes, ends: Offsets) -> Keys:
    keys = np.empty(len(codes), np.uint64)
    start = 0
    for end in ends:
        key = np.uint64(0)
        for i in range(start, end):
            keys[i] = key = _extend_key(key, codes[i])
        start = end
    return keys


@kernel
def _match(table: Table, offsets: Offsets, edges: Edges, slots: Slots, latest: Ints, rows: Ints) -> Ints:
    size = len(table)
    matches, count = np.empty((size + 8, 3), np.int32), 0
    text = 0
    for start in range(size):
        while offsets[text + 1] <= start:
            text += 1
        if table[start, KIND] <= BREAK or table[start, JOINED]:
            continue
        key, end, last = np.uint64(0), start, offsets[text + 1]
        letters = gaps = breaks = int64(0)  # the last two have a bit for each place with whitespace
        while end < last and (end == start or edges[end] % AT_USER_WORD != FIXED_EDGE):
            end += 1
            if table[end - 1, KIND] <= BREAK:
                gaps |= 1 << letters % _GAP_BITS
                breaks |= int64(table[end - 1, KIND] == BREAK) << letters % _GAP_BITS
                continue
            key, letters = _extend_key(key, table[end - 1, CHAR]), letters + 1
            row = find_row(slots, key)
            if row == 0:
                break
            spelling = int64(latest[row] if end == size or not table[end, JOINED] else -1)
            while spelling >= 0:
                own = rows[spelling, _GAPS]
                may_add = letters >= DISTINCTIVE and breaks & ~own == 0 and opens_word(table, start)
                if gaps == own or (rows[spelling, _IS_LOOSE] and (gaps & ~own == 0 or may_add)):
                    for unit in range(start, min(node_end(table, end) + 1, last)):
                        edges[unit] |= AT_USER_WORD
                    if count == len(matches):
                        matches = np.concatenate((matches, matches))
                    matches[count, 0], matches[count, 1], matches[count, 2] = start, end, spelling
                    count += 1
                spelling = rows[spelling, _EARLIER]
    return matches[:count]
