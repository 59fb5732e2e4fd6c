"""What raw text and an encyclopedia say about words: clusters of forms, and a list of names."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.arrays import Structs
from ..kernels.compiling import inner_kernel, int64, kernel
from ..kernels.simd import aligned_copy, prefetch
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
    Offsets,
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
_BLOCK = 512  # units whose candidate names are looked up together
_SPAN = np.dtype([("first", "<i4"), ("last", "<i4"), ("length", "<i4")], align=True)  # in characters

Values = NDArray[np.uint16]
_Arrays = tuple[Slots, Values]  # of `Entries`


class Entries:
    """A row of small numbers for each key; an absent key reads zeros, as does an absent column."""

    def __init__(self, keys: Keys, values: Values, width: int) -> None:
        if not (keys[1:] > keys[:-1]).all():  # as saved ones are
            keys, first = np.unique(keys, return_index=True)
            values = values[first]
        self.index = KeyIndex(keys)
        self.values = aligned_copy(np.pad(values, ((1, 0), (0, width - values.shape[1]))))
        self.arrays: _Arrays = self.index.slots, self.values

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
        values = np.empty((len(units.values), len(_COLUMNS)), np.uint32)
        _describe(units.values, units.offsets, self.forms.arrays, self.names.arrays, values)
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
def _look_up(entries: _Arrays, keys: Keys) -> NDArray[np.int32]:
    """The keys' rows, whose values are then on their way from memory."""
    slots, values = entries
    rows = find_rows(slots, keys)
    for i in range(len(rows)):
        prefetch(values, rows[i] * values.shape[1])
    return rows


@kernel
def _describe(table: Table, offsets: Offsets, of_forms: _Arrays, of_names: _Arrays, described: Table) -> None:
    size, forms = len(table), of_forms[1]
    keys = np.empty(2 * size, np.uint64)
    for i in range(size):
        keys[2 * i], keys[2 * i + 1] = _form_key(table[i, FORM]), _form_key(table[i, HEAD])
    rows = _look_up(of_forms, keys)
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
    keys = np.empty(min(size, _BLOCK) * LONGEST_NAME + 1, np.uint64)
    spans = np.empty(len(keys), _SPAN)
    for start in range(0, size, _BLOCK):
        count = _list_spans(table, offsets, start, keys, spans)
        _mark_names(described, spans, _look_up(of_names, keys[:count]), of_names[1])


@inner_kernel
def _list_spans(table: Table, offsets: Offsets, start: int, keys: Keys, spans: Structs) -> int:
    """List what may be a name at each morpheme of a block, and return how many. Spaces don't count."""
    count = text = 0
    for first in range(start, min(start + _BLOCK, len(table))):
        if table[first, PLACE] != FIRST and table[first, PLACE] != ONLY:
            continue
        while offsets[text + 1] <= first:
            text += 1
        state, length, last, text_end = np.uint64(0), 0, first, offsets[text + 1]
        while last < text_end and length < LONGEST_NAME and table[last, KIND] != BREAK:
            state, length = _extended(state, table[last, CHAR]), length + 1
            # Written in any case and kept by counting it, as a branch here would be a coin toss.
            keys[count], span = state >> np.uint64(24), spans[count]
            span.first, span.last, span.length = first, last, length
            # MeCab often joins an unknown name's end to its particle, so a name may end anywhere.
            count += (length >= 2) & ((table[last, PLACE] >= LAST) | ((length >= 3) & (length <= 5)))
            last += 1 + (table[min(last + 1, text_end - 1), KIND] == SPACE)
    return count


@inner_kernel
def _mark_names(table: Table, spans: Structs, rows: NDArray[np.int32], names: Values) -> None:
    """Mark the longest name at each morpheme that no earlier name covers."""
    marked = known = -1  # where the latest name starts; its longer candidates follow, and overwrite it
    best_fit = 0
    for c in range(len(rows)):
        row = rows[c]
        if row == 0:
            continue
        first, last, length = int64(spans[c].first), int64(spans[c].last), spans[c].length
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


@inner_kernel
def _fit(table: Table, first: int, last: int) -> int:
    """0 for units that start inside a word, 2 for a whole word but for its particles, and else 1."""
    if table[first, CHAR_BACK] and SYLLABLE <= table[first - 1, KIND] <= LOWER:
        return 0
    if table[last, CHAR_AHEAD] and SYLLABLE <= table[last + 1, KIND] <= LOWER:
        return 2 if table[last + 1, CHAR] in _PARTICLE_STARTS else 1
    return 2
