"""The files of a job as one stream of batches, and that stream written back."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...errors import InputError
from ..text import STANDARD_INPUT, files_under, open_text
from .batches import Batch, batched, text_fault
from .cells import json_text
from .delimited import read_csv, write_csv
from .line_records import json_items, limited_lines, text_items

_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".xls", ".docx", ".hwp", ".hwpx", ".pdf")


class InputFormat(StrEnum):
    """The kinds of table that can be read and written."""

    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    XLSX = "xlsx"


_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), InputFormat.JSONL),
    **dict.fromkeys((".csv", ".tsv"), InputFormat.CSV),
    **dict.fromkeys((".parquet", ".pq"), InputFormat.PARQUET),
    **dict.fromkeys((".xlsx", ".xlsm"), InputFormat.XLSX),
}


class Source(NamedTuple):
    """The files of a job, and how to read them."""

    paths: Sequence[Path]
    format: InputFormat | None = None  # by default, each file's name tells
    column: str | None = "text"  # None reads whole rows, whatever their columns
    encoding: str | None = None

    def format_of(self, path: Path) -> InputFormat:
        return self.format or _BY_SUFFIX.get(path.suffix.lower(), InputFormat.TEXT)

    def batches(self) -> Iterator[Batch]:
        sizes = [path.stat().st_size if path.is_file() else 0 for path in self.paths]
        first, read, total = 1, 0, sum(sizes)
        partitions: dict[Path, Any] = {}
        if parquet := [path for path in self.paths if self.format_of(path) == InputFormat.PARQUET]:
            from .columnar import partition_columns

            partitions = partition_columns(parquet)
        for path, size in zip(self.paths, sizes, strict=True):
            for batch in self._read(path, size, partitions.get(path, {})):
                batch.first = first
                batch.done = (read + size * (batch.done or 0)) / total if size else None
                first += len(batch.texts)
                yield batch
            read += size

    def sound_batches(self) -> Iterator[Batch]:
        """Yield the batches for a command that can't leave a record out, and so stops at a bad one."""
        for batch in self.batches():
            for line, cause in batch.faults:
                raise InputError(f"{batch.name}:{line}: {cause}")
            yield batch

    def _read(self, path: Path, size: int, partition: dict[str, Any]) -> Iterator[Batch]:
        kind, name = self.format_of(path), "<stdin>" if path == STANDARD_INPUT else str(path)
        if kind in (InputFormat.PARQUET, InputFormat.XLSX) and path == STANDARD_INPUT:
            raise InputError(f"{kind} can't be read from standard input: name the file with --input.")
        if kind == InputFormat.PARQUET:
            from .columnar import read_parquet

            yield from read_parquet(path, self.column, partition)
        elif kind == InputFormat.XLSX:
            from .workbooks import read_workbook

            yield from read_workbook(path, self.column)
        else:
            # Undecodable bytes become surrogates, and so spoil one record instead of the file.
            with open_text(path, self.encoding, errors="surrogateescape") as file:
                lines, layout = limited_lines(file), None
                if kind == InputFormat.CSV:
                    layout, items = read_csv(lines, name, self.column)
                elif kind == InputFormat.JSONL:
                    items = json_items(lines, name)
                else:
                    items = text_items(lines, self.column or "text")
                for batch in batched(items, name, self.column, layout, singly=file.isatty()):
                    batch.done = file.buffer.tell() / size if size else None
                    yield batch


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder by the files under it, and refuse what can't be read before any work is done."""
    files = []
    for path in paths:
        if path != STANDARD_INPUT and not path.exists():
            raise InputError(f"{path}: no such file")
        if not (found := files_under(path)):
            raise InputError(f"{path}: the folder holds no files")
        files += found
    for file in files:
        if file.suffix.lower() in _PACKED:
            raise InputError(f"{file}: not {', '.join(InputFormat)}. Unpack it or export its text first.")
    return files


def single_text(text: str) -> Batch:
    if cause := text_fault(text):
        raise InputError(f"TEXT holds {cause}")
    return Batch("TEXT", lines=[1], texts=[text], rows=[{"text": text}])


def write_batches(batches: Iterable[Batch], file: BinaryIO, kind: InputFormat) -> None:
    """Write the batches' `rows`, which the caller may have changed, with their layout and types."""
    if kind == InputFormat.PARQUET:
        from .columnar import table_of, write_parquet

        write_parquet(map(table_of, batches), file)
    elif kind == InputFormat.XLSX:
        from .workbooks import write_workbook

        write_workbook(((batch.layout, batch.records()) for batch in batches), file)
    elif kind == InputFormat.CSV:
        write_csv(((batch.layout, batch.records()) for batch in batches), file)
    else:
        for batch in batches:
            for row in batch.records():
                line = json_text(row) if kind == InputFormat.JSONL else row[batch.column or "text"]
                file.write(f"{line}\n".encode())
            file.flush()
