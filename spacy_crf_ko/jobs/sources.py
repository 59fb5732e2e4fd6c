"""Text, JSONL, CSV and Parquet files of any size, as a stream of batches."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TextIO, cast

from ..errors import InputError
from ..formats.text import open_text

STANDARD_INPUT = Path("-")
LINE_LIMIT = 10_000_000  # characters
_BATCH_CHARACTERS = 50_000
_BATCH_RECORDS = 2_000
_DEPTH_LIMIT = 100  # of JSON; deeper values overflow the stack on their way to a worker
_HEADER_ROWS = 10  # where a CSV's header is looked for, as titles may stand above it
_SURROGATE = re.compile("[\ud800-\udfff]")  # also what bytes that can't be decoded become
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_LONG = f"the line is longer than {LINE_LIMIT:,} characters"
_NOT_TEXT = "bytes that are not text in the file's encoding"

Row = dict[str, Any]
# A record's line, its text and all its columns; or its line, why it is bad and None.
_Item = tuple[int, str, Row | None]


class InputFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"


_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), InputFormat.JSONL),
    **dict.fromkeys((".csv", ".tsv"), InputFormat.CSV),
    **dict.fromkeys((".parquet", ".pq"), InputFormat.PARQUET),
}
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".xlsx", ".xls", ".docx", ".hwp", ".hwpx", ".pdf")


@dataclass
class Batch:
    """Consecutive records of one file."""

    name: str
    column: str = "text"  # which of the columns holds the texts
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    table: Any = None  # from Parquet, an Arrow table stands in for `rows`, to keep the columns' types
    faults: list[tuple[int, str]] = field(default_factory=list)  # line and cause
    first: int = 1  # the number of its first record in the whole job
    done: float | None = None  # the share of the input that has been read

    def records(self) -> list[Row]:
        return self.rows if self.table is None else self.table.to_pylist()

    def drop(self, causes: dict[int, str]) -> None:
        """Turn the records at these places into faults."""
        if causes:
            self.faults = sorted(self.faults + [(self.lines[i], cause) for i, cause in causes.items()])
            kept = [i for i in range(len(self.texts)) if i not in causes]
            self.lines, self.texts = [self.lines[i] for i in kept], [self.texts[i] for i in kept]
            if self.table is None:
                self.rows = [self.rows[i] for i in kept]
            else:
                self.table = self.table.take(kept) if kept else self.table.slice(0, 0)


class Source(NamedTuple):
    """The files of a job."""

    paths: Sequence[Path]
    format: InputFormat | None = None  # by default, each file's name tells
    column: str = "text"

    def batches(self) -> Iterator[Batch]:
        sizes = [path.stat().st_size if path.is_file() else 0 for path in self.paths]
        first, read, total = 1, 0, sum(sizes)
        for path, size in zip(self.paths, sizes, strict=True):
            for batch in self._read(path, size):
                batch.first = first
                batch.done = (read + size * (batch.done or 0)) / total if size else None
                first += len(batch.texts)
                yield batch
            read += size

    def _read(self, path: Path, size: int) -> Iterator[Batch]:
        kind = self.format or _BY_SUFFIX.get(path.suffix.lower(), InputFormat.TEXT)
        if kind == InputFormat.PARQUET:
            from .arrow import read_parquet

            yield from read_parquet(path, self.column)
            return
        name = "<stdin>" if path == STANDARD_INPUT else str(path)
        reader = {InputFormat.TEXT: _text_items, InputFormat.JSONL: _json_items, InputFormat.CSV: _csv_items}
        with _open(path) as file:
            items = reader[kind](_lines(file), name, self.column)
            for batch in _batched(items, name, self.column, 1 if file.isatty() else _BATCH_RECORDS):
                batch.done = file.buffer.tell() / size if size else None
                yield batch


def find_files(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by the files under it. Fails before any work is done."""
    files = []
    for path in paths:
        if path.is_dir():
            inside = (file for file in sorted(path.rglob("*")) if file.is_file())
            found = [f for f in inside if not _is_hidden(f.relative_to(path))]
            if not found:
                raise InputError(f"{path}: the folder holds no files")
            files += found
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise InputError(f"{path}: no such file")
    for file in files:
        if file.suffix.lower() in _PACKED:
            raise InputError(f"{file}: not text, JSONL, CSV or Parquet. Unpack it or export its text first.")
    return files


