"""The linear chain on flat NumPy arrays.

A batch is `scores` (N, K) with `offsets` (B + 1,): sequence b is scores[offsets[b]:offsets[b + 1]].
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spacy_crf_ko.crf import chain_kernels as kernels
from spacy_crf_ko.crf import local
from spacy_crf_ko.crf.chain_kernels import AT_END, AT_START, Factors, Links, Tables
from spacy_crf_ko.crf.constraints import span_tags
from spacy_crf_ko.crf.flat import (
    FLOOR_AND_TOLERANCE,
    OBJECTIVES,
    UNKNOWN,
    Loss,
    NoPathError,
    RankedPath,
    checked,
    one_of,
    precision_of,
    require_paths,
    tag_out_of_range,
)
from spacy_crf_ko.crf.lattice import Lattice
from spacy_crf_ko.kernels.arrays import Bools, Floats, Ints
from spacy_crf_ko.kernels.simd import padded


class Chain:
    """A linear-chain CRF's own scores, and inference with them.

    `transitions` are (K, K) as [from, to], `start` and `end` are (K,), and -inf forbids. They are copied,
    and everything is computed at the precision of `transitions`. The `objective`, one of OBJECTIVES, sets
    both the loss and the model that is decoded.
    """

    def __init__(
        self, transitions: Floats, start: Floats, end: Floats, objective: str = "likelihood"
    ) -> None:
        self.objective = one_of("objective", objective, OBJECTIVES)
        self.num_tags = tags = len(transitions)
        if tags == 0:
            raise ValueError("A chain needs at least one tag.")
        self.dtype = dtype = precision_of(transitions)
        self.width = width = padded(tags)
        table, borders = np.empty((width, width), dtype), np.zeros((4, width), dtype)
        table.fill(-np.inf)
        self.transitions, self.start, self.end = (
            table[:tags, :tags],
            borders[AT_START, :tags],
            borders[AT_END, :tags],
        )
        self.transitions[:] = checked("transitions", transitions, (tags, tags), dtype)
        self.start[:], self.end[:] = (
            checked("start", start, (tags,), dtype),
            checked("end", end, (tags,), dtype),
        )
        borders[AT_START + AT_END, :tags] = self.start + self.end
        if objective == "softmax":  # only the constraints are left
            table[np.isfinite(table)] = borders[np.isfinite(borders)] = 0
        self.links = Links(table, table.T.copy(), borders)
        self._tempered: dict[float, Chain] = {}
        self._decoding: dict[float, kernels.Decoding] = {}

    @cached_property
    def factors(self) -> Factors:
        shift = float(self.transitions.max())
        shift = shift if math.isfinite(shift) else 0.0
        table = np.exp(self.links.transitions - shift)
        return Factors(
            table, table.T.copy(), shift, self.links.borders, *FLOOR_AND_TOLERANCE[self.dtype.itemsize]
        )

    def _batch(self, scores: Floats, offsets: Ints) -> tuple[Floats, Ints, int]:
        """Return the scores and offsets as the kernels take them, and the longest sequence's length."""
        scores = checked("scores", scores, (len(scores), self.num_tags), self.dtype)
        offsets = checked("offsets", offsets, (len(offsets),), np.int64)
        longest = kernels.longest_sequence(offsets, len(scores))
        if longest < 0:
            raise ValueError(f"offsets must rise from 0 to the number of positions, {len(scores)}.")
        return scores, offsets, longest

    def _decoded_batch(self, scores: Floats, offsets: Ints) -> tuple[Floats, Ints, int]:
        scores, offsets, longest = self._batch(scores, offsets)
        if self.objective == "local":
            scores = local.Normalised(scores, offsets, self.links).scores
        return scores, offsets, longest

    def viterbi(self, scores: Floats, offsets: Ints) -> Ints:
        """(N,) int32: each position's tag on its sequence's best path."""
        return self._best_path(*self._decoded_batch(scores, offsets))

    def _best_path(self, scores: Floats, offsets: Ints, longest: int, gold: bool = False) -> Ints:
        path, scratch = np.empty(len(scores), np.int32), np.empty((longest, self.width), self.dtype)
        failed = kernels.viterbi(scores, offsets, self.links, scratch, path)
        if failed >= 0:
            raise NoPathError(failed, gold)
        return path

    def nbest(self, scores: Floats, offsets: Ints, n: int) -> list[list[RankedPath]]:
        """For each sequence, the tags and scores of its `n` best paths, or of all if it has fewer."""
        scores, offsets, _ = self._decoded_batch(scores, offsets)
        positions, tags = np.nonzero(scores != -np.inf)
        lattice = Lattice(positions, positions + 1, tags, tags, offsets)
        ranked = lattice.nbest(scores[positions, tags], self.transitions, self.start, self.end, n)
        return [[RankedPath(lattice.left[nodes], score) for nodes, score in paths] for paths in ranked]

    def _at(self, temperature: float) -> "Chain":
        if temperature not in self._tempered:
            by = self.dtype.type(temperature)
            parts = self.transitions / by, self.start / by, self.end / by
            self._tempered[temperature] = Chain(*parts, self.objective)
        return self._tempered[temperature]

    def posterior(self, scores: Floats, offsets: Ints, temperature: float = 1.0) -> "Posterior":
        """The distribution over paths, with all scores divided by `temperature`."""
        if temperature != 1:
            return self._at(temperature).posterior(scores * self.dtype.type(1 / temperature), offsets)
        return Posterior(self, *self._decoded_batch(scores, offsets)[:2])

    def decode(self, scores: Floats, offsets: Ints, temperature: float = 1.0) -> tuple[Ints, Floats]:
        """Return the `viterbi` path, and (N, 2) the probability of each tag alone and given the one before.

        A stretch's probability is that of its first tag alone, times that of each other given the one before.
        """
        scores = checked("scores", scores, (len(scores), self.num_tags), self.dtype)
        offsets = checked("offsets", offsets, (len(offsets),), np.int64)
        path: Ints = np.empty(len(scores), np.int32)
        steps = np.empty((len(scores), 2))
        if (model := self._decoding.get(temperature)) is None:
            factors = self._at(temperature).factors
            model = self._decoding[temperature] = tuple(self.links), 1 / temperature, tuple(factors)
        if self.objective == "local" or not kernels.decode(scores, offsets, model, path, steps):
            path = self.viterbi(scores, offsets)
            kernels.path_steps(offsets, path, self.posterior(scores, offsets, temperature)._tables, steps)
        return path, steps

    def loss(self, scores: Floats, offsets: Ints, allowed: Bools | Ints, margin: float = 0.0) -> Loss:
        """Return the objective's loss, summed over the batch, with its gradients.

        The gold labels, `allowed`, are (N, K) bool, or (N,) tags with -100 for unknown. `margin` is added
        to the score of every other tag. The hinge needs a margin, and takes 1 in place of 0.
        """
        losses, d_scores, d_transitions, d_start, d_end = self.losses(scores, offsets, allowed, margin)
        return Loss(float(losses.sum()), d_scores, d_transitions[0], d_start.sum(0), d_end.sum(0))

    def losses(
        self,
        scores: Floats,
        offsets: Ints,
        allowed: Bools | Ints | None,
        margin: float = 0.0,
        apart: bool = False,
    ) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Return each sequence's `loss` (B,), and the gradients of the scores, transitions, start and end.

        Those are (N, K), (1, K, K), (B, K) and (B, K). With `apart`, each sequence has its own gradient of
        the transitions, (B, K, K). If `allowed` is None, the loss is the log partition alone.
        """
        scores, offsets, longest = self._batch(scores, offsets)
        tags, count = self.num_tags, len(offsets) - 1
        counts = np.zeros((count if apart else 1, self.width, self.width), self.dtype)
        gold = None if allowed is None else _Gold(allowed, scores.shape)
        losses: Floats
        margin = margin or float(self.objective == "hinge")
        if gold is not None and margin:
            scores = scores + ~gold.allowed * self.dtype.type(margin)
        if self.objective == "softmax":
            return self._softmax_losses(scores, offsets, gold, counts[:, :tags, :tags])
        if self.objective == "local":
            normalised = local.Normalised(scores, offsets, self.links)
            scores, losses, d_scores = normalised.scores, np.zeros(count), np.zeros_like(scores)
        elif self.objective == "hinge":
            d_scores = np.zeros_like(scores)
            losses = self._count_path(
                scores, offsets, self._best_path(scores, offsets, longest), 1.0, d_scores, counts
            )
        else:
            free = Posterior(self, scores, offsets)
            losses, d_scores = free.log_partition, free.marginals
            free.add_transition_counts(counts)
        if gold is not None:
            losses -= self._subtract_gold(scores, offsets, longest, gold, d_scores, counts)
        if self.objective == "local":
            d_scores = normalised.backpropagate(d_scores, counts)
        d_start, d_end = np.zeros((count, tags), self.dtype), np.zeros((count, tags), self.dtype)
        kernels.copy_ends(offsets, d_scores, d_start, d_end)
        return losses, d_scores, np.ascontiguousarray(counts[:, :tags, :tags]), d_start, d_end

    def _softmax_losses(
        self, scores: Floats, offsets: Ints, gold: "_Gold | None", no_counts: Floats
    ) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Return the likelihood's `losses` with no constraints and each position a sequence of its own."""
        count, zeros = len(offsets) - 1, np.zeros_like(self.transitions)
        allowed = None if gold is None else gold.allowed
        losses, d_scores, *_ = Chain(zeros, zeros[0], zeros[0]).losses(
            scores, np.arange(len(scores) + 1), allowed
        )
        losses = np.diff(np.append(0.0, losses.cumsum())[offsets])
        d_start, d_end = np.zeros((2, count, self.num_tags), self.dtype)
        return losses, d_scores, no_counts.copy(), d_start, d_end

    def _subtract_gold(
        self, scores: Floats, offsets: Ints, longest: int, gold: "_Gold", d_scores: Floats, counts: Floats
    ) -> Floats:
        """Take the gold paths' counts off the gradients, and return their (B,) scores."""
        path = gold.path
        if path is None:
            restricted = np.where(gold.allowed, scores, -np.inf)
            if self.objective != "hinge":
                posterior = Posterior(self, restricted, offsets, gold=True)
                d_scores -= posterior.marginals
                counts -= posterior.add_transition_counts(np.zeros_like(counts))
                return posterior.log_partition
            path = self._best_path(restricted, offsets, longest, gold=True)
        gold_scores = self._count_path(scores, offsets, path, -1.0, d_scores, counts)
        require_paths(gold_scores, gold=True)
        return gold_scores

    def _count_path(
        self, scores: Floats, offsets: Ints, path: Ints, weight: float, d_scores: Floats, counts: Floats
    ) -> Floats:
        result = np.empty(len(offsets) - 1)
        kernels.score_paths(scores, offsets, self.links, path, result)
        kernels.count_paths(offsets, path, weight, d_scores, counts)
        return result


