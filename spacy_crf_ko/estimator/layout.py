"""Where each weight lies in one flat table, and the kernels that read and update it.

The table opens with the (P, P) transitions, for K labels padded to P. The first `dense` attributes then
have a row of P each, and are added as vectors. The rest keep only the labels that they have features for.
"""

from typing import NamedTuple

import numpy as np

from ..crf.chain import Chain
from ..kernels import simd
from ..kernels.arrays import Floats, Ints, offsets_of
from ..kernels.compiling import kernel
from ..kernels.simd import LANES, aligned_zeros, load, prefetch, repeated
from .vocabulary import Items

_CACHED = 1 << 18  # in a table of more cells than this, rows are fetched ahead
_AHEAD = np.uint64(48)


class Cells(NamedTuple):
    """A layout as the kernels read it."""

    width: int  # P
    dense: int  # how many attributes have a whole row
    starts: Ints  # where each attribute's cells begin
    labels: Ints  # each cell's label, or -1 if it is no feature


class Layout:
    """The place of each feature's weight in the table.

    A feature is numbered attribute * K + label, and a transition counts as a feature of an attribute from
    -K to -1. The weight of features[i] lies in the cell slots[i].
    """

    def __init__(self, features: Ints, num_labels: int, frequency: Ints) -> None:
        """`features` are sorted. Attributes are numbered anew: `order` lists their old numbers."""
        self.num_labels, self.width = num_labels, simd.padded(num_labels)
        width, (attributes, labels) = self.width, np.divmod(features, num_labels)
        states = np.searchsorted(attributes, 0)
        counts = np.bincount(attributes[states:], minlength=len(frequency))
        is_dense = 4 * np.maximum(counts, frequency) >= width
        # The frequent ones lie together, and so stay in the processor's cache.
        tiers = np.where(is_dense, -np.log2(frequency + 1).astype(np.int8), 1).astype(np.int8)
        used = np.flatnonzero(counts)
        self.order = used[np.argsort(tiers[used], kind="stable")]
        self.renumbered = np.full(len(frequency) + 1, -1, np.int32)
        self.renumbered[self.order] = np.arange(len(self.order))
        self.frequency = frequency[self.order]
        starts = width * width + offsets_of(np.where(is_dense, width, counts)[self.order])
        old = attributes[states:]
        within = np.where(is_dense[old], labels[states:], np.arange(len(old)) - offsets_of(counts)[old])
        slots = np.concatenate(
            [
                (attributes[:states] + num_labels) * width + labels[:states],
                starts[self.renumbered[old]] + within,
            ]
        )
        attributes[states:] = self.renumbered[old]
        self.placement = np.argsort(slots, kind="stable")  # which of the given features each one was
        self.slots, self.features = slots[self.placement], (attributes * num_labels + labels)[self.placement]
        cell_labels = np.full(starts[-1], -1, np.int32)
        cell_labels[slots] = labels
        self.cells = Cells(width, int(np.count_nonzero(is_dense[used])), starts, cell_labels)

    def table(self, weights: Floats | float = 0.0) -> Floats:
        table = aligned_zeros(1, len(self.cells.labels), np.float32)[0]
        table[self.slots] = weights
        return table

    def transitions(self, table: Floats) -> Floats:
        """Return a (K, K) view of the table's transitions."""
        return table[: self.width**2].reshape(self.width, self.width)[: self.num_labels, : self.num_labels]

    def chain(self, table: Floats, objective: str, scale: float = 1.0) -> Chain:
        """As in CRFsuite, the first and last labels have no scores of their own."""
        zeros = np.zeros(self.num_labels, np.float32)
        return Chain(self.transitions(table) * np.float32(scale), zeros, zeros, objective)

    def scores(self, table: Floats, items: Items, positions: Ints) -> Floats:
        """Return each label's score for the items at those positions, as (len(positions), K)."""
        scores = np.empty((len(positions), self.num_labels), np.float32)
        score_items(table, self.cells, items, positions, scores)
        return scores