def _is_hidden(path: Path) -> bool:
    return path.name == "_SUCCESS" or any(part.startswith(".") for part in path.parts)


def find_column(names: Iterable[str], column: str) -> str | None:
    """The name that is `column`, if need be in another letter case or with padding."""
    names = list(names)
    if column in names:
        return column
    return next((name for name in names if name.strip().casefold() == column.casefold()), None)


def no_such_column(names: Iterable[str], column: str) -> str:
    return f"no column {column!r} among {str(list(names))[:200]}; name the one to analyse with --column"


def text_fault(text: Any) -> str | None:
    """Why a value can't be analysed, if so."""
    if not isinstance(text, str):
        return "the text is missing" if text is None else f"the text is {repr(text)[:60]}, not a string"
    return _NOT_TEXT if _SURROGATE.search(text) else None


def slices(texts: Sequence[Any]) -> Iterator[slice]:
    """A column's values cut into batches."""
    first = characters = 0
    for last, text in enumerate(texts, 1):
        characters += len(text) if isinstance(text, str) else 0
        if characters >= _BATCH_CHARACTERS or last == len(texts):
            yield slice(first, last)
            first, characters = last, 0


def single_text(text: str) -> Batch:
    if cause := text_fault(text):
        raise InputError(f"TEXT holds {cause}")
    return Batch("TEXT", lines=[1], texts=[text], rows=[{"text": text}])


@contextmanager
def _open(path: Path) -> Iterator[TextIO]:
    """Undecodable bytes become surrogates, and so spoil one record instead of the file."""
    if path == STANDARD_INPUT:
        cast(TextIOWrapper, sys.stdin).reconfigure(
            encoding="utf_8_sig", errors="surrogateescape", newline=None
        )
        yield sys.stdin
    else:
        with open_text(path) as file:
            cast(TextIOWrapper, file).reconfigure(errors="surrogateescape")
            yield file


def _lines(file: TextIO) -> Iterator[str | None]:
    """Each line with its end; None for one past the limit, which is never held whole."""
    while line := file.readline(LINE_LIMIT + 1):
        if len(line) <= LINE_LIMIT or line.endswith("\n"):
            yield line
        else:
            while (rest := file.readline(LINE_LIMIT)) and not rest.endswith("\n"):
                pass
            yield None


def _batched(items: Iterable[_Item], name: str, column: str, most: int) -> Iterator[Batch]:
    batch, characters = Batch(name, column), 0
    for line, text, row in items:
        if row is None:
            batch.faults.append((line, text))
        else:
            batch.lines.append(line)
            batch.texts.append(text)
            batch.rows.append(row)
            characters += len(text)
        if characters >= _BATCH_CHARACTERS or len(batch.lines) + len(batch.faults) >= most:
            yield batch
            batch, characters = Batch(name, column), 0
    if batch.lines or batch.faults:
        yield batch


def _text_items(lines: Iterable[str | None], name: str, column: str) -> Iterator[_Item]:
    for number, line in enumerate(lines, 1):
        if line is None or _SURROGATE.search(line):
            yield number, _NOT_TEXT if line else _TOO_LONG, None
        else:
            text = line.removesuffix("\n")
            yield number, text, {column: text}


def _json_items(lines: Iterable[str | None], name: str, column: str) -> Iterator[_Item]:
    for number, line in enumerate(lines, 1):
        if line is None:
            yield number, _TOO_LONG, None
        elif number == 1 and line.lstrip().startswith(("[", "{\n")):
            raise InputError(f"{name}: JSON, but not one object a line. `jq -c '.[]'` makes that of a list.")
        elif not line.isspace():
            yield number, *_json_record(line, column)


