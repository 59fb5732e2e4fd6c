"""Numba kernels of the dense chain.

N positions, K tags, P = K padded to whole vectors. `borders` (4, P) is added to a position's scores:
row 0 inside a sequence, 1 at its start, 2 at its end, 3 at both. Kernels write into their last arguments.
"""

import math
from typing import Any

import numpy as np

from spacy_crf_ko.kernels import simd
from spacy_crf_ko.kernels.arrays import Bools, Floats, Ints
from spacy_crf_ko.kernels.compiling import kernel, lean_kernel
from spacy_crf_ko.kernels.simd import LANES, load, load_first, load_repeated, maximum, repeated, store

# marginals, forward, backward, the rows of those two that hold logs, factors, transitions
Tables = tuple[Floats, Floats, Floats, Bools, Floats, Floats]


@kernel
def longest_sequence(offsets: Ints, positions: int) -> int:
    """-1 unless the offsets rise from 0 to `positions`."""
    if len(offsets) == 0 or offsets[0] != 0 or offsets[len(offsets) - 1] != positions:
        return -1
    longest = 0
    for sequence in range(len(offsets) - 1):
        length = offsets[sequence + 1] - offsets[sequence]
        if length < 0:
            return -1
        if length > longest:
            longest = length
    return longest


@lean_kernel
def viterbi(
    scores: Floats, offsets: Ints, transitions: Floats, borders: Floats, best: Floats, path: Ints
) -> int:
    """Returns the first sequence with no path, or -1. `best` is (longest, P) scratch."""
    tags, width = scores.shape[1], len(transitions)
    nothing = repeated(best, -math.inf)
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        shift = repeated(best, 0.0)  # keeps the sums small, and so precise, on long sequences
        for t in range(first, last + 1):
            row = (t - first) * width
            border = ((t == first) + 2 * (t == last)) * width
            peak = nothing
            for j in range(0, width, LANES):
                value = load_first(scores, t * tags + j, tags - j) + load(borders, border + j)
                if t > first:
                    a = b = c = d = nothing
                    for i in range(0, tags, 4):
                        source, cell = row - width + i, i * width + j
                        a = maximum(a, load_repeated(best, source) + load(transitions, cell))
                        b = maximum(b, load_repeated(best, source + 1) + load(transitions, cell + width))
                        c = maximum(c, load_repeated(best, source + 2) + load(transitions, cell + 2 * width))
                        d = maximum(d, load_repeated(best, source + 3) + load(transitions, cell + 3 * width))
                    value = value + (maximum(maximum(a, b), maximum(c, d)) - shift)
                store(best, row + j, value)
                peak = maximum(peak, value)
            shift = repeated(best, simd.largest(peak))
        # Finding each predecessor again costs less than keeping K back-pointers a position.
        tag = 0
        for t in range(last, first - 1, -1):
            top, choice = -math.inf, -1
            for i in range(tags):
                candidate = best[t - first, i] + transitions[i, tag] if t < last else best[t - first, i]
                if candidate > top:
                    top, choice = candidate, i
            if choice < 0:
                return sequence
            path[t] = tag = choice
    return -1


@kernel
def _product(rows: Floats, row: int, matrix: Floats, column: int, tags: int) -> Any:
    """One vector of rows[row] @ matrix. Four sums hide the latency of each addition."""
    width = len(matrix)
    a = b = c = d = repeated(rows, 0.0)
    for i in range(0, tags, 4):
        source, cell = row * width + i, i * width + column
        a = a + load_repeated(rows, source) * load(matrix, cell)
        b = b + load_repeated(rows, source + 1) * load(matrix, cell + width)
        c = c + load_repeated(rows, source + 2) * load(matrix, cell + 2 * width)
        d = d + load_repeated(rows, source + 3) * load(matrix, cell + 3 * width)
    return (a + b) + (c + d)


