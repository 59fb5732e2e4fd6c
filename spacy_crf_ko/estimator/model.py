"""A trained model: its labels, its attributes' names and the weights that are not zero."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from spacy_crf_ko.estimator.layout import Layout
from spacy_crf_ko.estimator.vocabulary import Vocabulary
from spacy_crf_ko.kernels.arrays import Floats, Ints


class Model:
    """`features` are attribute * K + label, with the K labels as attributes -K to -1 for transitions."""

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
        self.labels, self.objective, self.layout = (
            labels,
            objective,
            Layout(features[order], len(labels), frequency),
        )
        self.vocabulary = Vocabulary(list(map(names.__getitem__, self.layout.order.tolist())))
        self.weights = weights[order][self.layout.placement]
        self.table = self.layout.table(self.weights)
        self.chain = self.layout.chain(self.table, objective)

    @classmethod
    def pruned(
        cls, labels: list[str], vocabulary: Vocabulary, layout: Layout, weights: Floats, objective: str
    ) -> "Model":
        """From a training layout, whose `order` refers to `vocabulary`."""
        kept = np.flatnonzero(weights)
        attributes, columns = np.divmod(layout.features[kept], len(labels))
        used, attributes[attributes >= 0] = np.unique(attributes[attributes >= 0], return_inverse=True)
        names = vocabulary.names(layout.order[used])
        return cls(
            labels,
            names,
            attributes * len(labels) + columns,
            weights[kept],
            layout.frequency[used],
            objective,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, self.arguments()

    def arguments(self) -> tuple[list[str], list[str], Ints, Floats, Ints, str]:
        return (
            self.labels,
            self.vocabulary.names(),
            self.layout.features,
            self.weights,
            self.layout.frequency,
            self.objective,
        )

    def scores(self, sequences: Iterable[Sequence[Any]], first: int) -> tuple[Floats, Ints]:
        """(N, K) and offsets. Messages number the sequences from `first`."""
        items = self.vocabulary.encode(sequences, first=first)
        return self.layout.scores(self.table, items, np.arange(items.offsets[-1])), items.offsets

    def features_among(self, num_labels: int) -> Ints:
        """The features' numbers once more labels have followed the present ones."""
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
        keys = zip(
            map(names.__getitem__, attributes.tolist()),
            map(self.labels.__getitem__, columns.tolist()),
            strict=True,
        )
        return dict(zip(keys, self.weights[chosen].tolist(), strict=True))
