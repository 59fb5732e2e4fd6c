"""Prune a spacer that has read mostly Wikipedia, and tune it on news and polite prose."""

import argparse
import random
from pathlib import Path

import spacy
from sample_raw import sentences, shingles
from spacing_text import TESTS, VALIDATION, is_careless
from spacy.language import Language
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.training.finishing import finish_pipeline, save_pipeline
from spacy_crf_ko.training.raw_text import spacing_example

FEATURES = 1_550_000
LEARN_RATE = 0.07


def tuning_lines(data: Path) -> list[str]:
    news = [
        text for text in sentences(data / "klue-ner/train.tsv") if text.endswith("다.") and len(text) > 35
    ]
    polite = [text for text in sentences(data / "raw/nsmc.txt.gz") if text.endswith(("요.", "니다."))]
    lines = news + [text for text in dict.fromkeys(polite) if " " in text and not is_careless(text)]
    lines += sentences(data / "ud-korean-ksl/train.conllu")
    # The settings were chosen on the validation text, which now joins the rest.
    lines += 2 * [text for name in VALIDATION for text in sentences(data / name)]
    forbidden = {piece for name in TESTS for text in sentences(data / name) for piece in shingles(text)}
    lines = [text for text in lines if forbidden.isdisjoint(shingles(text))]
    random.Random(0).shuffle(lines)
    return lines


def tune(nlp: Language, lines: list[str]) -> None:
    """The rate falls to nothing and the transitions stay, so that the last batches leave no noise."""
    spacer, optimizer, vocab = nlp.get_pipe("crf_spacer"), nlp.create_optimizer(), Vocab()
    batches = list(minibatch(lines, 64))
    for step, batch in enumerate(batches):
        feature_shims(spacer.model)[0].learn_rate = LEARN_RATE * (1 - step / len(batches))
        spacer.update([spacing_example(vocab, line) for line in batch])
        spacer.model.finish_update(optimizer)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", help="what `spacy train` made of configs/spacer.cfg")
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--output", type=Path, required=True)
    args = options.parse_args()

    nlp = spacy.load(args.model)
    finish_pipeline(nlp, [], [], FEATURES)
    tune(nlp, tuning_lines(args.data))
    finish_pipeline(nlp, [], [], FEATURES)
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
