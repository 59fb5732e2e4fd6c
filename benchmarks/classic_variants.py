"""Every objective and structure on KLUE-NER: python benchmarks/classic_variants.py --data FOLDER

All but the HMM learn from crf_ner's feature templates, by AdaGrad with dropout and a margin.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from classic_klue import (
    CONSTRAINTS,
    LABELS,
    TAGS,
    Batch,
    Sentence,
    Span,
    Tagger,
    macro_f1,
    read_klue,
    spans_of,
)
from torch import Tensor

from spacy_crf_ko.crf import CRF, HMM, LatentCRF, SecondOrderCRF, SemiMarkovCRF
from spacy_crf_ko.features.table import WeightTable
from spacy_crf_ko.korean.analysis import FORM, GLYPH, KIND, TAG
from spacy_crf_ko.korean.cleaning import BREAK

LONGEST = 20  # characters in a segment; longer entities are unknown in training, and missed


class Counted:
    """An HMM whose symbol is a character with its MeCab tag."""

    def symbols(self, sentences: Sequence[Sentence]) -> list[list[tuple[int, int]]]:
        return [list(map(tuple, sentence.table[:, [GLYPH, TAG]].tolist())) for sentence in sentences]

    def fit(self, sentences: Sequence[Sentence], epochs: int, seed: int) -> None:
        self.hmm = HMM(signature=lambda symbol: symbol[1])
        self.hmm.fit(self.symbols(sentences), [sentence.tags.tolist() for sentence in sentences])

    def predict(self, sentences: Sequence[Sentence]) -> list[list[Span]]:
        return list(map(spans_of, self.hmm.predict(self.symbols(sentences))))


def mixed(*values: Any) -> np.ndarray:
    key = np.zeros(np.broadcast(*values).shape, np.uint64)
    for value in values:
        key = (key ^ np.asarray(value, np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return key


class Segmenter(Tagger):
    """A span scores its characters as B, I, E or S, and has features of its own. Label 0 is outside."""

    def __init__(self) -> None:
        super().__init__(SemiMarkovCRF(1 + len(LABELS)))
        self.whole = WeightTable(len(LABELS))

    def span_keys(self, batch: Batch) -> tuple[Tensor, np.ndarray]:
        """(B, T, L) the spans that neither start nor end on a space, and (templates, S) their features."""
        table = np.zeros(
            (len(batch.mask), batch.mask.shape[1] + LONGEST + 2, batch.units.values.shape[1]), np.uint32
        )
        table[:, 1 : -LONGEST - 1][batch.mask.numpy()] = batch.units.values
        length, is_text = batch.mask.shape[1], table[..., KIND] > BREAK
        is_text[:, 0] = is_text[:, length + 1 :] = False
        is_text[:, 1 : length + 1] &= batch.mask.numpy()
        ends = np.arange(1, length + 1)[:, None] + np.arange(LONGEST)
        possible = is_text[:, 1 : length + 1, None] & is_text[:, ends]
        spelling = table[:, ends, GLYPH].astype(np.uint64)
        for extra in range(1, LONGEST):
            spelling[..., extra] = mixed(spelling[..., extra - 1] << np.uint64(1), 1, spelling[..., extra])
        row, first, extra = np.nonzero(possible)
        first, last = first + 1, first + 1 + extra
        features = [
            (spelling[possible],),
            (extra,),
            (extra, table[row, first, GLYPH]),
            (extra, table[row, last, GLYPH]),
            (table[row, first, FORM], table[row, last, FORM]),
            (extra, table[row, first, TAG], table[row, last, TAG], table[row, last + 1, TAG]),
        ]
        keys = np.stack([mixed(np.full(len(row), n + 1), *parts) for n, parts in enumerate(features)])
        return torch.from_numpy(possible), np.maximum(keys >> np.uint64(24), 1)

    def span_scores(self, batch: Batch, learning: bool = False) -> Tensor:
        emissions = self.emissions(batch, learning)
        if learning:
            emissions = emissions + self.margin * (batch.tags[..., None] != torch.arange(len(TAGS)))
        possible, keys = self.span_keys(batch)
        if learning:
            keys *= np.random.random(keys.shape) > 0.3
        whole = torch.from_numpy(self.whole.rows(keys).sum(0)).requires_grad_(learning)
        self.pending = keys, whole
        begin, inside, end, single = emissions[..., 1:].unflatten(2, (-1, 4)).unbind(3)
        total = inside.cumsum(1)
        row, first, extra = possible.nonzero().unbind(1)
        first = row * possible.shape[1] + first

        def at(values: Tensor, positions: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, positions)

        longer = at(begin - total, first) + at(total - inside + end, first + extra)
        scores = torch.where(extra[:, None] == 0, at(single, first), longer) + whole
        entities = scores.new_full((possible.numel(), len(LABELS)), -torch.inf).index_copy(
            0, first * LONGEST + extra, scores
        )
        outside = torch.nn.functional.pad(emissions[..., :1], (0, LONGEST - 1), value=-torch.inf)
        return torch.cat([outside[..., None], entities.view(*possible.shape, -1)], 3)

    def loss(self, batch: Batch) -> Tensor:
        scores = self.span_scores(batch, learning=True)
        gold = [
            [(t, t + 1, 0) for t in np.flatnonzero(sentence.tags == 0).tolist()]
            + [
                (a, b, label + 1)
                for a, b, label in sentence.spans
                if b - a <= LONGEST and scores[row, a, b - a - 1, 1] > -torch.inf
            ]
            for row, sentence in enumerate(batch.sentences)
        ]
        return self.layer.nll(scores, gold, batch.mask.sum(1), "sum")

    def update(self) -> None:
        super().update()
        keys, whole = self.pending
        teaches = (whole.grad.abs().amax(1) > 0.02).numpy()
        self.whole.learn(np.ascontiguousarray(keys[:, teaches]), whole.grad.numpy()[teaches], 0.1)

    def find(self, batch: Batch) -> list[list[Span]]:
        rows = self.layer.decode(self.span_scores(batch), batch.mask.sum(1))
        return [[(first, end, label - 1) for first, end, label in row if label] for row in rows]


VARIANTS: dict[str, Callable[[], Any]] = {
    "hmm": Counted,
    "softmax": lambda: Tagger(CRF.from_labels(TAGS, objective="softmax")),
    "local": lambda: Tagger(CRF.from_labels(TAGS, objective="local")),
    "hinge": lambda: Tagger(CRF.from_labels(TAGS, objective="hinge")),
    "no-margin": lambda: Tagger(CRF.from_labels(TAGS), margin=0),
    "likelihood": lambda: Tagger(CRF.from_labels(TAGS)),
    "second-order": lambda: Tagger(SecondOrderCRF(len(TAGS), constraints=CONSTRAINTS)),
    "latent": lambda: Tagger(LatentCRF(len(TAGS), 2, constraints=CONSTRAINTS), copies=2),
    "semi-markov": Segmenter,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sentences", type=int, help="train on only this many")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--no-dev", action="store_true", help="score the validation cut only, as when tuning")
    options = parser.parse_args()
    torch.set_num_threads(1)
    records, dev = read_klue(options.data)
    train = list(map(Sentence.of, records[3000:][: options.sentences]))
    tests = [
        list(map(Sentence.of, split))
        for split in ([records[:3000]] if options.no_dev else [records[:3000], dev])
    ]
    print(f"{len(train):,} training sentences, {options.epochs} epochs\n")
    print(
        "| Variant | Macro F1, validation and dev | Training, s | Decoding, µs a character |\n"
        + "|---" * 4
        + "|"
    )
    for name in options.variants:
        warm_up = VARIANTS[name]()  # compiles the kernels
        warm_up.fit(train[:32], 1, 0)
        warm_up.predict(train[:32])
        torch.manual_seed(options.seed)
        model, start = VARIANTS[name](), time.process_time()
        model.fit(train, options.epochs, options.seed)
        trained = time.process_time()
        found = [model.predict(test) for test in tests]
        speed = 1e6 * (time.process_time() - trained) / sum(len(s.tags) for test in tests for s in test)
        scores = [
            f"{macro_f1(spans, [s.spans for s in test]):.2f}"
            for spans, test in zip(found, tests, strict=True)
        ]
        print(f"| {name} | {', '.join(scores)} | {trained - start:.0f} | {speed:.1f} |", flush=True)


if __name__ == "__main__":
    main()
