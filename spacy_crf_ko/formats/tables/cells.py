"""Rows and their values as the cells of a CSV file or a worksheet, and as JSON."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import Any

import msgspec

from ...errors import InputError
from .batches import Layout, Row

Part = tuple[Layout, Sequence[Row]]  # a batch's rows, ready to be written


def plain(value: Any) -> str:
    """Make a string of what Parquet and xlsx hold and JSON lacks: bytes, times and decimals."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_JSON = msgspec.json.Encoder(enc_hook=plain)  # NaN and infinity, which JSON lacks, become null
_TIMES = (datetime, time, timedelta)  # msgspec spells these in its own way


def json_text(value: Any) -> str:
    return _JSON.encode(value).decode()


def json_lines(rows: Iterable[Row]) -> bytes:
    return _JSON.encode_lines(
        {name: plain(value) if isinstance(value, _TIMES) else value for name, value in row.items()}
        for row in rows
    )


def cell_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json_text(value) if isinstance(value, dict | list | bool) else plain(value)


def grids(parts: Iterable[Part]) -> Iterator[tuple[Layout, list[Sequence[Any]]]]:
    """Turn each part into rows of cells. A sheet's first part decides its columns, and gets the header."""
    names: dict[str, None] = {}
    sheet = None
    for layout, rows in parts:
        present = {name: None for row in (layout.names, *rows) for name in row}
        top: Sequence[Sequence[Any]] = ()
        if layout.sheet != sheet and (present or layout.top):
            sheet, names, top = layout.sheet, present, layout.top or [list(present)]
        if layout.sheet or not names:  # a worksheet's row may go on past its header
            names |= present
        if new := sorted(present.keys() - names):
            raise InputError(f"The first records lack the columns {new}. A header can't grow; write JSONL.")
        yield layout, [*top, *([row.get(name) for name in names] for row in rows)]
