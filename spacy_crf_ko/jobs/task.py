"""What `analyze` is asked to do. This module is light, as every command imports it to list its options."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple


class OutputFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CONLLU = "conllu"
    HTML = "html"
    CSV = "csv"
    PARQUET = "parquet"
    XLSX = "xlsx"


class Rows(StrEnum):
    """What one row of the output stands for."""

    TEXTS = "texts"
    ENTITIES = "entities"


class Task(NamedTuple):
    """The options that decide what is done to each batch."""

    format: OutputFormat
    model: str | None = None
    words: tuple[Path, ...] = ()
    rows: Rows = Rows.TEXTS
    day: date | None = None  # when the texts were written, for those whose `date_column` does not say
    date_column: str | None = None


class Result(NamedTuple):
    """What a worker sends back for one batch."""

    output: Any  # for `outputs.write`
    lines: list[int]  # of the records that were analysed
    faults: list[str]
    done: float | None  # the share of the input that has been read
