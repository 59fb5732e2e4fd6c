"""A small network that corrects the linear scores wherever those leave room for an entity."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..kernels import simd
from ..kernels.compiling import inner_kernel, kernel
from ..kernels.simd import LANES, STRIP, load, load_first, load_repeated, maximum, padded, repeated
from .admission import Admission
from .index import Slots
from .table import TILE, Floats, WeightTable, sum_rows, teaching
from .templates import Keys, Program, Templates, drop_keys, write_keys

Values = NDArray[np.uint32]

_FIRST_OUTPUTS = 0.3  # their deviation. The table starts at zero, so these alone make its columns differ.
_OUTPUT_RATE = 0.5  # as a share of the table's
_TABLE_RATE = 0.5  # as a share of the linear weights'


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    templates: Annotated[list[str], msgspec.Meta(min_length=1)]
    width: Annotated[int, msgspec.Meta(gt=0)] = 64
    lead: float = 3.0  # a unit is open if its first tag leads the others by less
    features: Annotated[int, msgspec.Meta(gt=0)] = 100_000  # that are kept when it is finished


def read_settings(settings: Mapping[str, Any]) -> Settings:
    try:
        return msgspec.convert(settings, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"Can't read the network's settings: {error}.") from None


class Network:
    """One hidden layer, for the open units: the sum of a row for each of their features, cut off at zero."""

    def __init__(self, settings: Settings, table: WeightTable, outputs: Floats) -> None:
        self.settings, self.table = settings, table
        self._set_outputs(outputs)
        self.is_frozen = False  # for training that must leave some tags alone, as all share the hidden layer
        self._pending: list[tuple[Keys, Floats, Floats]] = []

    @classmethod
    def new(cls, settings: Settings, tags: int) -> "Network":
        outputs = np.random.normal(0, _FIRST_OUTPUTS, (settings.width, tags)).astype(np.float32)
        return cls(settings, WeightTable(settings.width), outputs)

    def _set_outputs(self, outputs: Floats) -> None:
        self.tags = outputs.shape[1]
        self.outputs = np.zeros((len(outputs), padded(self.tags)), np.float32)  # (width, P)
        self.outputs[:, : self.tags] = outputs
        self._squares = np.ones(outputs.shape, np.float32)

    @property
    def is_finished(self) -> bool:
        """Once it is in 8 bits it learns no more, and training changes only the linear weights."""
        return self.table.weights.dtype == np.int8

    def widen(self, tags: int) -> None:
        self._set_outputs(np.pad(self.outputs[:, : self.tags], ((0, 0), (0, tags - self.tags))))

    def correct(self, templates: Templates, values: Values, scores: Floats) -> None:
        """Add to the (N, K) linear `scores`."""
        table = self.table
        model = table.index.slots, table.weights, table.scale, self.outputs, self.settings.lead
        _correct(model, values, tuple(templates.program), scores)

    def open_units(self, scores: Floats) -> NDArray[np.int64]:
        return np.flatnonzero(scores[:, 0] - scores[:, 1:].max(axis=1, initial=-np.inf) < self.settings.lead)

    def correct_to_learn(
        self, templates: Templates, values: Values, scores: Floats, dropout: float, admission: Admission
    ) -> Callable[[Floats], None]:
        """`correct` under dropout. Returns the function that takes the gradient of the scores."""
        units, outputs = self.open_units(scores), self.outputs[:, : self.tags]
        keys = drop_keys(templates.keys_at(values, units), dropout)
        sums = self.table.score(keys) / np.float32(1 - dropout)  # (open units, width)
        scores[units] += np.maximum(sums, 0) @ outputs

        def backprop(d_scores: Floats) -> None:
            if self.is_finished or self.is_frozen:
                return
            taught = teaching(d_scores[units])
            gradients, seen = d_scores[units[taught]], sums[taught]
            admitted = admission.admitted(self.table.index, keys[:, taught], gradients)
            d_sums = gradients @ outputs.T * (seen >= 0)
            self._pending.append((admitted, d_sums, np.maximum(seen, 0).T @ gradients))

        return backprop

    def finish_update(self, linear_rate: float) -> None:
        if self._pending:
            keys, d_sums, d_outputs = zip(*self._pending, strict=True)
            self._pending, rate, gradient = [], _TABLE_RATE * linear_rate, sum(d_outputs)
            self.table.learn(np.concatenate(keys, axis=1), np.concatenate(d_sums), rate)
            self._squares += gradient * gradient
            self.outputs[:, : self.tags] -= _OUTPUT_RATE * rate * gradient / np.sqrt(self._squares)

    def to_dict(self) -> dict[str, Any]:
        settings, outputs = msgspec.to_builtins(self.settings), self.outputs[:, : self.tags].tolist()
        return {"settings": settings, "table": self.table.to_dict(), "outputs": outputs}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Network":
        outputs = np.array(saved["outputs"], np.float32)
        return cls(read_settings(saved["settings"]), WeightTable.from_dict(saved["table"]), outputs)


@kernel
def _correct(
    model: tuple[Slots, NDArray[Any], float, Floats, float],
    values: Values,
    program: tuple[Any, ...],
    scores: Floats,
) -> None:
    (slots, weights, scale, outputs, lead), templates = model, Program(*program)
    units = np.empty(len(scores), np.int64)
    count = _list_open(scores, lead, units)
    sums = np.empty((TILE + STRIP, len(outputs)), np.float32)
    for first in range(0, count, TILE):
        keys = np.empty((len(templates.seeds), min(TILE, count - first)), np.uint64)
        write_keys(values, units[first:], templates, keys)
        sum_rows(slots, weights, scale, keys, sums, 0)
        for row in range(keys.shape[1]):
            _add_outputs(sums, row, outputs, scores, units[first + row])


@inner_kernel
def _list_open(scores: Floats, lead: float, units: NDArray[np.int64]) -> int:
    count, tags = 0, scores.shape[1]
    for unit in range(len(scores)):
        best = repeated(scores, -math.inf)
        for tag in range(1, tags, LANES):
            best = maximum(best, load_first(scores, unit * tags + tag, tags - tag))
        units[count] = unit
        count += scores[unit, 0] - simd.largest(best) < lead
    return count


@inner_kernel
def _add_outputs(sums: Floats, row: int, outputs: Floats, scores: Floats, unit: int) -> None:
    (width, stride), tags, zero = outputs.shape, scores.shape[1], repeated(scores, 0.0)
    for tag in range(0, tags, LANES):
        total = load_first(scores, unit * tags + tag, tags - tag)
        for k in range(width):
            hidden = maximum(zero, load_repeated(sums, row * width + k))
            total = total + hidden * load(outputs, k * stride + tag)
        simd.store_first(scores, unit * tags + tag, total, tags - tag)
