"""`spacy-crf-ko analyze`"""

import os
import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..formats.tables.sources import InputFormat, Source, find_files, single_text
from ..formats.text import STANDARD_INPUT
from ..jobs.outputs import OutputFormat, write
from .options import ModelName, destination, note, refuse_overwriting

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
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=0, help="Processes; 0 is one a core.", show_default="1; on Ray 0"),
    ] = None,
    ray: Annotated[bool, typer.Option("--ray", help="Run on Ray: at RAY_ADDRESS, or a local one.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
) -> None:
    """Find the entities and morphemes of a text, of files or of standard input."""
    from joblib import cpu_count

    from ..jobs.cluster import run_on_ray
    from ..jobs.progress import Progress
    from ..jobs.workers import Task, run

    if text is not None and inputs:
        raise InputError("Give a TEXT or --input, not both. Each file needs its own --input.")
    if text is not None and os.path.isfile(text):
        note(f"Analysing the name {text!r}. For the file's content, use --input.")
    source = Source(find_files(inputs or [STANDARD_INPUT]), input_format, column)
    task = Task(form or _format_of(output), model, tuple(words or ()))
    if output is not None:
        refuse_overwriting(output, [*source.paths, *task.words])
    elif task.format in (OutputFormat.PARQUET, OutputFormat.XLSX):
        raise InputError(f"{task.format} is not text: name a file with --output.")
    if text is None and not inputs and sys.stdin.isatty():
        note("Type a text a line. End with Ctrl-D, or on Windows Ctrl-Z.")

    if text is not None:
        results = run(task, [single_text(text)])
    elif ray:
        results = run_on_ray(task, source, jobs or None)
    else:
        results = run(task, source.batches(), cpu_count() if jobs == 0 else jobs or 1)
    progress = Progress(shown=not quiet and (output is not None or not sys.stdout.isatty()))
    # Exiting removes the partial output and ends the workers.
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with destination(output) as file, closing(results):
            write(progress.watch(results), file, task.format)
    finally:
        signal.signal(signal.SIGTERM, handler)
        progress.clear()
    if output is not None and not quiet:
        note(f"Wrote {progress.records:,} record{'s' * (progress.records != 1)} to {output}.")
    if progress.faults:
        note(f"Left out {progress.faults:,} of {progress.records + progress.faults:,} records.")
        raise typer.Exit(RECORDS_LEFT_OUT)


def _format_of(output: Path | None) -> OutputFormat:
    suffix = "txt" if output is None else output.suffix.lower().removeprefix(".")
    try:
        return OutputFormat("table" if suffix == "txt" else suffix)
    except ValueError:
        raise InputError(
            f"{output}: the name tells no format; add --format {'|'.join(OutputFormat)}."
        ) from None
