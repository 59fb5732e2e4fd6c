"""Batches of rows, which every kind of table is read into."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

from ...batching import batches
from ...errors import InputError
from ..text import SURROGATE

HEADER_ROWS = 10  # where a header is looked for, as titles may stand above it
NOT_TEXT = "bytes that are not text in the file's encoding"
_BATCH_CHARACTERS = 50_000
_BATCH_RECORDS = 2_000

Row = dict[str, Any]
Item = tuple[int, Row | str]  # a record's line, and its columns or why it is bad


class Layout(NamedTuple):
    """What a CSV file or a worksheet has besides its records, so that it can be written the same way."""

    top: Sequence[Sequence[Any]] = ()  # the cells of its titles and, last, of its header
    separator: str = ","
    sheet: str = ""
    names: Sequence[str] = ()  # its columns, if they are known even where it has no rows


@dataclass
class Batch:
    """Consecutive records of one file or worksheet, each with the text in the chosen column."""

    name: str
    column: str | None = "text"  # with None, every text is empty
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    table: Any = None  # from Parquet, an Arrow table stands in for `rows`, to keep the columns' types
    faults: list[tuple[int, str]] = field(default_factory=list)  # line and cause
    first: int = 1  # the number of its first record in the whole job
    done: float | None = None  # the share of the input that has been read
    layout: Layout = field(default_factory=Layout)

    def records(self) -> list[Row]:
        return self.rows if self.rows or self.table is None else self.table.to_pylist()

    def values(self, column: str) -> list[Any] | None:
        """List one column's values, or return None if no record has the column."""
        if self.table is not None:
            name = find_column(self.table.column_names, column)
            return None if name is None else self.table[name].to_pylist()
        keys = [find_column(row, column) for row in self.rows]
        return [key and row[key] for row, key in zip(self.rows, keys, strict=True)] if any(keys) else None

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


def batched(
    items: Iterable[Item], name: str, column: str | None, layout: Layout | None = None, singly: bool = False
) -> Iterator[Batch]:
    """Gather a file's records. Whole rows end with an empty batch, so that even no rows tell the layout."""
    entries = (_entry(line, row, column) for line, row in items)
    for part in batches(entries, _BATCH_CHARACTERS, 1 if singly else _BATCH_RECORDS, _size):
        batch = Batch(name, column, layout=layout or Layout())
        for line, row, text in part:
            if isinstance(row, str):
                batch.faults.append((line, row))
            else:
                batch.lines.append(line)
                batch.rows.append(row)
                batch.texts.append(text)
        yield batch
    if not column:
        yield Batch(name, column, layout=layout or Layout())


def _entry(line: int, row: Row | str, column: str | None) -> tuple[int, Row | str, str]:
    """Add the row's text to an item, or turn the item into a fault if it has none."""
    if isinstance(row, str) or not column:
        return line, row, ""
    if (key := find_column(row, column)) is None:
        return line, no_such_column(row, column), ""
    return (line, row, row[key]) if isinstance(row[key], str) else (line, str(text_fault(row[key])), "")


def _size(entry: tuple[int, Row | str, str]) -> int:
    return len(entry[2] or str(entry[1]))


def slices(texts: Sequence[Any]) -> Iterator[slice]:
    """Cut a column's values into batches."""
    sizes = [len(text) if isinstance(text, str) else 0 for text in texts]
    for places in batches(range(len(texts)), _BATCH_CHARACTERS, _BATCH_RECORDS, sizes.__getitem__):
        yield slice(places[0], places[-1] + 1)


def text_fault(text: Any) -> str | None:
    """Say why a value can't be analysed, or return None if it can."""
    if not isinstance(text, str):
        return "the text is missing" if text is None else f"the text is {repr(text)[:60]}, not a string"
    return NOT_TEXT if SURROGATE.search(text) else None


def find_column(names: Iterable[str], column: str) -> str | None:
    """Find the name that is `column`, if need be in another letter case, decomposed or with padding."""
    names = list(names)
    if column in names:
        return column
    wanted = normalize("NFC", column).casefold()
    return next((name for name in names if normalize("NFC", name).strip().casefold() == wanted), None)


def no_such_column(names: Iterable[str], column: str) -> str:
    return f"no column {column!r} among {str(list(names))[:200]}; name the one to analyse with --column"


def find_header(rows: Sequence[Sequence[str]], column: str | None) -> int | None:
    """Find the header among a table's first rows: the first with the column, or the first that is wide."""
    if column:
        return next((i for i, row in enumerate(rows) if find_column(row, column)), None)
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest = max(widths, default=0)
    least = max(widest / 2, 2) if widest > 1 else 1  # a title has one cell
    return next((i for i, width in enumerate(widths) if width >= least), None)


def column_names(header: Sequence[str], column: str | None, where: str) -> list[str]:
    """Make keys of the header's cells. A repeated one gets the number of its column."""
    if column and header.count(find_column(header, column)) > 1:
        raise InputError(f"{where}: two columns have the same name, in {list(header)}")
    return [f"{name} ({i + 1})".strip() if name in header[:i] else name for i, name in enumerate(header)]
