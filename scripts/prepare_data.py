"""Turn the publishers' files in the data folder's `downloads` into the corpora that the other scripts read.

A corpus that is already there is left as it is, so a prepared folder needs no downloads.
"""

import argparse
import csv
import gzip
import re
import sys
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import srsly
from marked_names import key, read_marks
from sample_raw import line_parts

from spacy_crf_ko.formats.atomic import atomic_path

EXAMPLE_KINDS = {"용례.구": "phrase", "용례.문장": "sentence", "용례.대화": "dialogue"}
TEST, LEFT_OUT, PARTS = 0, 1, 20  # the dictionary's examples are split by their CRC-32
FIRST_SENTENCE = re.compile(r".*?(?:다\.(?= |$)|$)")
WIKIPEDIA_CHARACTERS = 33_000_000  # about a tenth of it


def text_lines(*paths: Path) -> Iterator[str]:
    for path in paths:
        yield from path.read_text("utf-8-sig").rstrip("\n").split("\n")


def row(*cells: Any) -> str:
    return "\t".join(" ".join(str(cell).split()) for cell in cells)


@cache
def entries(downloads: Path) -> list[dict[str, Any]]:
    """The Basic Korean Dictionary, as the makers of the Korean Hunspell dictionary imported it."""
    found = []
    with tarfile.open(downloads / "krdict.tar.gz") as archive:
        for member in archive:
            if re.search(r"/data/entries/[^/]*\.yaml$", member.name) and "legacy" not in member.name:
                documents = archive.extractfile(member).read().decode().split("\n---\n")
                found += [
                    srsly.yaml_loads(text).get("import", {}).get("한국어기초사전") for text in documents
                ]
    return [entry for entry in found if entry]


def words(downloads: Path) -> Iterator[str]:
    yield row("word", "class", "homograph", "conjugations", "category", "definition")
    for entry in entries(downloads):
        forms = ",".join(form["형태"] for form in entry.get("활용", ()) if "형태" in form)
        definition = entry.get("의미", [{}])[0].get("뜻풀이", "")
        word, category = entry["표제어"], entry.get("주제 및 상황 범주", "")
        yield row(word, entry.get("품사", ""), entry.get("동형어 번호", 0), forms, category, definition)


def examples(downloads: Path, for_test: bool) -> Iterator[str]:
    yield row("word", "class", "kind", "text")
    for entry in entries(downloads):
        for sense in entry.get("의미", ()):
            for field, kind in EXAMPLE_KINDS.items():
                for text in map(row, sense.get(field, ())):
                    part = zlib.crc32(text.encode()) % PARTS
                    if (part == TEST and kind != "phrase") if for_test else part > LEFT_OUT:
                        yield row(entry["표제어"], entry.get("품사", ""), kind, text)


def articles(downloads: Path) -> Iterator[tuple[str, list[str]]]:
    """Each title and its paragraphs, oldest article first."""
    from pyarrow import parquet

    for shard in range(3):
        for batch in parquet.ParquetFile(downloads / f"kowiki-{shard}.parquet").iter_batches(1000):
            for article in batch.to_pylist():
                if paragraphs := [row(line) for line in article["text"].split("\n") if "다." in line]:
                    yield article["title"], paragraphs


def wikipedia(downloads: Path) -> Iterator[str]:
    """Every tenth article, and any other paragraph with a sentence whose names are marked."""
    room, marks = WIKIPEDIA_CHARACTERS, read_marks()
    for number, (_, paragraphs) in enumerate(articles(downloads)):
        if number % 10 == 0 and room > 0:
            room -= sum(map(len, paragraphs))
            yield from paragraphs
        else:
            yield from (text for text in paragraphs if any(key(part) in marks for part in line_parts(text)))


def chat(downloads: Path) -> Iterable[str]:
    rows = csv.DictReader(text_lines(downloads / "chat.csv"))
    return dict.fromkeys(row(line[column]) for line in rows for column in "QA")


def reviews(downloads: Path) -> Iterable[str]:
    texts = (line.split("\t")[1] for line in list(text_lines(downloads / "nsmc.txt"))[1:])
    return dict.fromkeys(filter(None, texts))


def headlines(downloads: Path) -> Iterable[str]:
    parts = ("train", "dev", "test", "unlabeled")
    return dict.fromkeys(text_lines(*(downloads / f"headlines-{part}.txt" for part in parts)))


CORPORA: dict[str, Callable[[Path], Iterable[str]]] = {
    "krdict/words.tsv.gz": words,
    "krdict/train.tsv.gz": lambda downloads: examples(downloads, for_test=False),
    "krdict/test.tsv.gz": lambda downloads: examples(downloads, for_test=True),
    "konec/train.tsv.gz": lambda downloads: text_lines(downloads / "konec-train.tsv"),
    "konec/dev.tsv.gz": lambda downloads: text_lines(downloads / "konec-dev.tsv"),
    "raw/chat.txt.gz": chat,
    "raw/comments.txt.gz": lambda downloads: text_lines(downloads / "comments.txt"),
    "raw/headlines.txt.gz": headlines,
    "raw/nsmc.txt.gz": reviews,
    "raw/kowiki.txt.gz": wikipedia,
    "raw/kowiki-leads.tsv.gz": lambda downloads: (
        row(title, FIRST_SENTENCE.match(paragraphs[0])[0]) for title, paragraphs in articles(downloads)
    ),
}


def prepare(data: Path) -> None:
    for name, make in CORPORA.items():
        if not (data / name).exists():
            try:
                content = "".join(line + "\n" for line in make(data / "downloads")).encode()
            except FileNotFoundError as error:
                sys.exit(f"{name} can't be made. Run `spacy project assets --extra` for this: {error}")
            with atomic_path(data / name) as staged:
                staged.write_bytes(gzip.compress(content, 6))


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path, help="the folder of corpora")
    prepare(options.parse_args().data)
