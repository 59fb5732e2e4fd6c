"""Write the corpora from which the entity models learn, besides KLUE-NER itself."""

import argparse
import random
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fill_chat_templates import chat_sentences
from known_names import CORPUS, lines
from name_pools import NamePools, subclasses, swapped
from nameless_text import NAME_LABELS, Nouns
from sample_raw import sentences, shingles
from teacher_text import ENCYCLOPEDIC, NEWS, first_characters, most_like, test_shingles

from spacy_crf_ko.formats import Record, write_records
from spacy_crf_ko.training.corpora import read_corpus
from spacy_crf_ko.training.ordinary import MARKED_TEXT, NAMELESS_TEXT
from spacy_crf_ko.training.swapping import swap_names

CHARACTERS = {"wikipedia": 7e6, "reviews": 4.1e6, "dictionary": 5e6}
WORD_END = re.compile(r"[이가은는을를의에와과도]?\b")
# How often each sentence is made anew.
SWAPS = {"klue": 6, "genres": 12, "written": 80, "nouns": 40, "headlines": 4}


def raw_corpora(
    data: Path, gold: list[Record], nouns: Nouns, share: float
) -> Iterator[tuple[str, list[Record]]]:
    chance = random.Random(0)
    forbidden = test_shingles(data).union(*map(shingles, sentences(data / "klue-ner/train.tsv")))

    def read(*names: str) -> list[str]:
        texts = (" ".join(text.split()) for name in names for text in sentences(data / name))
        return [text for text in dict.fromkeys(texts) if 8 <= len(text) <= 160]

    def some(texts: list[str], characters: float | None = None) -> list[str]:
        """The first so many characters, or else all in random order, less any that resemble a test's."""
        if characters is None:
            texts, characters = chance.sample(texts, len(texts)), sum(map(len, texts))
        return [
            text
            for text in first_characters(texts, share * characters)
            if forbidden.isdisjoint(shingles(text))
        ]

    news = [record.text for record in gold if record.text.endswith("다.")]
    wikipedia = most_like([text for text in read("raw/kowiki.txt.gz") if not ENCYCLOPEDIC.search(text)], news)
    reviews = read("raw/nsmc.txt.gz")
    examples = [line.split("\t")[-1] for line in lines(data / "krdict/train.tsv.gz")[1:]]
    everyday = some(chance.sample(examples, len(examples)), CHARACTERS["dictionary"])
    everyday += some(read("raw/chat.txt.gz"))
    nameless = list(nouns.without_names(everyday))
    yield "nameless", nameless
    rest = sorted(set(everyday) - {record.text for record in nameless})
    for name, texts in {
        "wikipedia": some(wikipedia, CHARACTERS["wikipedia"]),
        "reviews": some(chance.sample(reviews, len(reviews)), CHARACTERS["reviews"]),
        "mixed": some(read(*NEWS, "raw/headlines.txt.gz", "raw/comments.txt.gz")) + rest,
    }.items():
        yield name, [Record(text) for text in texts]


def companies_anywhere(texts: list[str], nouns: Nouns, pools: NamePools) -> Iterator[Record]:
    """Texts with a company in the place of one noun, so that a listed name is trusted in any context."""
    for text in texts:
        slots = nouns.slots(Record(text))
        slots = [
            s for s in slots if not text[s.start - 1 : s.start].isalnum() and WORD_END.match(text, s.end)
        ]
        if slots and (name := pools.draw("famous famous listed company")) not in pools.common:
            marked = Record(text, [pools.random.choice(slots)._replace(label="OG")], complete_labels=())
            yield swap_names(marked, lambda *_, name=name: name)


def names_only(record: Record) -> Record:
    """Dates, times and quantities are left to the teacher, which knows KLUE's conventions for them."""
    return Record(
        record.text, [e for e in record.entities or () if e.label in NAME_LABELS], None, NAME_LABELS
    )


def made_corpora(
    data: Path, gold: list[Record], nouns: Nouns, share: float
) -> Iterator[tuple[str, list[Record]]]:
    def times(name: str) -> range:
        return range(max(1, round(share * SWAPS[name])))

    written = read_corpus([MARKED_TEXT])
    ordinary = [Record(text, [], complete_labels=NAME_LABELS) for text in sentences(NAMELESS_TEXT)]
    yield "ordinary", ordinary * 4 + [record for _ in times("nouns") for record in nouns.swapped(ordinary)]
    pools, konec = NamePools(data), subclasses(data)
    yield "swapped", [record for _ in times("klue") for record in swapped(gold, pools, konec)]
    news_like = [record for _ in times("written") for record in swapped(written, pools, {})]
    yield (
        "written",
        list(map(names_only, written * 8 + news_like[::2] + list(nouns.swapped(news_like[1::2])))),
    )
    genres = read_corpus([CORPUS / "genres-train.txt"])
    yield "genres", genres
    renamed = [record for _ in times("genres") for record in swapped(genres, pools, {})]
    yield "varied", renamed[::2] + list(nouns.swapped(renamed[1::2] + genres * 2))
    texts = [*sentences(data / "raw/headlines.txt.gz"), *(record.text for record in written + ordinary)]
    yield (
        "anywhere",
        [record for _ in times("headlines") for record in companies_anywhere(texts, nouns, pools)],
    )
    yield "chat", list(map(names_only, chat_sentences(round(20_000 * share), seed=1)))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--train", type=Path, required=True, help="KLUE-NER without the validation data")
    options.add_argument("--share", type=float, default=1, help="of the usual amounts, for a quick trial")
    options.add_argument("--output", type=Path, required=True, help="a folder")
    args = options.parse_args()

    gold = read_corpus([args.train])
    inputs = args.data, gold, Nouns(args.data, gold), args.share
    for name, records in chain(raw_corpora(*inputs), made_corpora(*inputs)):
        write_records(records, args.output / f"{name}.jsonl")
        print(f"{name}: {len(records):,} texts, {sum(len(r.text) for r in records):,} characters", flush=True)


if __name__ == "__main__":
    main()
