"""L-BFGS, orthant-wise under an L1 penalty (OWL-QN; Andrew and Gao 2007), on every core."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..kernels.compiling import kernel
from .dataset import Dataset
from .layout import Layout
from .log import Step

_BATCH_CELLS = 1 << 17  # positions times padded labels: what stays in the processor's cache


def train(data: Dataset, layout: Layout, weights: Floats, settings: Any) -> Iterator[Step]:
    """Yield the weights after each iteration, until the gradient is small."""
    ends = data.items.offsets[1:]
    shares = _split(np.arange(len(ends)), ends * settings.n_jobs // (ends[-1] + 1))
    batches = [_split(share, ends[share] // max(_BATCH_CELLS // layout.width, 512)) for share in shares]
    table, sums = layout.table(), [layout.table() for _ in shares]

    def work(share: int) -> tuple[float, Floats]:
        sums[share][:] = 0
        loss = sum(
            data.add_loss(layout, table, settings.objective, batch, sums[share], table[:0])
            for batch in batches[share]
        )
        return loss, sums[share].take(layout.slots)

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        _place(weights, layout.slots, table)
        others = [pool.submit(work, share) for share in range(1, len(shares))]
        loss, gradient = work(0)
        for other in others:
            loss += other.result()[0]
            gradient += other.result()[1]
        return loss + _penalise(weights, settings.c1, settings.c2, gradient), gradient

    with ThreadPoolExecutor(len(shares)) as pool:
        yield from _minimise(evaluate, weights, settings)


def _split(sequences: Ints, groups: Ints) -> list[Ints]:
    return np.split(sequences, np.flatnonzero(np.diff(groups)) + 1)


def _minimise(
    evaluate: Callable[[Floats], tuple[float, Floats]], weights: Floats, settings: Any
) -> Iterator[Step]:
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=settings.num_memories)
    loss, gradient = evaluate(weights)
    descent = _steepest_descent(weights, gradient, settings.c1)
    while (norm := length_of(descent)) > settings.epsilon * max(1.0, length_of(weights)):
        direction, step = _direction(descent, history), 1.0 if history else 1 / norm
        for trials in range(1, settings.max_linesearch + 1):  # noqa: B007
            trial = np.empty_like(weights)
            promised = _advance(weights, direction, descent, step, settings.c1 > 0, trial)
            trial_loss, trial_gradient = evaluate(trial)
            if promised > 0 and trial_loss <= loss - 1e-4 * promised:
                break
            step /= 2
        else:
            if not history:  # rounding hides any further gain
                return
            history.clear()
            continue
        moved, change = trial - weights, trial_gradient - gradient
        if (curvature := _dot(moved, change)) > 0:
            history.append((moved, change, curvature))
        weights, gradient, loss = trial, trial_gradient, trial_loss
        descent = _steepest_descent(weights, gradient, settings.c1)
        search = {"linesearch_trials": trials, "linesearch_step": step}
        yield weights, {"loss": loss, "error_norm": length_of(descent), **search}


def length_of(vector: Floats) -> float:
    return _dot(vector, vector) ** 0.5


def _direction(descent: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    """Multiply `descent` by the inverse Hessian that the history suggests, by the two-loop recursion."""
    direction, shares = descent.copy(), []
    for moved, change, curvature in reversed(history):
        shares.append(_dot(moved, direction) / curvature)
        _add_multiple(direction, -shares[-1], change)
    if history:
        direction *= np.float32(history[-1][2] / _dot(history[-1][1], history[-1][1]))
    for moved, change, curvature in history:
        _add_multiple(direction, shares.pop() - _dot(change, direction) / curvature, moved)
    return direction


@kernel
def _dot(first: Floats, second: Floats) -> float:
    """Sum in float64. BLAS is avoided, as its idle threads would spin on the cores that the batches need."""
    total = 0.0
    for i in range(len(first)):
        total += np.float64(first[i]) * second[i]
    return total


@kernel
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += np.float32(factor) * source[i]


@kernel
def _place(weights: Floats, slots: Ints, table: Floats) -> None:
    for i in range(len(weights)):
        table[np.uint64(slots[i])] = weights[i]


@kernel
def _penalise(weights: Floats, c1: float, c2: float, gradient: Floats) -> float:
    """Returns both penalties, and adds the gradient of the smooth one."""
    penalty = 0.0
    for i in range(len(weights)):
        penalty += c1 * abs(weights[i]) + c2 * weights[i] * weights[i]
        gradient[i] += np.float32(2 * c2) * weights[i]
    return penalty


@kernel
def _steepest_descent(weights: Floats, gradient: Floats, c1: float) -> Floats:
    """Minus the pseudo-gradient, which is 0 for a zero weight that the L1 penalty holds in place."""
    descent, pull = np.empty_like(weights), np.float32(c1)
    for i in range(len(weights)):
        held = min(max(-gradient[i], -pull), pull)
        descent[i] = -gradient[i] - (pull if weights[i] > 0 else -pull if weights[i] < 0 else held)
    return descent


@kernel
def _advance(
    weights: Floats, direction: Floats, descent: Floats, step: float, orthant_wise: bool, trial: Floats
) -> float:
    """Takes a step, which under L1 stops at zero and never goes uphill. Returns the gain by the slope."""
    promised = 0.0
    for i in range(len(weights)):
        value = weights[i] + np.float32(step) * direction[i]
        value = weights[i] if orthant_wise & (direction[i] * descent[i] <= 0) else value
        trial[i] = np.float32(0) if orthant_wise & (value * weights[i] < 0) else value
        promised += np.float64(trial[i] - weights[i]) * descent[i]
    return promised