@lean_kernel
def scaled_forward_backward(
    scores: Floats,
    offsets: Ints,
    factors: Floats,
    factors_transposed: Floats,
    factor_shift: float,
    borders: Floats,
    floor: float,
    tolerance: float,
    forward: Floats,
    backward: Floats,
    marginals: Floats,
    log_partition: Floats,
) -> int:
    """Forward-backward on probabilities, with `factors` = exp(transitions - factor_shift).

    Afterwards P(y[t-1] = i, y[t] = j) = forward[t-1, i] * factors[i, j] * backward[t, j].

    Every forward value is raised by `floor`, which exceeds whatever underflow took from it. The
    backward pass then knows the share of the total that is owed to the floor. Where that passes
    `tolerance`, the sequence's log partition is NaN. Returns the number of such sequences.
    """
    tags, width = scores.shape[1], len(factors)
    failures = 0
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        log_scale, scale = 0.0, 1.0
        for t in range(first, last + 1):
            row = t * width
            border = ((t == first) + 2 * (t == last)) * width
            peak = repeated(scores, -math.inf)
            for j in range(0, width, LANES):
                value = load_first(scores, t * tags + j, tags - j) + load(borders, border + j)
                store(backward, row + j, value)
                peak = maximum(peak, value)
            top = simd.largest(peak)
            log_scale += top + factor_shift * (t > first)
            sums = repeated(scores, 0.0)
            for j in range(0, width, LANES):
                value = simd.exp(load(backward, row + j) - repeated(scores, top))
                store(backward, row + j, value)
                if t > first:
                    value = value * _product(forward, t - 1, factors, j, tags)
                value = value + repeated(scores, floor)
                store(forward, row + j, value)
                sums = sums + value
            mass = simd.total(sums)
            inverse = repeated(scores, 1.0 / mass)
            for j in range(0, width, LANES):
                store(forward, row + j, load(forward, row + j) * inverse)
            marginals[t, 0] = 1.0 / mass  # parked until the backward pass
            scale *= mass
            if not 1e-150 < scale < 1e150:
                log_scale += math.log(scale)
                scale = 1.0
        error = step_error = 0.0
        for t in range(last, first - 1, -1):
            row = t * width
            inverse = repeated(scores, marginals[t, 0])
            sums = repeated(scores, 0.0)
            for j in range(0, width, LANES):
                value = repeated(scores, 1.0)
                if t < last:
                    value = _product(backward, t + 1, factors_transposed, j, tags)
                    value = value + repeated(scores, floor + step_error)
                sums = sums + value * inverse
                weighted = value * (load(backward, row + j) * inverse)
                store(backward, row + j, weighted)
                # `weighted` bounds the marginal, and is exactly 0 for a forbidden tag.
                marginal = simd.minimum(load(forward, row + j) * value, weighted)
                simd.store_first(marginals, t * tags + j, marginal, tags - j)
            step_error = floor * simd.total(sums)
            error += step_error
        log_partition[sequence] = log_scale + math.log(scale)
        if not error < tolerance:
            log_partition[sequence] = math.nan
            failures += 1
    return failures


@kernel
def _log_sum(first: Floats, second: Floats) -> float:
    """log(sum(exp(first + second)))"""
    top = -math.inf
    for i in range(len(first)):
        value = first[i] + second[i]
        if math.isnan(value):
            return value
        top = max(top, value)
    if top == -math.inf:
        return top
    mass = 0.0
    for i in range(len(first)):
        if first[i] + second[i] > top - 40:
            mass += math.exp(first[i] + second[i] - top)
    return top + math.log(mass)


