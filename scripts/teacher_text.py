"""Pick the raw sentences for a slow teacher to label: news-like ones and reviews that puzzle the student."""

import argparse
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import spacy
from known_names import lines
from sample_raw import sentences, shingles
from spacy.language import Language
from spacy.util import minibatch

TESTS = (
    "klue-ner/dev.tsv",
    "klue-dp/dev.tsv",
    *(f"ud-korean-{name}/test.conllu" for name in ("gsd", "kaist", "ksl")),
)
NEWS = ("klue-dp/train.tsv", "ud-korean-gsd/train.conllu")
ENCYCLOPEDIC = re.compile(r"[\u3400-\u9fff《〈]|\([ ,]*\)|1[0-8]\d\d년")
POOL = 4  # times as much text is scored as is picked


def test_shingles(data: Path) -> set[str]:
    tests = [text for name in TESTS for text in sentences(data / name)]
    tests += [line.split("\t")[-1] for line in lines(data / "krdict/test.tsv.gz")]
    return {piece for text in tests for piece in shingles(text)}


def most_like(texts: list[str], model_texts: list[str]) -> list[str]:
    """Sorted by how much commoner the starts of their words are in `model_texts`."""
    counts = [Counter(word[:2] for text in side for word in text.split()) for side in (model_texts, texts)]
    scale = counts[1].total() / counts[0].total()
    odds = {start: np.log((counts[0][start] + 1) * scale / (n + scale)) for start, n in counts[1].items()}
    return sorted(texts, key=lambda text: -sum(odds[word[:2]] for word in text.split()) / (len(text) + 20))


def first_characters(texts: list[str], room: float) -> list[str]:
    return texts[: np.searchsorted(np.cumsum([len(text) for text in texts]), room)]


def most_puzzling(texts: list[str], student: Language) -> list[str]:
    """Sorted by the share of their characters that the student expects to get wrong, with some chance."""
    ner, doubts = student.get_pipe("crf_ner"), []
    for batch in minibatch(texts, 500):
        units = ner.units([student.make_doc(text) for text in batch])
        errors = 1 - ner.posterior(units, ner.constrained_scores(units)).marginals.max(axis=1)
        doubts += (np.add.reduceat(errors, units.offsets[:-1]) / (np.diff(units.offsets) + 10)).tolist()
    draws = np.random.default_rng(0).exponential(size=len(texts))
    return [texts[i] for i in np.argsort(-np.array(doubts) / draws)]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--student", required=True, help="a trained entity pipeline")
    options.add_argument("--characters", type=int, required=True, help="how much to take from each source")
    options.add_argument("--output", type=Path, required=True)
    args = options.parse_args()

    def read(*names: str) -> list[str]:
        texts = (" ".join(text.split()) for name in names for text in sentences(args.data / name))
        return [text for text in dict.fromkeys(texts) if 12 <= len(text) <= 140]

    student, gold = spacy.load(args.student), read("klue-ner/train.tsv")
    wikipedia = [text for text in read("raw/kowiki.txt.gz") if not ENCYCLOPEDIC.search(text)]
    reviews = read("raw/nsmc.txt.gz")
    random.Random(0).shuffle(reviews)
    news = [text for text in gold if text.endswith("다.")]
    picked = []
    for texts, pool in ((most_like(wikipedia, news), POOL), (reviews, 2 * POOL), (read(*NEWS), POOL)):
        puzzling = most_puzzling(first_characters(texts, pool * args.characters), student)
        picked += first_characters(puzzling, args.characters)
    forbidden = test_shingles(args.data).union(*map(shingles, gold))
    picked = [text for text in picked if forbidden.isdisjoint(shingles(text))]
    random.Random(0).shuffle(picked)
    args.output.write_text("".join(text + "\n" for text in picked), encoding="utf-8")


if __name__ == "__main__":
    main()
