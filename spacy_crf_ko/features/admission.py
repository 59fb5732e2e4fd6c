"""Keeps features that hardly matter out of the table, so that a large corpus trains in little memory."""

import numpy as np

from ..kernels.compiling import kernel
from .index import KeyIndex, Slots, find_rows
from .table import Floats
from .templates import Keys

_COUNTERS = 1 << 25


class Admission:
    """A new feature waits until the errors of the units that have it add up to `evidence`."""

    def __init__(self, evidence: float) -> None:
        self.evidence = evidence
        self._errors: Floats | None = None  # by the key's low bits; a collision only admits sooner

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return Admission, (self.evidence,)

    def admitted(self, index: KeyIndex, keys: Keys, gradients: Floats) -> Keys:
        """The (T, N) keys, with 0 for those that wait. `gradients` is (N, K)."""
        if self.evidence:
            if self._errors is None:
                self._errors = np.zeros(_COUNTERS, np.float32)
            keys = np.ascontiguousarray(keys)
            _admit(index.slots, keys.ravel(), np.abs(gradients).max(axis=1), self._errors, self.evidence)
        return keys


@kernel
def _admit(slots: Slots, keys: Keys, unit_errors: Floats, errors: Floats, evidence: float) -> None:
    rows = find_rows(slots, keys)
    for i in range(len(keys)):
        if rows[i] == 0:
            counter = keys[i] & np.uint64(_COUNTERS - 1)
            errors[counter] += unit_errors[i % len(unit_errors)]
            if errors[counter] < evidence:
                keys[i] = 0
