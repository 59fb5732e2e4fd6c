"""Sentence splitting beside Kiwi's: F1 over exact sentences in several genres, and its share of the time."""

import gzip
import random
import re
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import peers
from spacy.scorer import PRFScore
from spacy.util import minibatch

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.pipeline.route import draft_texts
from spacy_crf_ko.sentences.marking import mark_sentences

Document = tuple[str, list[str]]  # a text and its sentences
INVENTED = Path(__file__).parents[1] / "corpus" / "sentences-test.txt"


def invented(path: Path) -> Iterator[tuple[str, list[Document]]]:
    for part in re.split(r"(?m)^# ", path.read_text(encoding="utf-8"))[1:]:
        genre, *lines = part.splitlines()
        split = [line.replace("\\n", "\n").split("‖") for line in lines]
        yield f"invented {genre}", [("".join(sentences), sentences) for sentences in split]


def joined(sentences: Iterable[str]) -> list[Document]:
    return [(" ".join(five), five) for five in minibatch(sentences, 5)]


def wrapped(documents: list[Document], wrap: Callable[[str], list[str]]) -> list[Document]:
    return [("\n".join(wrap(text)), sentences) for text, sentences in documents]


def wikipedia(data: Path) -> list[str]:
    """First sentences of articles that training never saw. One in three gets a footnote mark."""
    with gzip.open(data / "raw/kowiki.txt.gz", "rt", encoding="utf-8") as file:
        seen = {line[:20] for line in file}
    with gzip.open(data / "raw/kowiki-leads.tsv.gz", "rt", encoding="utf-8") as file:
        leads = [line.rstrip().split("\t")[-1] for number, line in enumerate(file) if number % 400 == 7]
    chance = random.Random(0)
    leads = [lead for lead in leads if lead.endswith("다.") and lead[:20] not in seen]
    return [lead + f"[{chance.randint(1, 40)}]" * (chance.random() < 1 / 3) for lead in leads]


def genres(data: Path) -> Iterator[tuple[str, list[Document]]]:
    def read(name: str) -> list[str]:
        return [record.text for record in read_records(data / name)]

    wiki, klue = joined(wikipedia(data)), read("klue-dp/dev.tsv")
    yield "Wikipedia", wiki
    yield "Wikipedia, wrapped between words", wrapped(wiki, lambda text: textwrap.wrap(text, 40))
    yield "Wikipedia, wrapped anywhere", wrapped(wiki, lambda text: re.findall(".{1,40}", text))
    yield "books", joined(read("ud-korean-kaist/test.conllu")[:1000])
    yield "news and lodging reviews", joined(klue[::2])
    yield "the same without full stops", joined(text.removesuffix(".") for text in klue[::2])
    yield from invented(INVENTED)


def f1(split: Callable[[str], Iterable[str]], documents: list[Document]) -> float:
    """A sentence is right when both of its ends are, whitespace aside."""
    score = PRFScore()
    for text, expected in documents:
        lengths = ([len("".join(sentence.split())) for sentence in side] for side in (split(text), expected))
        score.score_set(*(set(pairwise(accumulate(side, initial=0))) for side in lengths))
    return 100 * score.fscore


def main() -> None:
    args = peers.options(__doc__).parse_args()
    nlp, kiwi = open_pipeline(args.model), peers.kiwi()
    for genre, documents in genres(args.data):
        ours = f1(lambda text: (sentence.text for sentence in nlp(text).sents), documents)
        theirs = f1(lambda text: (sentence.text for sentence in kiwi.split_into_sents(text)), documents)
        print(f"{genre} ({sum(len(d[1]) for d in documents)} sentences): F1 {ours:.1f}, Kiwi {theirs:.1f}")

    texts = [record.text for record in read_records(args.data / "klue-dp/dev.tsv")]
    for size in (1000, 1):
        whole = marking = 0.0
        for batch in minibatch(texts, size):
            start = time.process_time()
            list(nlp.pipe(batch)) if size > 1 else nlp(batch[0])
            whole += time.process_time() - start
            draft = draft_texts(nlp, batch)
            assert draft.tokens is not None
            start = time.process_time()
            mark_sentences(draft.analysis, draft.tokens)
            marking += time.process_time() - start
        print(f"{size} at a time: marking sentences takes {marking / whole:.1%} of the pipeline's time")


if __name__ == "__main__":
    main()
