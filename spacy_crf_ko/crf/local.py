"""Local normalisation, which turns a chain into a maximum-entropy Markov model (MEMM).

P(j | i, t) = exp(transitions[i, j] + scores[t, j]) / Z[t, i]. Z[t, i] depends on the earlier tag alone,
so it can be charged to that tag's score, and the chain's own algorithms then apply.
"""

import math

import numpy as np

from spacy_crf_ko.crf.chain_kernels import AT_END, AT_START, Links
from spacy_crf_ko.kernels import simd
from spacy_crf_ko.kernels.arrays import Floats, Ints
from spacy_crf_ko.kernels.compiling import kernel
from spacy_crf_ko.kernels.simd import LANES, load, load_first, repeated, store


class Normalised:
    """Holds the (N, K) `scores` under which a path's score is its log probability as an MEMM."""

    def __init__(self, scores: Floats, offsets: Ints, links: Links) -> None:
        table, transposed, borders = links
        tags, filled = scores.shape[1], offsets[1:] > offsets[:-1]
        self._offsets, self._table, self._firsts = offsets, table, offsets[:-1][filled]
        lasts = offsets[1:][filled] - 1
        self._bordered = scores.copy()
        self._bordered[self._firsts] += borders[AT_START, :tags]
        self._bordered[lasts] += borders[AT_END, :tags]
        self._log_sums = _log_sums(self._bordered, transposed)  # [t, i] is log Z[t, i]
        self._first_log_sums = _log_sums(self._bordered[self._firsts], np.zeros_like(table))[:, :1]
        charge = np.roll(self._log_sums, -1, axis=0)
        charge[lasts] = 0
        charge[self._firsts] += self._first_log_sums
        self.scores = scores - np.where(charge == -np.inf, np.inf, charge)  # a dead end is forbidden

    def backpropagate(self, d_normalised: Floats, d_table: Floats) -> Floats:
        """Return the raw scores' gradient, and add that of the transitions to (B or 1, P, P) `d_table`."""
        d_scores = d_normalised.copy()
        first_shares = np.exp(self._bordered[self._firsts] - self._first_log_sums)
        d_scores[self._firsts] -= d_normalised[self._firsts].sum(1, keepdims=True) * first_shares
        _spread(self._bordered, self._offsets, self._table, self._log_sums, d_normalised, d_scores, d_table)
        return d_scores


def _log_sums(scores: Floats, transposed: Floats) -> Floats:
    """Return (N, K): for each position and earlier tag, the log of the total over the position's tags."""
    peaks, masses = np.empty_like(scores), np.empty_like(scores)
    _sum_rows(scores, transposed, peaks, masses)
    with np.errstate(divide="ignore"):
        return peaks + np.log(masses)


@kernel
def _sum_rows(scores: Floats, transposed: Floats, peaks: Floats, masses: Floats) -> None:
    tags, width = scores.shape[1], len(transposed)
    for t in range(len(scores)):
        for i in range(0, width, LANES):
            peak, mass = repeated(scores, -3e38), repeated(scores, 0.0)
            for j in range(tags):
                peak = simd.maximum(peak, repeated(scores, scores[t, j]) + load(transposed, j * width + i))
            for j in range(tags):
                mass = mass + simd.exp(
                    repeated(scores, scores[t, j]) + load(transposed, j * width + i) - peak
                )
            simd.store_first(peaks, t * tags + i, peak, tags - i)
            simd.store_first(masses, t * tags + i, mass, tags - i)


@kernel
def _spread(
    scores: Floats,
    offsets: Ints,
    table: Floats,
    log_sums: Floats,
    d_normalised: Floats,
    d_scores: Floats,
    d_table: Floats,
) -> None:
    """Shares out the gradient of each log Z[t, i] in proportion to P(j | i, t)."""
    tags, width = scores.shape[1], len(table)
    for sequence in range(len(offsets) - 1):
        base = (sequence % len(d_table)) * width * width
        for t in range(offsets[sequence] + 1, offsets[sequence + 1]):
            for i in range(tags):
                if d_normalised[t - 1, i] == 0 or log_sums[t, i] == -math.inf:
                    continue
                for j in range(0, width, LANES):
                    row, cell = t * tags + j, i * width + j
                    score = load_first(scores, row, tags - j) + load(table, cell)
                    share = simd.exp(score - repeated(scores, log_sums[t, i]))
                    share = share * repeated(scores, d_normalised[t - 1, i])
                    simd.store_first(d_scores, row, load_first(d_scores, row, tags - j) - share, tags - j)
                    store(d_table, base + cell, load(d_table, base + cell) - share)
