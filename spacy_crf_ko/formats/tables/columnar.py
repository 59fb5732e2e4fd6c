"""Parquet files, through pyarrow."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from ...errors import InputError, require_extra
from .batches import Batch, find_column, no_such_column, slices

require_extra("Parquet", "pyarrow", "parquet")

import pyarrow as pa  # noqa: E402
import pyarrow.parquet  # noqa: E402

_ROWS_READ = 1000
_ROW_GROUP_BYTES = 32 << 20


def partition_columns(paths: Sequence[Path]) -> dict[Path, dict[str, pa.Scalar]]:
    """Find for each file in folders such as year=2024/ the columns that their names stand for."""
    if not (paths := [path for path in paths if "=" in path.parent.name]):
        return {}
    import pyarrow.dataset as datasets

    names = [path.as_posix() for path in paths]
    try:
        files = datasets.dataset(names, format="parquet", partitioning="hive")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{paths[0]}: not part of a whole Parquet dataset ({error})") from None
    keys = (datasets.get_partition_keys(file.partition_expression) for file in files.get_fragments())
    return {
        path: {
            field.name: pa.scalar(values.get(field.name), field.type) for field in files.partitioning.schema
        }
        for path, values in zip(paths, keys, strict=True)
    }


def read_parquet(path: Path, column: str | None, partition: dict[str, pa.Scalar]) -> Iterator[Batch]:
    try:
        # With a buffer, a row group is read page by page instead of whole.
        with pa.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names, read = file.schema_arrow.names, 0
            if (name := column and find_column(names, column)) is None and column:
                raise InputError(f"{path}: {no_such_column(names, column)}")
            if not (column or file.metadata.num_rows):
                yield Batch(str(path), None, table=file.schema_arrow.empty_table())
            for rows in file.iter_batches(_ROWS_READ, use_threads=False):
                for key in [key for key in partition if key not in names]:
                    rows = rows.append_column(key, pa.repeat(partition[key], len(rows)))
                texts = rows[name].to_pylist() if name else [""] * len(rows)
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
    """Turn the batch's records into columns. Given both a table and rows, the rows' changed columns win."""
    try:
        if (table := batch.table) is None:
            return pa.Table.from_struct_array(pa.array(batch.rows)) if batch.rows else pa.table({})
        for i, field in enumerate(table.schema if batch.rows else ()):
            values = [row[field.name] for row in batch.rows]
            if values != table[i].to_pylist():
                is_text = any(isinstance(value, str) for value in values)
                was_text = any(isinstance(value, str) for value in table[i].to_pylist())
                changed = pa.array(values, pa.string() if is_text and not was_text else field.type)
                table = table.set_column(i, field.with_type(changed.type), changed)
        return table
    except (pa.ArrowException, OverflowError) as error:
        where = f"{batch.name}:{batch.lines[0]}-{batch.lines[-1]}"
        raise InputError(f"{where}: a Parquet column holds one type ({error}); write JSONL.") from None


def write_parquet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    """Write the tables as one. The first row group decides the columns and their types."""
    groups = _row_groups(tables)
    try:
        first = next(groups, pa.table({}))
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
    held: list[pa.Table] = []
    empty: list[pa.Table] = []  # an empty table tells the columns only if no other does
    size = 0
    for table in tables:
        if not len(table):
            empty = empty or [table]
            continue
        held.append(table)
        size += table.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(held, promote_options="permissive")
            held, size, empty = [], 0, [table[:0]]
    if held or empty:
        yield pa.concat_tables(held or empty, promote_options="permissive")
