"""Write the corpora whose names are known, besides KLUE-NER itself, for the entity model to learn from."""

import argparse
import random
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fill_chat_templates import chat_sentences
from hanja_names import in_hanja, with_plain_hanja
from known_names import CORPUS, lines
from marked_names import SOURCES, split
from name_pools import NamePools, subclasses, swapped
from nameless_text import NAME_LABELS, Nouns
from sample_raw import sentences, shingles
from teacher_text import first_characters, test_shingles

from spacy_crf_ko.formats import Record, write_records
from spacy_crf_ko.training.corpora import read_corpus
from spacy_crf_ko.training.ordinary import GENRES_TEXT, MARKED_TEXT, NAMELESS_TEXT
from spacy_crf_ko.training.swapping import swap_names

EVERYDAY = 5e6  # characters in which to look for sentences without names
WORD_END = re.compile(r"[이가은는을를의에와과도]?\b")
COMPANIES = "famous famous listed company company namesake"  # kinds of names
HEADLINE = 60  # characters in a text that might be one
# How often each sentence is made anew.
SWAPS = {"klue": 6, "genres": 4, "written": 80, "nouns": 40, "anywhere": 12, "hanja": 4}


def everyday_texts(data: Path) -> list[str]:
    """The dictionary's examples and chat."""
    examples = [line.split("\t")[-1] for line in lines(data / "krdict/train.tsv.gz")[1:]]
    texts = (" ".join(text.split()) for text in examples + sentences(data / "raw/chat.txt.gz"))
    return [text for text in dict.fromkeys(texts) if len(text) >= 8]


def public_corpora(data: Path, nouns: Nouns, share: float) -> Iterator[tuple[str, list[Record]]]:
    # The validation data is cut from KLUE-NER's training file, so nothing may resemble that either.
    forbidden = test_shingles(data).union(*map(shingles, sentences(data / "klue-ner/train.tsv")))
    everyday = everyday_texts(data)
    random.Random(0).shuffle(everyday)
    for name, records in {
        "nameless": nouns.without_names(first_characters(everyday, share * EVERYDAY)),
        **{source: split(data, source)[0] for source in SOURCES},
    }.items():
        yield name, [record for record in records if forbidden.isdisjoint(shingles(record.text))]


def companies_anywhere(texts: list[str], nouns: Nouns, pools: NamePools) -> Iterator[Record]:
    """Texts with a company in the place of one noun, so that a listed name is trusted in any context."""
    for text in texts:
        slots = nouns.slots(Record(text))
        slots = [
            s for s in slots if not text[s.start - 1 : s.start].isalnum() and WORD_END.match(text, s.end)
        ]
        if slots and (name := pools.draw(COMPANIES)) not in pools.common:
            with_slot = Record(text, [pools.random.choice(slots)._replace(label="OG")], complete_labels=())
            yield swap_names(with_slot, lambda *_, name=name: name)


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
    genres = read_corpus([CORPUS / "genres-train.txt", GENRES_TEXT])
    yield "genres", genres
    renamed = [record for _ in times("genres") for record in swapped(genres, pools, {})]
    yield "varied", renamed[::2] + list(nouns.swapped(renamed[1::2] + genres * 2))
    headlines = split(data, "headlines")[0]
    short = [record for record in gold + genres + headlines if len(record.text) < HEADLINE]
    abridged = [record for _ in times("hanja") for record in in_hanja(short, pools.random)]
    yield "hanja", abridged + list(with_plain_hanja(gold + genres + headlines + ordinary)) * 2
    texts = [record.text for record in headlines + written + ordinary]
    yield (
        "anywhere",
        [record for _ in times("anywhere") for record in companies_anywhere(texts, nouns, pools)],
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
    nouns = Nouns(args.data, gold)
    for name, records in chain(
        public_corpora(args.data, nouns, args.share), made_corpora(args.data, gold, nouns, args.share)
    ):
        write_records(records, args.output / f"{name}.jsonl")
        print(f"{name}: {len(records):,} texts, {sum(len(r.text) for r in records):,} characters", flush=True)


if __name__ == "__main__":
    main()
