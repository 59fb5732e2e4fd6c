"""The Numba kernels of the linear chain.

A batch has B sequences and N positions. There are K tags, and P is K padded to whole vectors.
Kernels write into their last arguments.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from spacy_crf_ko.kernels import simd
from spacy_crf_ko.kernels.arrays import Bools, Floats, Ints
from spacy_crf_ko.kernels.compiling import kernel, lean_kernel
from spacy_crf_ko.kernels.simd import LANES, load, load_first, load_repeated, maximum, repeated, store

# The rows of `Links.borders`. A sequence of one position takes row AT_START + AT_END.
INSIDE, AT_START, AT_END = range(3)
# The columns of `steps`: a tag's probability on its own, and given the tag before it.
ALONE, GIVEN_PREVIOUS = range(2)


class Links(NamedTuple):
    """A chain's own scores, padded with forbidden tags."""

    transitions: Floats  # (P, P) as [from, to]
    transposed: Floats  # (P, P) as [to, from]
    borders: Floats  # (4, P) what a position's scores gain by its place in the sequence


class Factors(NamedTuple):
    """A chain's transitions as factors of probabilities, and the limits of computing with those."""

    table: Floats  # (P, P) exp(transitions - shift)
    transposed: Floats
    shift: float
    borders: Floats  # as in `Links`, still in logs
    floor: float
    tolerance: float


# The `Links`, 1 / temperature and the tempered `Factors`. Numba takes plain tuples from Python far faster.
Decoding = tuple[tuple[Any, ...], float, tuple[Any, ...]]


class Tables(NamedTuple):
    """The results of forward-backward.

    P(y[t-1] = i, y[t] = j) = forward[t-1, i] * factors[i, j] * backward[t, j]. In the rows that are
    `in_logs`, it is exp(forward[t-1, i] + transitions[i, j] + backward[t, j]).
    """

    marginals: Floats  # (N, K)
    forward: Floats  # (N, P)
    backward: Floats  # (N, P)
    in_logs: Bools  # (N,)
    factors: Floats  # (P, P)
    transitions: Floats  # (P, P)


@lean_kernel
def longest_sequence(offsets: Ints, positions: int) -> int:
    """Return the length of the longest sequence, or -1 unless the offsets rise from 0 to `positions`."""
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
def viterbi(scores: Floats, offsets: Ints, links: Links, best: Floats, path: Ints) -> int:
    """Fill `path` with the best tags, and return the first sequence that has no path, or -1.

    `best` is (longest sequence, P) scratch.
    """
    transitions, transposed, borders = links
    tags, width = scores.shape[1], len(transitions)
    nothing = repeated(best, -math.inf)
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        shift = repeated(best, 0.0)  # keeps the sums small, and so precise, on long sequences
        for t in range(first, last + 1):
            row = (t - first) * width
            border = (AT_START * (t == first) + AT_END * (t == last)) * width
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
            for i in range(0, width, LANES):
                value = load(best, (t - first) * width + i)
                if t < last:
                    value = value + load(transposed, tag * width + i)
                highest = simd.largest(maximum(nothing, value))  # which passes over NaN
                lane = simd.first_lane_with(value, repeated(best, highest))
                if highest > top:
                    top, choice = highest, i + lane
            if choice < 0:
                return sequence
            path[t] = tag = choice
    return -1


@lean_kernel
def _product(rows: Floats, row: int, matrix: Floats, column: int, tags: int) -> Any:
    """Return the vector of rows[row] @ matrix from `column` on. Four sums hide each addition's latency."""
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
    scores: Floats, offsets: Ints, model: Factors, tables: Tables, log_partition: Floats
) -> int:
    """Run forward-backward on scaled probabilities, and return how many sequences that failed for.

    Every forward value is raised by `floor`, which exceeds whatever underflow took from it. The
    backward pass then knows the share of the total that is owed to the floor. Where that passes
    `tolerance`, the sequence has failed, and its log partition is NaN.
    """
    factors, factors_transposed, factor_shift, borders, floor, tolerance = model
    marginals, forward, backward = tables.marginals, tables.forward, tables.backward
    tags, width = scores.shape[1], len(factors)
    failures = 0
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        log_scale, scale = 0.0, 1.0
        for t in range(first, last + 1):
            row = t * width
            border = (AT_START * (t == first) + AT_END * (t == last)) * width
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
    """Return log(sum(exp(first + second)))."""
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
    """Run forward-backward over one sequence exactly, in float64 logs. `scores` include the borders.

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
def count_transitions(offsets: Ints, tables: Tables, counts: Floats) -> None:
    """Add each sequence's expected transitions to (B, P, P) `counts`, or their sum to (1, P, P) ones."""
    marginals, forward, backward, in_logs, factors, transitions = tables
    tags, width = marginals.shape[1], len(factors)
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
    """Return P(y[t] = j | y[t-1] = i)."""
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
    """Fill (N, 2) `steps` with the probability of each tag of `path`, ALONE and GIVEN_PREVIOUS."""
    for sequence in range(len(offsets) - 1):
        for t in range(offsets[sequence], offsets[sequence + 1]):
            steps[t, ALONE] = steps[t, GIVEN_PREVIOUS] = tables.marginals[t, path[t]]
            if t > offsets[sequence]:
                steps[t, GIVEN_PREVIOUS] = _next_tag_probability(tables, t, path[t - 1], path[t])


