"""The lattice on flat NumPy arrays: scored spans of any length, joined by transitions."""

from functools import cached_property

import numpy as np

from spacy_crf_ko.crf import lattice_kernels as kernels
from spacy_crf_ko.crf.chain_kernels import longest_sequence
from spacy_crf_ko.crf.flat import Loss, NoPathError, RankedPath, checked, precision_of, require_paths
from spacy_crf_ko.crf.lattice_kernels import Graph, Rankings, Scores, Sums
from spacy_crf_ko.kernels.arrays import Bools, Floats, Ints
from spacy_crf_ko.kernels.simd import LANES


class Lattice:
    """A batch's candidate spans, such as the possible words of its sentences.

    There are M nodes, sorted by start. Node m covers the flat positions starts[m]:ends[m] of one sequence.
    Sequence b is positions offsets[b]:offsets[b + 1], and a path tiles it. A path scores its nodes,
    transitions[right[a], left[b]] between neighbours a and b, start[left[first]] and end[right[last]].
    Everything is computed at the precision of the nodes' scores.
    """

    def __init__(self, starts: Ints, ends: Ints, left: Ints, right: Ints, offsets: Ints) -> None:
        shape = (len(starts),)
        self.starts = checked("starts", starts, shape, np.int32)
        self.ends = checked("ends", ends, shape, np.int32)
        self.left = checked("left", left, shape, np.int32)
        self.right = checked("right", right, shape, np.int32)
        self.offsets = offsets = checked("offsets", offsets, (len(offsets),), np.int64)
        if len(offsets) == 0 or longest_sequence(offsets, offsets[-1]) < 0:
            raise ValueError("offsets must rise from 0.")
        self.node_offsets = np.empty(len(offsets), np.int64)
        self.end_offsets, self.by_end = np.zeros(offsets[-1] + 3, np.int32), np.empty(shape, np.int32)
        index = (offsets, self.node_offsets, self.end_offsets, self.by_end)
        self.graph = Graph(self.starts, self.ends, self.left, self.right, *index)
        bad, self._top_left, self._top_right, self.num_edges = kernels.index_nodes(self.graph)
        if bad >= 0:
            raise ValueError(
                f"Node {bad} ({starts[bad]}:{ends[bad]}) is empty, out of order, not within one sequence, "
                "or has a negative left or right id."
            )

    def check_shapes(self, scores: tuple[int, ...], transitions: tuple[int, ...]) -> None:
        if scores != self.starts.shape:
            raise ValueError(f"scores must have shape {self.starts.shape}, not {scores}.")
        if len(transitions) != 2 or self._top_right >= transitions[0] or self._top_left >= transitions[1]:
            raise ValueError(
                f"transitions of shape {transitions} don't cover right ids up to {self._top_right} "
                f"and left ids up to {self._top_left}."
            )

    def check(self, scores: Floats, transitions: Floats, start: Floats, end: Floats) -> Scores:
        """Return the scores as the kernels take them, or raise if their shapes don't fit the nodes."""
        dtype = precision_of(scores)
        self.check_shapes(scores.shape, transitions.shape)
        return Scores(
            np.ascontiguousarray(scores, dtype),
            np.ascontiguousarray(transitions, dtype),
            checked("start", start, transitions.shape[1:], dtype),
            checked("end", end, transitions.shape[:1], dtype),
        )

    def viterbi(self, scores: Floats, transitions: Floats, start: Floats, end: Floats) -> Ints:
        """Return the indices of the nodes on the best paths, in order."""
        count = len(self.starts)
        path = np.empty(count, np.int32)
        scratch = np.empty(count), np.empty(count, np.int32)
        first, failed = kernels.viterbi(
            self.graph, self.check(scores, transitions, start, end), *scratch, path
        )
        if failed >= 0:
            raise NoPathError(failed)
        return path[first:]

    def nbest(
        self, scores: Floats, transitions: Floats, start: Floats, end: Floats, n: int
    ) -> list[list[RankedPath]]:
        """For each sequence, the nodes and scores of its `n` best paths, or of all if it has fewer."""
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}.")
        shape = (len(self.starts) + len(self.offsets) - 1, n)
        best, (nodes, ranks) = np.full(shape, -np.inf), np.full((2, *shape), -1, np.int32)
        kernels.list_viterbi(
            self.graph, self.check(scores, transitions, start, end), Rankings(best, nodes, ranks)
        )
        return self.read_paths(best[len(self.starts) :], nodes, ranks)

    def read_paths(self, totals: Floats, nodes: Ints, ranks: Ints) -> list[list[RankedPath]]:
        """Trace the paths whose scores are (B, n) `totals` back through the int32 tables of `Rankings`."""
        require_paths(totals[:, 0])
        scratch = np.empty(len(self.starts), np.int32)
        return [
            [
                RankedPath(scratch[kernels.trace_back(nodes, ranks, row, rank, scratch) :].copy(), score)
                for rank, score in enumerate(scores)
                if score > -np.inf
            ]
            for row, scores in enumerate(totals.tolist(), len(self.starts))
        ]

    def posterior(
        self, scores: Floats, transitions: Floats, start: Floats, end: Floats
    ) -> "LatticePosterior":
        """The distribution over paths, from one forward-backward pass."""
        return LatticePosterior(self, self.check(scores, transitions, start, end))

    def loss(
        self,
        scores: Floats,
        transitions: Floats,
        start: Floats,
        end: Floats,
        allowed: Bools,
        margin: float = 0.0,
    ) -> Loss:
        """Return the negative log probability of the paths made of (M,) `allowed` nodes, with its gradients.

        `margin` is first added to the score of every other node.
        """
        given = self.check(scores, transitions, start, end)
        scores = given.nodes
        allowed = checked("allowed", allowed, scores.shape, np.bool_)
        raised = scores + ~allowed * scores.dtype.type(margin) if margin else scores
        free = LatticePosterior(self, given._replace(nodes=raised))
        gold = LatticePosterior(self, given._replace(nodes=np.where(allowed, scores, -np.inf)), gold=True)
        d_scores = free.marginals - gold.marginals
        return Loss(
            float((free.log_partition - gold.log_partition).sum()),
            d_scores,
            free.transition_counts - gold.transition_counts,
            *self.border_sums(d_scores, transitions.shape),
        )

    @cached_property
    def sequence_of(self) -> Ints:
        """(M,): each node's sequence."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.node_offsets))

    @cached_property
    def is_first(self) -> Bools:
        return self.starts == self.offsets[self.sequence_of]

    @cached_property
    def is_last(self) -> Bools:
        return self.ends == self.offsets[self.sequence_of + 1]

    def border_sums(self, values: Floats, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Sum (M,) values over the first nodes by left id, (L,), and over the last ones by right id, (R,)."""
        at_start = np.bincount(self.left[self.is_first], values[self.is_first], shape[1])
        at_end = np.bincount(self.right[self.is_last], values[self.is_last], shape[0])
        return at_start.astype(values.dtype), at_end.astype(values.dtype)


