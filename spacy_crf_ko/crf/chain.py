"""The linear chain on flat NumPy arrays.

A batch is `scores` (N, K) with `offsets` (B + 1,): sequence b is scores[offsets[b]:offsets[b + 1]].
"""

from functools import cached_property

import numpy as np

from spacy_crf_ko.crf import chain_kernels as kernels
from spacy_crf_ko.crf.flat import Bools, Floats, Ints, Loss, NoPathError, checked, precision_of, require_paths
from spacy_crf_ko.crf.simd import padded

# By bytes a float: the floor under scaled probabilities, and the error at which logs take over.
_FLOOR_AND_TOLERANCE = {4: (1e-32, 1e-7), 8: (1e-140, 1e-16)}


class Chain:
    """Transition scores (K, K) as [from, to], and start and end scores (K,). -inf forbids.

    The scores are copied. Everything is computed at the precision of `transitions`.
    """

    def __init__(self, transitions: Floats, start: Floats, end: Floats) -> None:
        self.num_tags = tags = len(transitions)
        if tags == 0:
            raise ValueError("A chain needs at least one tag.")
        self.dtype = dtype = precision_of(transitions)
        self.width = width = padded(tags)
        self.table = np.full((width, width), -np.inf, dtype)
        self.table[:tags, :tags] = checked("transitions", transitions, (tags, tags), dtype)
        self.borders = np.zeros((4, width), dtype)
        self.borders[1::2, :tags] = checked("start", start, (tags,), dtype)
        self.borders[2:, :tags] += checked("end", end, (tags,), dtype)

    @property
    def transitions(self) -> Floats:
        return self.table[: self.num_tags, : self.num_tags]

    @property
    def start(self) -> Floats:
        return self.borders[1, : self.num_tags]

    @property
    def end(self) -> Floats:
        return self.borders[2, : self.num_tags]

    @cached_property
    def factors(self) -> tuple[Floats, Floats, float]:
        """exp(table - shift), its transpose, and the shift."""
        shift = float(self.table.max())
        shift = shift if np.isfinite(shift) else 0.0
        factors = np.exp(self.table - shift)
        return factors, factors.T.copy(), shift

    def batch(self, scores: Floats, offsets: Ints) -> tuple[Floats, Ints, int]:
        """The checked scores and offsets, and the length of the longest sequence."""
        scores = checked("scores", scores, (len(scores), self.num_tags), self.dtype)
        offsets = checked("offsets", offsets, (len(offsets),), np.int64)
        longest = kernels.longest_sequence(offsets, len(scores))
        if longest < 0:
            raise ValueError(f"offsets must rise from 0 to the number of positions, {len(scores)}.")
        return scores, offsets, longest

    def viterbi(self, scores: Floats, offsets: Ints) -> Ints:
        """(N,) int32: each position's tag on its sequence's best path."""
        scores, offsets, longest = self.batch(scores, offsets)
        path, scratch = np.empty(len(scores), np.int32), np.empty((longest, self.width), self.dtype)
        failed = kernels.viterbi(scores, offsets, self.table, self.borders, scratch, path)
        if failed >= 0:
            raise NoPathError(failed)
        return path

    def posterior(self, scores: Floats, offsets: Ints) -> "Posterior":
        """The distribution over paths, from one forward-backward pass."""
        return Posterior(self, *self.batch(scores, offsets)[:2])

    def loss(self, scores: Floats, offsets: Ints, allowed: Bools, margin: float = 0.0) -> Loss:
        """log Z(scores + margin on tags not allowed) - log Z(scores of the (N, K) `allowed` tags)."""
        scores, offsets, _ = self.batch(scores, offsets)
        allowed = checked("allowed", allowed, scores.shape, np.bool_)
        free = Posterior(self, scores + ~allowed * self.dtype.type(margin) if margin else scores, offsets)
        d_scores, d_transitions = free.marginals, free.transition_counts
        path = allowed.argmax(axis=1).astype(np.int32)
        if np.count_nonzero(allowed) == len(path) and allowed[np.arange(len(path)), path].all():
            weights, gold_scores = np.ones(len(offsets) - 1), np.empty(len(offsets) - 1)
            kernels.subtract_path(
                scores, offsets, path, weights, self.table, self.borders, d_scores, d_transitions, gold_scores
            )
            require_paths(gold_scores, gold=True)
        else:
            gold = Posterior(self, np.where(allowed, scores, -np.inf), offsets, gold=True)
            gold_scores = gold.log_partition
            d_scores -= gold.marginals
            d_transitions -= gold.transition_counts
        filled = offsets[1:] > offsets[:-1]
        d_start, d_end = d_scores[offsets[:-1][filled]].sum(0), d_scores[offsets[1:][filled] - 1].sum(0)
        return Loss(float((free.log_partition - gold_scores).sum()), d_scores, d_transitions, d_start, d_end)


