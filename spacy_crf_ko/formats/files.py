"""Corpus files to records and back, in a format that is recognised or named."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from . import columns, inline, standoff, treebank
from .atomic import atomic_file
from .records import Record
from .rows import best_separator, one_line, sample_lines
from .spans import Problems
from .text import files_under, read_text

Reader = Callable[[str, str, Problems], list[Record]]


class Format(NamedTuple):
    read: Reader
    write: Callable[[Sequence[Record]], Iterator[str]]
    holds: tuple[str, ...]  # the fields of a record that it keeps


_ENTITIES, _WORDS, _PARTIAL = ("entities",), ("words",), ("complete_labels",)
FORMATS = {
    "jsonl": Format(
        partial(standoff.read_json, in_utf16=False),
        partial(standoff.write_lines, standoff.as_ours),
        _ENTITIES + _WORDS + _PARTIAL,
    ),
    "klue-ner": Format(columns.read_columns, columns.write_klue_ner, _ENTITIES),
    "conll": Format(columns.read_columns, columns.write_conll, _ENTITIES),
    "inline": Format(inline.read_inline, inline.write_inline, _ENTITIES),
    "doccano": Format(partial(standoff.read_json, in_utf16=True), standoff.write_doccano, _ENTITIES),
    "prodigy": Format(standoff.read_json, partial(standoff.write_lines, standoff.as_prodigy), _ENTITIES),
    "label-studio": Format(
        standoff.read_json, partial(standoff.write_array, standoff.as_label_studio), _ENTITIES + _PARTIAL
    ),
    "spacy-pairs": Format(standoff.read_json, partial(standoff.write_array, standoff.as_pair), _ENTITIES),
    "conllu": Format(treebank.read_treebank, treebank.write_conllu, _WORDS),
    "klue-dp": Format(treebank.read_treebank, treebank.write_klue_dp, _WORDS),
    "morphemes": Format(treebank.read_morphemes, treebank.write_morphemes, _WORDS),
    "text": Format(inline.read_plain, inline.write_plain, ()),
}
READERS = {name: known.read for name, known in FORMATS.items()} | {
    "nikl": standoff.read_json,
    "python": standoff.read_python,
}

_SUFFIXES = (".spacy", ".jsonl", ".json", ".tsv", ".csv", ".txt", ".conll", ".conllu", ".iob", ".bio")
_SEJONG_HEADER = re.compile(r"\A.{0,1000}?<teiHeader.*?</teiHeader>", re.DOTALL | re.IGNORECASE)


def _recognise(text: str, name: str) -> Reader:
    lines = sample_lines(text)
    if Path(name).suffix.lower() in (".json", ".jsonl") or standoff.JSON_LINE.match(text):
        return standoff.read_json
    if standoff.PYTHON_LIST.search(text):
        return standoff.read_json if any(map(standoff.JSON_LINE.match, lines[:3])) else standoff.read_python
    votes: dict[Reader, int] = {
        treebank.read_treebank: best_separator(lines, treebank.is_treebank_row)[0],
        columns.read_columns: columns.count_tagged_rows(lines),
        treebank.read_morphemes: best_separator(lines, treebank.is_analysed_row)[0],
    }
    reader = max(votes, key=votes.__getitem__)
    other_markup = [found[0] for line in lines if (found := inline.OTHER_MARKUP.search(line))]
    if 2 * votes[reader] >= len(lines) > 0 and not (other_markup and reader is treebank.read_morphemes):
        return reader
    if any(map(standoff.JSON_LINE.match, lines[:3])):
        return standoff.read_json
    if any(inline.MARKUP.search(line) for line in text.split("\n") if not line.startswith("## ")):
        return inline.read_inline
    if 5 * len(other_markup) > len(lines):
        raise InputError(
            f"{name}: {other_markup[0]!r} is unknown markup. Write <홍길동:PS>, or add --from text."
        )
    if Path(name).suffix.lower() in ("", ".txt") and 2 * sum("\t" in line for line in lines) < len(lines):
        return inline.read_plain
    first = f"its first row is {lines[0][:60]!r}" if lines else "it has no rows"
    raise InputError(
        f"{name}: not a known corpus format; {first}. Columns need an entity tag (O, B-PER), "
        "and plain text a name that ends in .txt. --from names the format."
    )


def corpus_files(path: Path) -> list[Path]:
    """List the corpus files in a folder and below it. Any other path stands for itself."""
    files = [file for file in files_under(path) if file == path or file.suffix.lower() in _SUFFIXES]
    if not files:
        raise InputError(f"{path}: holds no file that ends in {', '.join(_SUFFIXES)}")
    return files


def read_records(
    path: str | Path,
    on_invalid: Callable[[str], None] | None = None,
    *,
    format_name: str | None = None,
    encoding: str | None = None,
) -> list[Record]:
    """Read a corpus file. Unless they are named, its format and encoding are recognised from its content.

    Faulty records raise one `InputError` that lists them. With `on_invalid`, each fault is passed to it
    and its record left out.
    """
    if format_name is not None and format_name not in READERS:
        raise InputError(f"unknown format {format_name!r}; choose from {', '.join(READERS)}")
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise InputError(f"{path}: a corpus is a text file; save this one as CSV or JSONL.")
    text, name = read_text(path, encoding), str(path)
    if not text.strip():
        raise InputError(f"{name}: the file is empty")
    if "\0" in text[:1000]:
        raise InputError(f"{name}: not a text file, or UTF-16 without a BOM. Name its --encoding.")
    problems = Problems()
    text = _SEJONG_HEADER.sub(lambda header: "\n" * header[0].count("\n"), text)
    records = (READERS[format_name] if format_name else _recognise(text, name))(text, name, problems)
    if not records:
        raise InputError(f"{name}: the file holds no records")
    return problems.settle(records, on_invalid)


def _marked(record: Record) -> tuple[list[str], list[tuple[str, str]]]:
    text = one_line(record.text)
    return text.split(), [(text[start:end], label) for start, end, label in record.entities or ()]


def _check_reads_back(records: Sequence[Record], text: str, format_name: str) -> None:
    """Refuse a record that the format would garble, such as an entity holding its own markup."""
    problems = Problems()
    try:
        again = FORMATS[format_name].read(text, "the output", problems)
    except InputError as error:
        raise InputError(f"{format_name} cannot hold these records ({error}); use jsonl") from None
    for i, record in enumerate(records):
        if i >= len(again) or again[i] in problems or _marked(record) != _marked(again[i]):
            raise InputError(f"{record.origin}: {format_name} cannot hold this text or its labels; use jsonl")


def write_records(records: Sequence[Record], path: str | Path, format_name: str = "jsonl") -> list[str]:
    """Write a corpus file, all or nothing. Returns a note on each thing that the format could not keep."""
    if format_name not in FORMATS:
        raise InputError(f"unknown format {format_name!r}; choose from {', '.join(FORMATS)}")
    _, write, holds = FORMATS[format_name]
    is_marked_up, kept = format_name in ("klue-ner", "conll", "inline"), list(records)
    if is_marked_up or holds == _WORDS:  # these have no way to write a text that is not annotated
        kept = [
            r for r in records if r.text.strip() and (r.entities is not None if is_marked_up else r.words)
        ]
    if records and not kept:
        raise InputError(
            f"{format_name} holds {'entities' if is_marked_up else 'morphemes'}, and the data has none"
        )
    keeps_entities = "entities" in holds or (format_name == "conllu" and all(map(treebank.fits_words, kept)))
    partial_count = sum(r.entities is None or r.complete_labels is not None for r in kept)
    losses = {
        "empty or unannotated records are left out": len(records) - len(kept),
        "entities are left out": 0 if keeps_entities else sum(len(r.entities or ()) for r in kept),
        "analysed words are left out": 0 if "words" in holds else sum(len(r.words or ()) for r in kept),
        "unlabelled or partly labelled records now look fully labelled": partial_count * (holds == _ENTITIES),
    }
    text = "".join(write(kept))
    if is_marked_up:
        _check_reads_back(kept, text, format_name)
    with atomic_file(path) as file:
        file.write(text)
    return [f"{count} {loss} in {format_name}" for loss, count in losses.items() if count]