class LatticePosterior:
    """The distribution over a lattice's paths, with its `log_partition` (B,) and node `marginals` (M,)."""

    def __init__(self, lattice: Lattice, scores: Scores, gold: bool = False) -> None:
        self.lattice, self._scores = lattice, scores
        count, dtype = len(lattice.starts), scores.nodes.dtype
        self.log_partition, self.marginals = np.empty(len(lattice.offsets) - 1), np.zeros(count, dtype)
        edges, masses = np.empty(lattice.num_edges + LANES, dtype), np.empty(count, dtype)
        self._sums = Sums(np.empty(count), edges, masses, self.marginals, self.log_partition)
        if (failed := kernels.forward_backward(lattice.graph, scores, self._sums)) >= 0:
            raise NoPathError(failed, gold)

    @cached_property
    def transition_counts(self) -> Floats:
        """(R, L): the expected number of times that each transition is taken, over the batch."""
        return self.weighted_transition_counts(np.ones(len(self.log_partition)))

    def weighted_transition_counts(self, weights: Floats) -> Floats:
        """Return the (R, L) expected transition counts, with sequence b counted weights[b] times."""
        lattice, transitions = self.lattice, self._scores.transitions
        weights = checked("weights", weights, self.log_partition.shape, np.float64)[lattice.sequence_of]
        counts = np.zeros(transitions.shape[::-1])
        kernels.count_transitions(lattice.graph, self._sums, weights, counts)
        return counts.T.astype(transitions.dtype, order="C")

    def run_probability(self, path: Ints, bounds: Ints) -> Floats:
        """(T,): the probability that the path holds the consecutive nodes path[bounds[t]:bounds[t + 1]]."""
        path, bounds = (
            checked("path", path, (len(path),), np.int32),
            checked("bounds", bounds, (len(bounds),), np.int64),
        )
        result = np.empty(len(bounds) - 1)
        failed = kernels.run_probabilities(self.lattice.graph, self._scores, self._sums, path, bounds, result)
        if failed >= 0:
            raise ValueError(f"Run {failed} is out of range, or its nodes are not neighbours.")
        return result
