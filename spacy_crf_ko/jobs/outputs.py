"""The output formats: a worker renders a batch, and the parent writes the pieces in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import chain
from typing import Any, BinaryIO

import msgspec

from ..formats.tables.batches import Batch, Layout, Row, find_column
from ..formats.tables.cells import cell_text, json_lines
from ..formats.tables.delimited import write_csv
from . import views
from .analyses import TextAnalysis

ADDED = frozenset(("ents", "sents", "tokens"))  # columns of these names in the input are replaced


class OutputFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CONLLU = "conllu"
    HTML = "html"
    CSV = "csv"
    PARQUET = "parquet"
    XLSX = "xlsx"


_VIEWS: dict[OutputFormat, Callable[[views.Analysed], str]] = {
    OutputFormat.TABLE: views.as_table,
    OutputFormat.CONLLU: views.as_conllu,
    OutputFormat.HTML: views.as_html,
}


def _kept(rows: Iterable[Row]) -> list[Row]:
    return [row if ADDED.isdisjoint(row) else {k: row[k] for k in row if k not in ADDED} for row in rows]


def _analysed(
    batch: Batch, rows: Sequence[Row], analyses: Sequence[TextAnalysis]
) -> Iterator[views.Analysed]:
    for number, (text, row, analysis) in enumerate(
        zip(batch.texts, rows, analyses, strict=True), batch.first
    ):
        column = find_column(row, batch.column)
        others = {name: cell_text(value) for name, value in row.items() if name != column}
        yield views.Analysed(number, text, others, **msgspec.to_builtins(analysis))


def render(batch: Batch, analyses: Sequence[TextAnalysis], form: OutputFormat) -> Any:
    """A piece for `write`: UTF-8, or for the formats with fixed columns, rows or an Arrow table."""
    if form == OutputFormat.PARQUET:
        from ..formats.tables.columnar import table_of
        from .arrow import analysed_table

        return analysed_table(table_of(batch), analyses)
    rows = _kept(batch.records())
    if form == OutputFormat.JSONL:
        pairs = zip(rows, analyses, strict=True)
        return json_lines([row | msgspec.structs.asdict(analysis) for row, analysis in pairs])
    records = _analysed(batch, rows, analyses)
    if form in (OutputFormat.CSV, OutputFormat.XLSX):
        return Layout(), [row | _summary(record) for row, record in zip(rows, records, strict=True)]
    return "".join(_VIEWS[form](record) for record in records if record.tokens).encode()


def _summary(record: views.Analysed) -> Row:
    entities = "; ".join(f"{entity['text']}/{entity['label']}" for entity in record.ents)
    return {"ents": entities, "tokens": views.spelled(record.tokens, " ")}


def write(pieces: Iterable[Any], file: BinaryIO, form: OutputFormat) -> None:
    if form == OutputFormat.PARQUET:
        from ..formats.tables.columnar import write_parquet
        from .arrow import ANALYSIS

        return write_parquet(chain(pieces, [ANALYSIS.empty_table()]), file)
    if form == OutputFormat.XLSX:
        from ..formats.tables.workbooks import write_workbook

        return write_workbook(pieces, file)
    if form == OutputFormat.CSV:
        return write_csv(pieces, file)
    opening = views.PAGE_START.encode() if form == OutputFormat.HTML else b""
    for piece in pieces:
        file.writelines((opening, piece))
        file.flush()
        opening = b""
    file.write(opening + (views.PAGE_END.encode() if form == OutputFormat.HTML else b""))
    return None
