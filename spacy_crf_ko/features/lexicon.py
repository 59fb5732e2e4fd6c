"""What raw text and an encyclopedia say about words: clusters of forms, and a list of names."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import kernel
from ..korean.analysis import CHAR, FIRST, FORM, HEAD, KIND, LAST, MIDDLE, ONLY, PLACE, WIDTH, Table
from ..korean.cleaning import BREAK, SPACE, clean
from ..korean.hashing import hash_text
from .index import KeyIndex, Slots, find_rows, pack_keys, unpack_keys
from .templates import Keys
from .units import KOREAN, Schema, Units

# docs/lexicon.md describes each attribute.
FORM_ATTRIBUTES = ("cluster", "group", "leaning")
_WORD_ATTRIBUTES = ("head_cluster", "head_leaning")
_NAME_ATTRIBUTES = ("name", "name_type")
ATTRIBUTES = (*FORM_ATTRIBUTES, *_WORD_ATTRIBUTES, *_NAME_ATTRIBUTES)
_COLUMNS = (*KOREAN.columns, *ATTRIBUTES)
_ADDED = Schema.of(
    _COLUMNS, {"morpheme": FORM_ATTRIBUTES, "word": _WORD_ATTRIBUTES, "char": _NAME_ATTRIBUTES}
)
DESCRIBED = Schema(_COLUMNS, {**KOREAN.attributes, **_ADDED.attributes})
_CLUSTER, _GROUP, _LEANING, _HEAD_CLUSTER, _HEAD_LEANING, _NAME, _NAME_TYPE = range(WIDTH, len(_COLUMNS))

LONGEST_NAME = 12  # characters, not counting spaces
_BLOCK = 2048  # units whose candidate names are looked up together

Values = NDArray[np.uint16]


class Entries:
    """A row of small numbers for each key; an absent key reads zeros."""

    def __init__(self, keys: Keys, values: Values) -> None:
        if not (keys[1:] > keys[:-1]).all():  # as saved ones are
            keys, first = np.unique(keys, return_index=True)
            values = values[first]
        self.index = KeyIndex(keys)
        self.values = np.pad(values, ((1, 0), (0, 0)))

    def to_dict(self) -> dict[str, Any]:
        planes = self.values[1:].astype("<u2").view(np.uint8).T
        return {"keys": pack_keys(self.index.keys()), "values": zlib.compress(planes.tobytes())}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], width: int) -> "Entries":
        keys = unpack_keys(saved["keys"])
        planes = np.frombuffer(zlib.decompress(saved["values"]), np.uint8).reshape(2 * width, len(keys))
        return cls(keys, planes.T.copy().view("<u2"))


class Lexicon:
    """Adds the columns `ATTRIBUTES` to Korean units."""

    def __init__(self, forms: Entries, names: Entries) -> None:
        self.forms = forms
        self.names = names

    @classmethod
    def of(cls, forms: Mapping[str, Sequence[int]], names: Mapping[str, Sequence[int]]) -> "Lexicon":
        """Each form has a (cluster, group, leaning) and each name a (class, type), all from 1."""
        form_keys = np.array([_form_key(np.uint32(hash_text(form))) for form in forms], np.uint64)
        name_keys = np.array([_name_key(clean(name).codes) for name in names], np.uint64)
        return cls(
            Entries(form_keys, np.array(list(forms.values()), np.uint16).reshape(-1, 3)),
            Entries(name_keys, np.array(list(names.values()), np.uint16).reshape(-1, 2)),
        )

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
        return cls(Entries.from_dict(saved["forms"], 3), Entries.from_dict(saved["names"], 2))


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
        for k in range(3):
            described[i, _CLUSTER + k] = forms[form, k]
        described[i, _HEAD_CLUSTER], described[i, _HEAD_LEANING] = forms[head, 0], forms[head, 2]
        described[i, _NAME] = described[i, _NAME_TYPE] = 0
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
    marked = -1  # where the latest name starts; its longer candidates follow, and overwrite it
    for c in range(count):
        first, last, length = spans[c, 0], spans[c, 1], spans[c, 2]
        if rows[c] and (first == marked or table[first, _NAME] == 0):
            marked = first
            for i in range(first, last + 1):
                place = FIRST if i == first else LAST if i == last else MIDDLE
                table[i, _NAME] = names[rows[c], 0] * 4 + place
                table[i, _NAME_TYPE] = (names[rows[c], 1] * 8 + min(length, 5)) * 4 + place
