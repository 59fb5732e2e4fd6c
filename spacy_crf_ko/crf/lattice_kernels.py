"""Numba kernels of the sparse lattice, in float64 logs, so that nothing underflows.

M nodes over N positions. The nodes that end at position p are by_end[end_offsets[p]:end_offsets[p + 1]].
Those of sequence b are node_offsets[b]:node_offsets[b + 1]. Kernels write into their last arguments.
"""

import math

import numpy as np

from spacy_crf_ko.kernels import simd
from spacy_crf_ko.kernels.arrays import Floats, Ints
from spacy_crf_ko.kernels.compiling import kernel, lean_kernel
from spacy_crf_ko.kernels.simd import LANES


@lean_kernel
def index_nodes(
    starts: Ints,
    ends: Ints,
    left: Ints,
    right: Ints,
    offsets: Ints,
    node_offsets: Ints,
    end_offsets: Ints,
    by_end: Ints,
) -> tuple[int, int, int, int]:
    """Returns the first bad node or -1, the highest left and right ids, and the number of edges.

    `end_offsets` is (N + 3,) zeros.
    """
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
def viterbi(
    starts: Ints,
    left: Ints,
    right: Ints,
    offsets: Ints,
    node_offsets: Ints,
    end_offsets: Ints,
    by_end: Ints,
    scores: Floats,
    transitions: Floats,
    start: Floats,
    end: Floats,
    best: Floats,
    previous: Ints,
    path: Ints,
) -> tuple[int, int]:
    """Fills `path` from its end. Returns where the path begins, and a sequence with no path or -1."""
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
            best[node], previous[node] = top + scores[node], choice
        top, choice = -math.inf, -1
        for slot in range(end_offsets[stop], end_offsets[stop + 1]):
            other = by_end[slot]
            if best[other] + end[right[other]] > top:
                top, choice = best[other] + end[right[other]], other
        if choice < 0:
            return filled, sequence
        while choice >= 0:
            filled -= 1
            path[filled] = choice
            choice = previous[choice]
    return filled, -1


@lean_kernel
def forward_pass(
    starts: Ints,
    left: Ints,
    right: Ints,
    offsets: Ints,
    node_offsets: Ints,
    end_offsets: Ints,
    by_end: Ints,
    scores: Floats,
    transitions: Floats,
    start: Floats,
    end: Floats,
    forward: Floats,
    edges: Floats,
    masses: Floats,
    marginals: Floats,
    log_partition: Floats,
) -> tuple[int, int]:
    """Returns the number of edges written, and a sequence with no path or -1.

    `forward` is the log of the total of the paths up to and with a node. For each reachable node in
    turn, edges / masses[node] are the probabilities of its predecessors. `marginals`, zeros, gets
    those of the last nodes.
    """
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
                top = start[column]
            elif scores[node] != -math.inf:
                for slot in range(low, high):
                    value = forward[by_end[slot]] + transitions[right[by_end[slot]], column]
                    if value > top or value != value:
                        top = value
                if top != -math.inf:
                    if high - low == 1:
                        edges[edge] = mass = 1.0
                    else:
                        for slot in range(low, high):
                            value = forward[by_end[slot]] + transitions[right[by_end[slot]], column]
                            edges[edge + slot - low] = value - top
                        for lane in range(0, high - low, LANES):
                            shares = simd.exp(simd.load_first(edges, edge + lane, high - low - lane))
                            simd.store(edges, edge + lane, shares)
                            mass += simd.total(shares)
                        top += math.log(mass)
                    edge += high - low
            forward[node], masses[node] = top + scores[node], mass
        top, mass = -math.inf, 0.0
        for slot in range(end_offsets[stop], end_offsets[stop + 1]):
            value = forward[by_end[slot]] + end[right[by_end[slot]]]
            if value > top or value != value:
                top = value
        if top == -math.inf:
            return edge, sequence
        for slot in range(end_offsets[stop], end_offsets[stop + 1]):
            mass += math.exp(forward[by_end[slot]] + end[right[by_end[slot]]] - top)
        top += math.log(mass)
        for slot in range(end_offsets[stop], end_offsets[stop + 1]):
            marginals[by_end[slot]] = math.exp(forward[by_end[slot]] + end[right[by_end[slot]]] - top)
        log_partition[sequence] = top
    return edge, -1


@lean_kernel
def backward_pass(
    starts: Ints, end_offsets: Ints, by_end: Ints, edges: Floats, masses: Floats, marginals: Floats
) -> None:
    """Hands each node's marginal back to its predecessors, and leaves each edge's marginal in `edges`."""
    edge = len(edges)
    for node in range(len(starts) - 1, -1, -1):
        if masses[node] != 0:
            share = marginals[node] / masses[node]
            low = end_offsets[starts[node]]
            for slot in range(end_offsets[starts[node] + 1] - 1, low - 1, -1):
                edge -= 1
                edges[edge] *= share
                marginals[by_end[slot]] += edges[edge]


