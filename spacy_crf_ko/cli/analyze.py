"""`spacy-crf-ko analyze`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.tables.sources import Source, single_text
from ..jobs.task import OutputFormat, Rows, Task
from .options import (
    Column,
    Encoding,
    InputKind,
    Inputs,
    Jobs,
    ModelName,
    Output,
    Quiet,
    Text,
    Words,
    job_count,
    note,
)
from .streams import input_files, job_output, refuse_overwriting, require_file


def analyze(
    text: Text = None,
    inputs: Inputs = None,
    output: Output = None,
    form: Annotated[
        OutputFormat | None,
        typer.Option("--format", "-f", case_sensitive=False, show_default="by the output's name, or table"),
    ] = None,
    model: ModelName = None,
    words: Words = None,
    input_format: InputKind = None,
    column: Column = "text",
    encoding: Encoding = None,
    rows: Annotated[
        Rows, typer.Option(case_sensitive=False, help="What a row of the output stands for.")
    ] = Rows.TEXTS,
    date: Annotated[
        str | None, typer.Option(help="When the texts were written, as 2024-03-05. 어제 counts from it.")
    ] = None,
    date_column: Annotated[str | None, typer.Option(help="The column that gives each text's date.")] = None,
    jobs: Jobs = None,
    ray: Annotated[bool, typer.Option("--ray", help="Run on Ray: at RAY_ADDRESS, or a local one.")] = False,
    quiet: Quiet = False,
) -> None:
    """Find the entities and morphemes of a text, of files or of standard input."""
    from ..jobs.cluster import run_on_ray
    from ..jobs.outputs import write
    from ..jobs.workers import Worker
    from ..korean.values import read_day
    from ..processes import in_processes

    source = Source(input_files(text, inputs), input_format, column, encoding)
    try:
        day = read_day(date)
    except ValueError as error:
        raise InputError(f"--date: {error}") from None
    task = Task(form or _format_of(output), model, tuple(words or ()), rows, day, date_column)
    if rows == Rows.ENTITIES and task.format in (OutputFormat.CONLLU, OutputFormat.HTML):
        raise InputError(f"{task.format} has no rows of entities: write csv, xlsx, jsonl or parquet.")
    refuse_overwriting(output, [*source.paths, *task.words], model)
    require_file(task.format, output)
    if is_typed := text is None and not inputs and sys.stdin.isatty():
        note("Type a text a line. End with Ctrl-D, or on Windows Ctrl-Z.")

    if text is not None:
        results = in_processes(Worker(task), [single_text(text)], 1)
    elif ray:
        results = run_on_ray(task, source, jobs or None)
    else:
        results = in_processes(Worker(task), source.batches(), job_count(jobs))
    report = "" if quiet else "Wrote the entities of" if rows == Rows.ENTITIES else "Wrote"
    with job_output(results, output, text is None and not (quiet or is_typed), report) as (pieces, file):
        write(pieces, file, task.format, rows)


def _format_of(output: Path | None) -> OutputFormat:
    suffix = "txt" if output is None else output.suffix.lower().removeprefix(".")
    if (name := "table" if suffix == "txt" else suffix) not in list(OutputFormat):
        raise InputError(f"{output}: the name tells no format; add --format {'|'.join(OutputFormat)}.")
    return OutputFormat(name)
