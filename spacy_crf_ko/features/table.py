"""A row of weights for each feature: summed to score, learned by AdaGrad, pruned and quantised."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiling import kernel
from ..kernels.simd import BUCKET, CACHE_LINE, STRIP, aligned_zeros, prefetch, sum_strip
from .index import KeyIndex, Slots, find_row, home_bucket, pack_keys, unpack_keys
from .templates import Keys, Program, Templates, write_keys

Floats = NDArray[np.float32]

TILE = 120  # units whose keys are made at a time. A power of two would crowd them into a few cache sets.
_NO_KEYS = np.zeros(0, np.uint64)
_LAG = 2  # units between asking memory for something and using it
_TURNS = 4  # rows of places that are reused; more than _LAG
_PIECE = 1 << 16  # bytes
_SETTLED = 4.0  # the squared gradient that a loaded weight is taken to have seen
_NEGLIGIBLE = 0.02  # a unit whose gradient is all below this teaches nothing, and adds no features
_DAMPING = 0.1  # added under AdaGrad's root, so that a tiny first gradient makes a small step


def _stride(width: int) -> int:
    """Return how many cells a row takes, such that it lies across as few cache lines as it can."""
    return 1 << (width - 1).bit_length() if width < STRIP else -(-width // STRIP) * STRIP


def _enlarged(array: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    larger = aligned_zeros(rows, columns, array.dtype)
    larger[: len(array), : array.shape[1]] = array
    return larger


def teaching(gradients: Floats) -> NDArray[np.int64]:
    """The units that are worth learning from, by their (N, K) gradients."""
    return np.flatnonzero(np.abs(gradients).max(axis=1) > _NEGLIGIBLE)


class WeightTable:
    """Maps each feature's key to its own row of weights, which it gets when it first is in a mistake."""

    def __init__(self, width: int, keys: Keys | None = None, rows: Any = None, scale: float = 1.0) -> None:
        self.width = width
        self.index = KeyIndex(keys)
        self.scale = scale  # a stored weight times this is a score
        dtype = np.float32 if rows is None else rows.dtype
        self.weights = aligned_zeros(self.index.size + 1, _stride(width), dtype)
        if rows is not None:
            self.weights[1:, :width] = rows
        self._squares: Floats | None = None  # summed squared gradients, once learning has begun
        self._scratch = np.zeros(0, np.int32)

    def __reduce__(self) -> tuple[Any, ...]:
        return WeightTable.from_dict, (self.to_dict(),)  # a plain copy would lose the padding

    def score(self, keys: Keys) -> Floats:
        """Sum the weights of each unit's T keys: (T, N) keys give (N, width) scores."""
        scores = np.empty((keys.shape[1] + STRIP, self.width), np.float32)
        sum_rows(self.index.slots, self.weights, self.scale, keys, scores, 0)
        return scores[:-STRIP]

    def score_units(self, templates: Templates, values: NDArray[np.uint32]) -> Floats:
        """Score units by their templates' keys, making only as many at a time as fit in the cache."""
        scores = np.empty((len(values) + STRIP, self.width), np.float32)
        write_scores(self.index.slots, self.weights, self.scale, values, tuple(templates.program), scores)
        return scores[:-STRIP]

    def rows(self, keys: Keys) -> Floats:
        """(..., width) each key's weights; zeros for an absent one."""
        return self.weights[self.index.find(keys), : self.width] * np.float32(self.scale)

    def learn(self, keys: Keys, gradients: Floats, rate: float) -> None:
        """One AdaGrad step for (T, N) keys, given the (N, width) gradients of their units' scores."""
        squares = self._thawed()
        rows = self.index.add(keys)
        if self.index.size >= len(self.weights):
            shape = (self.index.size * 3 // 2 + 1, self.weights.shape[1])
            self.weights = _enlarged(self.weights, *shape)
            self._squares = squares = _enlarged(squares, *shape)
        if len(self._scratch) < len(self.weights):
            self._scratch = np.zeros(len(self.weights), np.int32)
        _learn(self.weights, squares, self._scratch, rows, gradients, rate)

    def _thawed(self) -> Floats:
        if self._squares is None:
            self.weights = _enlarged(self.weights * np.float32(self.scale), *self.weights.shape)
            self.scale = 1.0
            self._squares = aligned_zeros(len(self.weights), self.weights.shape[1], np.float32)
            self._squares[:, : self.width] = _SETTLED
        return self._squares

    def widen(self, width: int) -> None:
        shape = (len(self.weights), _stride(width))
        self._squares = _enlarged(self._thawed(), *shape)
        self.weights = _enlarged(self.weights, *shape)
        self.width = width

    def uses(self, keys: Keys = _NO_KEYS) -> NDArray[np.int64]:
        """How often each row occurs among the keys."""
        return np.bincount(self.index.find(keys).ravel(), minlength=self.index.size + 1)

    def compacted(self, uses: NDArray[np.int64], most: int, step: float) -> "WeightTable":
        """The `most` features that matter most, in 8 bits. `uses` counts each row's occurrences."""
        weights = self.weights[1 : self.index.size + 1, : self.width]
        strength = np.sqrt(np.einsum("ij,ij->i", weights, weights, dtype=np.float32))
        kept = np.argsort(-strength * np.sqrt(uses[1:] + 1.0), kind="stable")[:most]
        rows = weights[kept] * np.float32(self.scale)
        step = max(step, float(np.abs(rows).max(initial=0)) / 127)
        rounded = np.rint(rows / step).astype(np.int8)
        matters = rounded.any(axis=1)
        return WeightTable(self.width, self.index.keys()[kept][matters], rounded[matters], step)

    def to_dict(self) -> dict[str, Any]:
        keys = self.index.keys()
        order = np.argsort(keys)
        rows = self.weights[order + 1, : self.width]
        quantised = rows.dtype == np.int8
        return {
            "width": self.width,
            "scale": self.scale,
            "dtype": "i1" if quantised else "<f4",
            "keys": pack_keys(keys[order]),
            "rows": zlib.compress(rows.tobytes(), 6 if quantised else 0),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "WeightTable":
        width, dtype = saved["width"], np.dtype({"i1": np.int8, "<f4": np.float32}[saved["dtype"]])
        table = cls(width, scale=saved["scale"])
        table.index = KeyIndex(unpack_keys(saved["keys"]))
        table.weights = aligned_zeros(table.index.size + 1, _stride(width), dtype)
        # A piece at a time: the allocator would keep a buffer the size of the table after it is freed.
        packed, inflater, pending, row = memoryview(saved["rows"]), zlib.decompressobj(), b"", 1
        for start in range(0, len(packed), _PIECE):
            pending += inflater.decompress(packed[start : start + _PIECE])
            count = len(pending) // (width * dtype.itemsize)
            rows = np.frombuffer(pending, dtype, count * width).reshape(count, width)
            table.weights[row : row + count, :width] = rows
            pending, row = pending[rows.nbytes :], row + count
        if not inflater.eof or row != len(table.weights):
            raise ValueError("its weights do not match its features")
        return table


@kernel
def write_scores(
    slots: Slots,
    weights: NDArray[Any],
    scale: float,
    values: NDArray[np.uint32],
    program: tuple[Any, ...],
    out: Floats,
) -> None:
    """Fill `out`, which has STRIP more rows than there are units, as a strip may run past the last."""
    templates, units = Program(*program), np.empty(len(values), np.int64)
    for unit in range(len(units)):
        units[unit] = unit
    for first in range(0, len(values), TILE):
        keys = np.empty((len(templates.seeds), min(TILE, len(values) - first)), np.uint64)
        write_keys(values, units[first:], templates, keys)
        sum_rows(slots, weights, scale, keys, out, first)


@kernel
def sum_rows(slots: Slots, weights: NDArray[Any], scale: float, keys: Keys, out: Floats, at: int) -> None:
    """Write the keys' scores from row `at` on.

    While one unit's rows are summed, those of a later one are on their way, and the buckets of one later yet.
    """
    templates, size = keys.shape
    stride, width = weights.shape[1], out.shape[1]
    places, line = np.empty((_TURNS, templates), np.int64), CACHE_LINE // weights.itemsize
    for unit in range(-2 * _LAG, size):
        if unit + 2 * _LAG < size:
            for t in range(templates):
                prefetch(slots, home_bucket(slots, keys[t, np.uint64(unit + 2 * _LAG)]) * BUCKET)
        if 0 <= unit + _LAG < size:
            for t in range(templates):
                places[(unit + _LAG) % _TURNS, t] = place = find_row(slots, keys[t, unit + _LAG]) * stride
                prefetch(weights, place)
                if stride > line:
                    prefetch(weights, place + line)
        for column in range(0, width if unit >= 0 else 0, STRIP):
            sum_strip(
                weights, places, unit % _TURNS, column, np.float32(scale), out, (at + unit) * width + column
            )


@kernel
def _learn(
    weights: Floats,
    squares: Floats,
    order: NDArray[np.int32],
    rows: NDArray[np.int32],
    gradients: Floats,
    rate: float,
) -> None:
    """Sum each row's gradients, and then take one AdaGrad step for it.

    `order` is scratch that numbers the rows which this step touches. It is all zero before and after.
    """
    width = gradients.shape[1]
    touched = np.empty(rows.size, np.int32)
    count = 0
    for row in rows.ravel():
        if row and order[row] == 0:
            touched[count] = row
            count += 1
            order[row] = count
    totals = np.zeros((count + 1, width), np.float32)
    for t in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            total, gradient = totals[order[rows[t, j]]], gradients[j]
            for k in range(width):
                total[k] += gradient[k]
    for i in range(count):
        ahead = np.int64(touched[min(i + 4, count - 1)]) * weights.shape[1]
        for column in range(0, width, 16):
            prefetch(weights, ahead + column)
            prefetch(squares, ahead + column)
        row = touched[i]
        order[row] = 0
        total, square, weight = totals[i + 1], squares[row], weights[row]
        for k in range(width):
            square[k] += total[k] * total[k]
            weight[k] -= np.float32(rate) * total[k] / np.sqrt(square[k] + np.float32(_DAMPING))