def _json_record(line: str, column: str) -> tuple[str, Row | None]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        return f"not JSON ({getattr(error, 'msg', 'nested too deeply, or a number too long')})", None
    if not isinstance(row, dict):
        return f"expected an object, found {line.strip()[:60]!r}", None
    if _SURROGATE.search(line):
        return _NOT_TEXT, None
    if line.count("[") + line.count("{") > _DEPTH_LIMIT and _is_too_deep(row):
        return f"nested more than {_DEPTH_LIMIT} deep", None
    if _ESCAPED_SURROGATE.search(line) and _SURROGATE.search(json.dumps(row, ensure_ascii=False)):
        return "half of a surrogate pair, which is no character", None
    key = find_column(row, column)
    if key is None:
        return no_such_column(row, column), None
    return (row[key], row) if isinstance(row[key], str) else (str(text_fault(row[key])), None)


def _is_too_deep(row: Row) -> bool:
    level: list[Any] = [row]
    for _ in range(_DEPTH_LIMIT):
        items = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in level)
        level = [item for item in items if isinstance(item, dict | list)]
    return bool(level)


def _csv_header(lines: Iterator[str | None], name: str, column: str) -> tuple[int, str, bool, list[str]]:
    """Of the first row that has the column: its line, separator, whether a space follows that, and names."""
    widest: list[str] = []
    for number, line in zip(range(1, _HEADER_ROWS + 1), lines, strict=False):
        readings = [(s, next(csv.reader([line or ""], delimiter=s, skipinitialspace=True))) for s in ",\t;|"]
        if fitting := [reading for reading in readings if find_column(reading[1], column)]:
            separator, names = max(fitting, key=lambda reading: len(reading[1]))
            if len(names) == 1 and name.lower().endswith(".tsv"):
                separator = "\t"
            while not names[-1].strip():
                names.pop()
            if len(set(names)) < len(names):
                raise InputError(f"{name}:{number}: two columns have the same name, in {names}")
            if _SURROGATE.search(str(line)):
                raise InputError(f"{name}:{number}: {_NOT_TEXT}")
            return number, separator, f"{separator} " in str(line), names
        widest = widest or max((names for _, names in readings), key=len)
    raise InputError(f"{name}: {no_such_column(widest, column) if widest else 'the file is empty'}")


def _csv_items(lines: Iterable[str | None], name: str, column: str) -> Iterator[_Item]:
    csv.field_size_limit(LINE_LIMIT)
    lines = iter(lines)
    number, separator, padded, names = _csv_header(lines, name, column)
    key = str(find_column(names, column))
    again: list[str | None] = []  # lines that a stray quotation mark swallowed, last first
    held: list[str | None] = []  # the lines of the record in hand

    def feed() -> Iterator[str]:
        size = 0  # of the record in hand
        for line in chain(iter(lambda: again.pop() if again else "", ""), lines):
            size = (size if held else 0) + len(line or "")
            held.append(line)
            if line is None or size > LINE_LIMIT:
                raise csv.Error("it is never closed")
            yield line

    while True:
        try:
            for fields in csv.reader(feed(), delimiter=separator, skipinitialspace=padded, strict=True):
                yield from _csv_record(number + 1, fields, names, key)
                number += len(held)
                held.clear()
            return
        except csv.Error as error:
            number += 1
            if held[0] is not None and separator == "\t":  # most TSV is written with no quoting
                yield from _csv_record(number, held[0].removesuffix("\n").split("\t"), names, key)
            else:
                yield number, _TOO_LONG if held[0] is None else f"a quotation mark is astray ({error})", None
            again += reversed(held[1:])
            held.clear()


def _csv_record(line: int, fields: list[str], names: list[str], key: str) -> Iterator[_Item]:
    joined = "".join(fields)
    if not joined.strip():
        return
    if len(fields) < len(names) or any(map(str.strip, fields[len(names) :])):
        yield line, f"{len(fields)} fields, but the header has {len(names)}", None
    elif _SURROGATE.search(joined):
        yield line, _NOT_TEXT, None
    else:
        row = dict(zip(names, fields, strict=False))
        yield line, row[key], row