@lean_kernel
def span_probabilities(starts: Ints, ends: Ints, tags: Ints, tables: Tables, result: Floats) -> int:
    """Fill in the probability of each span's `tags`. Returns the first span that is out of range, or -1."""
    marginals = tables.marginals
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
    """List (start, end, kind, probability) for each span that reaches the threshold.

    Each row of (C, 4) `kinds` holds the B, I, E and S tags of one kind of span.
    """
    marginals = tables.marginals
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
def score_paths(scores: Floats, offsets: Ints, links: Links, path: Ints, result: Floats) -> None:
    """Fill (B,) `result` with the score of each sequence's part of `path`."""
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        score = 0.0
        for t in range(first, last + 1):
            score += scores[t, path[t]]
            score += links.borders[AT_START * (t == first) + AT_END * (t == last), path[t]]
            if t > first:
                score += links.transitions[path[t - 1], path[t]]
        result[sequence] = score


@kernel
def count_paths(
    offsets: Ints, path: Ints, weight: float, tag_counts: Floats, transition_counts: Floats
) -> None:
    """Add `weight` for each tag and transition of `path`, to (N, K) and to (B or 1, P, P) counts."""
    for sequence in range(len(offsets) - 1):
        slot = sequence % len(transition_counts)
        for t in range(offsets[sequence], offsets[sequence + 1]):
            tag_counts[t, path[t]] += weight
            if t > offsets[sequence]:
                transition_counts[slot, path[t - 1], path[t]] += weight


@kernel
def copy_ends(offsets: Ints, rows: Floats, firsts: Floats, lasts: Floats) -> None:
    """Copy the first and the last of each sequence's (N, K) `rows`, unless it is empty."""
    for sequence in range(len(offsets) - 1):
        for tag in range(rows.shape[1] if offsets[sequence] < offsets[sequence + 1] else 0):
            firsts[sequence, tag] = rows[offsets[sequence], tag]
            lasts[sequence, tag] = rows[offsets[sequence + 1] - 1, tag]


@kernel
def decode(scores: Floats, offsets: Ints, model: Decoding, path: Ints, steps: Floats) -> bool:
    """Run `viterbi`, and then `path_steps` on the scores times `sharpness`, in one call from Python.

    Returns False if the offsets are wrong, a sequence has no path, or one needs the pass in logs.
    """
    links, sharpness, tempered = Links(*model[0]), model[1], Factors(*model[2])
    (size, tags), width = scores.shape, len(links.transitions)
    if longest_sequence(offsets, size) < 0:
        return False
    forward, backward = np.empty((size, width), scores.dtype), np.empty((size, width), scores.dtype)
    if viterbi(scores, offsets, links, forward, path) >= 0:
        return False
    sharpened, marginals = np.empty((size, tags), scores.dtype), np.empty((size, tags), scores.dtype)
    for i in range(0, size * tags, LANES):
        sharp = load_first(scores, i, size * tags - i) * repeated(scores, sharpness)
        simd.store_first(sharpened, i, sharp, size * tags - i)
    tables = Tables(marginals, forward, backward, np.zeros(size, np.bool_), tempered.table, links.transitions)
    if scaled_forward_backward(sharpened, offsets, tempered, tables, np.empty(len(offsets) - 1, np.float64)):
        return False
    path_steps(offsets, path, tables, steps)
    return True
