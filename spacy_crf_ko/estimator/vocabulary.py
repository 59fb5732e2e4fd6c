"""Numbers attributes by their exact names."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from spacy_crf_ko.errors import InputError
from spacy_crf_ko.estimator.spelling import Codes, spell
from spacy_crf_ko.kernels.arrays import Floats, Ints, offsets_of
from spacy_crf_ko.kernels.compiling import int64, kernel
from spacy_crf_ko.kernels.simd import prefetch


class Items(NamedTuple):
    """N items of B sequences. Item t has attributes[bounds[t]:bounds[t + 1]], -1 where unknown."""

    bounds: Ints  # (N + 1,)
    attributes: Ints  # (E,) int32
    values: Floats  # (E,) float32
    offsets: Ints  # (B + 1,)


class Vocabulary:
    """Name n is codes[bounds[n]:bounds[n + 1]]. A hash finds it, and its characters confirm it."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.size = 0
        self._codes, self._bounds, self._slots = (
            np.empty(0, np.uint32),
            np.zeros(1, np.int64),
            np.zeros(16, np.uint64),
        )
        if len(names):
            self.encode([[names[first : first + 32] for first in range(0, len(names), 32)]], grow=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.names(),)

    def names(self, numbers: Ints | None = None) -> list[str]:
        text = (
            self._codes[: self._bounds[self.size]]
            .astype("<u4", copy=False)
            .tobytes()
            .decode("utf-32-le", "surrogatepass")
        )
        if numbers is None:
            return [text[start:end] for start, end in pairwise(self._bounds[: self.size + 1].tolist())]
        return list(
            map(
                text.__getitem__,
                map(slice, self._bounds[numbers].tolist(), self._bounds[numbers + 1].tolist()),
            )
        )

    def encode(self, sequences: Iterable[Sequence[Any]], grow: bool = False, first: int = 0) -> Items:
        sequences = list(sequences)
        offsets, items = offsets_of(map(len, sequences)), list(chain.from_iterable(sequences))
        if len(items) != offsets[-1]:
            raise InputError("Each sequence of X must be a list of items.")
        counts, attributes, values = (
            np.empty(len(items), np.int64),
            [np.empty(0, np.int32)],
            [np.empty(0, np.float32)],
        )
        for codes, bounds, piece in spell(items, offsets, first, counts):
            if grow:
                self._reserve(len(piece), int(bounds[-1]))
            attributes.append(np.empty(len(piece), np.int32))
            values.append(piece.copy())
            self.size = _look_up(
                codes, bounds, self._codes, self._bounds, self._slots, self.size, grow, attributes[-1]
            )
        return Items(offsets_of(counts), np.concatenate(attributes), np.concatenate(values), offsets)

    def _reserve(self, names: int, characters: int) -> None:
        if self._bounds[self.size] + characters > len(self._codes):
            self._codes = np.pad(self._codes, (0, len(self._codes) + characters))
        if self.size + names >= len(self._bounds):
            self._bounds = np.pad(self._bounds, (0, len(self._bounds) + names))
        if 2 * (self.size + names) > len(self._slots):
            used, self._slots = self._slots, np.zeros(2 << (self.size + names).bit_length(), np.uint64)
            _move(used, self._slots)


# A slot is 0, or a name's 32-bit hash and then its number plus 1. Probing starts at the hash.
_LOW, _SHIFT = np.uint64(0xFFFFFFFF), np.uint64(32)


@kernel
def _move(old: Any, slots: Any) -> None:
    for entry in old:
        if entry:
            slot = int64(entry >> _SHIFT) & (len(slots) - 1)
            while slots[slot]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = entry


@kernel
def _look_up(
    codes: Codes,
    bounds: Ints,
    known: Codes,
    known_bounds: Ints,
    slots: Any,
    size: int,
    grow: bool,
    numbers: Ints,
) -> int:
    """Fills `numbers` and returns the new size. Early passes fetch what later ones will need."""
    last, hashes = len(slots) - 1, np.empty(len(numbers), np.uint64)
    for name in range(len(numbers)):
        mixed = np.uint64(bounds[name + 1] - bounds[name])
        for i in range(np.uint64(bounds[name]), np.uint64(bounds[name + 1])):
            mixed = (
                ((mixed << np.uint64(7)) | (mixed >> np.uint64(57)))
                + mixed
                + np.uint64(codes[i]) * np.uint64(0x9E3779B97F4A7C15)
            )
        hashes[name] = ((mixed ^ (mixed >> _SHIFT)) * np.uint64(0xD6E8FEB86659FD93)) >> _SHIFT
        prefetch(slots, int64(hashes[name]) & last)
    for name in range(len(numbers)):
        numbers[name] = max(int(slots[int64(hashes[name]) & last] & _LOW) - 1, 0)
        prefetch(known_bounds, int64(numbers[name]))
    for name in range(len(numbers)):
        prefetch(known, known_bounds[numbers[min(name + 12, len(numbers) - 1)]])
        first, length = bounds[name], bounds[name + 1] - bounds[name]
        slot, number = int64(hashes[name]) & last, -1
        while slots[slot] and number < 0:
            other = int64(slots[slot] & _LOW) - 1
            if (
                slots[slot] >> _SHIFT == hashes[name]
                and known_bounds[other + 1] - known_bounds[other] == length
            ):
                differences, start = np.uint32(0), known_bounds[other]
                for i in range(length):
                    differences |= known[np.uint64(start + i)] ^ codes[np.uint64(first + i)]
                number = -1 if differences else other
            slot = (slot + 1) & last
        if number < 0 and grow:
            number, start = size, known_bounds[size]
            for i in range(length):
                known[np.uint64(start + i)] = codes[np.uint64(first + i)]
            size += 1
            known_bounds[size], slots[slot] = start + length, hashes[name] << _SHIFT | np.uint64(size)
        numbers[name] = number
    return size
