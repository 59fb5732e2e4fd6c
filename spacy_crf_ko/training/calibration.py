"""Fit the temperature that makes a component's confidences match how often it is right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.training import Example

_TEMPERATURES = np.geomspace(0.5, 8, 41).round(3).tolist()
_BINS = 10


def calibration_error(confidences: Any, correct: Any) -> float:
    """The gap between confidence and accuracy, averaged over ten equal-width bins by their sizes."""
    confidences = np.asarray(confidences, np.float64)
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(np.int64)
    gaps = np.bincount(bins, confidences - np.asarray(correct))
    return float(np.abs(gaps).sum() / max(len(confidences), 1))


def calibrate(component: Any, examples: Sequence[Example]) -> float:
    """Set the temperature with the least log loss on held-out examples; return the calibration error."""
    judge = component.judge(examples)
    losses = {}
    for temperature in _TEMPERATURES:
        component.cfg["temperature"] = temperature
        confidences, correct = judge()
        likelihoods = np.where(correct, confidences, 1 - confidences).clip(1e-4)
        # The second term keeps a handful of examples from choosing an extreme.
        losses[temperature] = -np.log(likelihoods).sum() + np.log(temperature) ** 2
    component.cfg["temperature"] = min(losses, key=losses.__getitem__)
    component.refresh()
    return calibration_error(*judge())
