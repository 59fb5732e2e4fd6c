"""A hidden Markov model, estimated by counting and decoded as a chain."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np

from spacy_crf_ko.crf.chain import Chain
from spacy_crf_ko.kernels.arrays import Floats, Ints, offsets_of


class HMM:
    """Relative frequencies, with `smoothing` added to every count.

    A symbol never seen is scored as its `signature`, such as a word's shape and suffix. Signatures are
    counted on the symbols seen once. Without the function, all unseen symbols are alike.
    """

    def __init__(self, smoothing: float = 0.01, signature: Callable[[Any], Hashable] | None = None) -> None:
        if not smoothing > 0:
            raise ValueError(f"smoothing must be above 0, not {smoothing}.")
        self.smoothing, self.signature = smoothing, signature

    def fit(self, sequences: Sequence[Sequence[Hashable]], labels: Sequence[Sequence[Hashable]]) -> Self:
        """Sets `labels`, `chain` and `log_emissions` (V + S + 1, K): symbols, signatures, anything else."""
        if list(map(len, sequences)) != list(map(len, labels)) or not any(map(len, sequences)):
            raise ValueError("Each symbol needs one label, and there must be at least one.")
        symbols = list(chain.from_iterable(sequences))
        frequency = Counter(symbols)
        self.labels = list(dict.fromkeys(chain.from_iterable(labels)))
        tag_of, border = {label: tag for tag, label in enumerate(self.labels)}, len(self.labels)
        tags = np.array([tag_of[label] for label in chain.from_iterable(labels)])
        self.symbols = {symbol: row for row, symbol in enumerate(frequency)}
        rare = [position for position, symbol in enumerate(symbols) if frequency[symbol] == 1]
        signatures = [self._signature(symbols[position]) for position in rare]
        self.signatures = {key: row for row, key in enumerate(dict.fromkeys(signatures), len(frequency))}

        emitted = np.full((len(self.symbols) + len(self.signatures) + 1, border), self.smoothing)
        np.add.at(emitted, (np.array([self.symbols[symbol] for symbol in symbols]), tags), 1)
        np.add.at(emitted, (np.array([self.signatures[key] for key in signatures], int), tags[rare]), 1)
        self.log_emissions = np.log(emitted / emitted.sum(0))

        moves = np.full((border + 1, border + 1), self.smoothing)
        moves[border, border] = 0
        for first, stop in pairwise(np.unique(offsets_of(map(len, labels)))):
            np.add.at(moves, (np.append(border, tags[first:stop]), np.append(tags[first:stop], border)), 1)
        moves /= moves.sum(1, keepdims=True)
        self.chain = Chain(np.log(moves[:-1, :-1]), np.log(moves[-1, :-1]), np.log(moves[:-1, -1]))
        return self

    def _signature(self, symbol: Hashable) -> Hashable:
        return self.signature(symbol) if self.signature else None

    def scores(self, sequences: Sequence[Sequence[Hashable]]) -> tuple[Floats, Ints]:
        """log P(symbol | tag) (N, K) and offsets: what every method of `chain` takes."""
        rows = [
            self.symbols[symbol]
            if symbol in self.symbols
            else self.signatures.get(self._signature(symbol), -1)
            for symbol in chain.from_iterable(sequences)
        ]
        return self.log_emissions[rows], offsets_of(map(len, sequences))

    def predict(self, sequences: Sequence[Sequence[Hashable]]) -> list[list[Hashable]]:
        scores, offsets = self.scores(sequences)
        labels = [self.labels[tag] for tag in self.chain.viterbi(scores, offsets).tolist()]
        return [labels[first:stop] for first, stop in pairwise(offsets)]
