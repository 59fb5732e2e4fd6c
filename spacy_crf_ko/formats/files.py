"""Corpus files to records."""

import json
import re
from pathlib import Path

from spacy_crf_ko.formats.records import Entity, Record
from spacy_crf_ko.formats.text import read_text
from spacy_crf_ko.formats.treebank import read_treebank


def _read_klue_ner(text: str, name: str) -> list[Record]:
    records, number = [], 1
    for block in text.split("\n\n"):
        rows = [line for line in block.split("\n") if line and not line.startswith("## ")]
        entities: list[Entity] = []
        for i, row in enumerate(rows):
            if row[2] == "I" and entities and entities[-1][1:] == (i, row[4:]):
                entities[-1] = Entity(entities[-1].start, i + 1, row[4:])
            elif row[2] != "O":
                entities.append(Entity(i, i + 1, row[4:]))
        if rows:
            records.append(Record("".join([row[0] for row in rows]), entities, origin=f"{name}:{number}"))
        number += block.count("\n") + 2
    return records


def read_records(path: str | Path) -> list[Record]:
    """Read a corpus file, whose format is recognised from its content."""
    text = read_text(path)
    if text.startswith("{"):
        rows = [(i, json.loads(line)) for i, line in enumerate(text.split("\n"), 1) if line]
        return [
            Record(
                r["text"], [Entity(e["start"], e["end"], e["label"]) for e in r["ents"]], origin=f"{path}:{i}"
            )
            for i, r in rows
        ]
    return (read_treebank if re.search(r"(?m)^1\t.*\t.*\t", text[:9999]) else _read_klue_ner)(text, str(path))
