"""`spacy-crf-ko analyze`"""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, find_files, single_text
from ..formats.text import STANDARD_INPUT
from ..jobs.task import OutputFormat, Rows, Task
from .options import Encoding, Jobs, ModelName, Quiet, destination, job_count, note, refuse_overwriting

RECORDS_LEFT_OUT = 3  # the exit status; 1 is a failed job and 2 a wrong command line


def analyze(
    text: Annotated[str | None, typer.Argument(help="A text.", show_default="standard input")] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--input", "-i", help="A text, JSONL, CSV, Parquet or xlsx file, or a folder. Repeatable."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.", show_default="standard output")
    ] = None,
    form: Annotated[
        OutputFormat | None,
        typer.Option("--format", "-f", case_sensitive=False, show_default="by the output's name, or table"),
    ] = None,
    model: ModelName = None,
    words: Annotated[list[Path] | None, typer.Option(help="A user dictionary. Repeatable.")] = None,
    input_format: Annotated[
        InputFormat | None, typer.Option(case_sensitive=False, show_default="by the input's name, or text")
    ] = None,
    column: Annotated[str, typer.Option(help="The column or key that holds the text.")] = "text",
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
    from ..jobs.progress import Tally, tracked
    from ..jobs.workers import Worker
    from ..korean.values import read_day
    from ..processes import in_processes

    if text is not None and inputs:
        raise InputError("Give a TEXT or --input, not both. Each file needs its own --input.")
    if text is not None and os.path.isfile(text):
        note(f"Analysing the name {text!r}. For the file's content, use --input.")
    source = Source(find_files(inputs or [STANDARD_INPUT]), input_format, column, encoding)
    try:
        day = read_day(date)
    except ValueError as error:
        raise InputError(f"--date: {error}") from None
    task = Task(form or _format_of(output), model, tuple(words or ()), rows, day, date_column)
    if rows == Rows.ENTITIES and task.format in (OutputFormat.CONLLU, OutputFormat.HTML):
        raise InputError(f"{task.format} has no rows of entities: write csv, xlsx, jsonl or parquet.")
    refuse_overwriting(output, [*source.paths, *task.words], model)
    if output is None and task.format in (OutputFormat.PARQUET, OutputFormat.XLSX):
        raise InputError(f"{task.format} is not text: name a file with --output.")
    if text is None and not inputs and sys.stdin.isatty():
        note("Type a text a line. End with Ctrl-D, or on Windows Ctrl-Z.")

    if text is not None:
        results = in_processes(Worker(task), [single_text(text)], 1)
    elif ray:
        results = run_on_ray(task, source, jobs or None)
    else:
        results = in_processes(Worker(task), source.batches(), job_count(jobs))
    is_typed = text is not None or (not inputs and sys.stdin.isatty())
    shown = not (quiet or is_typed or (output is None and sys.stdout.isatty()))
    tally = Tally()
    with destination(output) as file, closing(results), closing(tracked(results, shown)) as steps:
        write(tally.outputs(steps), file, task.format, rows)
    if output is not None and not quiet:
        counted = f"{tally.records:,} record{'s' * (tally.records != 1)}"
        note(f"Wrote {'the entities of ' * (rows == Rows.ENTITIES)}{counted} to {output}.")
    if tally.faults:
        note(f"Left out {tally.faults:,} of {tally.records + tally.faults:,} records.")
        raise typer.Exit(RECORDS_LEFT_OUT)


def _format_of(output: Path | None) -> OutputFormat:
    suffix = "txt" if output is None else output.suffix.lower().removeprefix(".")
    try:
        return OutputFormat("table" if suffix == "txt" else suffix)
    except ValueError:
        raise InputError(
            f"{output}: the name tells no format; add --format {'|'.join(OutputFormat)}."
        ) from None
