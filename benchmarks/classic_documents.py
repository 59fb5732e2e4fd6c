"""Document consistency on KLUE-NER: python benchmarks/classic_documents.py --data FOLDER

KLUE's sentences stand alone, so documents are built: four sentences that each name a person (or place, or
organisation), with the first one's name written into the other three. The edges see only the text.
"""

import argparse
import random
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from classic_klue import TAGS, Batch, Sentence, Span, Tagger, macro_f1, padded, read_klue, spans_of
from torch import Tensor

from spacy_crf_ko.crf import CRF, GaussianCRF, SkipChainCRF
from spacy_crf_ko.formats import Entity, Record
from spacy_crf_ko.korean.analysis import CHAR

DIMENSIONS = 8  # of each character's random vector


def documents(records: Sequence[Record], repeat: bool) -> list[tuple[Record, list[int]]]:
    """Each document, with the indices of its four chosen entities. A sentence is used once."""
    rng, built = random.Random(0), []
    waiting: dict[str, list[tuple[Record, Entity]]] = {"PS": [], "LC": [], "OG": []}
    for record in records:
        names = [entity for entity in record.entities or () if entity.label in waiting]
        if names:
            name = rng.choice(names)
            waiting[name.label].append((record, name))
    for members in waiting.values():
        for first in range(0, len(members) - 3, 4):
            text, entities, chosen = "", [], []
            source, model = members[first]
            for record, name in members[first : first + 4]:
                new = source.text[model.start : model.end] if repeat else record.text[name.start : name.end]
                shift = len(new) - (name.end - name.start)
                for start, end, label in record.entities or ():
                    chosen += [len(entities)] * (start == name.start)
                    start, end = start + shift * (start > name.start), end + shift * (end > name.start)
                    entities.append(Entity(len(text) + start, len(text) + end, label))
                text += record.text[: name.start] + new + record.text[name.end :] + " "
            built.append((Record(text[:-1], entities), chosen))
    rng.shuffle(built)
    return built


def word_beginnings(characters: str) -> list[int]:
    """A key for each character: its word as far as that character, and two characters at least."""
    keys = []
    for word in characters.split(" "):
        keys += [
            zlib.crc32(f"{i}{word[: max(i + 1, 2)]}".encode()) if len(word) > 1 else -1
            for i in range(len(word))
        ]
        keys.append(-1)
    return keys[:-1]


class Prepared(NamedTuple):
    emissions: Tensor
    tags: Tensor
    mask: Tensor
    clues: dict[str, Tensor]
    spans: list[list[Span]]
    chosen: list[list[Span]]


def prepare(tagger: Tagger, built: list[tuple[Record, list[int]]]) -> list[Prepared]:
    vectors, result = torch.randn(4099, DIMENSIONS, generator=torch.Generator().manual_seed(0)), []
    for first in range(0, len(built), 8):
        records, chosen = zip(*built[first : first + 8], strict=True)
        batch = Batch(list(map(Sentence.of, records)))
        characters = [sentence.table[:, CHAR].astype(np.int64) for sentence in batch.sentences]
        own = vectors[padded(characters, 32) % len(vectors)]
        clues = {
            "skip-chain": padded([word_beginnings("".join(map(chr, row))) for row in characters], -1),
            "gaussian": torch.cat([own.roll(1, 1), own, own.roll(-1, 1)], 2),
        }
        spans = [sentence.spans for sentence in batch.sentences]
        picked = [[row[index] for index in indices] for row, indices in zip(spans, chosen, strict=True)]
        result.append(Prepared(tagger.emissions(batch), batch.tags, batch.mask, clues, spans, picked))
    return result


def train(name: str, layer: Any, data: list[Prepared], epochs: int) -> None:
    """Only the edges learn, under the margin that the chain learned with."""
    optimizer = torch.optim.Adam([p for p in layer.parameters() if p.requires_grad], 0.05)
    for batch in data * epochs:
        optimizer.zero_grad()
        layer.crf.loss(
            layer(batch.emissions, batch.clues[name], batch.mask), batch.tags, batch.mask, margin=2
        ).backward()
        optimizer.step()


@torch.no_grad()
def evaluate(name: str, layer: Any, crf: CRF, data: list[Prepared]) -> str:
    found = []
    for batch in data:
        emissions = (
            batch.emissions if layer is None else layer(batch.emissions, batch.clues[name], batch.mask)
        )
        found += map(spans_of, crf.decode(emissions, batch.mask).numpy())
    chosen = [row for batch in data for row in batch.chosen]
    recall = np.mean([span in spans for row, spans in zip(chosen, found, strict=True) for span in row])
    return f"{macro_f1(found, [row for batch in data for row in batch.spans]):.1f} | {100 * recall:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sentences", type=int, default=12000, help="for the chain")
    parser.add_argument(
        "--no-dev", action="store_true", help="score a validation cut instead, as when tuning"
    )
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    records, dev = read_klue(options.data)
    tagger = Tagger(CRF.from_labels(TAGS))
    tagger.fit(list(map(Sentence.of, records[9000:][: options.sentences])), 3, 0)
    crf = tagger.layer.requires_grad_(False)
    # The edges learn from sentences that the chain has not seen, where it errs as it will in use.
    unseen = prepare(tagger, documents(records[3000:9000], repeat=True))
    built = [documents(records[:3000] if options.no_dev else dev, repeat) for repeat in (True, False)]
    tests = [prepare(tagger, test) for test in built]
    print(f"{len(built[0])} documents\n")
    print("| Model | Macro F1 | Repeated names found, % | Control: macro F1 | Found, % | Training, s |")
    print("|---" * 6 + "|")
    layers = {
        "chain": None,
        "skip-chain": SkipChainCRF(crf),
        "gaussian": GaussianCRF(crf, 3 * DIMENSIONS, bandwidth=2),
    }
    for name, layer in layers.items():
        start = time.process_time()
        if layer is not None:
            train(name, layer, unseen, epochs=2)
        seconds = time.process_time() - start
        print(
            f"| {name} | {' | '.join(evaluate(name, layer, crf, test) for test in tests)} | {seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
