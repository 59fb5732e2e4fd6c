"""The Numba kernels of the lattice. They sum in float64 logs, so that nothing underflows.

A batch has B sequences, N positions and M nodes. Kernels write into their last arguments.
"""

import math
from typing import NamedTuple

import numpy as np

from spacy_crf_ko.kernels import simd
from spacy_crf_ko.kernels.arrays import Floats, Ints
from spacy_crf_ko.kernels.compiling import kernel, lean_kernel
from spacy_crf_ko.kernels.simd import LANES


class Graph(NamedTuple):
    """The nodes of a lattice, sorted by start. `index_nodes` fills the last three fields."""

    starts: Ints  # (M,)
    ends: Ints  # (M,)
    left: Ints  # (M,) the column of the transitions into a node
    right: Ints  # (M,) the row of the transitions out of it
    offsets: Ints  # (B + 1,) where each sequence's positions begin
    node_offsets: Ints  # (B + 1,) where its nodes begin
    end_offsets: Ints  # (N + 3,) the nodes that end at p are by_end[end_offsets[p]:end_offsets[p + 1]]
    by_end: Ints  # (M,)


class Scores(NamedTuple):
    """The four kinds of score that a path adds up."""

    nodes: Floats  # (M,)
    transitions: Floats  # (R, L)
    start: Floats  # (L,)
    end: Floats  # (R,)
    sharpness: float = 1.0  # probabilities come from the scores times this


class Sums(NamedTuple):
    """What the forward and backward passes compute."""

    forward: Floats  # (M,) float64: the log of the total of the paths up to and including a node
    edges: Floats  # (edges + LANES,) for each reachable node in turn, a weight for each predecessor
    masses: Floats  # (M,) the sum of a node's weights in `edges`
    marginals: Floats  # (M,) zeros at first
    log_partition: Floats  # (B,) float64


class Rankings(NamedTuple):
    """The n best paths into each node, as (M + B, n) tables. Row M + b is the end of sequence b."""

    scores: Floats  # -inf where the paths run out
    nodes: Ints  # the node before, or -1
    ranks: Ints  # which of that node's paths is continued


@lean_kernel
def index_nodes(graph: Graph) -> tuple[int, int, int, int]:
    """Index the nodes by sequence and by end, given zeros in `end_offsets`.

    Returns the first invalid node or -1, the highest left and right ids, and the number of edges.
    """
    starts, ends, left, right, offsets, node_offsets, end_offsets, by_end = graph
    node = previous = top_left = top_right = 0
    node_offsets[0] = 0
    for sequence in range(len(offsets) - 1):
        stop = offsets[sequence + 1]
        while node < len(starts) and starts[node] < stop:
            if not previous <= starts[node] < ends[node] <= stop or (left[node] | right[node]) < 0:
                return node, 0, 0, 0
            previous = starts[node]
            top_left = left[node] if left[node] > top_left else top_left
            top_right = right[node] if right[node] > top_right else top_right
            end_offsets[ends[node] + 2] += 1
            node += 1
        node_offsets[sequence + 1] = node
    if node < len(starts):
        return node, 0, 0, 0
    for position in range(1, len(end_offsets)):
        end_offsets[position] += end_offsets[position - 1]
    edges = 0
    for node in range(len(starts)):
        by_end[end_offsets[ends[node] + 1]] = node
        end_offsets[ends[node] + 1] += 1
    for node in range(len(starts)):
        edges += end_offsets[starts[node] + 1] - end_offsets[starts[node]]
    return -1, top_left, top_right, edges