@kernel
def log_forward_backward(scores: Floats, transitions: Floats, forward: Floats, backward: Floats) -> float:
    """The exact pass over one sequence in float64 logs; `scores` include the borders.

    Fills (T, K) `forward` and `backward` with the logs of what the scaled pass leaves there, and
    overwrites `scores` with the marginals. Returns the log partition.
    """
    length, tags = scores.shape
    transposed, zeros, log_mass = transitions.T.copy(), np.zeros(tags), np.zeros(length)
    log_partition = 0.0
    for t in range(length):
        for j in range(tags):
            forward[t, j] = scores[t, j] + (_log_sum(forward[t - 1], transposed[j]) if t else 0.0)
        log_mass[t] = _log_sum(forward[t], zeros)
        if not log_mass[t] > -math.inf:
            return log_mass[t]
        log_partition += log_mass[t]
        for j in range(tags):
            forward[t, j] -= log_mass[t]
    for t in range(length - 1, -1, -1):
        for i in range(tags):
            later = _log_sum(backward[t + 1], transitions[i]) if t < length - 1 else 0.0
            backward[t, i] = later + scores[t, i] - log_mass[t]
            scores[t, i] = math.exp(forward[t, i] + later)
    return log_partition


@kernel
def count_transitions(
    offsets: Ints,
    forward: Floats,
    backward: Floats,
    in_logs: Bools,
    factors: Floats,
    transitions: Floats,
    tags: int,
    counts: Floats,
) -> None:
    """Adds expected counts to (B, P, P) `counts`, or to (1, P, P) for the batch's sum."""
    width = len(factors)
    for sequence in range(len(offsets) - 1):
        first, stop = offsets[sequence], offsets[sequence + 1]
        base = (sequence % len(counts)) * width * width
        for j in range(0, width if stop > first else 0, LANES):
            if in_logs[first]:
                for t in range(first + 1, stop):
                    for i in range(tags):
                        cell = i * width + j
                        pair = load_repeated(forward, (t - 1) * width + i) + load(transitions, cell)
                        pair = simd.exp(pair + load(backward, t * width + j))
                        store(counts, base + cell, load(counts, base + cell) + pair)
                continue
            for i in range(0, tags, 4):
                a = b = c = d = repeated(counts, 0.0)
                for t in range(first + 1, stop):
                    source, later = (t - 1) * width + i, load(backward, t * width + j)
                    a = a + load_repeated(forward, source) * later
                    b = b + load_repeated(forward, source + 1) * later
                    c = c + load_repeated(forward, source + 2) * later
                    d = d + load_repeated(forward, source + 3) * later
                cell = i * width + j
                for sums in (a, b, c, d):
                    store(counts, base + cell, load(counts, base + cell) + sums * load(factors, cell))
                    cell += width


@lean_kernel
def _next_tag_probability(tables: Tables, t: int, i: int, j: int) -> float:
    """P(y[t] = j | y[t-1] = i)"""
    marginals, forward, backward, in_logs, factors, transitions = tables
    if marginals[t - 1, i] == 0:
        return 0.0
    if in_logs[t]:
        pair = math.exp(np.float64(forward[t - 1, i]) + transitions[i, j] + backward[t, j])
    else:
        pair = np.float64(forward[t - 1, i]) * backward[t, j] * factors[i, j]
    return pair / marginals[t - 1, i]


@lean_kernel
def path_steps(offsets: Ints, path: Ints, tables: Tables, steps: Floats) -> None:
    """Fills (N, 2): the probability of each position's tag alone, and given the one before."""
    for sequence in range(len(offsets) - 1):
        for t in range(offsets[sequence], offsets[sequence + 1]):
            steps[t, 0] = steps[t, 1] = tables[0][t, path[t]]
            if t > offsets[sequence]:
                steps[t, 1] = _next_tag_probability(tables, t, path[t - 1], path[t])


@lean_kernel
def span_probabilities(starts: Ints, ends: Ints, tags: Ints, tables: Tables, result: Floats) -> int:
    """Returns the first span that is out of range, or -1."""
    marginals = tables[0]
    for span in range(len(starts)):
        if not 0 <= starts[span] <= ends[span] <= len(tags):
            return span
        probability = 1.0
        for t in range(starts[span], ends[span]):
            if not 0 <= tags[t] < marginals.shape[1]:
                return span
            if t == starts[span]:
                probability = marginals[t, tags[t]]
            else:
                probability *= _next_tag_probability(tables, t, tags[t - 1], tags[t])
        result[span] = 1.0 if probability > 1.0 else probability
    return -1


