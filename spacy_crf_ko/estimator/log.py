"""The record of a training run, under the keys of python-crfsuite's."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints
from .dataset import Dataset

# What an algorithm yields after each iteration: the weights, and the loss and other figures for the log.
Step = tuple[Floats, dict[str, Any]]


class LabelScore(NamedTuple):
    """How often a label was guessed rightly, was guessed, and stands in the reference."""

    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass
class TrainingLog:
    """A dict of figures for each iteration. docs/estimator.md lists the keys."""

    iterations: list[dict[str, Any]] = field(default_factory=list)
    featgen_num_features: int = 0

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        return self.iterations[-1] if self.iterations else None

    @property
    def training_seconds(self) -> float:
        return sum(entry["time"] for entry in self.iterations)


def held_out_figures(data: Dataset, path: Ints) -> dict[str, Any]:
    """Score the (N,) guessed labels. The figures of each label leave out the items with several choices."""
    right, count = data.gold.choices[data.gold.rows, path], len(data.labels)
    mistakes = np.diff(np.append(0, np.cumsum(~right))[data.items.offsets])
    known = data.gold.rows < count
    match, model, ref = (
        np.bincount(labels, minlength=count)
        for labels in (path[known & right], path[known], data.gold.rows[known])
    )
    shares = np.array([match, match, 2 * match]) / np.maximum([model, ref, model + ref], 1)
    figures: dict[str, Any] = dict(
        zip(("avg_precision", "avg_recall", "avg_f1"), shares.mean(1).tolist(), strict=True)
    )
    for name, outcomes in (("item_accuracy", right), ("instance_accuracy", mistakes == 0)):
        figures[name] = Fraction(int(outcomes.sum()), len(outcomes))
        figures[f"{name}_float"] = float(figures[name])
    rows = zip(data.labels, np.array([match, model, ref]).T.tolist(), shares.T.tolist(), strict=True)
    return figures | {
        "scores": {
            label: LabelScore(*counts, *(rates if counts[2] else [None] * 3)) for label, counts, rates in rows
        }
    }
