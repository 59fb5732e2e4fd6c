"""Where each weight lies in one flat table, and the kernels that read and update it.

The table opens with the (P, P) transitions, for K labels padded to P. The first `dense` attributes then
have a row of P each, and are added as vectors. The rest keep only the labels that they have features for.
"""

import numpy as np

from spacy_crf_ko.crf.chain import Chain
from spacy_crf_ko.estimator.vocabulary import Items
from spacy_crf_ko.kernels import simd
from spacy_crf_ko.kernels.arrays import Floats, Ints, offsets_of
from spacy_crf_ko.kernels.compiling import kernel
from spacy_crf_ko.kernels.simd import LANES, aligned_zeros, load, prefetch, repeated

Shape = tuple[int, int, Ints, Ints]  # P, dense, where each attribute starts, each cell's label
_CACHED = 1 << 18  # in a table of more cells than this, rows are fetched ahead
_AHEAD = np.uint64(48)


class Layout:
    """`slots` are the cells that are features; `features` gives them as attribute * K + label.

    Transitions come first in both, as attributes -K to -1.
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
        self.shape: Shape = (width, int(np.count_nonzero(is_dense[used])), starts, cell_labels)

    def table(self, weights: Floats | float = 0.0) -> Floats:
        table = aligned_zeros(1, len(self.shape[3]), np.float32)[0]
        table[self.slots] = weights
        return table

    def transitions(self, table: Floats) -> Floats:
        """(K, K), a view."""
        return table[: self.width**2].reshape(self.width, self.width)[: self.num_labels, : self.num_labels]

    def chain(self, table: Floats, objective: str, scale: float = 1.0) -> Chain:
        """As in CRFsuite, the first and last labels have no scores of their own."""
        zeros = np.zeros(self.num_labels, np.float32)
        return Chain(self.transitions(table) * np.float32(scale), zeros, zeros, objective)

    def scores(self, table: Floats, items: Items, positions: Ints) -> Floats:
        """(len(positions), K)"""
        scores = np.empty((len(positions), self.num_labels), np.float32)
        score_items(table, self.shape, items.bounds, items.attributes, items.values, positions, scores)
        return scores


@kernel
def score_items(
    table: Floats,
    shape: Shape,
    bounds: Ints,
    attributes: Ints,
    values: Floats,
    positions: Ints,
    scores: Floats,
) -> None:
    width, dense, starts, cell_labels = shape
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
    table: Floats,
    shape: Shape,
    bounds: Ints,
    attributes: Ints,
    values: Floats,
    positions: Ints,
    d_scores: Floats,
    active: Floats,
) -> None:
    """Adds what (len(positions), K) `d_scores` give each weight.

    `active` is a table with 1 for features. If it is empty, other cells of dense rows get a share too.
    """
    width, dense, starts, cell_labels = shape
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
def cell_of(shape: Shape, attribute: int, label: int) -> int:
    """-1 if that is no feature."""
    _, dense, starts, cell_labels = shape
    if 0 <= attribute < dense:
        return starts[attribute] + label if cell_labels[starts[attribute] + label] >= 0 else -1
    if attribute >= 0:
        for cell in range(starts[attribute], starts[attribute + 1]):
            if cell_labels[cell] == label:
                return cell
    return -1
