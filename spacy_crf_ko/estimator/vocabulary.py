"""Numbers attributes by their exact names."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Floats, Ints, offsets_of
from ..kernels.compiling import int64, kernel
from ..kernels.simd import prefetch
from .attribute_names import Names, spell

_PIECE = 512  # items spelled at a time, so that their names stay in the processor's cache
# A slot is 0, or a name's 32-bit hash and then its number plus 1. Probing starts at the hash.
_LOW, _SHIFT = np.uint64(0xFFFFFFFF), np.uint64(32)


class Items(NamedTuple):
    """N items of B sequences. Item t has attributes[bounds[t]:bounds[t + 1]], -1 where unknown."""

    bounds: Ints  # (N + 1,)
    attributes: Ints  # (E,) int32
    values: Floats  # (E,) float32
    offsets: Ints  # (B + 1,)


class Vocabulary:
    """A hash table from the names of attributes to their numbers, which are given out in order."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.size = 0
        self._known, self._slots = (
            Names(np.empty(0, np.uint8), np.zeros(1, np.int64)),
            np.zeros(16, np.uint64),
        )
        if encoded := [name.encode(errors="surrogatepass") for name in names]:
            text = np.frombuffer(bytearray().join(encoded), np.uint8)
            self._number(Names(text, offsets_of(map(len, encoded))), grow=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.names(),)

    def names(self, numbers: Ints | None = None) -> list[str]:
        """Return the names of those attributes, or of all."""
        text, bounds = self._known.text.tobytes(), self._known.bounds
        numbers = np.arange(self.size) if numbers is None else numbers
        spans = zip(bounds[numbers].tolist(), bounds[numbers + 1].tolist(), strict=True)
        return [text[start:end].decode(errors="surrogatepass") for start, end in spans]

    def encode(self, sequences: Iterable[Iterable[Any]], grow: bool = False, first: int = 0) -> Items:
        """Number the items' attributes, adding new ones if `grow`. Errors count sequences from `first`."""
        lists = [_items_of(sequence, number) for number, sequence in enumerate(sequences, first)]
        items = list(chain.from_iterable(lists))
        if not set(map(type, items)) <= {dict, list}:
            # As in CRFsuite, anything else lists its names; so the characters of a string are names.
            items = [list(i) if isinstance(i, Iterable) and not isinstance(i, Mapping) else i for i in items]
        offsets, pieces = offsets_of(map(len, lists)), []
        for start in range(0, len(items) or 1, _PIECE):
            if (spelled := spell(items[start : start + _PIECE])) is None:
                index = next(index for index in range(start, len(items)) if spell([items[index]]) is None)
                row = int(np.searchsorted(offsets, index, "right")) - 1
                raise InputError(f"X[{first + row}][{index - offsets[row]}]: {_fault_of(items[index])}.")
            pieces.append((spelled.counts, self._number(spelled.names, grow), spelled.values.copy()))
        counts, attributes, values = (
            pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
        )
        return Items(offsets_of(counts), attributes, values, offsets)

    def _number(self, names: Names, grow: bool) -> Ints:
        numbers = np.empty(len(names.bounds) - 1, np.int32)
        if grow:
            self._reserve(len(numbers), int(names.bounds[-1]))
        self.size = _look_up(names, self._known, self._slots, self.size, grow, numbers)
        return numbers

    def _reserve(self, names: int, length: int) -> None:
        text, bounds = self._known
        if bounds[self.size] + length > len(text):
            text = np.pad(text, (0, len(text) + length))
        if self.size + names >= len(bounds):
            bounds = np.pad(bounds, (0, len(bounds) + names))
        self._known = Names(text, bounds)
        if 2 * (self.size + names) > len(self._slots):
            used, self._slots = self._slots, np.zeros(2 << (self.size + names).bit_length(), np.uint64)
            _move(used, self._slots)


def _items_of(sequence: Any, number: int) -> list[Any]:
    if type(sequence) is list:
        return sequence
    if type(sequence).__name__ == "ItemSequence":  # python-crfsuite's, which need not be installed
        return sequence.items()
    if isinstance(sequence, Mapping) or not isinstance(sequence, Iterable):
        raise InputError(f"X[{number}]: expected a list of items, one a position, not {sequence!r:.60}.")
    return list(sequence)


def _fault_of(item: Any) -> str:
    if not isinstance(item, Mapping):
        return f"expected a dict of features or a list of their names, not {item!r:.60}"
    key, value = next(pair for pair in item.items() if spell([dict([pair])]) is None)
    return (
        f"{key!r:.60}: {value!r:.60} is not a feature. A name is text, and its value is text, "
        "a finite number, a list of names or a dict of features"
    )


@kernel
def _move(old: Any, slots: Any) -> None:
    for entry in old:
        if entry:
            slot = int64(entry >> _SHIFT) & (len(slots) - 1)
            while slots[slot]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = entry


@kernel
def _look_up(names: Names, known: Names, slots: Any, size: int, grow: bool, numbers: Ints) -> int:
    """Fill `numbers`, and return the new size. The first two passes fetch what the third will read."""
    (text, bounds), (known_text, known_bounds) = names, known
    last, hashes = len(slots) - 1, np.empty(len(numbers), np.uint64)
    for name in range(len(numbers)):
        mixed = np.uint64(bounds[name + 1] - bounds[name])
        for i in range(np.uint64(bounds[name]), np.uint64(bounds[name + 1])):
            rotated = mixed << np.uint64(7) | mixed >> np.uint64(57)
            mixed = rotated + mixed + np.uint64(text[i]) * np.uint64(0x9E3779B97F4A7C15)
        hashes[name] = ((mixed ^ (mixed >> _SHIFT)) * np.uint64(0xD6E8FEB86659FD93)) >> _SHIFT
        prefetch(slots, int64(hashes[name]) & last)
    for name in range(len(numbers)):
        numbers[name] = max(int(slots[int64(hashes[name]) & last] & _LOW) - 1, 0)
        prefetch(known_bounds, int64(numbers[name]))
    for name in range(len(numbers)):
        prefetch(known_text, known_bounds[numbers[min(name + 12, len(numbers) - 1)]])
        first, length = bounds[name], bounds[name + 1] - bounds[name]
        slot, number = int64(hashes[name]) & last, -1
        while slots[slot] and number < 0:
            other = int64(slots[slot] & _LOW) - 1
            start = known_bounds[other]
            if slots[slot] >> _SHIFT == hashes[name] and known_bounds[other + 1] - start == length:
                number = other
                for i in range(length):
                    if known_text[np.uint64(start + i)] != text[np.uint64(first + i)]:
                        number = -1
                        break
            slot = (slot + 1) & last
        if number < 0 and grow:
            number, start = size, known_bounds[size]
            for i in range(length):
                known_text[np.uint64(start + i)] = text[np.uint64(first + i)]
            size += 1
            known_bounds[size], slots[slot] = start + length, hashes[name] << _SHIFT | np.uint64(size)
        numbers[name] = number
    return size
