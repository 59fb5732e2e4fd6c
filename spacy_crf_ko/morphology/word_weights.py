"""The weights of a word lattice: learned by AdaGrad, and kept in 8 bits when training is over."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..features.table import Floats
from ..kernels.arrays import Bools, Ints
from ..kernels.compiling import inner_kernel, kernel
from ..kernels.simd import aligned_copy

Features = NDArray[Any]  # (nodes, slots) 32-bit hashes, of which 0 is no feature
_DAMPING = 0.3  # added under AdaGrad's root, so that a tiny first gradient makes a small step
_SETTLED = 6.0  # the squared gradient that a loaded weight is taken to have seen
_NEGLIGIBLE = 0.005  # a node with a smaller gradient teaches nothing
_REGRESSION_RATE = 0.25
_GRADIENT, _SQUARES = range(2)


def packed(array: NDArray[Any]) -> bytes:
    """For `zlib.decompress`. Only runs of zeros repeat, and a search for more takes seconds."""
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return packer.compress(array.tobytes()) + packer.flush()


class Weights:
    """An array of weights, each worth `scale` times what is stored."""

    def __init__(self, values: NDArray[Any], scale: float = 1.0) -> None:
        self.values, self.scale = values, np.float32(scale)
        self._state: Any = None  # (size, 2) for each weight, once learning has begun
        self._pending: list[Features] = []

    def thaw(self) -> None:
        """Get ready to learn."""
        if self._state is None:
            self._state = np.zeros((self.values.size, 2), np.float32)
            self._state[self.values.ravel() != 0, _SQUARES] = _SETTLED
            self.values, self.scale = self.values * self.scale, np.float32(1)

    def regress(self, features: Features, is_true: Bools, costs: Floats) -> None:
        """Learn a logistic regression at once, row by row: in batches it would learn too slowly."""
        _regress(self.values, self._state, features & len(self.values) - 1, is_true, costs)

    def drop(self, features: Features, share: float) -> Floats:
        """Set a random share of the features to 0, and return what each node's score loses by that."""
        dropped = features * (np.random.randint(256, size=features.shape, dtype=np.uint8) < share * 256)
        features -= dropped
        return self.values[dropped & len(self.values) - 1].sum(axis=1)

    def add_gradient(self, features: Features, gradients: Floats) -> None:
        """`gradients` are those of the nodes' scores, each of which is a sum of its features' weights."""
        teaches = np.abs(gradients) > _NEGLIGIBLE
        indices = features[teaches] & len(self.values) - 1
        self._gather(indices, np.broadcast_to(gradients[teaches, None], indices.shape))

    def add_row_gradient(self, rows: Ints, gradients: Floats, inputs: Floats) -> None:
        """Here a score is a row of weights times the `inputs`. Row 0, or one past the last, is none."""
        teaches, width = (
            (np.abs(gradients) > _NEGLIGIBLE) & (rows > 0) & (rows < len(self.values)),
            inputs.shape[1],
        )
        indices = (rows[teaches, None] * width + np.arange(width)).astype(np.uint32)
        self._gather(indices, gradients[teaches, None] * inputs[teaches])

    def _gather(self, indices: Features, gradients: Floats) -> None:
        _add_gradient(self._state, indices.ravel(), gradients.ravel())
        self._pending.append(indices.ravel())

    def step(self, rate: float) -> None:
        for indices in self._pending:
            _step(self.values.ravel(), self._state, indices, rate)
        self._pending = []

    def compact(self, step: float) -> None:
        """Round to multiples of `step`, or of as much more as fits all but a few outliers into 8 bits."""
        if self.values.dtype != np.int8:
            step = max(step, float(np.quantile(np.abs(self.values), 1 - 1e-5)) / 127)
            self.values = np.rint(self.values / step).clip(-127, 127).astype(np.int8)
            self.scale, self._state = np.float32(step), None

    def to_dict(self) -> dict[str, Any]:
        values = self.values
        return {
            "shape": values.shape,
            "dtype": values.dtype.str,
            "scale": float(self.scale),
            "values": packed(values),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Weights":
        dtype = {"|i1": np.int8, "<f4": np.float32}[saved["dtype"]]
        values = np.frombuffer(zlib.decompress(saved["values"]), dtype).reshape(saved["shape"])
        return cls(aligned_copy(values), saved["scale"])


@inner_kernel
def summed(weights: NDArray[Any], features: Features, row: int, count: int) -> np.float32:
    """Of the first `count` features in a row. The number of weights is a power of 2."""
    total, mask = weights[0] - weights[0], np.uint64(len(weights) - 1)  # 8-bit weights add up as integers
    for slot in range(count):
        total += weights[np.uint64(features[row, slot]) & mask]
    return np.float32(total)


@kernel
def _add_gradient(state: Floats, indices: Features, gradients: Floats) -> None:
    for k in range(len(indices)):
        state[indices[k], _GRADIENT] += gradients[k]


@kernel
def _step(values: Floats, state: Floats, indices: Features, rate: float) -> None:
    for index in indices:
        gradient = state[index, _GRADIENT]
        if index and gradient:
            state[index, _SQUARES] += gradient * gradient
            values[index] -= rate * gradient / np.sqrt(state[index, _SQUARES] + _DAMPING)
            state[index, _GRADIENT] = 0


@kernel
def _regress(values: Floats, state: Floats, indices: Features, is_true: Bools, costs: Floats) -> None:
    for row in range(len(indices)):
        score = summed(values, indices, row, indices.shape[1])
        gradient = (1 / (1 + np.exp(-score)) - (1 if is_true[row] else 0)) * costs[row]
        for slot in range(indices.shape[1] if abs(gradient) > _NEGLIGIBLE / 5 else 0):
            index = indices[row, slot]
            if index:
                state[index, _SQUARES] += gradient * gradient
                values[index] -= _REGRESSION_RATE * gradient / np.sqrt(state[index, _SQUARES] + _DAMPING)


class ClassTransitions:
    """How to learn (R, L) scores between classes, so that a rare class shares in what its tag learns."""

    def __init__(self, row_tags: Sequence[int], column_tags: Sequence[int]) -> None:
        self._row_tags, self._column_tags = np.array(row_tags), np.array(column_tags)
        self._rows, self._columns = (
            np.eye(tags.max() + 1, dtype=np.float32)[tags] for tags in (self._row_tags, self._column_tags)
        )
        self._squares: list[Any] = [np.float32(1)] * 4
        self.gradient = np.zeros((len(row_tags), len(column_tags)), np.float32)

    def step(self, scores: Floats, rate: float) -> None:
        by_row_tag = self._rows.T @ self.gradient
        gradients = [self.gradient, by_row_tag, self.gradient @ self._columns, by_row_tag @ self._columns]
        self._squares = [total + g * g for total, g in zip(self._squares, gradients, strict=True)]
        both, rows, columns, tags = (g / np.sqrt(s) for g, s in zip(gradients, self._squares, strict=True))
        both += (rows + tags[:, self._column_tags])[self._row_tags]
        both += columns @ self._columns.T
        scores -= np.float32(rate) * both
        self.gradient[:] = 0
