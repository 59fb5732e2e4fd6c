"""Learning from mistakes: the averaged perceptron, passive-aggressive updates and AROW."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from spacy_crf_ko.crf.chain_kernels import viterbi
from spacy_crf_ko.estimator.dataset import Dataset
from spacy_crf_ko.estimator.layout import Layout, Shape, cell_of, score_items
from spacy_crf_ko.kernels.arrays import Bools, Floats, Ints
from spacy_crf_ko.kernels.compiling import kernel

_PA, _PA_I, _PA_II, _PERCEPTRON, _AROW = range(5)


def train(data: Dataset, layout: Layout, weights: Floats, settings: Any) -> Iterator[tuple[float, Floats]]:
    """Yields the sum of the sequences' error rates, and the weights, after each epoch."""
    rule = {"pa": settings.pa_type, "ap": _PERCEPTRON, "arow": _AROW}[settings.algorithm]
    averages = rule == _PERCEPTRON or (rule != _AROW and settings.averaging)
    table, dated, variance = (
        layout.table(weights),
        np.zeros(len(layout.shape[3])),
        layout.table(settings.variance),
    )
    transitions = table[: layout.width**2].reshape(layout.width, layout.width)
    transitions[layout.num_labels :] = transitions[:, layout.num_labels :] = -np.inf
    count, random = len(data.weights), np.random.default_rng(settings.random_state)
    options = rule, float(settings.c), bool(settings.error_sensitive), float(settings.gamma)
    for number in range(settings.max_iterations):
        gold = data.gold, data.choices, data.weights
        loss = _epoch(
            *data.items,
            *gold,
            random.permutation(count),
            number * count,
            options,
            layout.shape,
            table,
            transitions,
            dated,
            variance,
        )
        # `dated` sums each update times its step, from which the mean over all steps follows.
        late = dated[layout.slots] / ((number + 1) * count) if averages else 0
        yield loss, (table[layout.slots] - late).astype(np.float32)
        if loss / count < settings.epsilon:
            return


@kernel
def _epoch(
    bounds: Ints,
    attributes: Ints,
    values: Floats,
    offsets: Ints,
    gold: Ints,
    choices: Bools,
    weights: Floats,
    order: Ints,
    step: int,
    options: tuple[int, float, bool, float],
    shape: Shape,
    table: Floats,
    transitions: Floats,
    dated: Floats,
    variance: Floats,
) -> float:
    width, labels, loss = shape[0], choices.shape[1], 0.0
    borders, whole, difference = (
        np.zeros((4, width), np.float32),
        np.zeros(2, np.int64),
        np.zeros(len(table), np.float32),
    )
    for index in range(len(order)):
        first, length = offsets[order[index]], offsets[order[index] + 1] - offsets[order[index]]
        scores, scratch = np.empty((length, labels), np.float32), np.empty((length, width), np.float32)
        score_items(table, shape, bounds, attributes, values, np.arange(first, first + length), scores)
        whole[1], guess, truth = length, np.zeros(length, np.int32), gold[first : first + length].copy()
        viterbi(scores, whole, transitions, borders, scratch, guess)
        errors, partial = 0, False
        for t in range(length):
            errors += not choices[truth[t], guess[t]]
            partial |= truth[t] >= labels
        if errors == 0:
            continue
        if partial:  # the best path that the labels allow stands for the truth
            for t in range(length):
                for label in range(labels):
                    scores[t, label] = scores[t, label] if choices[truth[t], label] else -math.inf
                truth[t] = 0
            viterbi(scores, whole, transitions, borders, scratch, truth)
        cells, touched = np.empty(2 * (bounds[first + length] - bounds[first] + length), np.int64), 0
        for path, sign in ((truth, 1.0), (guess, -1.0)):
            for t in range(length):
                if t and shape[3][path[t - 1] * width + path[t]] >= 0:
                    cells[touched] = path[t - 1] * width + path[t]
                    difference[cells[touched]] += sign
                    touched += 1
                for entry in range(bounds[first + t], bounds[first + t + (truth[t] != guess[t])]):
                    cell = cell_of(shape, attributes[entry], path[t])
                    if cell >= 0:
                        cells[touched] = cell
                        difference[cell] += sign * values[entry]
                        touched += 1
        _update(
            cells[:touched],
            difference,
            errors,
            weights[order[index]],
            step + index,
            options,
            table,
            dated,
            variance,
        )
        loss += weights[order[index]] * errors / length
    return loss


@kernel
def _update(
    cells: Ints,
    difference: Floats,
    errors: int,
    weight: float,
    step: int,
    options: tuple[int, float, bool, float],
    table: Floats,
    dated: Floats,
    variance: Floats,
) -> None:
    """Moves along the features of the truth less those of the guess, and zeroes that `difference` again."""
    rule, aggressiveness, error_sensitive, gamma = options
    changes, deficit, norm = np.empty(len(cells)), 0.0, 0.0
    for i in range(len(cells)):
        changes[i], difference[cells[i]] = difference[cells[i]], 0.0
        deficit -= changes[i] * table[cells[i]]
        norm += changes[i] ** 2 * (variance[cells[i]] if rule == _AROW else 1.0)
    if norm == 0 or weight == 0:
        return
    cost, size = deficit + (math.sqrt(errors) if error_sensitive else 1.0), 1.0
    if rule == _AROW:
        size = (deficit + errors) / (norm + gamma / weight)
    elif rule == _PERCEPTRON:
        size = weight
    elif rule == _PA_II:
        size = cost / (norm + 0.5 / (aggressiveness * weight))
    else:
        size = min(cost / norm, aggressiveness * weight if rule == _PA_I else math.inf)
    for i in range(len(cells)):
        cell = cells[i]
        change = size * changes[i] * (variance[cell] if rule == _AROW else 1.0)
        table[cell] += change
        dated[cell] += step * change
        if rule == _AROW:
            variance[cell] /= 1.0 + weight * variance[cell] * changes[i] ** 2 / gamma
