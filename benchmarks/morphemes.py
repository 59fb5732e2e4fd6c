"""Morphemes, dictionary words and joining on the test splits, beside Kiwi and MeCab."""

import gzip
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import peers

from spacy_crf_ko import Analyzer
from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import Morpheme, Record, read_records
from spacy_crf_ko.korean.conventions import neutral
from spacy_crf_ko.korean.hangul import is_syllable, split_syllable
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.korean.misspelling import misspell
from spacy_crf_ko.training.calibration import calibration_error
from spacy_crf_ko.training.examples import record_example

Analyse = Callable[[Sequence[str]], Iterable[list[Morpheme]]]
SAME_WORD = {("거", "NNB"): "것", ("이거", "NP"): "이것", ("그거", "NP"): "그것", ("저거", "NP"): "저것"}
FAULTS = {"": (0, 0), ", with typos": (0.3, 0), ", spelled by sound": (0, 0.9)}


def dictionary_rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()[1:]]


class FairScorer:
    """Morpheme F1 that does not care whether a corpus splits a dictionary's verb, or a polite ending."""

    def __init__(self, data: Path) -> None:
        self.stems: set[str] = set()
        linked = defaultdict(list)  # 일어 → 일
        for word, kind, _, forms, *_ in dictionary_rows(data / "krdict/words.tsv.gz"):
            if kind.endswith(("동사", "형용사")):
                self.stems.add(word[:-1])
                for form in forms.split(","):
                    is_open = form and is_syllable(form[-1]) and not split_syllable(form[-1])[2]
                    if is_open and not form.endswith(("니", "니다")):
                        linked[form].append(word[:-1])
        self.compounds = {
            (first, stem[cut:]): stem
            for stem in sorted(self.stems)
            for cut in range(1, len(stem))
            if stem[cut:] in self.stems
            for first in linked.get(stem[:cut], ())
        }

    def folded(self, morphemes: Iterable[Morpheme]) -> Counter[Morpheme]:
        done: list[Morpheme] = [("", ""), ("", "")]
        for form, tag in (neutral(*morpheme) for morpheme in morphemes):
            form, (last, last_tag) = SAME_WORD.get((form, tag), form), done[-1]
            if (
                tag in ("VV", "VA", "VX")
                and done[-1] == ("어", "EC")
                and (done[-2][0], form) in self.compounds
            ):
                done[-2:] = [(self.compounds[done[-2][0], form], "VV")]
            elif (last_tag == "XR" and tag in ("XSA", "XSV")) or (
                last_tag == "NNG" and form in ("있", "없") and last + form in self.stems
            ):
                done[-1] = last + form, "VA"
            elif (form, tag) == ("요", "JX") and last_tag in ("EF", "EC"):
                done[-1] = last + form, "EF"
            elif done[-1] == ("시", "EP") and form == "어요":
                done[-1] = "세요", tag
            else:
                done.append((form, tag))
        return Counter(done[2:])

    def f1(self, gold: Iterable[list[Morpheme]], found: Iterable[list[Morpheme]]) -> float:
        pairs = list(zip(map(self.folded, gold), map(self.folded, found), strict=True))
        return 200 * sum((a & b).total() for a, b in pairs) / sum(a.total() + b.total() for a, b in pairs)


def mecab_morphemes(text: str) -> list[Morpheme]:
    morphemes = []
    for line in parser(DEFAULT_BINDING)(text).split("\n")[:-2]:
        surface, features = line.split("\t")
        tag, *_, kind, _, _, expression = features.split(",")
        parts = [part.split("/") for part in expression.split("+")] if kind == "Inflect" else [(surface, tag)]
        morphemes += [(part[0], part[1]) for part in parts]
    return morphemes


def typed(record: Record, typos: float, by_sound: float, rng: random.Random) -> str:
    """The record's text with its words misspelled, other than those that hold a name."""
    text = list(record.text)
    for start, end, morphemes, *_ in record.words or ():
        if all(tag != "NNP" for _, tag in morphemes):
            text[start:end] = misspell(record.text[start:end], typos, by_sound, rng)
    return "".join(text)


def score_dictionary(data: Path, analyzer: Analyzer, kiwi: Any, stems: set[str]) -> None:
    rows = dictionary_rows(data / "krdict/test.tsv.gz")
    rows = [row for row in rows if row[1] in ("동사", "형용사") and row[2] == "sentence"]
    texts = [row[3] for row in rows]
    by_kiwi = list(map(kiwi.tokenize, texts))
    results = {
        "ours": (analyzer.lemmas(texts), [morpheme for pairs in analyzer.pos(texts) for morpheme in pairs]),
        "Kiwi": (
            [[token.lemma for token in tokens] for tokens in by_kiwi],
            [neutral(token.form, token.tag) for tokens in by_kiwi for token in tokens],
        ),
    }
    for name, (lemmas, morphemes) in results.items():
        found = sum(row[0] in words for row, words in zip(rows, lemmas, strict=True))
        is_new = [form not in stems for form, tag in morphemes if tag in ("VV", "VA")]
        print(
            f"{len(rows)} examples of verbs, {name}: {found / len(rows):.1%} have their headword,"
            f" and {sum(is_new) / len(is_new):.2%} of stems are not in the dictionary"
        )


def main() -> None:
    args = peers.options(__doc__).parse_args()
    nlp, kiwi, scorer = open_pipeline(args.model), peers.kiwi(), FairScorer(args.data)

    def with_kiwi(texts: Sequence[str], typos: str | None = None) -> list[list[Morpheme]]:
        return [[(token.form, token.tag) for token in kiwi.tokenize(text, typos=typos)] for text in texts]

    analysers: dict[str, Analyse] = {
        "ours": lambda texts: ([m for token in doc for m in token._.morphemes] for doc in nlp.pipe(texts)),
        "Kiwi": with_kiwi,
        "MeCab": partial(map, mecab_morphemes),
    }
    for corpus in ("klue-dp/dev.tsv", "ud-korean-ksl/test.conllu"):
        # Where forms and tags are unequal in number there is no gold, and the sentence is left out.
        records = [
            r for r in read_records(args.data / corpus) if all(word.morphemes for word in r.words or ())
        ]
        gold = [[m for word in record.words or () for m in word.morphemes] for record in records]
        for fault, rates in FAULTS.items() if "klue" in corpus else [("", (0, 0))]:
            rng = random.Random(0)
            texts = [typed(record, *rates, rng) for record in records]
            runs = analysers | ({"Kiwi": partial(with_kiwi, typos="basic_with_continual")} if fault else {})
            scores = (f"{name} {scorer.f1(gold, analyse(texts)):.2f}" for name, analyse in runs.items())
            print(f"{corpus}{fault}, {len(texts)} sentences:", *scores, flush=True)
        examples = [record_example(nlp, record) for record in records]
        print(f"  calibration error {calibration_error(*nlp.get_pipe('crf_morph').judge(examples)()):.3f}")

    analyzer = Analyzer(nlp)
    score_dictionary(args.data, analyzer, kiwi, scorer.stems)
    texts = [row[3] for row in dictionary_rows(args.data / "krdict/test.tsv.gz") if row[2] == "sentence"]
    joined = {"ours": map(analyzer.join, analyzer.pos(texts)), "Kiwi": map(kiwi.join, with_kiwi(texts))}
    for name, results in joined.items():
        same = sum(a.replace(" ", "") == b.replace(" ", "") for a, b in zip(texts, results, strict=True))
        print(f"{len(texts)} sentences, {name}: {100 * same / len(texts):.1f}% are restored by joining")


if __name__ == "__main__":
    main()