@kernel
def score_items(table: Floats, cells: Cells, items: Items, positions: Ints, scores: Floats) -> None:
    (width, dense, starts, cell_labels), (bounds, attributes, values, _) = cells, items
    labels, last, is_large = scores.shape[1], np.uint64(len(attributes) - 1), len(table) > _CACHED
    for row in range(len(positions)):
        first, stop = bounds[positions[row]], bounds[positions[row] + 1]
        any_sparse = False
        for j in range(0, width, 2 * LANES):  # two vectors share each look-up
            low = high = repeated(table, 0.0)
            for entry in range(np.uint64(first), np.uint64(stop)):
                attribute = attributes[entry]
                if is_large:
                    prefetch(table, (width + min(attributes[min(entry + _AHEAD, last)], dense)) * width + j)
                if np.uint64(attribute) < np.uint64(dense):
                    cell, value = (width + attribute) * width + j, repeated(table, values[entry])
                    low = low + value * load(table, cell)
                    if j + LANES < width:
                        high = high + value * load(table, cell + LANES)
                else:
                    any_sparse = True
            simd.store_first(scores, row * labels + j, low, labels - j)
            if j + LANES < width:
                simd.store_first(scores, row * labels + j + LANES, high, labels - j - LANES)
        for entry in range(first, stop if any_sparse else first):
            attribute = attributes[np.uint64(entry)]
            if attribute >= dense:
                for cell in range(starts[attribute], starts[attribute + 1]):
                    scores[row, cell_labels[cell]] += values[entry] * table[cell]


@kernel
def add_gradient(
    table: Floats, cells: Cells, items: Items, positions: Ints, d_scores: Floats, active: Floats
) -> None:
    """Add to the table each weight's gradient, given the (len(positions), K) gradient of the scores.

    `active` is a table with 1 for features. If it is empty, other cells of dense rows get a share too.
    """
    (width, dense, starts, cell_labels), (bounds, attributes, values, _) = cells, items
    labels, last, is_large = d_scores.shape[1], np.uint64(len(attributes) - 1), len(table) > _CACHED
    for row in range(len(positions)):
        first, stop = bounds[positions[row]], bounds[positions[row] + 1]
        any_sparse = False
        for j in range(0, width, 2 * LANES):
            low = simd.load_first_or_zero(d_scores, row * labels + j, labels - j)
            high = simd.load_first_or_zero(d_scores, row * labels + j + LANES, labels - j - LANES)
            for entry in range(np.uint64(first), np.uint64(stop)):
                attribute = attributes[entry]
                if is_large:
                    prefetch(table, (width + min(attributes[min(entry + _AHEAD, last)], dense)) * width + j)
                if np.uint64(attribute) < np.uint64(dense):
                    cell, value = (width + attribute) * width + j, repeated(table, values[entry])
                    share = value * load(active, cell) if len(active) else value
                    simd.store(table, cell, load(table, cell) + share * low)
                    if j + LANES < width:
                        share = value * load(active, cell + LANES) if len(active) else value
                        simd.store(table, cell + LANES, load(table, cell + LANES) + share * high)
                else:
                    any_sparse = True
        for entry in range(first, stop if any_sparse else first):
            attribute = attributes[np.uint64(entry)]
            if attribute >= dense:
                for cell in range(starts[attribute], starts[attribute + 1]):
                    table[cell] += values[entry] * d_scores[row, cell_labels[cell]]


@kernel
def cell_of(cells: Cells, attribute: int, label: int) -> int:
    """Return the cell of an attribute's weight for a label, or -1 if they are no feature."""
    _, dense, starts, cell_labels = cells
    if 0 <= attribute < dense:
        return starts[attribute] + label if cell_labels[starts[attribute] + label] >= 0 else -1
    if attribute >= 0:
        for cell in range(starts[attribute], starts[attribute + 1]):
            if cell_labels[cell] == label:
                return cell
    return -1
