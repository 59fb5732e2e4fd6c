"""A trained model: its labels, its attributes' names and the weights that are not zero."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.arrays import Floats, Ints
from .layout import Layout
from .vocabulary import Vocabulary


class Model:
    """A fitted CRF. `features` are numbered as in `Layout`, and `frequency` counts each attribute's uses."""

    def __init__(
        self,
        labels: list[str],
        names: list[str],
        features: Ints,
        weights: Floats,
        frequency: Ints,
        objective: str,
    ) -> None:
        order = np.argsort(features, kind="stable")
        self.labels, self.objective = labels, objective
        self.layout = Layout(features[order], len(labels), frequency)
        self.vocabulary = Vocabulary(list(map(names.__getitem__, self.layout.order.tolist())))
        self.weights = weights[order][self.layout.placement]
        self.table = self.layout.table(self.weights)
        self.chain = self.layout.chain(self.table, objective)

    @classmethod
    def pruned(
        cls, labels: list[str], vocabulary: Vocabulary, layout: Layout, weights: Floats, objective: str
    ) -> "Model":
        """Make a model of the trained weights that are not zero. The layout was made with `vocabulary`."""
        kept = np.flatnonzero(weights)
        attributes, columns = np.divmod(layout.features[kept], len(labels))
        used, attributes[attributes >= 0] = np.unique(attributes[attributes >= 0], return_inverse=True)
        names, features = vocabulary.names(layout.order[used]), attributes * len(labels) + columns
        return cls(labels, names, features, weights[kept], layout.frequency[used], objective)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, self.arguments()

    def arguments(self) -> tuple[list[str], list[str], Ints, Floats, Ints, str]:
        """Return what the constructor needs to make this model again."""
        names, layout = self.vocabulary.names(), self.layout
        return self.labels, names, layout.features, self.weights, layout.frequency, self.objective

    def scores(self, sequences: Iterable[Iterable[Any]], first: int) -> tuple[Floats, Ints]:
        """Return the items' (N, K) scores and the offsets. Errors count the sequences from `first`."""
        items = self.vocabulary.encode(sequences, first=first)
        return self.layout.scores(self.table, items, np.arange(items.offsets[-1])), items.offsets

    def features_among(self, num_labels: int) -> Ints:
        """Return the numbers that the features have once labels are added, to make `num_labels` in all."""
        attributes, columns = np.divmod(self.layout.features, len(self.labels))
        return (
            np.where(attributes < 0, attributes + len(self.labels) - num_labels, attributes) * num_labels
            + columns
        )

    @cached_property
    def state_features(self) -> dict[tuple[str, str], float]:
        return self._named_weights(transitions=False)

    @cached_property
    def transition_features(self) -> dict[tuple[str, str], float]:
        return self._named_weights(transitions=True)

    def _named_weights(self, transitions: bool) -> dict[tuple[str, str], float]:
        chosen = (self.layout.features < 0) == transitions
        attributes, columns = np.divmod(self.layout.features[chosen], len(self.labels))
        names = self.labels if transitions else self.vocabulary.names()
        rows = zip(attributes.tolist(), columns.tolist(), self.weights[chosen].tolist(), strict=True)
        return {(names[attribute], self.labels[column]): weight for attribute, column, weight in rows}
