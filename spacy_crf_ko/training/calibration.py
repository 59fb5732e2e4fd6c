"""Make a component's confidences match how often it is right."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from spacy.training import Example

from ..pipeline.ner import CrfEntityRecognizer, log_odds, platt_scaled

_TEMPERATURES = np.geomspace(0.5, 8, 41).round(3).tolist()
_BINS = 10
_PLATT_PRIOR = np.array([10.0, 4.0])  # precisions of the slope and the shift
_PLATT_STEPS = 200
_LEAST_SLOPE = 0.1  # confidences keep their order


def calibration_error(confidences: Any, correct: Any) -> float:
    """The gap between confidence and accuracy, averaged over ten equal-width bins by their sizes."""
    confidences = np.asarray(confidences, np.float64)
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(np.int64)
    gaps = np.bincount(bins, confidences - np.asarray(correct))
    return float(np.abs(gaps).sum() / max(len(confidences), 1))


def calibrate(component: Any, examples: Sequence[Example]) -> float:
    """Set the temperature with the least log loss on held-out examples; return the calibration error."""
    judge = component.judge(examples)

    @cache
    def loss(index: int) -> float:
        component.cfg["temperature"] = temperature = _TEMPERATURES[index]
        confidences, correct = judge()
        likelihoods = np.where(correct, confidences, 1 - confidences).clip(1e-4)
        # The second term keeps a handful of examples from choosing an extreme.
        return -np.log(likelihoods).sum() + np.log(temperature) ** 2

    best = min(range(0, len(_TEMPERATURES), 8), key=loss)
    for step in (4, 2, 1):
        best = min((i for i in (best - step, best, best + step) if 0 <= i < len(_TEMPERATURES)), key=loss)
    component.cfg["temperature"] = _TEMPERATURES[best]
    component.refresh()
    confidences, correct = judge()
    if isinstance(component, CrfEntityRecognizer):
        # A temperature alone can't lower short spans' confidence without sinking that of long ones.
        component.cfg["platt"] = fit_platt(confidences, correct)
        confidences = platt_scaled(confidences, *component.cfg["platt"])
    return calibration_error(confidences, correct)


def fit_platt(confidences: Any, correct: Any) -> list[float]:
    """(slope, shift) of a logistic regression on the log odds. Few examples leave it near (1, 0)."""
    inputs = np.stack([log_odds(confidences), np.ones(len(confidences))], axis=1)
    line = unchanged = np.array([1.0, 0.0])
    # The curvature's upper bound takes more steps than Newton's method, but never overshoots.
    step = np.linalg.inv(inputs.T @ inputs / 4 + np.diag(_PLATT_PRIOR))
    for _ in range(_PLATT_STEPS):
        errors = platt_scaled(confidences, *line) - correct
        line = line - step @ (inputs.T @ errors + _PLATT_PRIOR * (line - unchanged))
    return [max(float(line[0]), _LEAST_SLOPE), float(line[1])]
