"""Sentences of the public corpora with the names that corpus/public-names.txt marks in them."""

import csv
from hashlib import blake2b
from pathlib import Path

from known_names import CORPUS
from nameless_text import NAME_LABELS
from sample_raw import sentences

from spacy_crf_ko.formats import Entity, Record

MARKS = CORPUS / "public-names.txt"
SOURCES = {
    "news": ("klue-dp/train.tsv", "ud-korean-gsd/train.conllu", "ud-korean-gsd/dev.conllu"),
    "headlines": ("raw/headlines.txt.gz",),
    "wikipedia": ("raw/kowiki.txt.gz",),
    "reviews": ("raw/nsmc.txt.gz", "raw/comments.txt.gz"),
}
HELD_OUT = {"news": 3, "headlines": 3, "wikipedia": 1, "reviews": 1}  # sixteenths, to choose models on


def key(text: str) -> str:
    """What stands for a sentence in the file of marks, which holds none of the corpora's text."""
    return blake2b(text.encode(), digest_size=6).hexdigest()


def read_marks() -> dict[str, str]:
    """Each marked sentence's key, and its names as "start,end,label" with spaces between."""
    return dict(line.partition(" ")[::2] for line in MARKS.read_text("utf-8").splitlines())


def source_texts(data: Path, source: str) -> list[str]:
    texts = [text for name in SOURCES[source] for text in sentences(data / name)]
    if source == "headlines":  # each is a cell of a table
        texts = [cell for text in texts for cell in next(csv.reader([text], delimiter="\t"))]
    return list(dict.fromkeys(" ".join(text.split()) for text in texts))


def marked(data: Path, source: str) -> list[Record]:
    """The source's sentences that have marks. Dates, times and quantities are unknown in them."""
    marks, records = read_marks(), []
    for text in source_texts(data, source):
        if (names := marks.get(key(text))) is not None:
            fields = (name.split(",") for name in names.split())
            entities = [Entity(int(start), int(end), label) for start, end, label in fields]
            records.append(Record(text, entities, None, NAME_LABELS))
    return records


def split(data: Path, source: str) -> tuple[list[Record], list[Record]]:
    """The marked sentences to learn from, and those that are held out."""
    parts: tuple[list[Record], list[Record]] = [], []
    for record in marked(data, source):
        parts[int(key(record.text)[0], 16) < HELD_OUT[source]].append(record)
    return parts