@kernel
def likely_spans(
    offsets: Ints, kinds: Ints, threshold: float, tables: Tables
) -> list[tuple[int, int, int, float]]:
    """(start, end, kind, probability) for `kinds` (C, 4), each row the tags B, I, E and S."""
    marginals = tables[0]
    found = [(0, 0, 0, 0.0) for _ in range(0)]
    for sequence in range(len(offsets) - 1):
        for first in range(offsets[sequence], offsets[sequence + 1]):
            for kind in range(len(kinds)):
                tag, inside, closing, single = kinds[kind, 0], kinds[kind, 1], kinds[kind, 2], kinds[kind, 3]
                if marginals[first, single] >= threshold:
                    found.append((first, first + 1, kind, min(1.0, marginals[first, single])))
                still_open = 1.0 * marginals[first, tag]
                for t in range(first + 1, offsets[sequence + 1]):
                    if not still_open >= threshold:
                        break
                    closed = still_open * _next_tag_probability(tables, t, tag, closing)
                    if closed >= threshold:
                        found.append((first, t + 1, kind, min(1.0, closed)))
                    still_open *= _next_tag_probability(tables, t, tag, inside)
                    tag = inside
    return found


@kernel
def score_paths(
    scores: Floats, offsets: Ints, path: Ints, transitions: Floats, borders: Floats, result: Floats
) -> None:
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        score = 0.0
        for t in range(first, last + 1):
            score += scores[t, path[t]]
            score += borders[(t == first) + 2 * (t == last), path[t]]
            if t > first:
                score += transitions[path[t - 1], path[t]]
        result[sequence] = score


@kernel
def count_paths(
    offsets: Ints, path: Ints, weight: float, tag_counts: Floats, transition_counts: Floats
) -> None:
    """Adds `weight` for each tag and transition taken; `transition_counts` is as in count_transitions."""
    for sequence in range(len(offsets) - 1):
        slot = sequence % len(transition_counts)
        for t in range(offsets[sequence], offsets[sequence + 1]):
            tag_counts[t, path[t]] += weight
            if t > offsets[sequence]:
                transition_counts[slot, path[t - 1], path[t]] += weight


@kernel
def decode(
    scores: Floats,
    offsets: Ints,
    path: Ints,
    steps: Floats,
    transitions: Floats,
    borders: Floats,
    sharpness: float,
    factors: Floats,
    factors_transposed: Floats,
    factor_shift: float,
    tempered_borders: Floats,
    floor: float,
    tolerance: float,
) -> bool:
    """Fills `path` by `viterbi`, and `steps` by `path_steps` with the scores times `sharpness`.

    False if the offsets are wrong, a sequence has no path, or one needs the pass in logs.
    """
    size, tags = scores.shape
    if longest_sequence(offsets, size) < 0:
        return False
    forward, backward = (
        np.empty((size, len(factors)), scores.dtype),
        np.empty((size, len(factors)), scores.dtype),
    )
    if viterbi(scores, offsets, transitions, borders, forward, path) >= 0:
        return False
    tempered, marginals = np.empty((size, tags), scores.dtype), np.empty((size, tags), scores.dtype)
    for i in range(0, size * tags, LANES):
        sharp = load_first(scores, i, size * tags - i) * repeated(scores, sharpness)
        simd.store_first(tempered, i, sharp, size * tags - i)
    if scaled_forward_backward(
        tempered,
        offsets,
        factors,
        factors_transposed,
        factor_shift,
        tempered_borders,
        floor,
        tolerance,
        forward,
        backward,
        marginals,
        np.empty(len(offsets) - 1),
    ):
        return False
    in_logs = np.zeros(size, np.bool_)
    path_steps(offsets, path, (marginals, forward, backward, in_logs, factors, transitions), steps)
    return True
