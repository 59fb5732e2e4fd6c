"""Excel's .xlsx files, through openpyxl."""

import datetime
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import InputError, require_extra
from .batches import (
    HEADER_ROWS,
    Batch,
    Item,
    Layout,
    batched,
    column_names,
    find_column,
    find_header,
    no_such_column,
)
from .cells import Part, cell_text, grids

require_extra("xlsx", "openpyxl", "xlsx")

import openpyxl  # noqa: E402
from openpyxl.cell import WriteOnlyCell  # noqa: E402

CELL_LIMIT = 32_767  # characters
_SHEET_ROWS = 1_048_576
_FIRST_YEAR = 1900
_EXACT_NUMBERS = 10**15  # Excel rounds longer ones
# The format spells what XML can't hold as _x000D_, and so must spell an underscore that looks like that.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPELLED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")

warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read


def read_workbook(path: Path, column: str | None) -> Iterator[Batch]:
    """Read every sheet that has the column. A formula gives the value that it had when it was saved."""
    found, others = False, []
    try:
        with open(path, "rb") as file, closing(openpyxl.load_workbook(file, True, data_only=True)) as book:
            total, read = sum(sheet.max_row or 0 for sheet in book.worksheets), 0
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state too few rows
                rows = map(_values, sheet.iter_rows(values_only=True))
                head = list(islice(rows, HEADER_ROWS))
                width = max(map(len, head), default=0)
                texts = [[*map(cell_text, row), *[""] * (width - len(row))] for row in head]
                if (at := find_header(texts, column)) is None and column:
                    others += [] if (wide := find_header(texts, None)) is None else texts[wide]
                    continue
                found, at, name = True, at or 0, f"{path}[{sheet.title}]"
                names = column_names(texts[at] if texts else [], column, name)
                items = _items(chain(head[at + 1 :], rows), at + 2, names, column)
                for batch in batched(items, name, column, Layout(head[: at + 1] or [[]], sheet=sheet.title)):
                    read += len(batch.lines)
                    batch.done = min(read / max(total, 1), 1)
                    yield batch
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and the XML parser raise
        raise InputError(f"{path}: not a whole .xlsx file, or one with a password ({error})") from None
    if column and not found:
        raise InputError(f"{path}: {no_such_column(others, column)}")


def _values(row: Sequence[Any]) -> list[Any]:
    """List a row's values without the empty cells at its end."""
    values = [_SPELLED.sub(lambda m: chr(int(m[1], 16)), v) if isinstance(v, str) else v for v in row]
    while values and values[-1] in (None, ""):
        values.pop()
    return values


def _items(rows: Iterable[list[Any]], first: int, names: list[str], column: str | None) -> Iterator[Item]:
    key = column and find_column(names, column)
    for number, values in enumerate(rows, first):
        if column and len(values) > len(names):
            yield number, f"{len(values)} cells, but the header has {len(names)}"
        elif values:
            names += [f"({i + 1})" for i in range(len(names), len(values))]
            row = dict.fromkeys(names) | dict(zip(names, values, strict=False))
            yield number, row | {key: cell_text(row[key])} if key else row  # Excel makes "10" a number


def write_workbook(parts: Iterable[Part], file: BinaryIO) -> None:
    """Write numbers and dates as such, and text as text. A full sheet goes on in another."""
    book = openpyxl.Workbook(write_only=True)
    sheet: Any = None
    header: Sequence[Any] = ()
    title, count = None, 0
    try:
        for layout, grid in grids(parts):
            for values in grid:
                if layout.sheet != title or count == _SHEET_ROWS:
                    sheet, count = book.create_sheet(layout.sheet or "Sheet"), 0
                    sheet.sheet_format.defaultColWidth = 20  # a narrower one shows a date as ###
                    sheet.freeze_panes = None if layout.top else "A2"
                    if layout.sheet == title:
                        sheet.append([_cell(sheet, value, 1) for value in header])
                        count = 1
                    title, header = layout.sheet, header if count else values
                count += 1
                sheet.append([_cell(sheet, value, count) for value in values])
    finally:
        for sheet in book.worksheets:  # an open one complains when it is collected
            sheet.close()
    book.save(file)


def _cell(sheet: Any, value: Any, row: int) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int | Decimal) and -_EXACT_NUMBERS < value < _EXACT_NUMBERS:
        return value
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    if is_time and not getattr(value, "tzinfo", None) and getattr(value, "year", _FIRST_YEAR) >= _FIRST_YEAR:
        return value
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell_text(value))
    if len(text) > CELL_LIMIT:
        raise InputError(
            f"Row {row:,} has a cell of {len(text):,} characters ({text[:20]!r}...), "
            f"and Excel holds {CELL_LIMIT:,}; write CSV or JSONL."
        )
    if not text.startswith(("=", "#")):
        return text or None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # openpyxl takes these for formulas and errors
    return cell
