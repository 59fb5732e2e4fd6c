"""What raw text and an encyclopedia say about words: clusters of forms, and a list of names."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import kernel, lean_kernel
from ..korean.analysis import (
    CHAR,
    CHAR_AHEAD,
    CHAR_BACK,
    FIRST,
    FORM,
    HEAD,
    KIND,
    LAST,
    MIDDLE,
    ONLY,
    PLACE,
    WIDTH,
    Table,
)
from ..korean.cleaning import BREAK, LOWER, SPACE, SYLLABLE, clean
from ..korean.hashing import hash_text
from .index import KeyIndex, Slots, find_rows, pack_keys, unpack_keys
from .templates import Keys
from .units import KOREAN, Schema, Units

# docs/lexicon.md describes each attribute.
FORM_ATTRIBUTES = ("cluster", "group", "leaning", "web_cluster", "web_leaning")
_WORD_ATTRIBUTES = ("head_cluster", "head_leaning")
_NAME_ATTRIBUTES = ("name", "name_type", "known", "known_trust")
ATTRIBUTES = (*FORM_ATTRIBUTES, *_WORD_ATTRIBUTES, *_NAME_ATTRIBUTES)
_COLUMNS = (*KOREAN.columns, *ATTRIBUTES)
_ADDED = Schema.of(
    _COLUMNS, {"morpheme": FORM_ATTRIBUTES, "word": _WORD_ATTRIBUTES, "char": _NAME_ATTRIBUTES}
)
DESCRIBED = Schema(_COLUMNS, {**KOREAN.attributes, **_ADDED.attributes})
_HEAD_CLUSTER, _HEAD_LEANING, _NAME, _NAME_TYPE, _KNOWN, _KNOWN_TRUST = range(len(_COLUMNS))[-6:]

# The numbers of a form are its attributes. Those of a name are these, and 0 means none.
_FORM_WIDTH, _CLUSTER, _LEANING = len(FORM_ATTRIBUTES), 0, 2
_CLASS, _TYPE, _KIND, _TRUST, _NAME_WIDTH = range(5)
_USER = 100  # the trust, and the first kind, of the names that a user lists
_PARTICLE_STARTS = tuple(map(ord, "이가은는을를의에와과도로으만"))

LONGEST_NAME = 12  # characters, not counting spaces
_BLOCK = 2048  # units whose candidate names are looked up together

Values = NDArray[np.uint16]


class Entries:
    """A row of small numbers for each key; an absent key reads zeros, as does an absent column."""

    def __init__(self, keys: Keys, values: Values, width: int) -> None:
        if not (keys[1:] > keys[:-1]).all():  # as saved ones are
            keys, first = np.unique(keys, return_index=True)
            values = values[first]
        self.index = KeyIndex(keys)
        self.values = np.pad(values, ((1, 0), (0, width - values.shape[1])))

    def merged(self, other: "Entries") -> "Entries":
        """The entries of both. Where both give a number, the other's is taken."""
        keys = np.union1d(self.index.keys(), other.index.keys())
        own, given = (entries.values[entries.index.find(keys)] for entries in (self, other))
        return Entries(keys, np.where(given, given, own), own.shape[1])

    def to_dict(self) -> dict[str, Any]:
        planes = self.values[1:].astype("<u2").view(np.uint8).T
        return {"keys": pack_keys(self.index.keys()), "values": zlib.compress(planes.tobytes())}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], width: int) -> "Entries":
        keys = unpack_keys(saved["keys"])
        planes = np.frombuffer(zlib.decompress(saved["values"]), np.uint8)
        return cls(keys, planes.reshape(-1 if len(keys) else 2, len(keys)).T.copy().view("<u2"), width)


class Lexicon:
    """Adds the columns `ATTRIBUTES` to Korean units."""

    def __init__(self, forms: Entries, names: Entries) -> None:
        self.forms = forms
        self.names = names

    @classmethod
    def of(cls, forms: Mapping[str, Sequence[int]], names: Mapping[str, Sequence[int]]) -> "Lexicon":
        """Each form has its `FORM_ATTRIBUTES`, and each name a (class, type, kind, trust), all from 1."""
        form_keys = np.array([_form_key(np.uint32(hash_text(form))) for form in forms], np.uint64)
        name_keys = np.array([_name_key(clean(name).codes) for name in names], np.uint64)
        return cls(
            Entries(form_keys, _rows(forms), _FORM_WIDTH), Entries(name_keys, _rows(names), _NAME_WIDTH)
        )

    def merged(self, other: "Lexicon") -> "Lexicon":
        return Lexicon(self.forms.merged(other.forms), self.names.merged(other.names))

    def with_names(self, groups: Sequence[Sequence[str]]) -> "Lexicon":
        """A copy that also knows a user's names, with each group as a kind of its own."""
        names = {name: (0, 0, _USER + kind, _USER) for kind, group in enumerate(groups) for name in group}
        return Lexicon(self.forms, self.names.merged(Lexicon.of({}, names).names))

    def describe(self, units: Units) -> Units:
        forms, names = self.forms, self.names
        values = np.empty((len(units.values), len(_COLUMNS)), np.uint32)
        entries = (forms.index.slots, forms.values, names.index.slots, names.values)
        _describe(units.values, units.offsets, *entries, values)
        return Units(units.docs, DESCRIBED, values, units.offsets)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon.from_dict, (self.to_dict(),)

    def to_dict(self) -> dict[str, Any]:
        return {"forms": self.forms.to_dict(), "names": self.names.to_dict()}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Lexicon":
        return cls(
            Entries.from_dict(saved["forms"], _FORM_WIDTH), Entries.from_dict(saved["names"], _NAME_WIDTH)
        )