class _Gold:
    """Gold labels as (N, K) `allowed` tags and, if they leave no choice, as an (N,) `path`."""

    def __init__(self, labels: Bools | Ints, shape: tuple[int, ...]) -> None:
        self._labels, self._shape = np.asarray(labels), shape
        self.path: Ints | None = None
        if self._labels.ndim == 1:
            tags = checked("The gold tags", labels, shape[:1], np.int64)
            unknown = tags.view(np.uint64) >= shape[1]  # or negative
            if not unknown.any():
                self.path = tags.astype(np.int32)
            elif (wrong := tags[unknown & (tags != UNKNOWN)]).size:
                raise tag_out_of_range(wrong[0], shape[1])
        elif np.count_nonzero(self.allowed) == shape[0]:
            path = self.allowed.argmax(axis=1).astype(np.int32)
            if self.allowed[np.arange(len(path)), path].all():
                self.path = path

    @cached_property
    def allowed(self) -> Bools:
        if self._labels.ndim == 1:
            return (self._labels[:, None] == np.arange(self._shape[1])) | (self._labels[:, None] == UNKNOWN)
        return checked("allowed", self._labels, self._shape, np.bool_)


class LikelySpan(NamedTuple):
    """A span of flat positions, its label (such as "PS"), and the probability of exactly that entity."""

    start: int
    end: int
    label: str
    probability: float


