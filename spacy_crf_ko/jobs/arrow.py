"""Parquet files, and analyses as Arrow columns."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from .sources import Batch, find_column, no_such_column, slices

try:
    import pyarrow as pa
    import pyarrow.json
    import pyarrow.parquet
except ModuleNotFoundError:
    raise InputError("Parquet needs pyarrow: pip install 'spacy-crf-ko[parquet]'") from None

_PLACE = [("start", pa.int32()), ("end", pa.int32())]
_CONFIDENCE = ("confidence", pa.float64())
_ENTITY = [*_PLACE, *((name, pa.string()) for name in ("label", "text", "id")), _CONFIDENCE]
_TOKEN = [
    *((name, pa.string()) for name in ("text", "lemma", "tag", "pos")),
    ("morphemes", pa.list_(pa.list_(pa.string()))),
    *_PLACE,
    _CONFIDENCE,
    ("dep", pa.string()),
    ("head", pa.int32()),
]
ANALYSIS = pa.schema(
    (name, pa.list_(pa.struct(fields)))
    for name, fields in (("ents", _ENTITY), ("sents", _PLACE), ("tokens", _TOKEN))
)
_LONGEST_JSON = 1_000_000  # bytes of a record that Arrow's reader takes
_ROWS_READ = 1000
_ROW_GROUP_BYTES = 32 << 20


def read_parquet(path: Path, column: str) -> Iterator[Batch]:
    try:
        # With a buffer, a row group is read page by page instead of whole.
        with pa.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            name, read = find_column(file.schema_arrow.names, column), 0
            if name is None:
                raise InputError(f"{path}: {no_such_column(file.schema_arrow.names, column)}")
            for rows in file.iter_batches(_ROWS_READ, use_threads=False):
                texts = rows[name].to_pylist()
                for part in slices(texts):
                    # A slice would carry all the rows to a worker, so they are copied.
                    table = pa.table(pa.concat_batches([rows[part]]))
                    lines = list(range(read + part.start + 1, read + part.stop + 1))
                    done = lines[-1] / file.metadata.num_rows
                    yield Batch(str(path), name, lines, texts[part], table=table, done=done)
                read += len(texts)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a whole Parquet file ({error})") from None


def table_of(batch: Batch) -> pa.Table:
    if batch.table is not None:
        return batch.table
    try:
        return pa.Table.from_struct_array(pa.array(batch.rows)) if batch.rows else pa.table({})
    except (pa.ArrowException, OverflowError) as error:
        where = f"{batch.name}:{batch.lines[0]}-{batch.lines[-1]}"
        raise InputError(f"{where}: a Parquet column holds one type ({error}); write JSONL.") from None


def analysed_table(table: pa.Table, analyses: Sequence[bytes]) -> pa.Table:
    """The table with the columns of `ANALYSIS`, which are null where an analysis is empty."""
    lines = [b"{%b}\n" % analysis for analysis in analyses]
    if not 0 < max(map(len, lines), default=0) < _LONGEST_JSON:
        added = pa.Table.from_pylist(list(map(json.loads, lines)), ANALYSIS)
    else:  # eight times as fast
        joined = b"".join(lines)
        reading = pa.json.ReadOptions(use_threads=False, block_size=len(joined))
        added = pa.json.read_json(pa.BufferReader(joined), reading, pa.json.ParseOptions(ANALYSIS))
    table = table.drop_columns([name for name in ANALYSIS.names if name in table.column_names])
    for name in ANALYSIS.names:
        table = table.append_column(name, added[name])
    return table


def write_parquet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    """The first row group decides the columns and their types."""
    groups = _row_groups(tables)
    try:
        first = next(groups, ANALYSIS.empty_table())
        schema = first.schema
        with pa.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
            writer.write_table(first)
            for group in groups:
                widened = pa.concat_tables([schema.empty_table(), group], promote_options="permissive")
                if changed := [field.name for field in widened.schema if field not in list(schema)]:
                    raise pa.ArrowTypeError(f"{changed} are new, or of a new type")
                writer.write_table(widened)
    except pa.ArrowException as error:
        raise InputError(f"The records' columns don't fit one Parquet file ({error}); write JSONL.") from None


def _row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held, size = [], 0
    for table in filter(len, tables):
        held.append(table)
        size += table.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(held, promote_options="permissive")
            held, size = [], 0
    if held:
        yield pa.concat_tables(held, promote_options="permissive")
