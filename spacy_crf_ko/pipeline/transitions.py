"""A component's transition scores, and how they learn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..crf.flat import Loss
from ..features.table import Floats

_LEARN_RATE = 0.1


class Transitions:
    """Scores as [from, to], with the start as a last row and the end as a last column.

    They learn by AdaGrad of their own: at the rate that suits an encoder they would hardly move.
    """

    def __init__(self, rows: int = 0, columns: int = 0) -> None:
        self.scores = np.zeros((rows + 1, columns + 1), np.float32)
        self._squares = np.ones_like(self.scores)
        self._gradient = np.zeros_like(self.scores)

    @classmethod
    def of(cls, scores: Any) -> "Transitions":
        transitions = cls(len(scores) - 1, len(scores[0]) - 1)
        transitions.scores[:] = scores
        return transitions

    def resized(self, rows: int, columns: int) -> "Transitions":
        """With room for more states after the present ones."""
        larger = Transitions(rows, columns)
        present = [[*range(size - 1), -1] for size in self.scores.shape]
        larger.scores[np.ix_(*present)] = self.scores
        return larger

    def constrained(self, *allowed: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
        """(transitions, start, end), each -inf where its mask in `allowed` is false."""
        scores = self.scores
        parts = zip(allowed, (scores[:-1, :-1], scores[-1, :-1], scores[:-1, -1]), strict=True)
        table, start, end = (np.where(mask, part, np.float32(-np.inf)) for mask, part in parts)
        return table, start, end

    def accumulate(self, loss: Loss) -> None:
        rows, columns = loss.d_transitions.shape  # a lattice's take in the last row and column too
        self._gradient[:rows, :columns] += loss.d_transitions
        self._gradient[-1, :columns] += loss.d_start
        self._gradient[:rows, -1] += loss.d_end

    def finish_update(self) -> None:
        self._squares += self._gradient**2
        self.scores -= _LEARN_RATE * self._gradient / np.sqrt(self._squares)
        self._gradient[:] = 0