@lean_kernel
def viterbi(graph: Graph, scores: Scores, best: Floats, previous: Ints, path: Ints) -> tuple[int, int]:
    """Fill `path` from its end with the nodes of the best paths. `best` and `previous` are (M,) scratch.

    Returns where the nodes begin in `path`, and a sequence that has no path or -1.
    """
    starts, _, left, right, offsets, node_offsets, end_offsets, by_end = graph
    own, transitions, start, end, _ = scores
    filled = len(path)
    for sequence in range(len(offsets) - 2, -1, -1):
        first, stop = offsets[sequence], offsets[sequence + 1]
        if first == stop:
            continue
        for node in range(node_offsets[sequence], node_offsets[sequence + 1]):
            top, choice, position = -math.inf, -1, starts[node]
            if position == first:
                top = start[left[node]]
            else:
                for slot in range(end_offsets[position], end_offsets[position + 1]):
                    other = by_end[slot]
                    value = best[other] + transitions[right[other], left[node]]
                    if value > top:
                        top, choice = value, other
            best[node], previous[node] = top + own[node], choice
        top, choice = -math.inf, -1
        for slot in range(end_offsets[stop], end_offsets[stop + 1]):
            other = by_end[slot]
            value = best[other] + end[right[other]]
            if value > top:
                top, choice = value, other
        if choice < 0:
            return filled, sequence
        while choice >= 0:
            filled -= 1
            path[filled] = choice
            choice = previous[choice]
    return filled, -1


@lean_kernel
def forward_backward(graph: Graph, scores: Scores, sums: Sums) -> int:
    """Fill `sums`, leaving each edge's marginal in `edges`. Returns a sequence that has no path, or -1."""
    starts, _, left, right, offsets, node_offsets, end_offsets, by_end = graph
    own, transitions, start, end, sharpness = scores
    forward, edges, masses, marginals, log_partition = sums
    edge = 0
    for sequence in range(len(offsets) - 1):
        first, stop = offsets[sequence], offsets[sequence + 1]
        log_partition[sequence] = 0.0
        if first == stop:
            continue
        for node in range(node_offsets[sequence], node_offsets[sequence + 1]):
            position, column = starts[node], left[node]
            low, high = end_offsets[position], end_offsets[position + 1]
            top, mass = -math.inf, 0.0
            if position == first:
                top = start[column] * sharpness
            elif own[node] != -math.inf:
                for slot in range(low, high):
                    value = forward[by_end[slot]] + transitions[right[by_end[slot]], column] * sharpness
                    if value > top or value != value:
                        top = value
                if top != -math.inf:
                    if high - low == 1:
                        edges[edge] = mass = 1.0
                    else:
                        for slot in range(low, high):
                            value = (
                                forward[by_end[slot]] + transitions[right[by_end[slot]], column] * sharpness
                            )
                            edges[edge + slot - low] = value - top
                        for lane in range(0, high - low, LANES):
                            shares = simd.exp(simd.load_first(edges, edge + lane, high - low - lane))
                            simd.store(edges, edge + lane, shares)
                            mass += simd.total(shares)
                        top += math.log(mass)
                    edge += high - low
            forward[node], masses[node] = top + own[node] * sharpness, mass
        top, mass, low, high = -math.inf, 0.0, end_offsets[stop], end_offsets[stop + 1]
        for slot in range(low, high):
            value = forward[by_end[slot]] + end[right[by_end[slot]]] * sharpness
            if value > top or value != value:
                top = value
        if top == -math.inf:
            return sequence
        for slot in range(low, high):
            mass += math.exp(forward[by_end[slot]] + end[right[by_end[slot]]] * sharpness - top)
        log_partition[sequence] = top = top + math.log(mass)
        for slot in range(low, high):
            marginals[by_end[slot]] = math.exp(
                forward[by_end[slot]] + end[right[by_end[slot]]] * sharpness - top
            )
    # From the last nodes back, each hands its marginal to its predecessors by their weights.
    for node in range(len(starts) - 1, -1, -1):
        if masses[node] != 0:
            share = marginals[node] / masses[node]
            for slot in range(end_offsets[starts[node] + 1] - 1, end_offsets[starts[node]] - 1, -1):
                edge -= 1
                edges[edge] *= share
                marginals[by_end[slot]] += edges[edge]
    return -1


