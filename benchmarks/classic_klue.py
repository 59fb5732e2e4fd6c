"""What the KLUE-NER experiments share: sentences, crf_ner's own features, a training loop and the score."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from spacy_crf_ko.crf import allowed_transitions
from spacy_crf_ko.emitters.features import FeatureShim
from spacy_crf_ko.features.table import WeightTable
from spacy_crf_ko.features.units import KOREAN, Units
from spacy_crf_ko.formats import Record, read_records
from spacy_crf_ko.korean.analysis import analyse
from spacy_crf_ko.registry import default_settings

LABELS = ["DT", "LC", "OG", "PS", "QT", "TI"]
TAGS = ["O", *(f"{place}-{label}" for label in LABELS for place in "BIES")]
CONSTRAINTS = allowed_transitions(TAGS)
TEMPLATES = default_settings("ner.cfg", "crf_ner")["model"]["templates"]
LEARN_RATE, DROPOUT, MARGIN, BATCH = 0.05, 0.3, 2.0, 16

Span = tuple[int, int, int]  # first unit, end unit, index in LABELS


class Sentence(NamedTuple):
    text: str
    table: np.ndarray  # MeCab's analysis, a row for each character
    spans: list[Span]
    tags: np.ndarray

    @classmethod
    def of(cls, record: Record) -> "Sentence":
        units = Units.stack((), KOREAN, [analyse(record.text).table])
        spans = [
            (*units.covering(0, start, end), LABELS.index(label))
            for start, end, label in record.entities or ()
        ]
        tags = np.zeros(len(units), np.int64)
        for first, end, label in spans:
            tags[first:end] = 4 * label + np.array(
                [4] if end - first == 1 else [1, *[2] * (end - first - 2), 3]
            )
        return cls(record.text, units.values, spans, tags)


def read_klue(data: Path) -> tuple[list[Record], list[Record]]:
    """The training file, shuffled, and the dev file."""
    train = read_records(data / "klue-ner/train.tsv")
    random.Random(0).shuffle(train)
    return train, read_records(data / "klue-ner/dev.tsv")


def padded(rows: Sequence[Any], padding: float = 0) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence([torch.as_tensor(row) for row in rows], True, padding)


class Batch:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences, self.units = sentences, Units.stack((), KOREAN, [s.table for s in sentences])
        self.tags = padded([s.tags for s in sentences], -100)
        self.mask = self.tags >= 0


def batches(sentences: Sequence[Sentence], size: int) -> Iterator[Batch]:
    return (Batch(sentences[first : first + size]) for first in range(0, len(sentences), size))


class Tagger:
    """crf_ner's hashed features under any chain layer. Columns k * copies + h belong to tag k."""

    def __init__(self, layer: Any, copies: int = 1, margin: float = MARGIN) -> None:
        self.layer, self.copies, self.margin = layer, copies, margin
        self.features = FeatureShim(TEMPLATES, LEARN_RATE)
        self.features.table = WeightTable(len(TAGS) * copies)

    def emissions(self, batch: Batch, learning: bool = False) -> Tensor:
        scores, learn = self.features.score_to_learn(batch.units, DROPOUT if learning else 0.0)
        flat = torch.from_numpy(scores).requires_grad_(learning)
        if learning:
            flat.register_hook(lambda gradient: learn(gradient.numpy()))
        rows = batch.mask.flatten().nonzero()[:, 0]
        return (
            flat.new_zeros(batch.mask.numel(), flat.shape[1])
            .index_copy(0, rows, flat)
            .view(*batch.mask.shape, -1)
        )

    def loss(self, batch: Batch) -> Tensor:
        wrong = batch.tags[..., None] != torch.arange(len(TAGS)).repeat_interleave(self.copies)
        emissions = self.emissions(batch, learning=True)
        if hasattr(self.layer, "loss"):
            return self.layer.loss(emissions, batch.tags, batch.mask, "sum", self.margin)
        return self.layer.nll(emissions + self.margin * wrong, batch.tags, batch.mask, "sum")

    def update(self) -> None:
        self.features.finish_update(None)

    def fit(self, sentences: Sequence[Sentence], epochs: int, seed: int) -> None:
        np.random.seed(seed)
        order = random.Random(seed)
        optimizer = torch.optim.Adagrad(self.layer.parameters(), 0.1, initial_accumulator_value=1)
        for _ in range(epochs):
            for batch in batches(order.sample(sentences, len(sentences)), BATCH):
                optimizer.zero_grad()
                self.loss(batch).backward()
                optimizer.step()
                self.update()

    def find(self, batch: Batch) -> list[list[Span]]:
        return list(map(spans_of, self.layer.decode(self.emissions(batch), batch.mask).numpy()))

    @torch.no_grad()
    def predict(self, sentences: Sequence[Sentence]) -> list[list[Span]]:
        return [spans for batch in batches(sentences, BATCH) for spans in self.find(batch)]


def spans_of(tags: Any) -> list[Span]:
    """The well-formed BIOES spans."""
    spans, first, label = [], 0, -1
    for position in np.flatnonzero(np.asarray(tags) >= 0).tolist():
        kind, place = divmod(int(tags[position]) - 1, 4)
        if kind < 0 or place in (0, 3):
            first, label = position, kind
        if kind >= 0 and kind == label and place >= 2:
            spans.append((first, position + 1, kind))
        if kind != label or place >= 2:
            label = -1
    return spans


def macro_f1(found: Sequence[Sequence[Span]], gold: Sequence[Sequence[Span]]) -> float:
    """Of exact spans, in percent."""
    right: Counter[int] = Counter()
    both: Counter[int] = Counter()
    for guesses, truths in zip(found, gold, strict=True):
        right.update(label for *_, label in set(guesses) & set(truths))
        both.update(label for *_, label in [*guesses, *truths])
    return float(np.mean([200 * right[label] / both[label] for label in both]))
