"""Entities and morphemes on the test splits, beside ko_core_news_lg, Kiwi and MeCab."""

from collections import Counter
from collections.abc import Iterable

import peers
import spacy
from spacy.training import Example

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import Morpheme, read_records
from spacy_crf_ko.korean.conventions import neutral
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.pipeline.scorers import score_entities
from spacy_crf_ko.training.calibration import calibration_error
from spacy_crf_ko.training.examples import record_doc, record_example


def mecab_morphemes(text: str) -> list[Morpheme]:
    morphemes = []
    for line in parser(DEFAULT_BINDING)(text).split("\n")[:-2]:
        surface, features = line.split("\t")
        tag, *_, kind, _, _, expression = features.split(",")
        parts = [part.split("/") for part in expression.split("+")] if kind == "Inflect" else [(surface, tag)]
        morphemes += [(part[0], part[1]) for part in parts]
    return morphemes


def morpheme_f1(gold: list[list[Morpheme]], found: Iterable[list[Morpheme]]) -> float:
    hits = total = 0
    for pair in zip(gold, found, strict=True):
        wanted, given = (Counter(neutral(*morpheme) for morpheme in side) for side in pair)
        hits += (wanted & given).total()
        total += wanted.total() + given.total()
    return 200 * hits / total


def main() -> None:
    args = peers.options(__doc__).parse_args()
    nlp, kiwi = open_pipeline(args.model), peers.kiwi()

    records = read_records(args.data / "klue-ner/dev.tsv")
    gold = [record_doc(nlp.vocab, record) for record in records]
    for name, pipeline in (("ours", nlp), ("ko_core_news_lg", spacy.load(args.spacy_peer, enable=["ner"]))):
        docs = list(pipeline.pipe(record.text for record in records))
        scores = score_entities(map(Example, docs, gold))
        by_type = " ".join(
            f"{label} {100 * score['f']:.1f}" for label, score in scores["ents_per_type"].items()
        )
        macro, micro = 100 * scores["ents_macro_f"], 100 * scores["ents_f"]
        print(f"KLUE-NER dev, {name}: macro {macro:.2f}, micro {micro:.2f}; {by_type}")
        if name == "ours":
            judged = [
                (e._.confidence, (e.start_char, e.end_char, e.label_) in (record.entities or ()))
                for doc, record in zip(docs, records, strict=True)
                for e in doc.ents
            ]
            print(f"  calibration error {calibration_error(*zip(*judged, strict=True)):.3f}")

    for corpus in ("klue-dp/dev.tsv", "ud-korean-ksl/test.conllu"):
        # Where forms and tags are unequal in number there is no gold, and the sentence is left out.
        records = [
            r for r in read_records(args.data / corpus) if all(word.morphemes for word in r.words or ())
        ]
        texts = [record.text for record in records]
        expected = [[m for word in record.words or () for m in word.morphemes] for record in records]
        found = {
            "ours": ([m for token in doc for m in token._.morphemes] for doc in nlp.pipe(texts)),
            "Kiwi": ([(token.form, token.tag) for token in kiwi.tokenize(text)] for text in texts),
            "MeCab": map(mecab_morphemes, texts),
        }
        print(
            f"{corpus}, {len(texts)} sentences:",
            *(f"{n} {morpheme_f1(expected, f):.2f}" for n, f in found.items()),
        )
        examples = [record_example(nlp, record) for record in records]
        scores = nlp.evaluate(examples)
        error = calibration_error(*nlp.get_pipe("crf_morph").judge(examples)())
        words, cuts = 100 * scores["word_acc"], 100 * scores["segmentation_f"]
        print(f"  words {words:.1f}, segmentation {cuts:.1f}, calibration error {error:.3f}")


if __name__ == "__main__":
    main()
