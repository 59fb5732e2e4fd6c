"""The output formats. A worker renders each batch as a piece, and the parent writes the pieces."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, BinaryIO

import msgspec

from ..formats.tables.batches import Batch, Layout, Row, find_column
from ..formats.tables.cells import cell_text, json_lines
from ..formats.tables.sources import InputFormat, write_batches
from . import views
from .analyses import TextAnalysis
from .entity_rows import ENTITY_COLUMNS
from .task import OutputFormat, Rows

ADDED = frozenset(TextAnalysis.__struct_fields__)  # columns of these names in the input are replaced
_CUT = 30_000  # characters; Excel holds 32,767 in a cell
_VIEWS: dict[OutputFormat, Callable[[views.Analysed], str]] = {
    OutputFormat.TABLE: views.as_table,
    OutputFormat.CONLLU: views.as_conllu,
    OutputFormat.HTML: views.as_html,
}


def render_texts(batch: Batch, analyses: Sequence[TextAnalysis], form: OutputFormat) -> Any:
    """Make a piece for `write`, with a row for each text. It is UTF-8, or a Batch where columns are fixed."""
    if form == OutputFormat.PARQUET:
        from ..formats.tables.columnar import table_of
        from .arrow import analysed_table

        return Batch(batch.name, table=analysed_table(table_of(batch), analyses))
    rows = [
        row if ADDED.isdisjoint(row) else {k: row[k] for k in row if k not in ADDED}
        for row in batch.records()
    ]
    pairs = list(zip(rows, analyses, strict=True))
    if form == OutputFormat.JSONL:
        return json_lines([row | msgspec.structs.asdict(analysis) for row, analysis in pairs])
    if form not in _VIEWS:
        return Batch(batch.name, rows=[row | _summary(analysis, form) for row, analysis in pairs])
    shown = []
    for number, (text, (row, analysis)) in enumerate(zip(batch.texts, pairs, strict=True), batch.first):
        if analysis.tokens:
            column = find_column(row, str(batch.column))
            others = {name: cell_text(value) for name, value in row.items() if name != column}
            record = views.Analysed(analysis.ents, analysis.sents, analysis.tokens, number, text, others)
            shown.append(_VIEWS[form](record))
    return "".join(shown).encode()


def _summary(analysis: TextAnalysis, form: OutputFormat) -> Row:
    """Spell an analysis out in two cells. For Excel they are cut, as one long article must not stop a job."""
    entities = "; ".join(f"{entity.text}/{entity.label}" for entity in analysis.ents)
    cells = {"ents": entities, "tokens": views.spelled(analysis.tokens, " ")}
    is_cut = form == OutputFormat.XLSX
    return {name: cell[:_CUT] + "…" if is_cut and len(cell) > _CUT else cell for name, cell in cells.items()}


def render_entities(batch: Batch, entities: list[Row], form: OutputFormat) -> Any:
    """Make a piece for `write`, with a row for each entity after its record's columns other than the text."""
    if form == OutputFormat.TABLE:
        return views.as_entity_table(entities).encode()
    columns = batch.rows if batch.table is None else [dict.fromkeys(batch.table.column_names)]
    dropped = ADDED | {find_column(row, str(batch.column)) for row in columns}
    given = [name for row in columns for name in row if name not in dropped]
    names = {name: f"input_{name}" if name in ENTITY_COLUMNS else name for name in given}
    owners = [entity["record"] - batch.first for entity in entities]
    if form == OutputFormat.PARQUET:
        from ..formats.tables.columnar import table_of
        from .arrow import entity_table

        own_columns = table_of(batch).select(list(names)).rename_columns(names)
        return Batch(batch.name, table=entity_table(own_columns, owners, entities))
    own = [{new: row[name] for name, new in names.items() if name in row} for row in batch.records()]
    rows = [own[owner] | entity for owner, entity in zip(owners, entities, strict=True)]
    if form == OutputFormat.JSONL:
        return json_lines(rows)
    return Batch(batch.name, rows=rows, layout=Layout(names=[*names.values(), *ENTITY_COLUMNS]))


def write(pieces: Iterable[Any], file: BinaryIO, form: OutputFormat, rows: Rows = Rows.TEXTS) -> None:
    if form == OutputFormat.PARQUET:
        from .arrow import ANALYSIS, ENTITIES

        schema = ANALYSIS if rows == Rows.TEXTS else ENTITIES
        pieces = chain(pieces, [Batch("", table=schema.empty_table())])  # even no input has these columns
    if form in (OutputFormat.PARQUET, OutputFormat.XLSX, OutputFormat.CSV):
        return write_batches(pieces, file, InputFormat(form))
    opening = views.PAGE_START.encode() if form == OutputFormat.HTML else b""
    for piece in pieces:
        file.writelines((opening, piece))
        file.flush()
        opening = b""
    file.write(opening + (views.PAGE_END.encode() if form == OutputFormat.HTML else b""))
    return None