class Posterior:
    """The distribution over a batch's paths, with its `log_partition` (B,) and `marginals` (N, K)."""

    def __init__(self, chain: Chain, scores: Floats, offsets: Ints, gold: bool = False) -> None:
        self.chain, self.offsets = chain, offsets
        self.log_partition, self.marginals = np.empty(len(offsets) - 1), np.empty(scores.shape, chain.dtype)
        shape, in_logs = (len(scores), chain.width), np.zeros(len(scores), np.bool_)
        passes = np.empty(shape, chain.dtype), np.empty(shape, chain.dtype)
        self._tables = Tables(self.marginals, *passes, in_logs, chain.factors.table, chain.links.transitions)
        if kernels.scaled_forward_backward(scores, offsets, chain.factors, self._tables, self.log_partition):
            for sequence in np.flatnonzero(np.isnan(self.log_partition)):
                self._redo_in_logs(scores, int(sequence))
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
        for table, logs in ((self._tables.forward, forward), (self._tables.backward, backward)):
            table[rows, : chain.num_tags], table[rows, chain.num_tags :] = logs, -np.inf
        self._tables.in_logs[rows] = True

    @cached_property
    def transition_counts(self) -> Floats:
        """(K, K): the expected number of times that each transition is taken, over the batch."""
        chain = self.chain
        counts = self.add_transition_counts(np.zeros((1, chain.width, chain.width), chain.dtype))
        return counts[0, : chain.num_tags, : chain.num_tags].copy()

    def add_transition_counts(self, counts: Floats) -> Floats:
        """Add the expected transitions to the padded (B or 1, P, P) `counts`, and return those."""
        kernels.count_transitions(self.offsets, self._tables, counts)
        return counts

    @cached_property
    def pair_marginals(self) -> Floats:
        """(N, K, K): P(y[t-1] = i, y[t] = j); zeros at the first position of a sequence."""
        tags, in_logs = self.chain.num_tags, self._tables.in_logs
        follows = np.isin(np.arange(len(in_logs)), self.offsets, invert=True)
        earlier, later = self._tables.forward[:, :tags, None], self._tables.backward[:, None, :tags]
        pairs = np.zeros((len(in_logs), tags, tags), self.chain.dtype)
        t = np.flatnonzero(follows & ~in_logs)
        pairs[t] = earlier[t - 1] * later[t] * self._tables.factors[:tags, :tags]
        t = np.flatnonzero(follows & in_logs)
        pairs[t] = np.exp(earlier[t - 1] + self.chain.transitions + later[t])
        return pairs

    def span_probability(self, starts: Ints, ends: Ints, tags: Ints) -> Floats:
        """(S,): the probability that positions starts[s]:ends[s], of one sequence, carry the (N,) `tags`."""
        result = np.empty(len(starts))
        failed = kernels.span_probabilities(
            checked("starts", starts, result.shape, np.int64),
            checked("ends", ends, result.shape, np.int64),
            checked("tags", tags, self._tables.in_logs.shape, np.int32),
            self._tables,
            result,
        )
        if failed >= 0:
            raise ValueError(f"Span {starts[failed]}:{ends[failed]}, or a tag in it, is out of range.")
        return result

    def likely_spans(self, labels: Sequence[str], threshold: float) -> list[LikelySpan]:
        """Every span with at least that probability, by start. `labels` are the tags' BIOES names."""
        if len(labels) != self.chain.num_tags or not threshold > 0:
            raise ValueError(f"Expected {self.chain.num_tags} labels and a threshold above 0.")
        kinds, tags = span_tags(labels)
        found = kernels.likely_spans(self.offsets, tags, float(threshold), self._tables)
        return [LikelySpan(start, end, kinds[kind], probability) for start, end, kind, probability in found]
