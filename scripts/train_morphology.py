"""Train the bundled morphology: pre-train on text that Kiwi labelled, then tune on gold."""

import argparse
import gc
import random
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, chain
from pathlib import Path

import spacy
from reconcile import Morphemes, Reconciler
from spacy.language import Language
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

import spacy_crf_ko
from spacy_crf_ko.emitters.features import feature_shims
from spacy_crf_ko.formats import Record, Word, read_records
from spacy_crf_ko.korean.hangul import is_syllable, split_syllable
from spacy_crf_ko.training.examples import record_example
from spacy_crf_ko.training.finishing import finish_pipeline, save_pipeline
from spacy_crf_ko.training.readers import split_off

HELD_OUT = 100  # KLUE sentences, for calibration
KLUE_COPIES = 3
KSL_SUPPORT = 40  # KSL is gold itself, so only a rule that KLUE shows this often may change it
LISTED = 120_000  # of Kiwi's sentences, from which the labels are taken
MIN_COUNT = 2
RECENT_WORDS = Path(__file__).parent.parent / "corpus/recent-words.txt"
CONTEXTS = 40  # for each recent word
TUNING = {"margin": 1.5, "model": {"evidence": 0.5, "learn_rate": 0.2}}
FEATURES = 400_000


Sentence = tuple[tuple[str, Morphemes], ...]  # each word with its morphemes


def read_silver(path: Path, convert: Callable[[Morphemes], Morphemes]) -> list[Sentence]:
    """Equal words are stored once: as Records, three million of them would take 3 GB."""

    @cache
    def word(line: str) -> tuple[str, Morphemes]:
        surface, analysis = line.split("\t")
        return surface, convert(tuple(map(morpheme, analysis.split(" + "))))

    morpheme = cache(lambda item: item.rpartition("/")[::2])
    blocks = path.read_text(encoding="utf-8").split("\n\n")
    return [tuple(map(word, block.split("\n"))) for block in blocks if block]


def with_recent_words(silver: list[Sentence]) -> list[Sentence]:
    """Sentences with a noun replaced by a word that is newer than MeCab's dictionary and most of the text."""
    lines = RECENT_WORDS.read_text(encoding="utf-8").splitlines()
    places = (
        (sentence, i)
        for sentence in silver
        for i, (surface, morphemes) in enumerate(sentence[:12])
        if morphemes
        and morphemes[0][1] == "NNG"
        and surface.startswith(morphemes[0][0])
        and random.random() < 0.1
        and all(tag[0] == "J" for _, tag in morphemes[1:])
    )
    changed = []
    for line in lines * CONTEXTS:
        new = tuple(item.rpartition("/")[::2] for item in line.split())
        noun = "".join(form for form, _ in new)
        sentence, i = next((s, i) for s, i in places if has_tail(s[i][1][0][0]) == has_tail(noun))
        surface, morphemes = sentence[i]
        word = noun + surface.removeprefix(morphemes[0][0]), new + morphemes[1:]
        changed.append((*sentence[:i], word, *sentence[i + 1 :]))
    return changed


def has_tail(form: str) -> bool:
    """Which decides the particle that may follow."""
    return is_syllable(form[-1]) and bool(split_syllable(form[-1])[2])


def as_record(sentence: Sentence) -> Record:
    starts = accumulate((len(surface) + 1 for surface, _ in sentence), initial=0)
    words = [
        Word(at, at + len(surface), morphemes)
        for at, (surface, morphemes) in zip(starts, sentence, strict=False)
    ]
    return Record(" ".join(surface for surface, _ in sentence), words=words)


def examples(nlp: Language, records: Iterable[Record]) -> Iterator[Example]:
    return (record_example(nlp, record) for record in records)


def train(nlp: Language, records: Iterable[Record], batch_size: int, dropout: float) -> None:
    for step, batch in enumerate(minibatch(examples(nlp, records), batch_size), 1):
        nlp.update(batch, drop=dropout)
        if step % 1000 == 0:
            print(f"{step * batch_size:,} sentences", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["pretrain", "tune"])
    parser.add_argument("source", type=Path, help="Kiwi's labels of raw text, or the pre-trained pipeline")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--klue-by-kiwi", type=Path, required=True, help="its labels of KLUE-DP's training text"
    )
    parser.add_argument("--text", type=Path, help="for tuning: raw text that shows which features are common")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    fix_random_seed(0)
    klue, held_out = split_off(read_records(args.data / "klue-dp/train.tsv"), HELD_OUT)
    reconcile = Reconciler(klue, read_records(args.klue_by_kiwi))
    parts = ["train"] if args.stage == "pretrain" else ["train", "dev"]
    ksl = [record for part in parts for record in read_records(args.data / f"ud-korean-ksl/{part}.conllu")]
    convert = reconcile.converter(KSL_SUPPORT)
    for record in ksl:
        record.words = [Word(word.start, word.end, convert(word.morphemes)) for word in record.words or []]
    gold = klue * KLUE_COPIES + ksl
    if args.stage == "pretrain":
        silver = read_silver(args.source, reconcile.converter(1))
        silver += with_recent_words(silver)
        random.shuffle(silver)
        gc.freeze()  # or millions of tuples would be searched for cycles again and again
        nlp = spacy_crf_ko.blank()
        morph = nlp.add_pipe("crf_morph", config={"model": {"evidence": 3.5}})
        morph.initialize(
            lambda: examples(nlp, chain(gold * MIN_COUNT, map(as_record, silver[:LISTED]))),
            nlp=nlp,
            min_count=MIN_COUNT,
        )
        train(nlp, map(as_record, silver), 32, 0.1)
    else:
        nlp = spacy.load(args.source, config={"components": {"crf_morph": TUNING}})
        morph = nlp.get_pipe("crf_morph")
        for _ in range(3):
            train(nlp, random.sample(gold, len(gold)), 16, 0.25)
        texts = [record.text for record in read_records(args.text)[:60_000] + gold]
        finish_pipeline(nlp, list(examples(nlp, held_out)), map(nlp.make_doc, texts), FEATURES)
    score = nlp.evaluate(list(examples(nlp, held_out)))["morpheme_f"]
    print(f"{feature_shims(morph.model)[0].table.index.size:,} features; held-out F1 {100 * score:.2f}")
    save_pipeline(nlp, args.output)


if __name__ == "__main__":
    main()