class Posterior:
    """`log_partition` (B,) in float64, `marginals` (N, K), and what else follows from them."""

    def __init__(self, chain: Chain, scores: Floats, offsets: Ints, gold: bool = False) -> None:
        self.chain, self.offsets = chain, offsets
        self.log_partition = np.empty(len(offsets) - 1)
        self.marginals = np.empty(scores.shape, chain.dtype)
        self._forward = np.empty((len(scores), chain.width), chain.dtype)
        self._backward = np.empty((len(scores), chain.width), chain.dtype)
        self._in_logs = np.zeros(len(scores), np.bool_)  # the rows of those two that hold logs
        if kernels.scaled_forward_backward(
            scores,
            offsets,
            *chain.factors,
            chain.borders,
            *_FLOOR_AND_TOLERANCE[chain.dtype.itemsize],
            self._forward,
            self._backward,
            self.marginals,
            self.log_partition,
        ):
            for sequence in np.flatnonzero(np.isnan(self.log_partition)):
                self._redo_in_logs(scores, sequence)
            require_paths(self.log_partition, gold)

    def _redo_in_logs(self, scores: Floats, sequence: int) -> None:
        chain, rows = self.chain, slice(*self.offsets[sequence : sequence + 2])
        values = scores[rows].astype(np.float64)
        values[0] += chain.start
        values[-1] += chain.end
        forward, backward = np.full((2, *values.shape), np.nan)
        result = kernels.log_forward_backward(values, chain.transitions.astype(np.float64), forward, backward)
        self.log_partition[sequence] = result
        self.marginals[rows] = values if np.isfinite(result) else np.nan
        self._forward[rows, : chain.num_tags] = forward
        self._backward[rows, : chain.num_tags] = backward
        self._in_logs[rows] = True

    @cached_property
    def transition_counts(self) -> Floats:
        """(K, K): the expected number of times that each transition is taken, over the batch."""
        tags = self.chain.num_tags
        follows = np.ones(len(self.marginals) + 1, np.bool_)
        follows[self.offsets] = False
        follows = follows[:-1]
        earlier, later = (
            self._forward[:-1],
            np.where((follows & ~self._in_logs)[:, None], self._backward, 0)[1:],
        )
        if self._in_logs.any():
            earlier = np.where(self._in_logs[:-1, None], 0, earlier)
        counts = np.ascontiguousarray(((earlier.T @ later) * self.chain.factors[0])[:tags, :tags])
        for t in np.flatnonzero(follows & self._in_logs):
            counts += np.exp(
                self._forward[t - 1, :tags, None] + self.chain.transitions + self._backward[t, :tags]
            )
        return counts

    def span_probability(self, starts: Ints, ends: Ints, tags: Ints) -> Floats:
        """(S,): the probability that positions starts[s]:ends[s], of one sequence, carry the (N,) `tags`."""
        result = np.empty(len(starts))
        failed = kernels.span_probabilities(
            checked("starts", starts, result.shape, np.int64),
            checked("ends", ends, result.shape, np.int64),
            checked("tags", tags, self._in_logs.shape, np.int32),
            self.marginals,
            self._forward,
            self._backward,
            self._in_logs,
            self.chain.factors[0],
            self.chain.table,
            result,
        )
        if failed >= 0:
            raise ValueError(f"Span {starts[failed]}:{ends[failed]}, or a tag in it, is out of range.")
        return result