def _rows(entries: Mapping[str, Sequence[int]]) -> Values:
    return np.array(list(entries.values()), np.uint16) if entries else np.zeros((0, 0), np.uint16)


@kernel
def _form_key(form: np.uint32) -> np.uint64:
    return np.uint64(form) << np.uint64(8) | np.uint64(1)


@kernel
def _extended(state: np.uint64, code: np.uint32) -> np.uint64:
    """The hash of a name with one more character. Its top 40 bits are the name's key."""
    return (state ^ (state >> np.uint64(29)) ^ np.uint64(code)) * np.uint64(0x9E3779B97F4A7C15)


@kernel
def _name_key(codes: NDArray[np.uint32]) -> np.uint64:
    state = np.uint64(0)
    for code in codes:
        if code != 32:
            state = _extended(state, code)
    return state >> np.uint64(24)


@kernel
def _describe(
    table: Table,
    offsets: NDArray[np.int64],
    form_slots: Slots,
    forms: Values,
    name_slots: Slots,
    names: Values,
    described: Table,
) -> None:
    size = len(table)
    keys = np.empty(2 * size, np.uint64)
    for i in range(size):
        keys[2 * i], keys[2 * i + 1] = _form_key(table[i, FORM]), _form_key(table[i, HEAD])
    rows = find_rows(form_slots, keys)
    for i in range(size):
        for column in range(WIDTH):
            described[i, column] = table[i, column]
        form, head = rows[2 * i], rows[2 * i + 1]
        for k in range(_FORM_WIDTH):
            described[i, WIDTH + k] = forms[form, k]
        described[i, _HEAD_CLUSTER], described[i, _HEAD_LEANING] = (
            forms[head, _CLUSTER],
            forms[head, _LEANING],
        )
        described[i, _NAME] = described[i, _NAME_TYPE] = described[i, _KNOWN] = described[i, _KNOWN_TRUST] = 0
    for text in range(len(offsets) - 1):
        for start in range(offsets[text], offsets[text + 1], _BLOCK):
            _mark_names(described, start, offsets[text + 1], name_slots, names)


@kernel
def _mark_names(table: Table, start: int, text_end: int, slots: Slots, names: Values) -> None:
    """Mark the longest name at each morpheme of a block that no earlier name covers. Spaces don't count."""
    stop = min(start + _BLOCK, text_end)
    keys = np.empty((stop - start) * LONGEST_NAME + 1, np.uint64)
    spans = np.empty((len(keys), 3), np.int32)  # first unit, last unit, characters
    count = 0
    for first in range(start, stop):
        if table[first, PLACE] != FIRST and table[first, PLACE] != ONLY:
            continue
        state, length, last = np.uint64(0), 0, first
        while last < text_end and length < LONGEST_NAME and table[last, KIND] != BREAK:
            state, length = _extended(state, table[last, CHAR]), length + 1
            # Written in any case and kept by counting it, as a branch here would be a coin toss.
            keys[count] = state >> np.uint64(24)
            spans[count, 0], spans[count, 1], spans[count, 2] = first, last, length
            # MeCab often joins an unknown name's end to its particle, so a name may end anywhere.
            count += (length >= 2) & ((table[last, PLACE] >= LAST) | ((length >= 3) & (length <= 5)))
            last += 1 + (table[min(last + 1, text_end - 1), KIND] == SPACE)
    rows = find_rows(slots, keys[:count])
    marked = known = -1  # where the latest name starts; its longer candidates follow, and overwrite it
    best_fit = 0
    for c in range(count):
        row = rows[c]
        if row == 0:
            continue
        first, last, length = spans[c, 0], spans[c, 1], spans[c, 2]
        if names[row, _CLASS] and (first == marked or table[first, _NAME] == 0):
            marked = first
            for i in range(first, last + 1):
                place = FIRST if i == first else LAST if i == last else MIDDLE
                table[i, _NAME] = names[row, _CLASS] * 4 + place
                table[i, _NAME_TYPE] = (names[row, _TYPE] * 8 + min(length, 5)) * 4 + place
        # Two or three letters with a space between them spell a name only by chance.
        if names[row, _KIND] and (length > 3 or last - first < length):
            fit = _fit(table, first, last)
            if fit >= best_fit if first == known else table[first, _KNOWN] == 0:
                known, best_fit = first, fit
                for i in range(first, last + 1):
                    place = FIRST if i == first else LAST if i == last else MIDDLE
                    table[i, _KNOWN] = (names[row, _KIND] * 4 + fit) * 4 + place
                    table[i, _KNOWN_TRUST] = (names[row, _TRUST] * 8 + min(length, 5)) * 4 + fit


@lean_kernel
def _fit(table: Table, first: int, last: int) -> int:
    """0 for units that start inside a word, 2 for a whole word but for its particles, and else 1."""
    if table[first, CHAR_BACK] and SYLLABLE <= table[first - 1, KIND] <= LOWER:
        return 0
    if table[last, CHAR_AHEAD] and SYLLABLE <= table[last + 1, KIND] <= LOWER:
        return 2 if table[last + 1, CHAR] in _PARTICLE_STARTS else 1
    return 2
