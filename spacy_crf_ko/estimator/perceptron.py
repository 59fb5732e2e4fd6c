"""Learning from mistakes: the averaged perceptron, passive-aggressive updates and AROW."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..crf.chain_kernels import Links, viterbi
from ..kernels.arrays import Floats, Ints
from ..kernels.compiling import kernel
from .dataset import Dataset, Gold
from .layout import Cells, Layout, cell_of, score_items
from .log import Step
from .vocabulary import Items

_PA, _PA_I, _PA_II, _PERCEPTRON, _AROW = range(5)


class _Learner(NamedTuple):
    """An update rule's settings, and its tables, which are all in the layout of the weights."""

    rule: int
    aggressiveness: float
    error_sensitive: bool
    gamma: float
    table: Floats
    dated: Floats  # the sum of each update times its step, from which the mean over all steps follows
    variance: Floats
    difference: Floats  # the features of the truth less those of the guess; zeros between updates


def train(data: Dataset, layout: Layout, weights: Floats, settings: Any) -> Iterator[Step]:
    """Yield the weights after each epoch. The loss is the sum of the sequences' error rates."""
    rule = {"pa": settings.pa_type, "ap": _PERCEPTRON, "arow": _AROW}[settings.algorithm]
    averages = rule == _PERCEPTRON or (rule != _AROW and settings.averaging)
    table, width = layout.table(weights), layout.width
    tables = table, np.zeros(len(table)), layout.table(settings.variance), layout.table()
    learner = _Learner(rule, settings.c, settings.error_sensitive, settings.gamma, *tables)
    transitions = table[: width**2].reshape(width, width)
    transitions[layout.num_labels :] = transitions[:, layout.num_labels :] = -np.inf
    links = Links(transitions, transitions.T.copy(), np.zeros((4, width), np.float32))
    count, random = len(data.weights), np.random.default_rng(settings.random_state)
    for number in range(settings.max_iterations):
        order = random.permutation(count)
        loss = _epoch(data.items, data.gold, order, number * count, layout.cells, links, learner)
        late = learner.dated[layout.slots] / ((number + 1) * count) if averages else 0
        yield (table[layout.slots] - late).astype(np.float32), {"loss": loss}
        if loss / count < settings.epsilon:
            return


@kernel
def _epoch(
    items: Items, gold: Gold, order: Ints, step: int, cells: Cells, links: Links, learner: _Learner
) -> float:
    """Decode the sequences in that order, and learn from each that comes out wrong."""
    bounds, attributes, values, offsets = items
    width, choices, labels, loss = cells.width, gold.choices, gold.choices.shape[1], 0.0
    whole, difference = np.zeros(2, np.int64), learner.difference
    for index in range(len(order)):
        first, length = offsets[order[index]], offsets[order[index] + 1] - offsets[order[index]]
        scores, scratch = np.empty((length, labels), np.float32), np.empty((length, width), np.float32)
        score_items(learner.table, cells, items, np.arange(first, first + length), scores)
        whole[1], guess, truth = length, np.zeros(length, np.int32), gold.rows[first : first + length].copy()
        viterbi(scores, whole, links, scratch, guess)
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
            viterbi(scores, whole, links, scratch, truth)
        touched, count = np.empty(2 * (bounds[first + length] - bounds[first] + length), np.int64), 0
        for path, sign in ((truth, 1.0), (guess, -1.0)):
            for t in range(length):
                if t and cells.labels[path[t - 1] * width + path[t]] >= 0:
                    touched[count] = path[t - 1] * width + path[t]
                    difference[touched[count]] += sign
                    count += 1
                for entry in range(bounds[first + t], bounds[first + t + (truth[t] != guess[t])]):
                    cell = cell_of(cells, attributes[entry], path[t])
                    if cell >= 0:
                        touched[count] = cell
                        difference[cell] += sign * values[entry]
                        count += 1
        _update(touched[:count], errors, gold.weights[order[index]], step + index, learner)
        for cell in touched[:count]:
            if cell < width * width:
                links.transposed[cell % width, cell // width] = learner.table[cell]
        loss += gold.weights[order[index]] * errors / length
    return loss


@kernel
def _update(cells: Ints, errors: int, weight: float, step: int, learner: _Learner) -> None:
    """Move the weights of those cells along the learner's `difference`, and zero that again."""
    rule, aggressiveness, error_sensitive, gamma, table, dated, variance, difference = learner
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