@kernel
def count_transitions(
    starts: Ints,
    left: Ints,
    right: Ints,
    end_offsets: Ints,
    by_end: Ints,
    edges: Floats,
    masses: Floats,
    weights: Floats,
    counts: Floats,
) -> None:
    """Adds each edge's marginal, times its node's weight, to (L, R) `counts`."""
    edge = 0
    for node in range(len(starts)):
        if masses[node] != 0:
            column, weight = left[node], weights[node]
            for slot in range(end_offsets[starts[node]], end_offsets[starts[node] + 1]):
                counts[column, right[by_end[slot]]] += weight * edges[edge]
                edge += 1


@lean_kernel
def run_probabilities(
    path: Ints,
    bounds: Ints,
    starts: Ints,
    ends: Ints,
    left: Ints,
    right: Ints,
    scores: Floats,
    transitions: Floats,
    forward: Floats,
    marginals: Floats,
    result: Floats,
) -> int:
    """Returns the first run that is out of range or has a gap, or -1."""
    for run in range(len(result)):
        if not 0 <= bounds[run] <= bounds[run + 1] <= len(path):
            return run
        probability, log_share, other = 1.0, 0.0, -1
        for step in range(bounds[run], bounds[run + 1]):
            node = path[step]
            if not 0 <= node < len(starts) or (other >= 0 and ends[other] != starts[node]):
                return run
            if other >= 0:
                log_share += (
                    forward[other] + transitions[right[other], left[node]] + scores[node] - forward[node]
                )
            probability, other = marginals[node], node
        if log_share < 0:
            probability *= math.exp(log_share)
        elif log_share != log_share:  # an unreachable node
            probability *= 0.0
        result[run] = 1.0 if probability > 1.0 else probability
    return -1


@kernel
def _merge(
    others: Ints, steps: Floats, best: Floats, taken: Ints, merged: Floats, nodes: Ints, ranks: Ints
) -> None:
    """The best of best[others[k]] + steps[k], each a falling list, and where each came from."""
    for k in range(len(others)):
        taken[k] = 0
    for rank in range(len(merged)):
        top, choice = -math.inf, -1
        for k in range(len(others)):
            if best[others[k], taken[k]] + steps[k] > top:
                top, choice = best[others[k], taken[k]] + steps[k], k
        if choice < 0:
            return
        merged[rank], nodes[rank], ranks[rank] = top, others[choice], taken[choice]
        taken[choice] += 1


@kernel
def list_viterbi(
    starts: Ints,
    left: Ints,
    right: Ints,
    offsets: Ints,
    node_offsets: Ints,
    end_offsets: Ints,
    by_end: Ints,
    scores: Floats,
    transitions: Floats,
    start: Floats,
    end: Floats,
    best: Floats,
    nodes: Ints,
    ranks: Ints,
) -> None:
    """Fills (M + B, n) tables, of -inf, -1 and -1, with each node's n best paths and their predecessors.

    Row M + b stands for the end of sequence b.
    """
    steps, taken = np.empty(len(starts)), np.empty(len(starts), np.int32)
    for sequence in range(len(offsets) - 1):
        first, stop, closing = offsets[sequence], offsets[sequence + 1], len(starts) + sequence
        if first == stop:
            best[closing, 0] = 0.0
            continue
        for node in range(node_offsets[sequence], node_offsets[sequence + 1]):
            if starts[node] == first:
                best[node, 0] = np.float64(start[left[node]]) + scores[node]
                continue
            others = by_end[end_offsets[starts[node]] : end_offsets[starts[node] + 1]]
            for k in range(len(others)):
                steps[k] = np.float64(transitions[right[others[k]], left[node]]) + scores[node]
            _merge(others, steps, best, taken, best[node], nodes[node], ranks[node])
        others = by_end[end_offsets[stop] : end_offsets[stop + 1]]
        for k in range(len(others)):
            steps[k] = end[right[others[k]]]
        _merge(others, steps, best, taken, best[closing], nodes[closing], ranks[closing])


@kernel
def trace_back(nodes: Ints, ranks: Ints, row: int, rank: int, path: Ints) -> int:
    """Fills `path` from its end, out of list_viterbi's tables, and returns where it begins."""
    filled = len(path)
    while nodes[row, rank] >= 0:
        row, rank = nodes[row, rank], ranks[row, rank]
        filled -= 1
        path[filled] = row
    return filled
