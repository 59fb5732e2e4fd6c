"""The output formats: a worker renders a batch, and the parent writes the pieces in order."""

import base64
import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, BinaryIO

from ..errors import InputError
from . import views
from .sources import Batch, Row, find_column

ADDED = frozenset(("ents", "sents", "tokens"))  # columns of these names in the input are replaced
_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?\Z)\s*[=+\-@]")


class OutputFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CONLLU = "conllu"
    HTML = "html"
    CSV = "csv"
    PARQUET = "parquet"


_VIEWS: dict[OutputFormat, Callable[[views.Analysed], str]] = {
    OutputFormat.TABLE: views.as_table,
    OutputFormat.CONLLU: views.as_conllu,
    OutputFormat.HTML: views.as_html,
}


def _plain(value: Any) -> str:
    """What Parquet holds and JSON lacks: bytes, times and decimals."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_strict_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), allow_nan=False, check_circular=False, default=_plain
).encode


def _json(value: Any) -> str:
    try:
        return _strict_json(value)
    except ValueError:  # JSON has no NaN or infinity
        return _strict_json(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))


def _cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return _json(value) if isinstance(value, dict | list | bool) else _plain(value)


def _kept(rows: Iterable[Row]) -> list[Row]:
    return [row if ADDED.isdisjoint(row) else {k: row[k] for k in row if k not in ADDED} for row in rows]


def _analysed(batch: Batch, rows: Sequence[Row], analyses: Sequence[bytes]) -> Iterator[views.Analysed]:
    for number, (text, row, analysis) in enumerate(
        zip(batch.texts, rows, analyses, strict=True), batch.first
    ):
        column = find_column(row, batch.column)
        others = {name: _cell(value) for name, value in row.items() if name != column}
        yield views.Analysed(number, text, others, **json.loads(b"{%b}" % analysis))


def render(batch: Batch, analyses: Sequence[bytes], form: OutputFormat) -> Any:
    """A piece for `write`: UTF-8, or for the formats with fixed columns, rows or an Arrow table."""
    if form == OutputFormat.PARQUET:
        from .arrow import analysed_table, table_of

        return analysed_table(table_of(batch), analyses)
    rows = _kept(batch.records())
    if form == OutputFormat.JSONL:
        pairs = zip(rows, analyses, strict=True)
        return b"".join([b"%b,%b}\n" % (_json(row)[:-1].encode(), analysis) for row, analysis in pairs])
    records = _analysed(batch, rows, analyses)
    if form == OutputFormat.CSV:
        return [
            {name: _inert(_cell(value)) for name, value in (row | _summary(record)).items()}
            for row, record in zip(rows, records, strict=True)
        ]
    return "".join(_VIEWS[form](record) for record in records if record.tokens).encode()


def _summary(record: views.Analysed) -> Row:
    entities = "; ".join(f"{entity['text']}/{entity['label']}" for entity in record.ents)
    return {"ents": entities, "tokens": views.spelled(record.tokens, " ")}


def _inert(cell: str) -> str:
    """A spreadsheet must not run a text as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def write(pieces: Iterable[Any], file: BinaryIO, form: OutputFormat) -> None:
    if form == OutputFormat.PARQUET:
        from .arrow import write_parquet

        return write_parquet(pieces, file)
    if form == OutputFormat.CSV:
        pieces = _csv(pieces)
    opening = views.PAGE_START.encode() if form == OutputFormat.HTML else b""
    for piece in pieces:
        file.writelines((opening, piece))
        file.flush()
        opening = b""
    file.write(opening + (views.PAGE_END.encode() if form == OutputFormat.HTML else b""))
    return None


def _csv(pieces: Iterable[list[Row]]) -> Iterator[bytes]:
    names: dict[str, None] = {}
    for rows in filter(None, pieces):
        text = io.StringIO()
        present = {name: None for row in rows for name in row}
        if not names:
            names = present
            text.write("\ufeff")  # without a BOM, Excel garbles Hangul
            csv.writer(text).writerow(map(_inert, names))
        if new := sorted(present.keys() - names):
            raise InputError(f"The first records lack the columns {new}. CSV can't add them; write JSONL.")
        csv.DictWriter(text, list(names)).writerows(rows)
        yield text.getvalue().encode()
