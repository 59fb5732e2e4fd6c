"""Train one of the two CRFs that read a text's layout, on documents made up from known sentences."""

import argparse
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from rough_documents import Writer, sentence_document, wrapped_document
from spacy.cli._util import parse_config_overrides
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.features.units import Units
from spacy_crf_ko.kernels.arrays import Bools
from spacy_crf_ko.korean.analysis import analyse_all
from spacy_crf_ko.pipeline.chain_pipe import ChainPipe
from spacy_crf_ko.sentences import gaps, lines
from spacy_crf_ko.training.mixing import Stream
from spacy_crf_ko.training.recipes import train_recipe


class LayoutPipe(ChainPipe):
    """Only for training. An Example's reference has a token for each sentence or unwrapped line."""

    def initialize(self, get_examples: Callable[[], Iterable[Example]], *, nlp: Any = None) -> None:
        self.initialize_chain(get_examples(), nlp)

    def allowed_transitions(self) -> tuple[Bools, ...]:
        free = np.ones(len(self.tags), np.bool_)
        return np.outer(free, free), free, free


class GapPipe(LayoutPipe):
    tags = ("goes on", "begins")

    def units(self, docs: Sequence[Doc]) -> Units:
        return gaps.gap_units(analyse_all([doc.text for doc in docs]))

    def gold_tags(self, examples: Sequence[Example], units: Units) -> Bools:
        begins = []
        for example, (first, last) in zip(examples, pairwise(units.offsets.tolist()), strict=True):
            starts = {token.idx for token in example.reference}
            begins += [start in starts for start in units.values[first:last, gaps.START].tolist()]
        return np.eye(2, dtype=np.bool_)[
            np.where(units.column("gap") == gaps.NEW_LINE, 1, begins).astype(int)
        ]


class LinePipe(LayoutPipe):
    tags = ("ends", "wraps", "splits a word")

    def units(self, docs: Sequence[Doc]) -> Units:
        return lines.line_units([doc.text for doc in docs])

    def gold_tags(self, examples: Sequence[Example], units: Units) -> Bools:
        labels = []
        for example, (first, last) in zip(examples, pairwise(units.offsets.tolist()), strict=True):
            # The two texts differ in whitespace alone, so a place is known by the letters before it.
            ends = set(accumulate(_letters(token.text) for token in example.reference))
            spaces = set(accumulate(len(word) for token in example.reference for word in token.text.split()))
            text, breaks = example.text, units.values[first:last, lines.START].tolist()
            for place in accumulate(_letters(text[start:end]) for start, end in pairwise([0, *breaks])):
                labels.append(
                    lines.ENDS if place in ends else lines.WRAPS if place in spaces else lines.SPLITS_WORD
                )
        return np.eye(3, dtype=np.bool_)[np.minimum(labels, units.column("may"))]

    def loss(self, examples: Sequence[Example], units: Units, scores: Any) -> Any:
        return super().loss(
            examples, units, np.where(lines.possible_labels(units), scores, np.float32(-np.inf))
        )


def _letters(text: str) -> int:
    return len(re.sub(r"\s", "", text))


KINDS = {"gaps": (GapPipe, sentence_document), "lines": (LinePipe, wrapped_document)}


@Language.factory("crf_layout")
def make_layout_pipe(nlp: Language, name: str, model: Model, margin: float) -> LayoutPipe:
    return KINDS[name][0](nlp.vocab, model, name, None, margin)


def examples(kind: str, writer: Writer) -> Iterator[Example]:
    while True:
        vocab = Vocab()  # a new one now and then, as it keeps every text
        for _ in range(1000):
            text, meant = KINDS[kind][1](writer)
            yield Example(Doc(vocab, [text], [False]), Doc(vocab, meant, [False] * len(meant)))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("kind", choices=KINDS)
    options.add_argument("passages", type=Path, help="what known_sentences.py wrote")
    options.add_argument("--output", type=Path, required=True)
    args, overrides = options.parse_known_args()

    passages = defaultdict(list)
    for passage in srsly.read_jsonl(args.passages):
        passages[passage["genre"]].append(passage["sentences"])
    thousand = Stream(partial(examples, args.kind, Writer(passages)), 1000)
    recipe = Path(__file__).with_name(f"layout_{args.kind}.cfg")
    nlp = train_recipe(recipe, {"thousand": thousand}, parse_config_overrides(overrides))
    pipe: Any = nlp.get_pipe(args.kind)
    (shim,), chain = feature_shims(pipe.model), pipe.chain()
    transitions = [part.tolist() for part in (chain.transitions, chain.start, chain.end)]
    srsly.write_msgpack(
        args.output, {"templates": shim.templates, "table": shim.table.to_dict(), "transitions": transitions}
    )


if __name__ == "__main__":
    main()
