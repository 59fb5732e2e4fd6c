"""BM25 retrieval with each analyser's terms, and the speed of `nouns`. Needs bm25s and kiwipiepy.

A Wikipedia title is the query, and its article's first sentence is the one right document.
"""

import gzip
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import bm25s
import numpy as np
import typer
from kiwipiepy import Kiwi

from spacy_crf_ko import Analyzer
from spacy_crf_ko.korean.mecab import DEFAULT_BINDING, parser
from spacy_crf_ko.search.terms import fold

Tokenizer = Callable[[list[str]], list[list[str]]]
CONTENT = ("NN", "NR", "VV", "VA", "XR", "SL", "SH", "SN")
NOUNS = ("NNG", "NNP")


def read_sample(data: Path, size: int, part: str) -> tuple[list[str], list[str]]:
    """Titles and sentences. Even lines are for tuning and odd lines for reporting."""
    with gzip.open(data / "raw" / "kowiki-leads.tsv.gz", "rt", encoding="utf-8") as file:
        lines = file.readlines()[part == "report" :: 2]
    pairs = [line.rstrip("\n").split("\t", 1) for line in random.Random(0).sample(lines, size)]
    return [title for title, _ in pairs], [sentence for _, sentence in pairs]


def kiwi_words(kiwi: Kiwi, tags: tuple[str, ...]) -> Tokenizer:
    return lambda texts: [
        [fold(t.form) for t in kiwi.tokenize(text) if t.tag.startswith(tags)] for text in texts
    ]


def mecab_words(texts: list[str]) -> list[list[str]]:
    """Stems of inflected words, and compounds with their parts."""
    parse, result = parser(DEFAULT_BINDING), []
    for text in texts:
        words = []
        for line in parse(text).split("\n")[:-2]:
            surface, features = line.split("\t")
            tag, _, _, _, kind, _, _, expression = features.split(",")
            parts = [part.split("/")[:2] for part in expression.split("+")] if expression != "*" else []
            whole = [] if kind == "Inflect" else [[surface, tag]]
            words += [fold(form) for form, tag in whole + parts if form and tag.startswith(CONTENT)]
        result.append(words)
    return result


def scores(index: bm25s.BM25, queries: list[list[str]]) -> tuple[float, float]:
    """Top-1 and mean reciprocal rank in percent. Ties count against the right document."""
    ranks = np.full(len(queries), np.inf)
    for number, query in enumerate(queries):
        if query and (found := index.get_scores(query))[number] > 0:
            ranks[number] = np.count_nonzero(found >= found[number])
    return 100 * np.mean(ranks == 1), 100 * np.mean(1 / ranks)


def report_retrieval(name: str, tokenize: Tokenizer, titles: list[str], sentences: list[str]) -> None:
    index = bm25s.BM25()
    index.index(tokenize(sentences), show_progress=False)
    unspaced = [title.replace(" ", "") for title in titles]
    figures = (*scores(index, tokenize(titles)), *scores(index, tokenize(unspaced)))
    print("{:8} top-1 {:.1f}, MRR {:.1f}; without spaces top-1 {:.1f}, MRR {:.1f}".format(name, *figures))


def report_speed(analyzer: Analyzer, kiwi: Kiwi, sentences: list[str]) -> None:
    """The three take turns, on sentences that none has seen."""
    runs: dict[str, Tokenizer] = {
        "Kiwi": lambda texts: [[t.form for t in kiwi.tokenize(text) if t.tag in NOUNS] for text in texts],
        "nouns(list)": analyzer.nouns,
        "nouns(str)": lambda texts: list(map(analyzer.nouns, texts)),
    }
    seconds, characters = dict.fromkeys(runs, 0.0), dict.fromkeys(runs, 0)
    for turn, first in enumerate(range(0, len(sentences), 100)):
        name, texts = list(runs)[turn % 3], sentences[first : first + 100]
        started = time.process_time()
        runs[name](texts)
        if turn >= 3:  # the first turn loads and compiles
            seconds[name] += time.process_time() - started
            characters[name] += sum(map(len, texts))
    speeds = {name: characters[name] / seconds[name] for name in runs}
    for name, speed in speeds.items():
        print(f"{name:12} {speed:9,.0f} characters a second, {speed / speeds['Kiwi']:.1f}x Kiwi")


def main(
    data: Annotated[Path, typer.Option(help="The corpus folder.")],
    documents: int = 30_000,
    queries: int = 5_000,
    part: Annotated[str, typer.Option(help="report or tune")] = "report",
) -> None:
    titles, sentences = read_sample(data, documents, part)
    analyzer, kiwi = Analyzer(), Kiwi(num_workers=1)
    report_speed(analyzer, kiwi, sentences[:6000])
    for name, tokenize in (
        ("ours", analyzer.terms),
        ("Kiwi", kiwi_words(kiwi, CONTENT)),
        ("MeCab", mecab_words),
    ):
        report_retrieval(name, tokenize, titles[:queries], sentences)


if __name__ == "__main__":
    typer.run(main)
