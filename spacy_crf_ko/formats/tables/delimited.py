"""CSV and TSV files with a header."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO

from ...errors import InputError
from ..rows import best_separator, split_tabs
from ..text import SURROGATE
from .batches import (
    HEADER_ROWS,
    NOT_TEXT,
    Item,
    Layout,
    column_names,
    find_column,
    find_header,
    no_such_column,
)
from .cells import Part, cell_text, grids
from .line_records import LINE_LIMIT, TOO_LONG

_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?\Z)\s*[=+\-@]")


def read_csv(lines: Iterator[str | None], name: str, column: str | None) -> tuple[Layout, Iterator[Item]]:
    """Find the separator and the header at once, and read the records as they are asked for."""
    csv.field_size_limit(LINE_LIMIT)
    head = list(islice(lines, HEADER_ROWS))
    texts = [line or "" for line in head]
    separator = _separator([text for text in texts if text.strip()], name, column)
    rows = [next(csv.reader([text], delimiter=separator, skipinitialspace=True), []) for text in texts]
    at = find_header(rows, column)
    if at is None:
        wide = find_header(rows, None)
        cause = "the file is empty" if wide is None else no_such_column(rows[wide], str(column))
        raise InputError(f"{name}: {cause}")
    if SURROGATE.search(texts[at] if column else "".join(texts[: at + 1])):
        raise InputError(f"{name}:{at + 1}: {NOT_TEXT}. Name it with --encoding.")
    while column and not rows[at][-1].strip():
        rows[at].pop()
    names = column_names(rows[at], column, f"{name}:{at + 1}")
    records = _records(chain(head[at + 1 :], lines), texts[at], separator, len(names))
    return Layout(rows[: at + 1], separator), _items(records, at + 2, names)


def _separator(lines: list[str], name: str, column: str | None) -> str:
    """Choose the separator that sets the column apart, splits half of the lines or fits the file's name."""
    usual = "\t,;|" if name.lower().endswith(".tsv") else ",\t;|"
    if column:
        found, separator = best_separator(lines, lambda row: bool(find_column(row, column)), usual)
        if found:
            return separator
    split, separator = best_separator(lines, lambda row: len(row) > 1, usual)
    return separator if 2 * split >= len(lines) else usual[0]


def _records(
    lines: Iterator[str | None], header: str, separator: str, width: int
) -> Iterator[tuple[int, list[str] | str]]:
    """Yield how many lines each record takes, and its fields or its fault."""
    again: list[str | None] = []  # lines that a stray quotation mark swallowed, last first
    held: list[str | None] = []  # the lines of the record in hand
    may_be_bare = separator == "\t" and '"' not in header  # most TSV is written with no quoting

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
            padded = f"{separator} " in header
            for fields in csv.reader(feed(), delimiter=separator, skipinitialspace=padded, strict=True):
                if may_be_bare and '"' in str(held[0]) and _are_whole_rows(list(map(str, held)), width):
                    raise csv.Error
                yield len(held), fields
                held.clear()
            return
        except csv.Error as error:
            if held[0] is not None and separator == "\t":
                yield 1, split_tabs(held[0].removesuffix("\n"), whole_rows=False)
            else:
                yield 1, TOO_LONG if held[0] is None else f"a quotation mark is astray ({error})"
            again += reversed(held[1:])
            held.clear()


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """Tell whether what reads as one quoted record is really several rows of unquoted TSV.

    A line break inside a cell would leave the first or the last line with too few columns.
    """
    if width == 1 and len(lines) > 1:
        return not any('""' in line for line in lines)
    return lines[0].count("\t") == lines[-1].count("\t") == width - 1


def _items(records: Iterable[tuple[int, list[str] | str]], line: int, names: list[str]) -> Iterator[Item]:
    for length, fields in records:
        if isinstance(fields, str):
            yield line, fields
        elif joined := "".join(fields).strip():
            if len(fields) < len(names) or any(map(str.strip, fields[len(names) :])):
                yield line, f"{len(fields)} fields, but the header has {len(names)}"
            else:
                yield line, NOT_TEXT if SURROGATE.search(joined) else dict(zip(names, fields, strict=False))
        line += length


def write_csv(parts: Iterable[Part], file: BinaryIO) -> None:
    """Write UTF-8. A table that was no CSV file before gets an apostrophe before what would be a formula."""
    opening = "\ufeff"  # without a BOM, Excel garbles Hangul
    for layout, grid in grids(parts):
        text = io.StringIO()
        cell = cell_text if layout.top and not layout.sheet else _inert
        csv.writer(text, delimiter=layout.separator).writerows(map(cell, row) for row in grid)
        if grid:
            file.write((opening + text.getvalue()).encode())
            file.flush()
            opening = ""


def _inert(value: object) -> str:
    cell = cell_text(value)
    return f"'{cell}" if _FORMULA.match(cell) else cell
