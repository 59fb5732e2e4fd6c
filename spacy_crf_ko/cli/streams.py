"""Where a command reads and writes, and the checks that keep it from losing a file."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout, suppress
from itertools import chain
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO, TextIO

import typer

from ..errors import InputError
from ..formats.atomic import atomic_path
from ..formats.files import corpus_files
from ..formats.tables.sources import InputFormat, Source, find_files
from ..formats.text import STANDARD_INPUT
from ..jobs.progress import Tally, tracked
from ..jobs.task import Result
from .options import note

# Exit statuses. 1 is a failed job and 2 a wrong command line.
_RECORDS_LEFT_OUT = 3
_PIPE_CLOSED = 141  # as a shell gives a process that SIGPIPE ended


def input_files(text: str | None, inputs: list[Path] | None) -> list[Path]:
    """List the files that `--input` names, or else standard input."""
    if text is not None and inputs:
        raise InputError("Give a TEXT or --input, not both. Each file needs its own --input.")
    if text is not None and os.path.isfile(text):
        note(f"Taking the name {text!r} as the text. For the file's content, use --input.")
    return find_files(inputs or [STANDARD_INPUT])


def kept_format(source: Source, output: Path | None) -> InputFormat:
    """Return the inputs' one format, for a command that writes its output in the same."""
    kind, *others = dict.fromkeys(map(source.format_of, source.paths))
    if others:
        raise InputError(
            f"The inputs are {kind} and {others[0]}, and the output has one format: run each apart."
        )
    require_file(kind, output)
    if output and Source([]).format_of(output) not in (kind, InputFormat.TEXT):
        raise InputError(f"{output}: the output is {kind}, like the input; give it a name to match.")
    return kind


def require_file(form: str, output: Path | None) -> None:
    if output is None and form in (InputFormat.PARQUET, InputFormat.XLSX):
        raise InputError(f"{form} is not text: name a file with --output.")


@contextmanager
def job_output(
    results: Generator[Result, None, None], output: Path | None, shown: bool, report: str = ""
) -> Iterator[tuple[Iterator[Any], BinaryIO]]:
    """Yield the pieces of a job's output and the file to write them to, with progress if it is `shown`.

    At the end, say what was written, starting with `report`, and exit if bad records were left out.
    """
    tally, shown = Tally(), shown and not (output is None and sys.stdout.isatty())
    with destination(output) as file, closing(results), closing(tracked(results, shown)) as steps:
        yield tally.outputs(steps), file
    if output and report:
        note(f"{report} {tally.records:,} record{'s' * (tally.records != 1)} to {output}.")
    if tally.faults:
        note(f"Left out {tally.faults:,} of {tally.records + tally.faults:,} records.")
        raise typer.Exit(_RECORDS_LEFT_OUT)


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    """Open the file, which appears only when it is whole, or for None standard output."""
    if output is not None:
        with atomic_path(output) as staged, open(staged, "wb") as file:
            yield file
        return
    try:
        stream = sys.stdout.buffer
        with redirect_stdout(sys.stderr):  # what Ray or a component prints is not output
            yield stream
        stream.flush()
    except BrokenPipeError:
        drop_standard_output()
        raise typer.Exit(_PIPE_CLOSED) from None


def drop_standard_output() -> None:
    """Python flushes standard output again as it exits, and would report the same failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def refuse_overwriting(output: Path | None, inputs: Iterable[Path], model: str | None = None) -> None:
    """Stop if the output is an input, a corpus file in an input folder, or a folder that holds an input.

    An output of None is standard output. A shell may have pointed that, or standard input, at a file.
    """
    if (written := _status(output or sys.stdout)) is None:
        return
    for path in (*chain.from_iterable(map(corpus_files, inputs)), *_pipeline_files(model)):
        read = _status(sys.stdin if path == STANDARD_INPUT else path)
        is_same = read and S_ISREG(read.st_mode) and os.path.samestat(read, written)
        if is_same or (output and output.is_dir() and path.resolve().is_relative_to(output.resolve())):
            where = output or "standard output"
            raise InputError(f"{where}: writing there would replace the input {path}; name another output.")


def _status(file: Path | TextIO) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(file if isinstance(file, Path) else file.fileno())
    return None


def _pipeline_files(model: str | None) -> list[Path]:
    return [Path(model, "meta.json"), Path(model, "config.cfg"), *Path(model).glob("*/*")] if model else []