@kernel
def count_transitions(graph: Graph, sums: Sums, weights: Floats, counts: Floats) -> None:
    """Add each edge's marginal, times the (M,) weight of the node that it enters, to (L, R) `counts`."""
    starts, _, left, right, _, _, end_offsets, by_end = graph
    edge = 0
    for node in range(len(starts)):
        if sums.masses[node] != 0:
            column, weight = left[node], weights[node]
            for slot in range(end_offsets[starts[node]], end_offsets[starts[node] + 1]):
                counts[column, right[by_end[slot]]] += weight * sums.edges[edge]
                edge += 1


@lean_kernel
def run_probabilities(
    graph: Graph, scores: Scores, sums: Sums, path: Ints, bounds: Ints, result: Floats
) -> int:
    """Fill result[r] with the probability of all of the nodes path[bounds[r]:bounds[r + 1]] together.

    Returns the first such run that is out of range or has a gap, or -1.
    """
    starts, ends, left, right, forward = graph.starts, graph.ends, graph.left, graph.right, sums.forward
    for run in range(len(result)):
        if not 0 <= bounds[run] <= bounds[run + 1] <= len(path):
            return run
        probability, log_share, other = 1.0, 0.0, -1
        for step in range(bounds[run], bounds[run + 1]):
            node = path[step]
            if not 0 <= node < len(starts) or (other >= 0 and ends[other] != starts[node]):
                return run
            if other >= 0:
                gain = np.float64(scores.transitions[right[other], left[node]]) + scores.nodes[node]
                log_share += forward[other] + gain * scores.sharpness - forward[node]
            probability, other = sums.marginals[node], node
        if log_share < 0:
            probability *= math.exp(log_share)
        elif log_share != log_share:  # an unreachable node
            probability *= 0.0
        result[run] = 1.0 if probability > 1.0 else probability
    return -1


@kernel
def _merge(others: Ints, steps: Floats, taken: Ints, row: int, ranked: Rankings) -> None:
    """Rank the paths into `row`, where coming from node others[k] adds steps[k]. `taken` is scratch."""
    best, nodes, ranks = ranked
    for k in range(len(others)):
        taken[k] = 0
    for rank in range(best.shape[1]):
        top, choice = -math.inf, -1
        for k in range(len(others)):
            if best[others[k], taken[k]] + steps[k] > top:
                top, choice = best[others[k], taken[k]] + steps[k], k
        if choice < 0:
            return
        best[row, rank], nodes[row, rank], ranks[row, rank] = top, others[choice], taken[choice]
        taken[choice] += 1


@kernel
def list_viterbi(graph: Graph, scores: Scores, ranked: Rankings) -> None:
    """Fill the tables of `ranked`, which hold -inf, -1 and -1 at first."""
    starts, _, left, right, offsets, node_offsets, end_offsets, by_end = graph
    own, transitions, start, end, _ = scores
    steps, taken = np.empty(len(starts), np.float64), np.empty(len(starts), np.int32)
    for sequence in range(len(offsets) - 1):
        first, stop, closing = offsets[sequence], offsets[sequence + 1], len(starts) + sequence
        if first == stop:
            ranked.scores[closing, 0] = 0.0
            continue
        for node in range(node_offsets[sequence], node_offsets[sequence + 1]):
            if starts[node] == first:
                ranked.scores[node, 0] = np.float64(start[left[node]]) + own[node]
                continue
            others = by_end[end_offsets[starts[node]] : end_offsets[starts[node] + 1]]
            for k in range(len(others)):
                steps[k] = np.float64(transitions[right[others[k]], left[node]]) + own[node]
            _merge(others, steps, taken, node, ranked)
        others = by_end[end_offsets[stop] : end_offsets[stop + 1]]
        for k in range(len(others)):
            steps[k] = end[right[others[k]]]
        _merge(others, steps, taken, closing, ranked)


@kernel
def trace_back(nodes: Ints, ranks: Ints, row: int, rank: int, path: Ints) -> int:
    """Fill `path` from its end with one path of the `Rankings` tables, and return where it begins."""
    filled = len(path)
    while nodes[row, rank] >= 0:
        row, rank = nodes[row, rank], ranks[row, rank]
        filled -= 1
        path[filled] = row
    return filled
