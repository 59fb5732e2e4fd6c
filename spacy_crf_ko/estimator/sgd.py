"""Stochastic gradient descent with an L2 penalty and a falling rate (Bottou's schedule)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..kernels.arrays import Floats, Ints
from .dataset import Dataset
from .layout import Layout
from .log import Step

_BATCH = 16  # sequences a step, at the most


def train(data: Dataset, layout: Layout, weights: Floats, settings: Any) -> Iterator[Step]:
    """Find a good first learning rate on a sample, and then yield the weights after each epoch."""
    count, random = len(data.weights), np.random.default_rng(settings.random_state)
    decay, active = 2 * settings.c2 / count, layout.table(1.0)
    batch = min(_BATCH, 1 + count // 100)

    def epoch(table: Floats, order: Ints, first_rate: float, seen: int) -> float:
        loss, scale = 0.0, 1.0  # the weights are scale * table, so that decay costs one multiplication
        for start in range(0, len(order), batch):
            sequences = order[start : start + batch]
            rate = first_rate / (1 + first_rate * decay * (seen + start))
            loss += data.add_loss(
                layout, table, settings.objective, sequences, table, active, scale, -rate / scale
            )
            scale /= 1 + rate * decay * len(sequences)
            if scale < 1e-4:
                table *= np.float32(scale)
                scale = 1.0
        table *= np.float32(scale)
        return loss

    sample = random.permutation(count)[: settings.calibration_samples]

    def loss_after_sample(rate: float) -> float:
        table = layout.table(weights)
        loss = epoch(table, sample, rate, 0) + decay / 2 * len(sample) * float(np.square(table).sum())
        return loss if math.isfinite(loss) else math.inf

    # Walk from the suggested rate in whichever direction the loss falls.
    losses = {0: loss_after_sample(settings.calibration_eta)}
    most = min(settings.calibration_candidates, settings.calibration_max_trials)
    for sign in (1, -1):
        power = 0
        while len(losses) < most and losses[power] <= min(losses.values()):
            power += sign
            losses[power] = loss_after_sample(settings.calibration_eta * settings.calibration_rate**power)
    rate = settings.calibration_eta * settings.calibration_rate ** min(losses, key=losses.__getitem__)
    table = layout.table(weights)
    for number in range(settings.max_iterations):
        loss = epoch(table, random.permutation(count), rate, number * count)
        yield table[layout.slots], {"loss": loss + settings.c2 * float(np.square(table).sum())}
